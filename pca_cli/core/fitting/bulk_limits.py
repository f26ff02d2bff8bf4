"""How far a row may lie from a fit of the bulk before --robust sets it aside.

A row has three measures: T², Q, and the square of its most extreme standardised cell. The last catches a fault in one
column, which Q dilutes among all the others. The quantiles are approximations in closed form, to save importing SciPy.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pca_cli.core.fit import Fit, Scored
from pca_cli.core.rows import Floats, Mask

_TAIL = 0.002  # the share of normal rows beyond the limit of T², and beyond that of Q
_CELL_TAIL = 0.0001


class BulkLimits(NamedTuple):
    fit: Fit
    limits: Floats  # (3,)

    @classmethod
    def of(cls, fit: Fit, measured: Floats) -> "BulkLimits":
        """`measured` is (3, rows) for the bulk, as new rows."""
        return cls(fit, np.array([_t2_limit(fit), _q_limit(fit, measured[1]), _cell_limit(fit, measured[2])]))

    @np.errstate(all="ignore")
    def excess(self, measured: Floats) -> Floats:
        """Above 1 for a row beyond any limit. An overflow counts as far out."""
        return np.asarray(np.nan_to_num((measured / self.limits[:, None]).max(axis=0), nan=np.inf))


@np.errstate(all="ignore")
def measures(fit: Fit, scored: Scored) -> Floats:
    """(3, rows)"""
    cells = np.multiply(scored.centred, 1 / np.where(fit.scaling.varies, fit.scaling.deviation, np.inf), order="F")
    return np.array([*scored.distances[:2], np.abs(cells, out=cells).max(axis=1) ** 2])


@np.errstate(all="ignore")
def as_new_rows(fit: Fit, measured: Floats, is_fitted: Mask) -> Floats:
    """About what the fitted rows would measure against a fit without them, by their leverage, as in regression."""
    (t2, q, cell), n = measured, fit.rows
    free, free_of_cell = np.maximum(1 - 1 / n - np.array([t2, cell]) / (n - 1), 1e-6)
    scaled = 1 + 2 * (fit.options.scale != "none") / max(n - 3, 1)  # a row also enlarges the deviations that scale it
    return np.where(is_fitted, [t2 / free, q * scaled / free**2, cell / free_of_cell], measured)


def _t2_limit(fit: Fit) -> float:
    """Hotelling's limit for a new row, with Paulson's approximation to F."""
    n, k, z = fit.rows, fit.rank, -NormalDist().inv_cdf(_TAIL)
    a, b = 2 / (9 * k), 2 / (9 * (n - k))
    spread = np.sqrt(a * (1 - b) ** 2 + b * (1 - a) ** 2 - a * b * z**2)
    root = ((1 - a) * (1 - b) + z * spread) / ((1 - b) ** 2 - b * z**2)
    return float(k * (n * n - 1) / (n * (n - k)) * root**3)


def _q_limit(fit: Fit, q: Floats) -> float:
    """The larger of the limits from the bulk's own Q and from the discarded eigenvalues."""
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
    return float(max(observed, expected, 1e-10 * fit.eigenvalues[0]))  # the last, so that rounding makes no outlier


@np.errstate(over="ignore")
def _cell_limit(fit: Fit, cells: Floats) -> float:
    """Bonferroni's limit for normal columns, or a wider one if extreme cells are usual in the bulk, as in counts."""
    logs = np.log(np.maximum(cells, 1))
    observed = np.exp(logs.mean() + _deviate(_CELL_TAIL, len(logs)) * logs.std(ddof=1))
    return float(max(observed, _deviate(_CELL_TAIL / 2 / len(fit.scaling.scale), len(logs)) ** 2))


def _deviate(tail: float, rows: int) -> float:
    """How many deviations from the mean of `rows` normal values a new one exceeds with this chance (Student's t)."""
    z, freedom = NormalDist().inv_cdf(tail), rows - 1
    return float(np.sqrt(freedom * np.expm1(z * z * (freedom - 1.5) / (freedom - 1) ** 2) * (1 + 1 / rows)))
