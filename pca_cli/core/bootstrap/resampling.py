"""Which groups of rows each resample draws, and how far that understates the sampling error."""

import math
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.quantiles import chi2_tail, f_quantile

CONFIDENCE = 0.95
FEWEST_BLOCKS = 10
_LOST_VARIANCE = 0.08  # the share of the sampling variance that may be lost by cutting a series into blocks
_MOST_LOST_VARIANCE = 0.3


class Resampling(NamedTuple):
    """Draws groups with replacement. Groups that follow each other in time are drawn in circular blocks."""

    groups: int
    block: int = 1  # consecutive groups
    is_too_persistent: bool = False  # the longest blocks that there is room for still resemble their neighbours

    @classmethod
    def in_time(cls, series: Floats) -> "Resampling":
        """Choose blocks that are long enough to hold the autocorrelation of these series (groups, any number)."""
        memory, groups = max(map(_memory, series.T)), len(series)
        block = int(np.clip(round(memory / _LOST_VARIANCE), 1, max(groups // FEWEST_BLOCKS, 1)))
        return cls(groups, block, memory / block > _MOST_LOST_VARIANCE)

    def counts(self, resamples: int, random: "np.random.Generator") -> Floats:
        """Return how many times each resample draws each group, as (resamples, groups)."""
        groups, block = self.groups, self.block
        drawn = random.integers(groups, size=(resamples, math.ceil(groups / block)))
        if block > 1:
            drawn = ((drawn[..., None] + np.arange(block)) % groups).reshape(resamples, -1)[:, :groups]
        drawn += groups * np.arange(resamples)[:, None]
        return np.bincount(drawn.ravel(), minlength=resamples * groups).reshape(resamples, groups).astype(np.float64)

    def tail(self, squared_weights: Floats) -> float:
        """Return the share of the resamples to leave beyond each end of an interval, given each group's Σw².

        Plain percentiles give intervals that are too narrow when the resamples are made of few blocks, or when a few
        heavy rows decide them. They are widened as Student's t widens a normal interval.
        """
        shares = squared_weights / squared_weights.sum()
        # Satterthwaite's count of the groups that matter. Five times as many gives coverage near 95% in simulations.
        blocks = max(min(5 / (shares @ shares), np.count_nonzero(shares)) / self.block, FEWEST_BLOCKS)
        t_squared = f_quantile(1, blocks - 1, np.array([1 - CONFIDENCE]))[0]
        return chi2_tail(1, t_squared * blocks / (blocks - 1)) / 2


def _memory(series: Floats) -> float:
    """Return the mean lag of the autocorrelation. Blocks of L groups lose this share, over L, of a mean's variance.

    Lags count up to the first whose autocorrelation is within a standard error of 0.
    """
    centred, count = series - series.mean(), len(series)
    if not centred.any():
        return 0.0
    products = np.correlate(centred, centred, "full")[count - 1 :]
    correlations = products[1:] / products[0]
    correlations = correlations[: np.argmax(correlations < 1 / np.sqrt(count))]
    return float(2 * correlations @ np.arange(1, len(correlations) + 1) / (1 + 2 * correlations.sum()))
