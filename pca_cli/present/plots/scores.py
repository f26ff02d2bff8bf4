"""The rows on the chosen components, alone or with an arrow for each strong column."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.present.colours import RED, enlargements
from pca_cli.present.loadings import score_covariance
from pca_cli.present.plots.elements.labels import Labeller
from pca_cli.present.plots.elements.markers import Look, Markers, dots, opacity
from pca_cli.present.plots.elements.outlines import ELLIPSE_ROWS, draw_classes, draw_model_ellipse
from pca_cli.present.plots.elements.plane import (
    NO_POINTS,
    component_titles,
    frame,
    plane_panel,
    sample_note,
    score_plane,
)
from pca_cli.present.plots.elements.sheet import LegendGroup, Sheet, roominess
from pca_cli.present.plots.elements.text import component_name
from pca_cli.present.plots.wording import percent
from pca_cli.wording import counted

_MOST_ARROWS = 15
_FEW_ROWS = 50  # so few are named without being asked
_HEAVY_ROWS = 12  # of many rows, so many of the heaviest are named without being asked
_HEAVIEST = 3  # and so many are named even in a crowd
_OUTLIER = Look("outlier", RED, "^")


def scores(result: Result) -> Sheet:
    components, points, xy = result.components, result.points, score_plane(result)
    names = " and ".join(component_name(components, index) for index in result.axes)
    share = percent(components.fit.component_shares[list(result.axes)].sum())
    are_fitted = points.total == components.fit.rows and not points.are_new
    whose = "the" if are_fitted else "the fitted rows'"
    explain = "explains" if len(result.axes) == 1 else "explain"
    caption = f"Each point is one of {counted(points.total, 'row')}. {names} {explain} {share} of {whose} variance."
    sheet = Sheet(result.options, "Scores", caption, _notes(result), height=380 if len(result.axes) == 2 else 250)
    axes = _map_of_rows(sheet, result, xy)
    _name_points(sheet, Labeller(axes, roominess(result.options)), result, xy, "scores plot")
    return sheet


def biplot(result: Result) -> Sheet:
    points, columns, xy = result.points, result.components.columns, score_plane(result)
    weights = result.components.arrows[list(result.axes)].T
    size, room = result.options.plot_size, roominess(result.options)
    is_small = size is not None and min(size) < 4
    chosen = longest_arrows(weights, _MOST_ARROWS * 2 // 3 if is_small else int(_MOST_ARROWS * room))
    if len(result.axes) == 1:
        chosen.sort(key=lambda index: -weights[index, 0])
    tips = weights[chosen] * _arrow_scale(points.scores[:, result.axes], weights)
    tails = np.zeros((len(chosen), 2))
    if len(result.axes) == 1:
        tails[:, 1] = 1 + 0.6 * np.arange(len(chosen), 0, -1)
        tips = np.column_stack([tips, tails[:, 1]])

    some = f"Arrows are drawn for {len(chosen)} of the {len(columns):,} columns." if len(chosen) < len(columns) else ""
    caption = "Each arrow points towards the rows that are high in its column."
    sheet = Sheet(result.options, "Biplot", caption, [some, *_notes(result)], height=400)
    names = [columns[index] for index in chosen]
    labeller = Labeller(_map_of_rows(sheet, result, xy, tips, names), room)
    if (named := labeller.arrows(tails, tips, names)) < len(names):
        sheet.hints.append(f"The biplot names {named} of {len(names)} arrows. A larger --plot-size has room for more.")
    _name_points(sheet, labeller, result, xy, "biplot")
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
    flagged = np.flatnonzero([] if points.is_outlier is None else points.is_outlier)
    is_plain = points.colour is None and points.shape is None
    # A ring leaves a point its own colour and shape.
    entry = _OUTLIER.entry() if is_plain else _OUTLIER._replace(marker="o").entry(markerfacecolor="none")
    markers = Markers(sheet, len(xy), points.colour, points.shape, [LegendGroup("", [entry] if len(flagged) else [])])
    if is_plain:
        markers.restyle(flagged, _OUTLIER)
    axes = plane_panel(sheet, xy, len(result.axes))
    areas = 1 if points.weights is None else enlargements(points.weights)
    markers.draw(axes, xy, enlarge=areas, alpha=opacity(len(xy), is_behind_arrows=bool(names)))
    if len(flagged) and not is_plain:
        dots(axes, xy[flagged], len(xy), 2.4, facecolors="none", edgecolors=RED, linewidths=0.8)
    outlines = draw_classes(axes, xy, markers.classes, points) if _has_class_outlines(result) else []
    if _has_model_ellipse(result):
        covariance = score_covariance(result.components.fit)[np.ix_(result.axes, result.axes)]
        outlines.append(draw_model_ellipse(axes, covariance, result.components.fit.rows))
    frame(axes, np.vstack([xy, *outlines]), component_titles(result, sheet), tips, names)
    return axes


def _has_class_outlines(result: Result) -> bool:
    return result.options.ellipses and len(result.axes) == 2


def _has_model_ellipse(result: Result) -> bool:
    fit = result.components.fit
    return result.points.are_new and len(result.axes) == 2 and fit.rows >= ELLIPSE_ROWS and not fit.options.no_center


def _notes(result: Result) -> list[str]:
    notes = []
    if result.points.weights is not None:
        notes.append("A point's area shows its row's weight.")
    if _has_class_outlines(result):
        notes.append(
            "A cross marks a class's mean. An ellipse would hold 95% of its class if that were normally distributed. "
            f"A class of under {ELLIPSE_ROWS} rows has its convex hull instead."
        )
    if _has_model_ellipse(result):
        notes.append("The dashed ellipse should hold 95% of rows that are like the model's.")
    return [*notes, sample_note(result.points)]


def _name_points(sheet: Sheet, labeller: Labeller, result: Result, xy: Floats, plot: str) -> None:
    """Name the points that have room: the heaviest first, or else those farthest from the centre.

    Without --annotate, rows are named only if they are few or have weights.
    """
    points, options = result.points, result.options
    are_few = points.total <= _FEW_ROWS * roominess(options)
    names_unasked = (are_few or points.weights is not None) and len(result.axes) == 2 and not options.bare
    if (names := points.row_names if names_unasked else points.names) is None:
        return
    if points.weights is None:
        drawn = points.scores[:, result.axes]
        sizes = np.linalg.norm(drawn, axis=0)  # so that each component counts alike
        importance, first = np.linalg.norm(drawn / np.where(sizes > 0, sizes, 1), axis=1), "most extreme"
    else:
        importance, first = points.weights, "heaviest"
    order = np.argsort(-importance, kind="stable").tolist()
    if points.names is None and not are_few:
        order = order[: int(_HEAVY_ROWS * roominess(options))]
    named = labeller.points(xy, names, order, insisted=0 if points.weights is None else _HEAVIEST)
    if named < sum(bool(names[index]) for index in order):
        sheet.hints.append(f"The {plot} has room to name {counted(named, 'row')}. The {first} went first.")
