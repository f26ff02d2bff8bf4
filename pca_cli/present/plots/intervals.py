"""The bootstrap's intervals in the plots: error bars on bars, and a band around a curve."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from pca_cli.analysis.analyses.bootstrap import Bootstrap
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats, Indices
from pca_cli.present.colours import BLUE, INK
from pca_cli.sequences import Axis

_MOST_VERTICES = 1000


class DrawnLoadings(NamedTuple):
    """What the loadings plot draws. Under --bootstrap it is the correlations, since the intervals are theirs."""

    values: Floats  # (k, p)
    name: str
    bootstrap: Bootstrap | None

    @classmethod
    def of(cls, result: Result) -> "DrawnLoadings":
        fit = result.components.fit
        if (bootstrap := result.find(Bootstrap)) is None:
            return cls(fit.reported_loadings, "Loading", None)
        return cls(fit.correlations, "Correlation" if fit.rotation is None else "Loading", bootstrap)

    @property
    def note(self) -> str:
        return "" if self.bootstrap is None else f"The intervals are 95%, from {self.bootstrap.resamples:,} resamples."

    def reach(self, components: list[int]) -> float:
        """Return the largest size that is drawn for these components."""
        ends = [self.values] if self.bootstrap is None else [self.bootstrap.low, self.bootstrap.high]
        return float(max(np.abs(each[components]).max() for each in ends))

    def draw_error_bars(self, axes: Axes, component: int, columns: Indices) -> None:
        """Draw an interval across each of the horizontal bars of these columns."""
        if self.bootstrap is not None:
            low, high = self.bootstrap.low[component, columns], self.bootstrap.high[component, columns]
            axes.hlines(np.arange(len(columns)), low, high, color=INK, linewidth=1, zorder=3, gid="intervals")

    def draw_band(self, axes: Axes, component: int, sequence: Axis) -> None:
        """Shade the intervals along the curve. Where many columns share a pixel, the band takes their widest reach."""
        if self.bootstrap is None:
            return
        for run in sequence.runs:
            across = sequence.positions[run]
            starts = np.arange(0, len(across), 1 + len(across) // _MOST_VERTICES)
            low = np.minimum.reduceat(self.bootstrap.low[component, run], starts)
            high = np.maximum.reduceat(self.bootstrap.high[component, run], starts)
            axes.fill_between(across[starts], low, high, color=BLUE, alpha=0.22, linewidth=0, gid="intervals")


def eigenvalue_bounds(result: Result) -> tuple[Floats, Floats]:
    """Return the intervals of the kept shares in the eigenvalues' units. Those of rotated components don't apply."""
    fit, bootstrap = result.components.fit, result.find(Bootstrap)
    if bootstrap is None or fit.rotation is not None:
        return np.empty(0), np.empty(0)
    return bootstrap.share_low * fit.variances.sum(), bootstrap.share_high * fit.variances.sum()
