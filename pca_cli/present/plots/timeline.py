"""The scores over time, with a panel for each component."""

import numpy as np

from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats, Mask
from pca_cli.present.colours import BLUE, GREY
from pca_cli.present.loadings import most_panels, shown_components
from pca_cli.present.plots.elements.markers import Markers
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.text import axis_room, component_title
from pca_cli.present.plots.elements.time_axis import as_numbers, time_axis

_MOST_MARKED = 80
_MOST_JOINED = 1000  # between more coloured points than this, a line is only a grey blot
_TITLE_ROOM = 26


def timeline(result: Result) -> Sheet:
    components, points = result.components, result.series
    assert points.times is not None
    shown, times = shown_components(result, most_panels(result, 1, 1.1)), as_numbers(points.times.values)
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    # Where many rows share a time, as those of several sites do, a line would join rows that don't belong together.
    is_series = np.count_nonzero(np.diff(times[order])) >= 0.9 * (len(order) - 1)
    notes = []
    if len(times) < points.total:
        notes.append(f"This is a sample of the {points.total:,} rows, with the peaks kept.")
    if len(order) < len(times):
        notes.append("Rows with no time are left out.")
    if len(shown) < components.k:
        notes.append(f"These are {len(shown)} of the {components.k:,} kept components.")
    caption = "Zero is the average of the fitted rows."
    height = 44 + (150 if len(shown) <= 2 else 112) * len(shown)
    sheet = Sheet(result.options, "Scores over time", caption, notes, height)
    colour = None if points.colour is None or points.colour.column == points.times.column else points.colour
    markers, is_plain = Markers(sheet, len(times), colour, points.shape), colour is None and points.shape is None

    left = max(axis_room(points.scores[:, index]) for index in shown)
    panels = sheet.stack([1] * len(shown), Margins(left, top=_TITLE_ROOM), gap=_TITLE_ROOM)
    for axes, index in zip(panels, shown, strict=True):
        xy = np.column_stack([time_axis(axes, points, titled=axes is panels[-1]), points.scores[:, index]])[order]
        is_marked = np.ones(len(order), np.bool_)
        if is_series and (is_plain or len(xy) <= _MOST_JOINED):
            line, is_alone = _broken_at_gaps(xy)
            width = 1.2 if len(xy) < 400 else 0.8 if len(xy) < 3000 else 0.4
            axes.plot(*line.T, color=BLUE if is_plain else GREY, linewidth=width, zorder=1.5)
            is_marked = is_alone | (not is_plain or len(xy) <= _MOST_MARKED)
        markers.draw(axes, xy[is_marked], order[is_marked], 0.5, crowd=len(xy))
        axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)
        axes.locator_params(axis="y", nbins=4)
        axes.set_title(component_title(components, index), loc="left")
        axes.set_ylabel("Score")
    return sheet


def _broken_at_gaps(xy: Floats) -> tuple[Floats, Mask]:
    """Break the line wherever rows are missing for long. Also return the points that this leaves on their own."""
    steps = np.diff(xy[:, 0])
    if not len(steps):
        return xy, np.ones(len(xy), np.bool_)
    is_gap = steps > max(5 * np.median(steps), steps.sum() / 200)
    return np.insert(xy, np.flatnonzero(is_gap) + 1, np.nan, axis=0), np.r_[True, is_gap] & np.r_[is_gap, True]
