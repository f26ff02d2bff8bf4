"""Telling a correlation or covariance matrix from a table of cases."""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.table.source import Source

MATRIX_FIX = "Fit it with --matrix N, where N is the number of cases that it was computed from."


@np.errstate(all="ignore")
def as_symmetric_matrix(values: Floats) -> Floats | None:
    """Return the whole matrix if square `values` hold correlations or covariances, or a triangle of them."""
    filled = np.nan_to_num(values)
    lower, upper, diagonal = np.tril(filled, -1), np.triu(filled, 1).T, np.diag(filled)
    is_triangle = not (lower.any() and upper.any())
    half = lower if lower.any() else upper
    if len(values) < 3 or np.count_nonzero(half) < len(values) or not (is_triangle or np.allclose(lower, upper, 1e-3)):
        return None
    if is_triangle and not diagonal.any() and (half % 1).any():  # A triangle of correlations often omits its ones.
        diagonal = np.ones(len(values))
    is_bounded = (diagonal > 0).all() and (half**2 <= 1.001 * np.outer(diagonal, diagonal)).all()
    return half + half.T + np.diag(diagonal) if is_bounded else None


def refuse_matrix(source: Source) -> None:
    """Stop if the columns of a table are those of a matrix. Of a large one, only the first rows are seen."""
    sample = source.sample
    columns = np.flatnonzero(np.array(sample.kinds) != "text")
    if len(columns) < sample.rows or (source.whole and len(columns) > sample.rows + 1):
        return
    firsts = range(len(columns) - sample.rows + 1)[:2]  # The first column may number the rows.
    if any(as_symmetric_matrix(sample.values[:, columns[at : at + sample.rows]]) is not None for at in firsts):
        raise PcaError(
            f"{source.name} holds a correlation or covariance matrix, not a row for each case.\n"
            f"{MATRIX_FIX} To fit its rows as cases all the same, give --skip-footer 0."
        )
