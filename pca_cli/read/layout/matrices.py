"""Telling a correlation or covariance matrix from a table of cases."""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.table.source import Source

MATRIX_FIX = "Fit it with --matrix N, where N is the number of cases that it was computed from."
_MARGIN, _MOST_WITH_MARGINS = 3, 200  # A printed matrix may have rows or columns of means, deviations and N.


@np.errstate(all="ignore")
def _is_matrix(square: Floats) -> bool:
    """Say whether a square holds correlations or covariances, or a triangle of them."""
    if len(square) < 3:
        return False
    filled = np.nan_to_num(square)
    lower, upper, diagonal = np.tril(filled, -1), np.triu(filled, 1).T, np.diag(filled)
    is_triangle = not (lower.any() and upper.any())
    half = lower if lower.any() else upper
    # Readings far from zero all agree to three digits, so the halves must also differ by little of the values' range.
    is_symmetric = np.allclose(lower, upper, 1e-3) and np.abs(lower - upper).max() <= 1e-3 * np.ptp(filled)
    if np.count_nonzero(half) < len(square) or not (is_triangle or is_symmetric):
        return False
    if is_triangle and not diagonal.any() and (half % 1).any():  # A triangle of correlations often omits its ones.
        diagonal = np.ones(len(square))
    return bool((diagonal > 0).all() and (half**2 <= 1.001 * np.outer(diagonal, diagonal)).all())


def refuse_matrix(source: Source) -> None:
    """Stop if the columns of a table are those of a matrix. Of a large one, only the first rows are seen."""
    columns = np.flatnonzero(np.array(source.sample.kinds) != "text")
    rows, width = source.sample.rows, len(columns)
    if rows > width + _MARGIN or (source.whole and width > rows + _MARGIN):
        return
    values = source.sample.values[:, columns]
    squares = [values[:, left : left + rows] for left in range(width - rows + 1)[:2]]  # A column may number the rows.
    for side in range(max(4, rows - _MARGIN, width - _MARGIN), min(rows, width, _MOST_WITH_MARGINS) + 1):
        corners = (values[top:, left:][:side, :side] for top in {0, rows - side} for left in {0, width - side})
        squares += [corner for corner in corners if (corner % 1 > 0).any()]
    if any(map(_is_matrix, squares)):
        raise PcaError(
            f"{source.name} holds a correlation or covariance matrix, not a row for each case.\n"
            f"{MATRIX_FIX} To fit its rows as cases all the same, give --skip-footer 0."
        )
