"""How large T² and Q were on the fitted rows, summed up without keeping any row.

Each row counts once, whatever its weight, because the new rows that are checked have none.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.fit import Fit
from pca_cli.core.fitting import lanczos
from pca_cli.core.fitting.decompose import Problem, decompose_array
from pca_cli.core.fitting.method import Fitted
from pca_cli.core.fitting.passes import first_rows
from pca_cli.core.rows import Floats, Rows
from pca_cli.errors import PcaError

FEW_ROWS = 1_000  # up to here, each row is measured by a fit that didn't see it
_FEW_CELLS = 40_000_000
_FOLDS, _FOLDS_IF_COSTLY = 10, 4
_COSTLY_FIT = 1e8  # in multiplications
_FOLD_TOLERANCE = 0.01  # of the last kept eigenvalue. Q's error is about the square of this
_RANKS = 80
# Positive floats sort as their bits do, so the top bits are a logarithmic bin: 256 to each doubling.
_DROPPED_BITS = 44

_Bins = tuple[int, NDArray[np.intp]]  # the first bin, and the counts from there


class Calibration(NamedTuple):
    """The value at each rank, counted from the largest."""

    rows: int
    cross_validated: bool
    ranks: Floats
    t2: Floats
    q: Floats


def calibrate(fitted: Fitted) -> Callable[[], Calibration]:
    """Read the rows now. Cross-validation is left until the result is called, since it takes several more fits."""
    fit = fitted.fit
    if 4 <= fit.rows <= FEW_ROWS and fit.rows * len(fitted.columns) <= _FEW_CELLS:
        tolerance = max(_FOLD_TOLERANCE * fit.eigenvalues[fit.rank - 1] / fit.eigenvalues[0], lanczos.TOLERANCE)
        problem = Problem(fit.options, fitted.columns, fit.scaling.is_indicator).draft(fit.rank, tolerance)
        return partial(_cross_validated, fit, first_rows(fitted.rows, fit.rows), problem, fitted.missing)
    t2, q = _Histogram(), _Histogram()
    for t2_bins, q_bins in fitted.rows.without_imputing().map(partial(_binned, fit)):
        t2.add(t2_bins)
        q.add(q_bins)
    # A row pulls the fit towards itself, so a new row's Q is larger than a fitted one's, by about this much.
    ranks, pull = _ranks(fit.rows), fit.rank + 1 + 2 * (fit.options.scale != "none")
    inflation = (fit.effective_rows + pull) / max(fit.effective_rows - pull, 1)
    return partial(Calibration, fit.rows, False, ranks, t2.at(ranks), q.at(ranks) * inflation)


def _cross_validated(fit: Fit, rows: Rows, problem: Problem, missing: str | None) -> Calibration:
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
        except PcaError:  # without these rows nothing varies, so there is nothing to measure them by
            continue
        # A column that only these rows move has no scale in that fit; the whole fit's stands in.
        scale = np.where(without.scaling.varies, without.scaling.scale, fit.scaling.scale)
        without = replace(without, scaling=without.scaling._replace(scale=scale))
        t2[held_out], q[held_out] = _distances(without, rows.values[held_out])
    ranks = _ranks(count)
    places = count - ranks.astype(np.intp)
    return Calibration(count, True, ranks, np.sort(t2)[places], np.sort(q)[places])


def _distances(fit: Fit, values: Floats) -> tuple[Floats, Floats]:
    """T² and Q. A row with gaps has fewer residuals, so its Q is raised to what a complete row's would be."""
    t2, q, _ = fit.score(values, "impute").distances
    if fit.discards and np.isnan(values.sum()):
        residual_variances = np.maximum(1 - fit.communalities, 1e-12) * (fit.variances / fit.eigenvalues[0])
        missing_share = np.isnan(values) @ (residual_variances / residual_variances.sum())
        q = q / np.maximum(1 - missing_share, 0.25)
    return np.nan_to_num(t2), np.nan_to_num(q)


def _binned(fit: Fit, rows: Rows) -> list[_Bins]:
    binned = []
    for distances in _distances(fit, rows.values):
        bins = np.clip(distances, 1e-300, 1e300).view(np.int64) >> _DROPPED_BITS
        first = int(bins.min()) if len(bins) else 0
        binned.append((first, np.bincount(bins - first)))
    return binned


class _Histogram:
    def __init__(self) -> None:
        self._counts = np.zeros(1 << (63 - _DROPPED_BITS), np.intp)

    def add(self, bins: _Bins) -> None:
        self._counts[bins[0] : bins[0] + len(bins[1])] += bins[1]

    def at(self, ranks: Floats) -> Floats:
        occupied = np.flatnonzero(self._counts != 0)[::-1]
        bins = occupied[np.searchsorted(np.cumsum(self._counts[occupied]), ranks)]
        return ((bins.astype(np.int64) + 1) << _DROPPED_BITS).view(np.float64)  # each bin's upper edge


def _ranks(rows: int) -> Floats:
    return np.unique(np.round(np.geomspace(1, rows, _RANKS)))
