"""How the classifier did: its confusion matrix, and the regions where it predicts each class."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from pca_cli.errors import counted
from pca_cli.output.findings import Evaluation, Findings
from pca_cli.output.plots.colouring import Look, class_dots, class_looks, dots, legend_panel
from pca_cli.output.plots.plane import frame, sample_note, score_plane
from pca_cli.output.plots.sheet import WIDTH, Margins, Sheet, fitted, text_width
from pca_cli.output.plots.style import GREY, INK, MUTED
from pca_cli.output.plots.wording import percent

_MOST_COUNTED, _MOST_NAMED = 20, 50  # classes
_MOST_RINGS = 100
_GRID = 600  # cells along each side of the regions


def confusion(findings: Findings) -> Sheet:
    result = findings.evaluation
    assert result is not None
    counts, classes = result.confusion, len(result.classes)
    named = range(0, classes, math.ceil(classes / _MOST_NAMED))
    size = 9 if classes <= _MOST_COUNTED else 6.5
    names = [fitted(result.classes[index], 100, size) for index in named]
    widest, side = max(text_width(name, size) for name in names), min(180 + 30 * classes, 410)
    upright = widest > side / len(names) - 4
    bottom = 58 + (widest if upright else 10)
    left = max(widest + 48, (WIDTH - side) / 2)

    sheet = Sheet(
        "Confusion matrix",
        f"{percent(result.accuracy)} of {counted(int(counts.sum()), 'test row')} predicted rightly: "
        "those on the diagonal.",
        height=side + 62 + bottom,
    )
    axes = sheet.panel(Margins(left=left, right=WIDTH - left - side, top=62, bottom=bottom))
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
    label = fitted(result.label, 140)
    axes.set(xlabel=f"Predicted {label}", ylabel=f"True {label}")
    axes.grid(visible=False)
    axes.spines[:].set_visible(True)
    sheet.footnote("Darker cells hold more of their row's class.")
    return sheet


def decision(findings: Findings) -> Sheet:
    result, points, (xy, titles) = findings.evaluation, findings.points, score_plane(findings)
    assert result is not None
    truth = [result.classes[index] for index in result.truth]
    looks = class_looks([*result.classes, *truth])
    wrong = (points.scores @ result.weights.T + result.intercepts).argmax(axis=1) != result.truth
    missed = xy[wrong & result.is_test]
    roles = [
        Look("training row", MUTED).entry(markersize=4, alpha=0.6),
        Look("test row", GREY).entry(markeredgecolor=INK),
    ]
    if ringed := 0 < len(missed) <= _MOST_RINGS:
        roles.append(Look("test row, missed", INK).entry(markerfacecolor="none", markersize=11))

    sheet = Sheet("Decision regions", "The background is the predicted class; each point has its true one.")
    axes = legend_panel(sheet, result.label, [*(look.entry() for look in dict.fromkeys(looks.values())), *roles])
    train, test = np.flatnonzero(~result.is_test), np.flatnonzero(result.is_test)
    class_dots(axes, xy[train], [looks[truth[row]] for row in train], len(xy), 0.7, alpha=0.55)
    outline = {"edgecolors": INK, "linewidths": 0.8 if len(xy) < 1000 else 0.3}
    class_dots(axes, xy[test], [looks[truth[row]] for row in test], len(xy), 1.4, alpha=1, **outline)
    if ringed:
        dots(axes, missed, len(xy), 6, facecolors="none", **outline)
    frame(axes, xy, titles)
    _regions(axes, result, findings.axes, [looks[name] for name in result.classes])

    others = points.scores.shape[1] - len(findings.axes)
    sliced = f"A slice, with {counted(others, 'more component')} held at 0, the training mean." if others else ""
    sheet.footnote(sliced, sample_note(points))
    return sheet


def _regions(axes: Axes, result: Evaluation, drawn: tuple[int, ...], looks: list[Look]) -> None:
    extent = (*axes.get_xlim(), *axes.get_ylim())
    along_x = np.linspace(*extent[:2], _GRID)[:, None] * result.weights[:, drawn[0]] + result.intercepts
    slopes_y = result.weights[:, drawn[1]] if len(drawn) == 2 else 0
    # A line of cells at a time, so that many classes take little memory.
    winners = np.array([(along_x + y * slopes_y).argmax(axis=1) for y in np.linspace(*extent[2:], _GRID)])
    image = (1 - 0.18 * (1 - np.array([to_rgb(look.colour) for look in looks])))[winners]
    borders = (np.diff(winners, axis=0)[:, 1:] != 0) | (np.diff(winners, axis=1)[1:] != 0)
    image[1:, 1:][borders] = to_rgb(GREY)
    axes.imshow(image, extent=extent, origin="lower", aspect="auto", zorder=0)
    axes.grid(visible=False)
