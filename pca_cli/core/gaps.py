"""Estimating a row's missing cells from the cells that it has.

With factors A (k, p), a scaled row z is fitted by z A'A. Its missing cells m take the values that this fit gives back
unchanged: z_m = v A_m, where the coefficients v solve (I − A_m A_m') v = A_o z_o, and o are the observed cells.
"""

from typing import NamedTuple

import numpy as np

from pca_cli.core.rows import Floats, Mask, zero_gaps
from pca_cli.core.scaling import Scaling

MOST_WEIGHT = 1 - 1e-10  # of a squared singular value of the factors; at 1, a row's equations may be singular
_FEW_FACTORS = 8  # up to here, all the rows' equations are solved at once, by array arithmetic
_GATHERED_CELLS = 1 << 20


class Imputer(NamedTuple):
    scaling: Scaling
    factors: Floats  # (k, p): the loadings, shrunk so that every singular value is below 1

    def centre_and_fill(self, values: Floats) -> Floats:
        centred = self.scaling.centre(values)
        gaps = zero_gaps(centred)
        if len(gaps):
            estimates = self.estimates(self._coefficients(centred, np.isnan(values)), out=np.empty_like(centred))
            centred.ravel("K")[gaps] = estimates.ravel("K")[gaps]
        return centred

    def coefficients(self, values: Floats) -> Floats:
        """(n, k), from which `estimates` gives the rows' missing cells in any columns."""
        centred = self.scaling.centre(values)
        zero_gaps(centred)
        return self._coefficients(centred, np.isnan(values))

    def estimates(self, coefficients: Floats, columns: slice = slice(None), out: Floats | None = None) -> Floats:
        """Centred values, not scaled."""
        estimates: Floats = np.matmul(coefficients, self.factors[:, columns] * self.scaling.scale[columns], out=out)
        return estimates

    def _coefficients(self, centred: Floats, is_gap: Mask) -> Floats:
        observed = (self.factors / self.scaling.scale) @ centred.T
        solve = _solve_together if len(self.factors) <= _FEW_FACTORS else _solve_by_gap_count
        return solve(self.factors, is_gap, observed).T


def _solve_together(factors: Floats, is_gap: Mask, right: Floats) -> Floats:
    """Gaussian elimination, with the rows along the last axis. The matrices are positive definite: no pivoting."""
    k = len(factors)
    first, second = np.triu_indices(k)
    triangles = -(factors[first] * factors[second]) @ is_gap.astype(np.float64).T
    upper = np.split(triangles, np.cumsum(np.arange(k, 1, -1)))  # upper[i] is the matrices' row i, from the diagonal on
    for i in range(k):
        upper[i][0] += 1
        for j in range(i + 1, k):
            multiple = upper[i][j - i] / upper[i][0]
            upper[j] -= multiple * upper[i][j - i :]
            right[j] -= multiple * right[i]
    for i in reversed(range(k)):
        for j in range(i + 1, k):
            right[i] -= upper[i][j - i] * right[j]
        right[i] /= upper[i][0]
    return right


def _solve_by_gap_count(factors: Floats, is_gap: Mask, right: Floats) -> Floats:
    """Rows with m gaps are solved together, through m equations each if that is fewer than k (Woodbury's identity)."""
    k, by_column = len(factors), np.ascontiguousarray(factors.T)
    gap_counts = np.count_nonzero(is_gap, axis=1)
    for m in np.unique(gap_counts[gap_counts > 0]):
        alike = np.flatnonzero(gap_counts == m)
        for rows in np.array_split(alike, min(len(alike), 1 + len(alike) * m * k // _GATHERED_CELLS)):
            missing = by_column[np.nonzero(is_gap[rows])[1].reshape(-1, m)]  # (rows, m, k)
            known = right.T[rows, :, None]
            if m < k:
                solved = known + missing.mT @ np.linalg.solve(np.eye(m) - missing @ missing.mT, missing @ known)
            else:
                solved = np.linalg.solve(np.eye(k) - missing.mT @ missing, known)
            right[:, rows] = solved[:, :, 0].T
    return right
