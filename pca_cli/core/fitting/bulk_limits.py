"""How far a row may lie from a fit of the bulk before --robust sets it aside.

A row has four measures: T², Q, and the squares of its most extreme standardised cell and standardised residual. The
last two catch a fault in one column, which Q dilutes among all the others, above all when few components are kept. The
quantiles are approximations in closed form, to save importing SciPy.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.fit import Fit, Scored

_TAIL = 0.002  # the share of normal rows beyond the limit of T², and beyond that of Q
_CELL_TAIL = 0.0001
_ROUNDING = 1e-10  # a variance under this share of the largest eigenvalue must make no outlier
_FEWEST_VALUES = 3  # for the approximation to Student's t


class BulkLimits(NamedTuple):
    fit: Fit
    residual_units: Floats  # (p,)
    limits: Floats  # (4,)

    @classmethod
    def of(cls, fit: Fit, scored: Scored, is_fitted: Mask, is_present: Mask) -> tuple["BulkLimits", Floats]:
        """Return the limits that the fitted rows set, and each scored row's excess over those limits."""
        units = _residual_units(fit, scored, is_fitted, is_present)
        measured = _as_new_rows(fit, _measures(fit, scored, units), is_fitted)
        _, q, cells, residuals = measured[:, is_fitted]
        limits = np.array([_t2_limit(fit), _q_limit(fit, q), _cell_limit(fit, cells), _cell_limit(fit, residuals)])
        return cls(fit, units, limits), _excess(measured, limits)

    def is_beyond(self, values: Floats) -> Mask:
        return _excess(_measures(self.fit, self.fit.score(values, "impute"), self.residual_units), self.limits) > 1


@np.errstate(all="ignore")
def _excess(measured: Floats, limits: Floats) -> Floats:
    """Return each row's excess, which is above 1 for a row beyond any limit. An overflow counts as far out."""
    return np.asarray(np.nan_to_num((measured / limits[:, None]).max(axis=0), nan=np.inf))


@np.errstate(all="ignore")
def _measures(fit: Fit, scored: Scored, residual_units: Floats) -> Floats:
    """Return each row's T², Q, most extreme cell and most extreme residual, as (4, rows)."""
    cells = np.multiply(scored.centred, 1 / np.where(fit.scaling.varies, fit.scaling.deviation, np.inf), order="F")
    residuals = np.multiply(scored.centred, 1 / fit.scaling.scale / residual_units, order="F")
    residuals -= ((fit.loadings / residual_units).T @ scored.projected.T).T
    extremes = (np.abs(each, out=each).max(axis=1) ** 2 for each in (cells, residuals))
    return np.array([*scored.distances[:2], *extremes])


@np.errstate(all="ignore")
def _residual_units(fit: Fit, scored: Scored, is_fitted: Mask, is_present: Mask) -> Floats:
    """Return each column's residual deviation for new rows, widened if the column has few values."""
    residuals = fit.residuals(scored.centred[is_fitted], scored.projected[is_fitted])
    residuals /= _free(fit, scored.distances.t2[is_fitted])[:, None]
    is_present = is_present[is_fitted]
    counts = np.maximum(is_present.sum(axis=0), _FEWEST_VALUES)
    variances = (residuals**2).sum(axis=0, where=is_present) / counts
    tail = _CELL_TAIL / 2 / len(counts)
    widening = _deviate(tail, counts) / _deviate(tail, max(fit.rows, _FEWEST_VALUES))
    units = np.sqrt(np.maximum(variances, _ROUNDING * fit.eigenvalues[0])) * widening
    return np.where(fit.scaling.varies & fit.discards, units, np.inf)


@np.errstate(all="ignore")
def _as_new_rows(fit: Fit, measured: Floats, is_fitted: Mask) -> Floats:
    """Estimate what each fitted row would measure against a fit without it, from its leverage, as in regression."""
    t2, q, cell, residual = measured
    free = _free(fit, t2)
    # A row also enlarges the deviations that scale it.
    scaled = 1 if fit.options.scale == "none" else 1 + 2 / max(fit.rows - 3, 1)
    residual = residual / free**2
    as_new = [t2 / free, q * scaled / free**2, cell / _free(fit, cell), residual / _free(fit, residual)]
    return np.where(is_fitted, as_new, measured)


def _free(fit: Fit, squared_distances: Floats) -> Floats:
    """Return 1 minus the leverage of each fitted row."""
    return np.maximum(1 - 1 / fit.rows - squared_distances / (fit.rows - 1), 1e-6)


def _t2_limit(fit: Fit) -> float:
    """Return Hotelling's limit for a new row, with Paulson's approximation to F."""
    n, k, z = fit.rows, fit.rank, -NormalDist().inv_cdf(_TAIL)
    a, b = 2 / (9 * k), 2 / (9 * (n - k))
    spread = np.sqrt(a * (1 - b) ** 2 + b * (1 - a) ** 2 - a * b * z**2)
    root = ((1 - a) * (1 - b) + z * spread) / ((1 - b) ** 2 - b * z**2)
    return float(k * (n * n - 1) / (n * (n - k)) * root**3)


def _q_limit(fit: Fit, q: Floats) -> float:
    """Return Q's limit: the larger of the limits from the bulk's own Q and from the discarded eigenvalues."""
    if not fit.discards:
        return np.inf
    # Q's cube root is close to normal (Wilson and Hilferty).
    roots, deviate = np.cbrt(q), _deviate(_TAIL, len(q))
    observed = (roots.mean() + deviate * roots.std(ddof=1)) ** 3
    # Q is more skewed than that if one discarded eigenvalue stands out. Pearson's shifted χ² matches its skew.
    values, counts = fit.discarded
    first, second, third = (counts @ values**power for power in (1, 2, 3))
    freedom = second**3 / third**2
    chi2 = freedom * (1 - 2 / (9 * freedom) + deviate * np.sqrt(2 / (9 * freedom))) ** 3
    expected = q.mean() * (1 + third / second * (chi2 - freedom) / first)
    return float(max(observed, expected, _ROUNDING * fit.eigenvalues[0]))


@np.errstate(over="ignore")
def _cell_limit(fit: Fit, cells: Floats) -> float:
    """Return Bonferroni's limit for normal columns, or a wider limit if extreme cells are usual, as in counts."""
    logs = np.log(np.maximum(cells, 1))
    observed = np.exp(logs.mean() + _deviate(_CELL_TAIL, len(logs)) * logs.std(ddof=1))
    return float(np.maximum(observed, _deviate(_CELL_TAIL / 2 / len(fit.scaling.scale), len(logs)) ** 2))


def _deviate(tail: float, rows: int | Indices) -> Floats:
    """Return how many deviations from the mean of `rows` normal values a new value exceeds with this chance.

    This is a quantile of Student's t.
    """
    z, freedom = NormalDist().inv_cdf(tail), rows - 1
    return np.asarray(np.sqrt(freedom * np.expm1(z * z * (freedom - 1.5) / (freedom - 1) ** 2) * (1 + 1 / rows)))
