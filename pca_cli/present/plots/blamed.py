"""The columns that a check blames most, each over time."""

import numpy as np
from matplotlib.axes import Axes
from msgspec.structs import replace

from pca_cli.analysis.analyses.outliers import Outliers
from pca_cli.analysis.analyses.points import Points
from pca_cli.analysis.monitor.courses import Courses
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.present.colours import BLUE, GREY
from pca_cli.present.loadings import most_panels
from pca_cli.present.plots.elements.sheet import Margins, Sheet
from pca_cli.present.plots.elements.style import TEXT_SIZE
from pca_cli.present.plots.elements.text import axis_room, fitted
from pca_cli.present.plots.elements.time_axis import as_numbers, mark_onset, time_axis

_TITLE_ROOM, _PANEL_HEIGHT = 26, 104
_MOST_MARKED = 80
_NOTABLE = 0.25  # of the leading column's blame


def blamed(result: Result) -> Sheet:
    judged, names, series = result.outliers, result.components.columns, _in_order_of_time(result.series)
    courses = result.find(Courses)
    assert judged is not None and courses is not None
    shown = _most_blamed(judged, list(result.columns.fitted))[: most_panels(result, 1, 1.1)]
    notes = []
    if result.account.steps:
        notes.append("The values are as the model sees them, after its steps.")
    if len(courses.starts) < courses.rows:
        notes.append("Each line runs through the lowest and the highest value of each short stretch of rows.")
    caption = "The band is the training rows' mean, give or take two standard deviations."
    sheet = Sheet(result.options, "The blamed columns over time", caption, notes, 44 + _PANEL_HEIGHT * len(shown))
    left = max(axis_room(np.append(courses.low[:, column], courses.high[:, column])) for column in shown)
    panels = sheet.stack([1] * len(shown), Margins(left, top=_TITLE_ROOM), gap=_TITLE_ROOM)
    for axes, column in zip(panels, shown, strict=True):
        x = time_axis(axes, series, titled=axes is panels[-1])
        has_x = np.isfinite(x)
        starts = np.interp(courses.starts, series.rows[has_x], x[has_x], left=np.nan, right=np.nan)
        _course(axes, starts, courses, column)
        mark_onset(axes, x, series, judged, is_named=axes is panels[0])
        axes.set_title(fitted(names[column], sheet.width / 2, TEXT_SIZE), loc="left", y=1.1 if axes is panels[0] else 1)
    return sheet


def _most_blamed(judged: Outliers, names: list[str]) -> list[int]:
    """List the alarm's columns, and then those that count most in all the outliers."""
    columns = [] if judged.alarm is None else [names.index(name) for name in judged.alarm.columns if name in names]
    if judged.causes is not None and judged.causes.rows:
        shares = judged.causes.shares
        columns += [at for at in np.argsort(-shares, kind="stable").tolist() if shares[at] >= _NOTABLE * shares.max()]
    return list(dict.fromkeys(columns)) or [0]


def _in_order_of_time(points: Points) -> Points:
    """Drop the times unless they run one way, since a stretch of rows is then no stretch of time."""
    if points.times is None:
        return points
    times = as_numbers(points.times.values)
    steps = np.diff(times[np.isfinite(times)])
    return points if (steps >= 0).all() or (steps <= 0).all() else replace(points, times=None)


def _course(axes: Axes, x: Floats, courses: Courses, column: int) -> None:
    mean, deviation = courses.mean[column], courses.deviation[column]
    axes.axhspan(mean - 2 * deviation, mean + 2 * deviation, color=GREY, alpha=0.3, linewidth=0, zorder=0.9)
    ends = np.column_stack([courses.low[:, column], courses.high[:, column]])
    marker = "o" if len(x) <= _MOST_MARKED else ""
    width = 1.2 if len(x) < 400 else 0.7
    axes.plot(x.repeat(2), ends.ravel(), color=BLUE, linewidth=width, marker=marker, markersize=3, gid="course")
    axes.margins(y=0.12)
    axes.locator_params(axis="y", nbins=4)
