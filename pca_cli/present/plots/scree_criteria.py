"""What the scree plot shows of the criteria: the lines that an eigenvalue has to exceed, and the errors to minimise."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from pca_cli.analysis.analyses.criteria import TITLES, Criteria
from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit
from pca_cli.present.colours import GREEN, INK, MUTED, ORANGE, PURPLE, RED
from pca_cli.present.plots.elements.style import DASHES

_HEADROOM = 2.5  # times the fall of a curve to its minimum. Errors soar for many components, and would flatten it


class _Curve(NamedTuple):
    name: str
    values: Floats  # from the first component
    style: dict[str, Any]


class ScreeCriteria:
    """The criteria's curves, over the first `count` components. There are none without criteria."""

    def __init__(self, criteria: Criteria | None, fit: Fit, count: int) -> None:
        self._counts, self._lines, self._errors = {} if criteria is None else criteria.counts, [], []
        if criteria is None:
            return
        self._lines = [
            _Curve(TITLES["parallel"], criteria.parallel[:count], {"color": RED, "ls": DASHES, "marker": "."}),
            _Curve(TITLES["broken_stick"], criteria.broken_stick[:count], {"color": ORANGE, "ls": "dashdot"}),
        ]
        if "kaiser" in criteria.counts:
            mean = np.full(count, fit.variances.sum() / fit.scaling.dimensions)
            self._lines.append(_Curve(TITLES["kaiser"], mean, {"color": MUTED, "ls": "dotted"}))
        if not np.allclose(judged := criteria.eigenvalues[:count], fit.eigenvalues[:count], rtol=0.02, atol=0):
            self._lines.append(_Curve("before imputing", judged, {"color": INK, "ls": "", "marker": "x"}))
        for name, values, colour in (("cv", criteria.cv_errors, PURPLE), ("map", criteria.average_partials, GREEN)):
            if values is not None:
                self._errors.append(_Curve(name, values[:count], {"color": colour, "marker": "."}))

    @property
    def panels(self) -> int:
        return len(self._errors)

    @property
    def heights(self) -> list[Floats]:
        """The lines that are drawn over the bars."""
        return [line.values for line in self._lines]

    @property
    def notes(self) -> list[str]:
        counts = ", ".join(f"{TITLES[name]} {count:,}" for name, count in self._counts.items())
        return [f"Each criterion would keep: {counts}."] if counts else []

    @property
    def legend(self) -> list[Artist]:
        return [Line2D([], [], label=line.name, markersize=4, **line.style) for line in self._lines]

    def draw_lines(self, scree: Axes) -> None:
        for line in self._lines:
            scree.plot(np.arange(1, len(line.values) + 1), line.values, linewidth=1.2, markersize=4, **line.style)

    def draw_errors(self, panels: list[Axes]) -> None:
        """Draw each error in a panel of its own, with a ring at its minimum. A small figure may have no panels."""
        for axes, (name, values, style) in zip(panels, self._errors, strict=False):
            axes.plot(np.arange(1, len(values) + 1), values, linewidth=1.2, markersize=4, **style)
            if 0 < (best := self._counts[name]) <= len(values):
                axes.plot(best, values[best - 1], "o", markersize=8, markerfacecolor="none", color=style["color"])
            least = values.min()
            span = min(values.max() - least, _HEADROOM * max(values[0] - least, 0.2 * least)) or 1
            axes.set_ylim(least - 0.2 * span, least + 1.15 * span)
            axes.locator_params(axis="y", nbins=3)
            axes.set_ylabel({"cv": "CV error", "map": "MAP"}[name])
