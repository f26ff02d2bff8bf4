"""Whether columns are correlated enough for a PCA to summarise them."""

from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats

_SINGULAR = 1e12  # a variance inflation factor this large means that a column follows from the others


class Adequacy(NamedTuple):
    kmo: float  # Kaiser, Meyer and Olkin's measure: correlations as a share of correlations and partial correlations
    column_kmo: Floats
    chi2: float  # Bartlett's test that the columns are uncorrelated


def adequacy(correlations: Floats, rows: int) -> Adequacy | None:
    """None if the matrix is singular, or has only one column."""
    if (width := len(correlations)) < 2:
        return None
    try:
        log_determinant = 2 * np.log(np.linalg.cholesky(correlations).diagonal()).sum()
        inverse = np.linalg.inv(correlations)
    except np.linalg.LinAlgError:
        return None
    if not 0 < inverse.diagonal().min() <= inverse.diagonal().max() < _SINGULAR:
        return None
    squares = (correlations**2).sum(axis=0) - 1
    partial_squares = (inverse**2 / np.outer(inverse.diagonal(), inverse.diagonal())).sum(axis=0) - 1
    if not (both := squares + partial_squares).min() > 1e-15:
        return None
    chi2 = -(rows - 1 - (2 * width + 5) / 6) * log_determinant
    return Adequacy(float(squares.sum() / both.sum()), squares / both, float(chi2))


def bartlett_test(chi2: float, width: int) -> tuple[int, float]:
    """The degrees of freedom, and the p-value."""
    from scipy import special

    freedom = width * (width - 1) // 2
    return freedom, float(special.chdtrc(freedom, chi2))
