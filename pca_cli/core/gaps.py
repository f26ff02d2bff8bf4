"""Estimating a row's missing cells from the cells that it has.

With factors A (k, p), a scaled row z is fitted by z A'A. Its missing cells m take the values that this fit gives back
unchanged: z_m = v A_m, where the coefficients v solve (I − A_m A_m') v = A_o z_o, and o are the observed cells.
"""

from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Mask
from pca_cli.core.rows import zero_gaps
from pca_cli.core.scaling import Scaling

MOST_WEIGHT = 1 - 1e-10  # of a squared singular value of the factors; at 1, a row's equations may be singular
# Up to these sizes, array arithmetic across the rows is quicker than a call to LAPACK for each row.
_FEW_FACTORS, _FEW_GAPS = 8, 10
_GATHERED_CELLS = 1 << 20
_FILLED_CELLS = 1 << 18  # at a time, since the working arrays are several times the size of the rows


class Imputer(NamedTuple):
    scaling: Scaling
    factors: Floats  # (k, p): the loadings, shrunk so that every singular value is below 1

    def centre_and_fill(self, values: Floats) -> Floats:
        step = max(_FILLED_CELLS // values.shape[1], 8 * len(self.factors))
        if len(values) <= step:
            return self._centre_and_fill(values)
        centred = np.empty_like(values)
        for start in range(0, len(values), step):
            centred[start : start + step] = self._centre_and_fill(values[start : start + step])
        return centred

    def _centre_and_fill(self, values: Floats) -> Floats:
        centred = self.scaling.centre(values)
        gaps = zero_gaps(centred)
        if len(gaps):
            estimates = self.estimates(self._coefficients(centred, np.isnan(values)), out=np.empty_like(centred))
            centred.ravel("K")[gaps] = estimates.ravel("K")[gaps]
        return centred

    def coefficients(self, values: Floats) -> Floats:
        """Find the (n, k) coefficients from which `estimates` gives the rows' missing cells in any columns."""
        centred = self.scaling.centre(values)
        zero_gaps(centred)
        return self._coefficients(centred, np.isnan(values))

    def estimates(self, coefficients: Floats, columns: slice = slice(None), out: Floats | None = None) -> Floats:
        """Estimate the cells of these columns, centred but not scaled."""
        estimates: Floats = np.matmul(coefficients, self.factors[:, columns] * self.scaling.scale[columns], out=out)
        return estimates

    def _coefficients(self, centred: Floats, is_gap: Mask) -> Floats:
        observed = (self.factors / self.scaling.scale) @ centred.T
        solve = _solve_together if len(self.factors) <= _FEW_FACTORS else _solve_by_gap_count
        return solve(self.factors, is_gap, observed).T


def _solve_together(factors: Floats, is_gap: Mask, observed: Floats) -> Floats:
    """Solve every row's k equations at once. `observed` is A_o z_o, as (k, n), and is overwritten."""
    first, second = np.triu_indices(len(factors))
    return _eliminate((factors[first] * factors[second]) @ is_gap.astype(np.float64).T, observed)


def _solve_by_gap_count(factors: Floats, is_gap: Mask, observed: Floats) -> Floats:
    """Solve the rows with m gaps together. If m < k, it is quicker to solve (I − A_m' A_m) z_m = A_m' A_o z_o."""
    (k, width), by_column = factors.shape, np.ascontiguousarray(factors.T)
    gaps = np.flatnonzero(is_gap)  # row by row, whatever the memory order
    gap_rows = gaps // width
    gap_columns, gap_counts = gaps - gap_rows * width, np.bincount(gap_rows)
    starts = np.cumsum(gap_counts) - gap_counts
    has_tables = len(is_gap) >= width  # only then is it worth making the products of all pairs of columns
    if has_tables:
        pairs, targets, filled = (by_column @ factors).ravel(), (observed.T @ factors).ravel(), np.zeros(is_gap.shape)
    for m in (np.flatnonzero(np.bincount(gap_counts)[1:]) + 1).tolist():
        alike = np.flatnonzero(gap_counts == m)
        for rows in np.array_split(alike, min(len(alike), 1 + len(alike) * m * k // _GATHERED_CELLS)):
            places = starts[rows] + np.arange(m)[:, None]  # (m, rows)
            columns = gap_columns[places]
            if has_tables and m <= _FEW_GAPS:
                cells, (first, second) = gaps[places], np.triu_indices(m)
                filled.ravel()[cells] = _eliminate(pairs[columns[first] * width + columns[second]], targets[cells])
                continue
            missing, known = by_column[columns.T], observed.T[rows, :, None]  # (rows, m, k) and (rows, k, 1)
            if m < k:
                solved = known + missing.mT @ np.linalg.solve(np.eye(m) - missing @ missing.mT, missing @ known)
            else:
                solved = np.linalg.solve(np.eye(k) - missing.mT @ missing, known)
            observed[:, rows] = solved[:, :, 0].T
    return observed + factors @ filled.T if has_tables else observed


def _eliminate(triangles: Floats, right: Floats) -> Floats:
    """Solve (I − M) x = right for many symmetric M, given as upper triangles with one system to a column.

    This is Gaussian elimination, without pivoting, as I − M is positive definite. It overwrites both arguments.
    """
    size = len(right)
    upper = np.split(triangles, np.cumsum(np.arange(size, 1, -1)))  # upper[i] is row i of M, from the diagonal on
    for i in range(size):
        upper[i][0] = 1 / (1 - upper[i][0])
        for j in range(i + 1, size):
            multiple = upper[i][j - i] * upper[i][0]
            upper[j] += multiple * upper[i][j - i :]
            right[j] += multiple * right[i]
    for i in reversed(range(size)):
        for j in range(i + 1, size):
            right[i] += upper[i][j - i] * right[j]
        right[i] *= upper[i][0]
    return right
