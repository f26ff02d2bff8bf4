"""T² against Q with their limits; for new rows, also each along the rows."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator
from numpy.typing import NDArray

from pca_cli.errors import counted
from pca_cli.output.findings import Findings, Floats
from pca_cli.output.plots.elements.labels import Labeller
from pca_cli.output.plots.elements.markers import Look, dots
from pca_cli.output.plots.elements.plane import sample_note, say_empty
from pca_cli.output.plots.elements.sheet import Margins, Sheet
from pca_cli.output.plots.elements.style import BLUE, INK, RED
from pca_cli.output.plots.elements.time_axis import time_axis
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

    limits = " and ".join(f"{measure.symbol} = {number(measure.limit)}" for measure in measures)
    no_q = "There is no Q: the components hold everything." if len(measures) == 1 else ""
    sheet = Sheet(
        findings.options,
        "Outliers",
        f"{judged.count:,} of {counted(judged.rows, 'row')} flagged. "
        f"Dashes mark the {judged.confidence * 100:g}% limit{'s' * (len(measures) > 1)}, {limits}.",
        [no_q, sample_note(points)],
        height=330 + _STRIP * len(strips),
    )
    sheet.legend_above([Look("within the limits", BLUE).entry(), Look("beyond a limit", RED, "^").entry()])
    axes, *panels = sheet.stack([3] + [1] * len(strips), Margins(left=72), gap=44)
    if len(measures) == 2:
        xy = np.column_stack([measure.values for measure in measures])
        measures[0].set_axis(axes, "x")
    else:
        xy = np.column_stack([points.rows, measures[0].values])
        xy[:, 0] = time_axis(axes, points)
    measures[-1].set_axis(axes, "y")
    _flagged_dots(axes, xy, excess > 1)
    if not len(xy):
        say_empty(axes)

    for strip, measure in zip(panels, strips, strict=True):
        x = time_axis(strip, points)
        measure.set_axis(strip, "y", brief=True)
        _flagged_dots(strip, np.column_stack([x, measure.values]), measure.excess > 1, 0.6)

    if points.row_names is not None:
        Labeller(axes).points(xy, points.row_names, [row for row in np.argsort(-excess).tolist() if excess[row] > 1])
    return sheet


def _flagged_dots(axes: Axes, xy: Floats, flagged: NDArray[np.bool_], enlarge: float = 1) -> None:
    dots(axes, xy[~flagged], len(xy), enlarge, color=BLUE, label="within the limits")
    dots(axes, xy[flagged], len(xy), 1.3 * enlarge, color=RED, marker="^", label="beyond a limit")
