"""T² against Q with their limits; for new rows, also each of them over time."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator
from msgspec import Struct
from msgspec.structs import replace

from pca_cli.analysis.analyses.outliers import Outliers
from pca_cli.analysis.analyses.points import Points
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats, Mask
from pca_cli.present.colours import BLUE, INK, RED
from pca_cli.present.plots.elements.labels import Labeller
from pca_cli.present.plots.elements.markers import Look, dots
from pca_cli.present.plots.elements.plane import sample_note, say_empty
from pca_cli.present.plots.elements.sheet import Margins, Sheet, roominess
from pca_cli.present.plots.elements.time_axis import mark_onset, time_axis
from pca_cli.present.plots.wording import number
from pca_cli.wording import counted

_STRIP = 118  # the height of a panel along the rows, with its margin
_LONG_TITLE_ROOM = 260  # a lower panel gets short axis titles
_MOST_NAMED, _WORST_NAMED = 20, 8  # of more flagged rows than the first, only the worst are named
_FARTHEST = 1e20  # times the limit. Larger values, infinite ones too, are drawn here


class _Measure(Struct, frozen=True):
    symbol: str
    meaning: str
    values: Floats
    limit: float

    @property
    def excess(self) -> Floats:
        """Over 1 for a row beyond the limit."""
        return self.values / self.limit

    def set_axis(self, axes: Axes, which: Literal["x", "y"], brief: bool = False) -> None:
        """Run the axis from zero to past the limit, and mark the limit.

        Far rows would flatten the rest on a linear scale.
        """
        axis, set_scale, rule = (
            (axes.xaxis, axes.set_xscale, axes.axvline) if which == "x" else (axes.yaxis, axes.set_yscale, axes.axhline)
        )
        top = max(self.values.max(initial=0), self.limit) or 1
        title, bounds = self.symbol if brief else f"{self.symbol}: {self.meaning}", (-0.02 * top, 1.08 * top)
        if top > 10 * self.limit > 0:
            # Linear from zero up to the limit's own power of ten, which gets a fifth of the axis or more.
            first, last = np.floor(np.log10([self.limit, top]))
            set_scale("symlog", linthresh=10**first, linscale=max(0.6, (last - first) / 4))
            ticks = [0, *10 ** np.arange(first, last + 1, 1 + (last - first) // (3 if brief else 6))]
            axis.set_ticks(ticks, [number(tick) if tick < 1e6 else f"{tick:.0e}" for tick in ticks])
            axis.set_minor_locator(NullLocator())
            title, bounds = (
                f"{title} (log{'' if brief else ' scale'})",
                (-0.1 * 10**first, top * (top / 10**first) ** 0.08),
            )
        axes.set(**{f"{which}lim": bounds, f"{which}label": title})
        rule(self.limit, color=INK, linestyle=(0, (4, 3)), linewidth=0.9, zorder=3)


def outliers(result: Result) -> Sheet:
    points, judged = result.points, result.outliers
    assert judged is not None
    measures = _measures(points, judged)
    has_q, has_strips = len(measures) == 2, judged.checked and len(measures) == 2
    limits = " and ".join(f"{measure.symbol} = {number(measure.limit)}" for measure in measures)
    notes = []
    if not has_q:
        notes.append("There is no Q: the components hold everything.")
    if not judged.checked:
        notes.append("These limits are for fitted rows. A check of new rows has wider ones.")
    if judged.consecutive > 1:
        notes.append(f"An outlier is the last of {judged.consecutive:,} rows in a row beyond a limit.")
    notes.append(sample_note(points))
    sheet = Sheet(
        result.options,
        "Outliers",
        f"{judged.count:,} of {counted(judged.rows, 'row')} flagged. "
        f"Dashes mark the {judged.confidence * 100:g}% {'limits' if has_q else 'limit'}, {limits}.",
        notes,
        height=330 + 2 * _STRIP if has_strips else 330,
    )
    sheet.legend_above([Look("within the limits", BLUE).entry(), Look("beyond a limit", RED, "^").entry()])
    if not has_strips:
        _draw_rows(sheet.panel(Margins(left=72, top=16)), result, sheet.height < _LONG_TITLE_ROOM)
        return sheet
    # The charts along time come first, since they show when the trouble began. A low sheet has only those.
    series, below = result.series or points, sheet.height / 2 if sheet.height > 3 * _STRIP else 0
    strips = sheet.stack([1, 1], Margins(left=72, top=16, bottom=below + 40))
    for strip, measure in zip(strips, _measures(series, judged), strict=True):
        x = time_axis(strip, series, titled=strip is strips[-1])
        measure.set_axis(strip, "y", brief=True)
        _flagged_dots(strip, np.column_stack([x, measure.values]), measure.excess > 1, 0.6)
        mark_onset(strip, x, series, judged, is_named=strip is strips[0])
    if below:
        _draw_rows(sheet.stack([1], Margins(left=72, top=below + 12))[0], result, below < _LONG_TITLE_ROOM)
    return sheet


def _draw_rows(axes: Axes, result: Result, is_low: bool) -> None:
    """Draw Q against T², or T² along time if there is no Q, and name the flagged rows."""
    points, judged, room = result.points, result.outliers, roominess(result.options)
    assert judged is not None
    measures = _measures(points, judged)
    if len(measures) == 2:
        x = measures[0].values
        measures[0].set_axis(axes, "x", brief=is_low)
    else:
        x = time_axis(axes, points)
        mark_onset(axes, x, points, judged, is_named=True)
    xy, excess = np.column_stack([x, measures[-1].values]), np.max([each.excess for each in measures], axis=0)
    measures[-1].set_axis(axes, "y", brief=is_low)
    _flagged_dots(axes, xy, excess > 1)
    if not len(xy):
        say_empty(axes)
    flagged = [at for at in np.argsort(-excess).tolist() if excess[at] > 1 and np.isfinite(x[at])]
    named = flagged if len(flagged) <= _MOST_NAMED * room else flagged[: int(_WORST_NAMED * room)]
    Labeller(axes, room).points(xy, _row_names(points), named)


def _row_names(points: Points) -> list[str]:
    """Name the rows. Rows with no names go by their dates, or else by their numbers."""
    if points.row_names is not None:
        return points.row_names
    names = [f"row {row:,}" for row in points.rows]
    if points.times is None or points.times.values.dtype.kind != "M":
        return names
    dates = np.datetime_as_string(points.times.values.astype("datetime64[s]"), unit="auto").tolist()
    return [name if date == "NaT" else date.replace("T", " ") for name, date in zip(names, dates, strict=True)]


def _measures(points: Points, judged: Outliers) -> list[_Measure]:
    measures = [_Measure("T²", "distance along the components", points.t2, judged.t2_limit)]
    if points.q is not None and judged.q_limit is not None:
        measures.append(_Measure("Q", "distance off the components", points.q, judged.q_limit))
    return [replace(each, values=np.fmin(each.values, _FARTHEST * each.limit)) for each in measures]


def _flagged_dots(axes: Axes, xy: Floats, flagged: Mask, enlarge: float = 1) -> None:
    dots(axes, xy[~flagged], len(xy), enlarge, color=BLUE, label="within the limits")
    dots(axes, xy[flagged], len(xy), 1.3 * enlarge, color=RED, marker="^", label="beyond a limit")
