"""Axes of dates, of times of day and of row numbers."""

from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator
from numpy.typing import NDArray

from pca_cli.analysis.analyses.outliers import Outliers
from pca_cli.analysis.analyses.points import Points
from pca_cli.arrays import Floats
from pca_cli.present.colours import MUTED
from pca_cli.present.plots.elements.style import SMALL_SIZE
from pca_cli.present.plots.elements.text import fitted, size_in_points

_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360, 720)  # in minutes
_TICK_ROOM = 60  # in points
_LEAST_DAYS = 8 / 86_400  # so that ticks are whole seconds apart
_CALENDAR = np.array(["0001-01-01", "9999-12-31"], "datetime64[s]")  # matplotlib can't name a date outside it
# What a tick shows when ticks are years, months, days, hours, minutes or seconds apart, and when a larger unit begins.
_DATE_FORMATS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
_ROUND_DATE_FORMATS = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
_FULL_DATE_FORMATS = ["%Y", "%b %Y", "%d %b\n%Y", "%H:%M\n%d %b", "%H:%M", "%H:%M:%S"]
_DATE_CONTEXTS = ["", "%Y", "%Y", "%d %b %Y", "%d %b %Y", "%d %b %Y"]


def time_axis(axes: Axes, points: Points, titled: bool = True) -> Floats:
    """Make the x axis the rows' time, or else their number. Returns each point's x, which is NaN if it has no time."""
    values, title = points.rows.astype(np.float64), "Row"
    if points.times is not None and np.isfinite(as_numbers(points.times.values)).any():
        values, title = points.times.values, points.times.column  # type: ignore[assignment]
    x, width = as_numbers(values), size_in_points(axes)[0]
    axes.set_xlim(*limits_of(values, margin=0.015))
    format_ticks(axes.xaxis, values, max(int(width / _TICK_ROOM), 2))
    if title == "Row":
        axes.xaxis.set_major_formatter("{x:,.0f}")
    if titled:
        axes.set_xlabel(fitted(title, width / 2))
    else:
        axes.tick_params(labelbottom=False)
        axes.xaxis.get_offset_text().set_visible(False)
    return x


def mark_onset(axes: Axes, x: Floats, points: Points, judged: Outliers, is_named: bool) -> None:
    if judged.alarm is None or not (has_x := np.isfinite(x)).any():
        return
    # The onset's own row may not be in the sample.
    onset = float(np.interp(judged.alarm.onset.row, points.rows[has_x], x[has_x]))
    axes.axvline(onset, color=MUTED, linewidth=0.9, zorder=1)
    if is_named:
        axes.text(onset, 1.03, "onset", transform=axes.get_xaxis_transform(), ha="center", size=SMALL_SIZE, color=MUTED)


def as_numbers(values: NDArray[Any]) -> Floats:
    """Convert dates to matplotlib's numbers, and times of day to minutes."""
    if values.dtype.kind == "M":
        return np.asarray(dates.date2num(values), np.float64)  # type: ignore[no-untyped-call]
    return np.asarray(values / np.timedelta64(1, "m") if values.dtype.kind == "m" else values, np.float64)


def limits_of(values: NDArray[Any], margin: float = 0) -> tuple[float, float]:
    """Return the ends of an axis for `as_numbers(values)`, far enough apart to have a tick between them."""
    known = (numbers := as_numbers(values))[np.isfinite(numbers)]
    first, last = (known.min(), known.max()) if len(known) else (0, 0)
    edge = margin * (last - first)
    if first == last:
        edge = max(1, 1e-3 * abs(last)) if values.dtype.kind == "f" else 1
    if values.dtype.kind != "M":
        return first - edge, last + edge
    edge = max(edge, (_LEAST_DAYS - (last - first)) / 2)
    low, high = np.clip([first - edge, last + edge], *as_numbers(_CALENDAR))
    return low, high


def format_ticks(axis: Axis, values: NDArray[Any], most: int) -> None:
    """Give ticks that suit the values' type to an axis that shows `as_numbers(values)`, and has its limits."""
    if values.dtype.kind == "M":
        locator = dates.AutoDateLocator(minticks=max(most // 3, 2), maxticks=max(most + 1, 5))  # type: ignore[no-untyped-call]
        axis.set_major_locator(locator)
        # A colour bar has no place for a year that stands apart, so each of its ticks is complete.
        formats = (_DATE_FORMATS, _DATE_CONTEXTS, _ROUND_DATE_FORMATS)
        formats = (_FULL_DATE_FORMATS, [""] * 6, _FULL_DATE_FORMATS) if isinstance(axis, YAxis) else formats
        axis.set_major_formatter(dates.ConciseDateFormatter(locator, None, *formats))  # type: ignore[no-untyped-call]
    elif values.dtype.kind == "m":
        clock_ticks(axis, most)
    else:
        is_whole = not (np.nan_to_num(values, posinf=0, neginf=0) % 1).any()
        axis.set_major_locator(MaxNLocator(most, integer=is_whole, min_n_ticks=1, steps=[1, 2, 5, 10]))


def clock_ticks(axis: Axis, most: int) -> None:
    """Put times of day as ticks on an axis that is in minutes since midnight."""
    span = float(np.ptp(axis.get_view_interval()))
    step = next((step for step in _CLOCK_STEPS if span / step <= most + 1), 1440 * np.ceil(span / 1440 / most))
    axis.set_major_locator(MultipleLocator(step))
    axis.set_major_formatter(FuncFormatter(lambda minutes, _: "{:02d}:{:02d}".format(*divmod(round(minutes), 60))))
