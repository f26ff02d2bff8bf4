"""Whether a batch as a whole has moved, though few of its rows may be beyond the limits.

The batch's median distance is compared with the training rows'. A few wild rows move neither median.
"""

from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats
from pca_cli.core import limits
from pca_cli.core.calibration import Calibration, Histogram
from pca_cli.core.fit import Fit
from pca_cli.core.quantiles import f_quantile

Distance = Literal["t2", "q"]
FEWEST_ROWS = 10
_LEAST_RATIO = 3  # of the two medians of Q. A real plant's normal batches differ by more than chance alone explains
_STEP_PER_IQR = 0.836  # the mean distance between two independent normal values, in interquartile ranges


class BatchDistances(Struct, frozen=True):
    """One distance, T² or Q, of some consecutive rows."""

    histogram: Histogram
    steps: float  # the sum of the absolute changes in the distance's root, from each row to the next
    first: Floats  # the first row's distance, if there is a row
    last: Floats  # the last FEWEST_ROWS rows' distances

    @classmethod
    def of(cls, distances: Floats) -> "BatchDistances":
        distances = np.clip(distances[~np.isnan(distances)], 0, 1e300)
        return cls(Histogram.of(distances), _steps(distances), distances[:1].copy(), distances[-FEWEST_ROWS:].copy())

    def __add__(self, later: "BatchDistances") -> "BatchDistances":
        return BatchDistances(
            self.histogram + later.histogram,
            self.steps + _steps(np.append(self.last[-1:], later.first)) + later.steps,
            np.append(self.first, later.first)[:1],
            np.append(self.last, later.last)[-FEWEST_ROWS:],
        )

    @property
    def rows(self) -> int:
        return int(self.histogram.counts.sum())

    @property
    def median(self) -> float:
        return float(self.histogram.at(np.array([self.rows // 2, (self.rows - 1) // 2]) + 1.0).mean())


class ShiftTest(NamedTuple):
    """The test of one distance's median."""

    distance: Distance
    fit: Fit
    calibration: Calibration
    floor: float  # no median up to this counts as a shift, however long the batch is

    @classmethod
    def for_each_distance(cls, fit: Fit, calibration: Calibration, tail: float) -> list["ShiftTest"]:
        """Make the tests of Q, if there is a Q, and of T². `tail` is the share of normal rows beyond a row's limit."""
        medians, tests = limits.for_farthest_row(fit, calibration, 0.5), []
        if medians.q is not None:
            tests.append(cls("q", fit, calibration, _LEAST_RATIO * medians.q))
        # A plant may stay for hours at one end of its normal range, so T² must be high for a single row too.
        return [*tests, cls("t2", fit, calibration, limits.for_new_rows(fit, None, tail).t2)]

    @property
    def training_median(self) -> float:
        seen = self.calibration
        return max(float(np.interp((seen.rows + 1) / 2, seen.ranks, getattr(seen, self.distance))), 1e-300)

    def has_moved(self, batch: BatchDistances, chance: float) -> bool:
        """Tell whether the batch's median is higher than a normal batch's would be, except with this chance."""
        if batch.rows < FEWEST_ROWS or batch.median <= self.floor:
            return False
        # The training rows are a sample too. The share of normal rows above the median of n has a beta distribution.
        freedom = 1 / (1 / self._independent_rows(batch) + 1 / self.calibration.rows) + 1
        tail = 1 / (1 + f_quantile(freedom, freedom, np.array([chance]))[0])
        return batch.median > self._quantile(tail)

    def is_over(self, batch: BatchDistances) -> bool:
        """Tell whether the latest rows are back near the training rows."""
        return not len(batch.last) or bool(np.median(batch.last) <= self.floor)

    def _independent_rows(self, batch: BatchDistances) -> float:
        """Count a slowly wandering batch as fewer rows. Its steps are smaller than independent rows would take."""
        usual_step = _STEP_PER_IQR * (np.sqrt(self._quantile(0.25)) - np.sqrt(self._quantile(0.75)))
        step = batch.steps / (batch.rows - 1)
        if step >= usual_step:
            return batch.rows
        autocorrelation = 1 - (step / usual_step) ** 2
        return max(1.0, float(batch.rows * (1 - autocorrelation) / (1 + autocorrelation)))

    def _quantile(self, tail: float) -> float:
        return float(getattr(limits.for_farthest_row(self.fit, self.calibration, tail), self.distance))


def _steps(distances: Floats) -> float:
    return float(np.abs(np.diff(np.sqrt(distances))).sum())
