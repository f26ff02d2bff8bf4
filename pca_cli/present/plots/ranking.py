"""The rows by name, from the highest score to the lowest."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import blended_transform_factory

from pca_cli.analysis.analyses.points import EXTREMES, Points
from pca_cli.analysis.analyses.quantiles import Quantiles
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats, Indices
from pca_cli.core.ranking import quantile_groups
from pca_cli.present.colours import MUTED
from pca_cli.present.plots.elements.bars import LEAST_BAR_HEIGHT, named_rows
from pca_cli.present.plots.elements.markers import Markers
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.style import SMALL_SIZE, TINY_SIZE
from pca_cli.present.plots.elements.text import (
    component_name,
    component_title,
    fitted,
    size_in_points,
    text_width,
    widest,
)
from pca_cli.wording import counted

_MOST_ROWS, _ROW_HEIGHT = 2 * EXTREMES + 1, 12
_DIVIDER: dict[str, Any] = {"color": MUTED, "linewidth": 0.6, "linestyle": (0, (4, 3)), "zorder": 1}
_SMALL_PRINT = {"va": "center", "size": TINY_SIZE, "color": MUTED}


def ranking(result: Result) -> Sheet:
    components, points, index = result.components, result.points, result.axes[0]
    assert points.row_names is not None
    scores, total = points.scores[:, index], points.total
    title = f"Ranking by {component_name(components, index)}"
    caption = f"The {counted(total, 'row')}, from the highest score to the lowest. Zero is the fitted average."
    marks = _marks(points)
    note = "Brackets mark a row that lacks half of its values or more, and say how many it has. Its place is uncertain."
    notes = [note] if any(marks) else []
    quantiles = result.find(Quantiles) if index == 0 else None
    if quantiles is not None:
        notes.append(f"Dashed lines divide the {len(quantiles.rows):,} quantiles. Quantile 1 has the lowest scores.")
    height = 56 + max(_ROW_HEIGHT * min(total, _MOST_ROWS), 140)
    sheet = Sheet(result.options, title, caption, notes, height)
    markers = Markers(sheet, len(scores), points.colour, points.shape)

    # A sample is sure to hold only the extremes.
    fit_in = int((sheet.height - 56) / LEAST_BAR_HEIGHT) if result.options.plot_size else _MOST_ROWS
    fit_in = max(fit_in if len(scores) == total else min(fit_in, _MOST_ROWS), 3)
    order = np.argsort(-scores, kind="stable")
    ranks = 1 + np.searchsorted(-scores[order], -scores[order])  # equal scores share a rank
    places = np.arange(len(order))
    if total > fit_in:
        end = (fit_in - 1) // 2
        ranks = np.r_[ranks[:end], ranks[-end:] + total - len(order)]
        order, places = np.r_[order[:end], order[-end:]], np.r_[0:end, end + 1 : 2 * end + 1]
        hint = f"The ranking shows the first and last {end} of {total:,} rows."
        if len(scores) == total:
            hint += " A taller --plot-size has room for more."
        sheet.hints.append(hint)

    texts = [
        fitted(points.row_names[row], 0.36 * sheet.width - text_width(marks[row], SMALL_SIZE)) + marks[row]
        for row in order
    ]
    left = widest(texts) + 18
    rank_room = text_width(f"{total:,}", TINY_SIZE) + 8
    axes = sheet.panel(Margins(left + rank_room))
    names = [""] * (places[-1] + 1)
    inches_and_rows = blended_transform_factory(sheet.figure.dpi_scale_trans, axes.transData)
    for place, text, rank in zip(places.tolist(), texts, ranks, strict=True):
        names[place] = text
        axes.text((rank_room + 4) / 72, place, f"{rank:,}", _SMALL_PRINT, ha="right", transform=inches_and_rows)
    named_rows(axes, names, len(names))
    if len(names) > len(order):
        between, across = counted(total - len(order), "more row"), axes.get_yaxis_transform()
        axes.text(0.5, len(order) // 2, between, _SMALL_PRINT, ha="center", transform=across, backgroundcolor="white")
    axes.hlines(places, 0, scores[order], colors=markers.colours[order].tolist(), linewidth=1.6, alpha=0.5)
    markers.draw(axes, np.column_stack([scores[order], places]), order, crowd=70, alpha=1)
    axes.set_xlabel(component_title(components, index, "" if sheet.is_narrow else " of the variance"))
    if quantiles is not None:
        _divide(axes, quantiles.cuts, scores[order], places)
    return sheet


def _divide(axes: Axes, cuts: Floats, scores: Floats, places: Indices) -> None:
    """Draw lines at the cut points and between the quantiles' rows, and number each band that has room."""
    parts_here = (np.diff(quantile_groups(cuts, scores)) != 0) & (np.diff(places) == 1)
    axes.hlines(places[:-1][parts_here] + 0.5, 0, 1, transform=axes.get_yaxis_transform(), gid="rows", **_DIVIDER)
    (low, high), upwards = axes.get_xlim(), axes.get_xaxis_transform()
    axes.vlines(cuts, 0, 1, transform=upwards, gid="cuts", **_DIVIDER)
    axes.set_xlim(low, high)
    points_per_unit = size_in_points(axes)[0] / (high - low)
    for number, (start, end) in enumerate(pairwise([low, *cuts.clip(low, high), high]), 1):
        if (end - start) * points_per_unit > TINY_SIZE * len(str(number)):
            axes.text((start + end) / 2, 1, str(number), _SMALL_PRINT, ha="center", va="bottom", transform=upwards)


def _marks(points: Points) -> list[str]:
    """Return what follows each name, which is empty unless the row's score rests on half of its values or fewer."""
    filled = [0] * len(points.rows) if points.filled is None else points.filled.tolist()
    return [
        f" [{points.cells - gaps:,} of {points.cells:,}]" if 2 * gaps >= points.cells > 0 else "" for gaps in filled
    ]
