"""How large T² and Q were on the fitted rows, summed up without keeping any row.

Each row counts once, whatever its weight, because the new rows that are checked have none.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.fit import Fit, Scored
from pca_cli.core.fitting import lanczos
from pca_cli.core.fitting.decompose import Problem, decompose_array
from pca_cli.core.fitting.method import Fitted
from pca_cli.core.fitting.passes import first_rows
from pca_cli.core.rows import Rows, take_rows
from pca_cli.errors import PcaError

FEW_ROWS = 1_000  # up to here, each row is measured by a fit that didn't see it
_FEW_CELLS = 40_000_000
_FOLDS, _FOLDS_IF_COSTLY = 10, 4
_COSTLY_FIT = 1e8  # in multiplications
_FOLD_TOLERANCE = 0.01  # of the last kept eigenvalue. Q's error is about the square of this
_RANKS = 80
# Positive floats sort as their bits do, so the top bits are a logarithmic bin: 256 to each doubling.
_DROPPED_BITS = 44


class Calibration(NamedTuple):
    """The training rows' T² and Q at some ranks, counted from the largest."""

    rows: int
    cross_validated: bool
    ranks: Floats
    t2: Floats
    q: Floats


class Histogram(Struct, frozen=True):
    """Counts of positive numbers, in logarithmic bins."""

    first_bin: int
    counts: Indices

    @classmethod
    def of(cls, values: Floats) -> "Histogram":
        bins = np.clip(values, 1e-300, 1e300).view(np.int64) >> _DROPPED_BITS
        first = int(bins.min()) if len(bins) else 0
        return cls(first, np.bincount(bins - first))

    def __add__(self, other: "Histogram") -> "Histogram":
        parts = [each for each in (self, other) if len(each.counts)] or [self]
        first = min(each.first_bin for each in parts)
        counts = np.zeros(max(each.first_bin + len(each.counts) for each in parts) - first, np.intp)
        for each in parts:
            counts[each.first_bin - first :][: len(each.counts)] += each.counts
        return Histogram(first, counts)

    def at(self, ranks: Floats) -> Floats:
        """Give the upper edge of the bin that holds each rank, counted from the largest value."""
        from_top = np.searchsorted(np.cumsum(self.counts[::-1]), ranks).astype(np.int64)
        return ((self.first_bin + len(self.counts) - from_top) << _DROPPED_BITS).view(np.float64)


class TrainingDistances(Struct, frozen=True):
    """T² and Q of the fitted rows. They are gathered as the rows are scored, and blocks are added with +."""

    t2: Histogram
    q: Histogram

    @classmethod
    def of(cls, fit: Fit, values: Floats, scored: Scored, is_fitted: Mask | None, has_gaps: bool) -> Self:
        if has_gaps:
            distances = _distances(fit, values if is_fitted is None else take_rows(values, is_fitted))
        else:
            t2, q, _ = scored.distances
            distances = (t2, q) if is_fitted is None else (t2[is_fitted], q[is_fitted])
        return cls(*map(Histogram.of, distances))

    def __add__(self, later: "TrainingDistances") -> "TrainingDistances":
        return TrainingDistances(self.t2 + later.t2, self.q + later.q)

    def calibration(self, fit: Fit) -> Calibration:
        # A row pulls the fit towards itself, so a new row's Q is larger than a fitted one's, by about this much.
        # For each column, the fit has the loadings and a mean. An estimated scale weighs about as much as two more.
        ranks, parameters = _ranks(fit.rows), fit.rank + 1
        if fit.options.scale != "none":
            parameters += 2
        inflation = (fit.effective_rows + parameters) / max(fit.effective_rows - parameters, 1)
        return Calibration(fit.rows, False, ranks, self.t2.at(ranks), self.q.at(ranks) * inflation)


def needs_cross_validation(fit: Fit) -> bool:
    return 4 <= fit.rows <= FEW_ROWS and fit.rows * fit.loadings.shape[1] <= _FEW_CELLS


def cross_validation(fitted: Fitted) -> Callable[[], Calibration]:
    """Read the rows now, and return the function that cross-validates them, which takes several more fits."""
    fit = fitted.fit
    tolerance = max(_FOLD_TOLERANCE * fit.eigenvalues[fit.rank - 1] / fit.eigenvalues[0], lanczos.TOLERANCE)
    problem = Problem(fit.options, fitted.columns, fit.scaling.is_indicator).draft(fit.rank, tolerance)
    # --adjust-for has already seen the held-out rows. It shrank them, and its errors will add to every new row.
    spent = fitted.moments.spent_freedom
    inflation = (fit.rows + 1 + spent) / (fit.rows + 1) * (fit.rows - 1) / (fit.rows - 1 - spent)
    return partial(_cross_validated, fit, first_rows(fitted.rows, fit.rows), problem, fitted.missing, inflation)


def _cross_validated(fit: Fit, rows: Rows, problem: Problem, missing: str | None, inflation: float) -> Calibration:
    count, width = rows.values.shape
    is_costly = count >= 100 and count * width * min(count, width) > _COSTLY_FIT
    folds = np.random.default_rng(0).permutation(count) % (_FOLDS_IF_COSTLY if is_costly else _FOLDS)
    t2, q = np.zeros(count), np.zeros(count)
    training = rows
    if missing == "impute":  # Imputing again in every fold would cost far more than it changes.
        training = rows._replace(values=fit.score(rows.values, missing).centred + fit.scaling.origin)
    for fold in range(folds.max() + 1):
        held_out = folds == fold
        try:
            without = decompose_array(training.where(~held_out), problem)
        except PcaError:  # without these rows nothing varies, so only the whole fit can measure them
            without = fit
        # A column that only these rows move has no scale in that fit; the whole fit's stands in.
        scale = np.where(without.scaling.deviation > 0, without.scaling.scale, fit.scaling.scale)
        without = replace(without, scaling=without.scaling._replace(scale=scale))
        t2[held_out], q[held_out] = _distances(without, rows.values[held_out])
    ranks = _ranks(count)
    places = count - ranks.astype(np.intp)
    return Calibration(count, True, ranks, np.sort(t2)[places] * inflation, np.sort(q)[places] * inflation)


def _distances(fit: Fit, values: Floats) -> tuple[Floats, Floats]:
    """Measure T² and Q. A row with gaps has fewer residuals, so its Q is raised to match a complete row's."""
    t2, q, _ = fit.score(values, "impute").distances
    if fit.discards and np.isnan(values.sum()):
        residual_variances = np.maximum(1 - fit.communalities, 1e-12) * (fit.variances / fit.eigenvalues[0])
        missing_share = np.isnan(values) @ (residual_variances / residual_variances.sum())
        q = q / np.maximum(1 - missing_share, 0.25)
    return np.nan_to_num(t2), np.nan_to_num(q)


def _ranks(rows: int) -> Floats:
    return np.unique(np.round(np.geomspace(1, rows, _RANKS)))
