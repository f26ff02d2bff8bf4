"""The criteria that need only the eigenvalues or the correlation matrix, and North's rule for near ties."""

import numpy as np

from pca_cli.arrays import Floats, Mask
from pca_cli.core.fit import Fit
from pca_cli.core.row_groups import largest_eigenpairs

_MARGIN = 1 + 1e-12  # so that rounding doesn't decide a tie
_NO_RESIDUAL = 1e-10  # of a standardised column's variance
_PAST_THE_LEAST = 50  # components after which Velicer's average is taken to have passed its minimum for good


def leading_count(passes: Mask) -> int:
    """Count the components that pass a test, up to the first that fails it."""
    return int(np.cumprod(passes).sum())


def kaiser_count(fit: Fit) -> int | None:
    """Count the eigenvalues of the correlation matrix that exceed 1.

    Return None for another matrix, and for a wide table, whose eigenvalues all exceed 1 even in noise.
    """
    if fit.options.scale != "standard" or fit.options.no_center or fit.rows <= fit.scaling.dimensions:
        return None
    return leading_count(fit.shares * fit.scaling.dimensions > _MARGIN)


def broken_stick(fit: Fit) -> Floats:
    """Return the expected eigenvalues if the total variance were broken at random, into a piece for each component."""
    pieces = len(fit.eigenvalues)
    return np.cumsum(1 / np.arange(pieces, 0, -1))[::-1] / pieces * float(fit.variances.sum() * _MARGIN)


def average_partials(correlations: Floats) -> Floats:
    """Return Velicer's mean squared partial correlation, once k = 0, 1, 2, … components are taken out."""
    width = len(correlations)
    eigenvalues, loadings = largest_eigenpairs(correlations, width - 1)
    residuals, averages = correlations.copy(), list[float]()
    for pattern in loadings * np.sqrt(eigenvalues)[:, None]:
        variances = residuals.diagonal()
        if variances.min() < _NO_RESIDUAL or (averages and len(averages) > np.argmin(averages) + _PAST_THE_LEAST):
            break
        averages.append(float((1 / variances) @ residuals**2 @ (1 / variances) - width) / (width * (width - 1)))
        residuals -= np.outer(pattern, pattern)
    return np.array(averages)


def near_ties(fit: Fit) -> list[range]:
    """Find the runs of components, counted from 0, whose eigenvalues can't be told apart. Each includes a kept one.

    By North's rule, an eigenvalue's standard error is √(2 / n) of its size, and neighbours are tied if their error bars
    overlap. A rotation mixes the kept components anyway, so then only a tie with a discarded component matters.
    """
    eigenvalues = fit.eigenvalues[: min(fit.k + 1, np.count_nonzero(fit.eigenvalues))]
    errors = eigenvalues * np.sqrt(2 / fit.effective_rows)
    tied_with_next = np.flatnonzero((eigenvalues - errors)[:-1] < (eigenvalues + errors)[1:])
    if fit.rotation is not None:
        tied_with_next = tied_with_next[tied_with_next == fit.k - 1]
    runs = np.split(tied_with_next, np.flatnonzero(np.diff(tied_with_next) > 1) + 1)
    return [range(run[0], run[-1] + 2) for run in runs if len(run)]
