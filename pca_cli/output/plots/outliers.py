"""T² against Q with their limits; for new rows, also each along the rows."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import NDArray

from pca_cli.errors import counted
from pca_cli.output.findings import Findings, Floats
from pca_cli.output.plots.colouring import dots
from pca_cli.output.plots.labels import Labeller
from pca_cli.output.plots.plane import name_points, sample_note, say_empty
from pca_cli.output.plots.sheet import Margins, Sheet
from pca_cli.output.plots.style import BLUE, INK, RED
from pca_cli.output.plots.wording import number

_STRIP = 118  # the height of a panel along the rows, with its margin
_FARTHEST = 1e100  # further values, infinite ones too, are drawn here


@dataclass(frozen=True)
class _Measure:
    symbol: str
    meaning: str
    values: Floats
    limit: float

    @property
    def excess(self) -> Floats:
        """Over 1 for a row beyond the limit."""
        return self.values / max(self.limit, 1 / _FARTHEST)

    def set_axis(self, axes: Axes, which: Literal["x", "y"], brief: bool = False) -> None:
        """Run from zero to past the limit, and mark it. Far rows would flatten the rest on a linear scale."""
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
            title, bounds = f"{title} (log scale)", (-0.1 * 10**first, top * (top / 10**first) ** 0.08)
        axes.set(**{f"{which}lim": bounds, f"{which}label": title})
        rule(self.limit, color=INK, linestyle=(0, (4, 3)), linewidth=0.9, zorder=3)


def outliers(findings: Findings) -> Sheet:
    points, judged = findings.points, findings.outliers
    assert judged is not None
    measures = [_Measure("T²", "distance along the components", points.t2, judged.t2_limit)]
    if points.q is not None and judged.q_limit is not None:
        measures.append(_Measure("Q", "distance off the components", points.q, judged.q_limit))
    measures = [replace(measure, values=np.fmin(measure.values, _FARTHEST)) for measure in measures]
    excess = np.max([measure.excess for measure in measures], axis=0)
    strips = measures if judged.checked and len(measures) == 2 else []
    last_row = int(points.rows.max(initial=judged.rows))

    limits = " and ".join(f"{measure.symbol} = {number(measure.limit)}" for measure in measures)
    sheet = Sheet(
        "Outliers",
        f"{judged.count:,} of {counted(judged.rows, 'row')} flagged. "
        f"Dashes mark the {judged.confidence * 100:g}% limit{'s' * (len(measures) > 1)}, {limits}.",
        height=400 + _STRIP * len(strips) + 16 * bool(strips),
    )
    axes = sheet.panel(Margins(top=72, bottom=sheet.height - 336))
    if len(measures) == 2:
        xy = np.column_stack([measure.values for measure in measures])
        measures[0].set_axis(axes, "x")
    else:
        xy = np.column_stack([points.rows, measures[0].values])
        _row_axis(axes, last_row)
    measures[-1].set_axis(axes, "y")
    _flagged_dots(axes, xy, excess > 1)
    axes.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 0.99), markerscale=1 + (len(xy) > 1000))
    if not len(xy):
        say_empty(axes)

    for place, measure in enumerate(strips):
        strip = sheet.panel(Margins(top=388 + _STRIP * place, bottom=64 + _STRIP * (1 - place)))
        _row_axis(strip, last_row, titled=place == 1)
        measure.set_axis(strip, "y", brief=True)
        _flagged_dots(strip, np.column_stack([points.rows, measure.values]), measure.excess > 1, 0.6)

    no_q = "There is no Q: the components hold everything." if len(measures) == 1 else ""
    sheet.footnote(no_q, sample_note(points), name_points(Labeller(axes), xy, points, excess))
    return sheet


def _row_axis(axes: Axes, last: int, titled: bool = True) -> None:
    axes.set(xlim=(0.5 - 0.01 * last, 1.01 * max(last, 1) + 0.5), xlabel="Row" if titled else "")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1, steps=[1, 2, 5]))
    axes.xaxis.set_major_formatter("{x:,.0f}")


def _flagged_dots(axes: Axes, xy: Floats, flagged: NDArray[np.bool_], enlarge: float = 1) -> None:
    dots(axes, xy[~flagged], len(xy), enlarge, color=BLUE, label="within the limits")
    dots(axes, xy[flagged], len(xy), 1.3 * enlarge, color=RED, marker="^", label="beyond a limit")
