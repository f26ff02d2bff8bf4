"""Finding the columns that rise or fall steadily through the training rows' time.

The rows are cut into ten periods, and a line is fitted to the periods' means. Unlike neighbouring rows, those means
are nearly independent, so an ordinary F test applies.
"""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit
from pca_cli.core.quantiles import f_quantile

_MOST_BINS, _PERIODS, _FEWEST_PERIODS = 64, 10, 6
_FEWEST_ROWS = 30
_CHANCE = 0.01  # that any column of a steady table passes the F test
_LEAST_SHARE = 0.25  # of a column's variance. After as long again, such a drift is 2.6 deviations from the mean


class TimeBins(Struct, frozen=True):
    """Sums of the rows in equal spans of time. The spans double as needed, so that there are few."""

    width: float  # a power of 2
    numbers: Floats  # (bins,) ascending: each bin's times, divided by the width and rounded down
    sums: Floats  # (bins, 2 + p): of 1, of the time, and of each centred value

    @classmethod
    def of(cls, times: Floats, centred: Floats) -> "TimeBins":
        order = np.argsort(times, kind="stable")
        width = float(np.spacing(np.abs(times).max(initial=1e-100)))
        return _binned(width, times[order] / width, np.column_stack((np.ones(len(times)), times, centred))[order])

    def __add__(self, later: "TimeBins") -> "TimeBins":
        width = max(self.width, later.width)
        numbers = np.concatenate([each.numbers * (each.width / width) for each in (self, later)])
        order = np.argsort(numbers, kind="stable")
        return _binned(width, numbers[order], np.vstack((self.sums, later.sums))[order])

    def periods(self) -> Floats:
        """Add up the bins into periods of about equally many rows."""
        rows = self.sums[:, 0]
        return _sum_runs(np.floor((np.cumsum(rows) - rows / 2) / rows.sum() * _PERIODS), self.sums)[1]


class Drift(NamedTuple):
    column: int
    change: float  # from the first time to the last, in the column's own units
    is_relative: bool  # the column drifts against what the other columns predict for it


def find_drifts(fit: Fit, bins: TimeBins) -> list[Drift]:
    """List the drifting columns, the strongest first."""
    if bins.sums[:, 0].sum() < _FEWEST_ROWS or len(periods := bins.periods()) < _FEWEST_PERIODS:
        return []
    rows, times, centred = periods[:, 0], periods[:, 1] / periods[:, 0], periods[:, 2:] / periods[:, :1]
    times = (times - np.average(times, weights=rows)) / np.ptp(bins.sums[:, 1] / bins.sums[:, 0])
    is_number, variances = (fit.scaling.deviation > 0) & ~fit.scaling.is_indicator, fit.scaling.deviation**2
    if found := _trends(rows, times, centred, np.where(is_number, variances, np.inf)):
        return [Drift(column, change, False) for column, change in found]
    if not fit.discards:
        return []
    # A smaller drift shows in the residuals. It spreads to other columns' residuals, so only the strongest is named.
    residuals = fit.residuals(centred, fit.project(centred)) * fit.scaling.scale
    unexplained = fit.variances * fit.scaling.scale**2 * np.maximum(1 - fit.communalities, 1e-9)
    found = _trends(rows, times, residuals, np.where(is_number, unexplained, np.inf))
    return [Drift(column, change, True) for column, change in found[:1]]


def _trends(rows: Floats, times: Floats, means: Floats, variances: Floats) -> list[tuple[int, float]]:
    """List the columns whose periods' means follow a line that is both real and large, each with its slope."""
    shares, freedom = rows / rows.sum(), len(rows) - 2
    means = means - shares @ means
    slopes = (shares * times) @ means / (shares @ times**2)
    explained = slopes**2 * (shares @ times**2)
    scatter = shares @ (means - np.outer(times, slopes)) ** 2
    least_f = f_quantile(1, freedom, np.array([_CHANCE / (2 * len(slopes))]))[0]
    strengths = explained / variances
    found = np.flatnonzero((explained * freedom > least_f * scatter) & (strengths >= _LEAST_SHARE))
    return [(at, float(slopes[at])) for at in sorted(found.tolist(), key=lambda at: -strengths[at])]


def _binned(width: float, numbers: Floats, sums: Floats) -> TimeBins:
    """Widen the bins until few enough of them span `numbers`, which are ascending times in units of `width`."""
    growth = 1.0
    while len(numbers) and np.floor(numbers[-1] / growth) - np.floor(numbers[0] / growth) >= _MOST_BINS:
        growth *= 2
    return TimeBins(width * growth, *_sum_runs(np.floor(numbers / growth), sums))


def _sum_runs(keys: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Add up the neighbouring rows of `values` that have the same key."""
    starts = np.flatnonzero(np.diff(keys, prepend=-np.inf))
    return keys[starts], np.add.reduceat(values, starts)
