"""The rows on the chosen components, alone or with an arrow for each strong column."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.present.plots.elements.labels import Labeller
from pca_cli.present.plots.elements.markers import Markers, opacity
from pca_cli.present.plots.elements.plane import (
    NO_POINTS,
    component_titles,
    draw_ellipses,
    frame,
    plane_panel,
    sample_note,
    score_plane,
)
from pca_cli.present.plots.elements.sheet import Sheet
from pca_cli.present.plots.elements.text import component_name
from pca_cli.present.plots.wording import percent
from pca_cli.wording import counted

_MOST_ARROWS = 15
_FEW_ROWS = 50  # so few are named without being asked


def scores(result: Result) -> Sheet:
    components, points, xy = result.components, result.points, score_plane(result)
    names = " and ".join(component_name(components, index) for index in result.axes)
    share = percent(components.fit.component_shares[list(result.axes)].sum())
    whose = "the" if points.total == (result.components.fit.rows or points.total) else "the fitted rows'"
    explain = "explains" if len(result.axes) == 1 else "explain"
    caption = f"Each point is one of {counted(points.total, 'row')}. {names} {explain} {share} of {whose} variance."
    notes = [_ellipse_note(result), sample_note(points)]
    sheet = Sheet(result.options, "Scores", caption, notes, height=380 if len(result.axes) == 2 else 250)
    names_unasked = points.total <= _FEW_ROWS and len(result.axes) == 2 and not result.options.bare
    row_names = points.row_names if names_unasked else points.names
    axes = _map_of_rows(sheet, result, xy)
    _name_points(sheet, Labeller(axes), result, xy, row_names, "scores plot")
    return sheet


def biplot(result: Result) -> Sheet:
    points, columns, xy = result.points, result.components.columns, score_plane(result)
    weights = result.components.arrows[list(result.axes)].T
    size = result.options.plot_size
    chosen = longest_arrows(weights, _MOST_ARROWS if size is None or min(size) >= 4 else _MOST_ARROWS * 2 // 3)
    if len(result.axes) == 1:
        chosen.sort(key=lambda index: -weights[index, 0])
    tips = weights[chosen] * _arrow_scale(points.scores[:, result.axes], weights)
    tails = np.zeros((len(chosen), 2))
    if len(result.axes) == 1:
        tails[:, 1] = 1 + 0.6 * np.arange(len(chosen), 0, -1)
        tips = np.column_stack([tips, tails[:, 1]])

    some = f"Arrows are drawn for {len(chosen)} of the {len(columns):,} columns." if len(chosen) < len(columns) else ""
    caption = "Each arrow points towards the rows that are high in its column."
    sheet = Sheet(result.options, "Biplot", caption, [some, _ellipse_note(result), sample_note(points)], height=400)
    names = [columns[index] for index in chosen]
    labeller = Labeller(_map_of_rows(sheet, result, xy, tips, names))
    if (named := labeller.arrows(tails, tips, names)) < len(names):
        sheet.hints.append(f"The biplot names {named} of {len(names)} arrows. A larger --plot-size has room for more.")
    _name_points(sheet, labeller, result, xy, points.names, "biplot")
    return sheet


def longest_arrows(weights: Floats, most: int) -> list[int]:
    """Choose the columns with the longest arrows. Among many, as in a spectrum, a column stands for its near twins."""
    lengths = np.linalg.norm(weights, axis=1)
    if len(lengths) <= most:
        return [int(index) for index in np.argsort(-lengths, kind="stable")]
    apart = lengths.max() * (0.25 if weights.shape[1] == 2 and len(lengths) > 2 * most else 0)
    chosen: list[int] = []
    while len(chosen) < most and lengths.max() > apart:
        chosen.append(best := int(lengths.argmax()))
        lengths[np.linalg.norm(weights - weights[best], axis=1) < apart] = lengths[best] = 0
    return chosen


def _arrow_scale(scores: Floats, weights: Floats) -> float:
    """Return the factor that takes the arrows to the edge of the cloud. A common factor keeps their proportions."""
    scores = scores[np.isfinite(scores).all(axis=1)]
    if not scores.any() or not weights.any():
        return 1
    to_the_edge = np.quantile(np.linalg.norm(scores, axis=1), 0.99) / np.linalg.norm(weights, axis=1).max()
    to_the_extremes = (np.abs(scores).max(axis=0) / np.abs(weights).max(axis=0).clip(1e-300)).min()
    return float(max(to_the_edge, 0.9 * to_the_extremes))


def _map_of_rows(sheet: Sheet, result: Result, xy: Floats, tips: Floats = NO_POINTS, names: Sequence[str] = ()) -> Axes:
    points = result.points
    markers = Markers(sheet, len(xy), points.colour, points.shape)
    axes = plane_panel(sheet, xy, len(result.axes))
    markers.draw(axes, xy, alpha=opacity(len(xy), is_behind_arrows=bool(names)))
    outlines = draw_ellipses(sheet, axes, xy, markers.classes, points) if _has_ellipses(result) else []
    frame(axes, np.vstack([xy, *outlines]), component_titles(result, sheet), tips, names)
    return axes


def _has_ellipses(result: Result) -> bool:
    return result.options.ellipses and len(result.axes) == 2


def _ellipse_note(result: Result) -> str:
    return "An ellipse would hold 95% of its class if that were normally distributed." if _has_ellipses(result) else ""


def _name_points(
    sheet: Sheet, labeller: Labeller, result: Result, xy: Floats, names: list[str] | None, plot: str
) -> None:
    """Name the points that have room. Those far from the centre go first, with each component counting alike."""
    if names is None:
        return
    drawn = result.points.scores[:, result.axes]
    sizes = np.linalg.norm(drawn, axis=0)
    extremity = np.linalg.norm(drawn / np.where(sizes > 0, sizes, 1), axis=1)
    named = labeller.points(xy, names, np.argsort(-extremity, kind="stable").tolist())
    if named < sum(map(bool, names)):
        sheet.hints.append(f"The {plot} has room to name {counted(named, 'row')}. The most extreme went first.")
