"""How the classifier did: its confusion matrix, and the regions where it predicts each class."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from pca_cli.analysis.analyses.evaluation import Evaluation
from pca_cli.analysis.analyses.points import Colour
from pca_cli.analysis.result import Result
from pca_cli.present.colours import GREY, INK, MUTED
from pca_cli.present.plots.elements.markers import Look, Markers, class_looks, dots
from pca_cli.present.plots.elements.plane import component_titles, frame, plane_panel, sample_note, score_plane
from pca_cli.present.plots.elements.sheet import LegendGroup, Margins, Sheet
from pca_cli.present.plots.elements.text import fitted, widest
from pca_cli.present.plots.wording import percent
from pca_cli.wording import counted

_MOST_COUNTED, _MOST_NAMED = 20, 50  # classes
_MOST_RINGS = 100
_GRID = 600  # cells along each side of the regions


def confusion(result: Result) -> Sheet:
    evaluation = result.evaluation
    assert evaluation is not None
    counts, classes = evaluation.confusion, len(evaluation.classes)
    caption = (
        f"{percent(evaluation.accuracy)} of the {counted(int(counts.sum()), 'test row')} were predicted correctly. "
        "They lie on the diagonal."
    )
    notes = ["A darker cell holds a larger share of its true class."]
    sheet = Sheet(result.options, "Confusion matrix", caption, notes, min(250 + 30 * classes, 520))
    named = range(0, classes, math.ceil(classes / min(_MOST_NAMED, max(sheet.height - 100, 20) / 8)))
    size = 9 if len(named) <= _MOST_COUNTED else 6.5
    names = [fitted(evaluation.classes[index], min(100, sheet.width / 4), size) for index in named]
    name_room = widest(names, size)
    side = min(sheet.width - name_room - 50, sheet.height - 56)
    upright = name_room > side / len(names) - 4
    side = max(min(side, sheet.height - 46 - name_room) if upright else side, 30)
    left = max(name_room + 36, (sheet.width - side) / 2)
    axes = sheet.panel(Margins(left, sheet.width - left - side, 12, sheet.height - 12 - side))
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    # Even one mistake in a large class should show.
    shades = np.where(counts > 0, 0.12 + 0.88 * shares, 0)
    axes.imshow(shades, cmap="Blues", vmin=0, vmax=1.1, interpolation="nearest", aspect="auto")
    if classes <= _MOST_COUNTED:
        digits = min(12, 1.3 * side / classes / len(str(counts.max())))
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shades[row, column] > 0.6 else INK if count else GREY
            if count or classes <= 8:
                axes.text(column, row, str(count), ha="center", va="center", color=colour, size=digits)
    axes.set_xticks(named, names, size=size, color=INK, rotation=90 if upright else 0)
    axes.set_yticks(named, names, size=size, color=INK)
    label = fitted(evaluation.label, 140)
    axes.set(xlabel=f"Predicted {label}", ylabel=f"True {label}")
    axes.grid(visible=False)
    axes.spines[:].set_visible(True)
    return sheet


def decision(result: Result) -> Sheet:
    evaluation, points, xy = result.evaluation, result.points, score_plane(result)
    assert evaluation is not None
    is_wrong = (points.scores @ evaluation.weights.T + evaluation.intercepts).argmax(axis=1) != evaluation.truth
    missed = xy[is_wrong & evaluation.is_test]
    roles = [
        Look("training row", MUTED).entry(markersize=4, alpha=0.6),
        Look("test row", GREY).entry(markeredgecolor=INK),
    ]
    if is_ringed := 0 < len(missed) <= _MOST_RINGS:
        roles.append(Look("wrong prediction", INK).entry(markerfacecolor="none", markersize=11))

    others = points.scores.shape[1] - len(result.axes)
    sliced = f"The regions are drawn with {counted(others, 'more component')} held at 0, the training mean."
    caption = "The background shows the predicted class, and each point its true class."
    sheet = Sheet(result.options, "Decision regions", caption, [sliced * bool(others), sample_note(points)], 380)
    truth = [evaluation.classes[index] for index in evaluation.truth]
    markers = Markers(sheet, len(xy), Colour(evaluation.label, truth), points.shape, [LegendGroup("", roles)])
    axes = plane_panel(sheet, xy, len(result.axes))
    train, test = np.flatnonzero(~evaluation.is_test), np.flatnonzero(evaluation.is_test)
    outline: dict[str, Any] = {"edgecolors": INK, "linewidths": 0.8 if len(xy) < 1000 else 0.3}
    markers.draw(axes, xy[train], train, 0.7, crowd=len(xy), alpha=0.55)
    markers.draw(axes, xy[test], test, 1.4, crowd=len(xy), alpha=1, **outline)
    if is_ringed:
        dots(axes, missed, len(xy), 6, facecolors="none", **outline)
    frame(axes, xy, component_titles(result, sheet))
    looks = class_looks(truth)
    _regions(axes, evaluation, result.axes, [looks.get(name, Look(name, GREY)) for name in evaluation.classes])
    return sheet


def _regions(axes: Axes, evaluation: Evaluation, drawn: tuple[int, ...], looks: list[Look]) -> None:
    extent = (*axes.get_xlim(), *axes.get_ylim())
    along_x = np.linspace(*extent[:2], _GRID)[:, None] * evaluation.weights[:, drawn[0]] + evaluation.intercepts
    slopes_y = evaluation.weights[:, drawn[1]] if len(drawn) == 2 else 0
    # A line of cells at a time, so that many classes take little memory.
    winners = np.array([(along_x + y * slopes_y).argmax(axis=1) for y in np.linspace(*extent[2:], _GRID)])
    image = (1 - 0.18 * (1 - np.array([to_rgb(look.colour) for look in looks])))[winners]
    borders = (np.diff(winners, axis=0)[:, 1:] != 0) | (np.diff(winners, axis=1)[1:] != 0)
    image[1:, 1:][borders] = to_rgb(GREY)
    axes.imshow(image, extent=extent, origin="lower", aspect="auto", zorder=0)
    axes.grid(visible=False)
