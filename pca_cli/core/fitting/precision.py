"""Whether a fit from float32 products is as good as one from float64 products.

Rounding adds a small error to each product. To the first order, that turns a component towards each of the others by
the error between the two, over the gap between their eigenvalues. So only nearly tied or tiny components are at risk,
and the limit of Q if the discarded components are tiny.
"""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit
from pca_cli.core.moments import Moments

TOLERANCE = 1e-5  # as a share of the largest score
_STANDARD_ERRORS = 2  # In simulations, the estimate itself is about twice the true error.
_TERMS_IN_A_SUM = 256  # BLAS adds about so many terms one after another
_SMALL_EIGENVALUE = 1e-3  # of a correlation matrix
_CLEAR_OF_ROUNDING = 1e4  # an eigenvalue that is used must be this many times its error


def is_precise_enough(fit: Fit, moments: Moments) -> bool:
    """Tell whether the rounding of `moments` leaves the scores of their fit within `TOLERANCE`."""
    return moments.rounding is None or _STANDARD_ERRORS * score_error(fit, moments) <= TOLERANCE


@np.errstate(all="ignore")
def score_error(fit: Fit, moments: Moments) -> float:
    """Estimate the standard error that float32 products give the worst component, as a share of the largest scores.

    It is infinite if rounding blurs a kept eigenvalue, or the mean of the discarded ones.
    """
    k, multipliers = fit.k, fit.scaling.varies / fit.scaling.scale
    products = (moments.about_zero() if fit.options.no_center else moments).all_products()
    assert products is not None
    products *= np.outer(multipliers, multipliers)
    if len(fit.eigenvalues) > k:
        eigenvalues = fit.eigenvalues * (products.trace() / fit.variances.sum())
    else:
        eigenvalues = np.maximum(np.linalg.eigvalsh(products)[::-1], 0)

    weights = fit.loadings**2
    error_variances = _error_variances(moments, multipliers)
    between_kept = 2 * weights @ error_variances @ weights.T
    if not (eigenvalues[:k] > _CLEAR_OF_ROUNDING * np.sqrt(between_kept.diagonal())).all():
        return np.inf
    if len(eigenvalues) > k and eigenvalues[k:].mean() <= _CLEAR_OF_ROUNDING * np.sqrt(2 * error_variances.mean()):
        return np.inf
    # The directions of the discarded components aren't known. Those that matter are like their kept neighbours.
    between = np.repeat(between_kept.diagonal()[:, None], len(eigenvalues), axis=1)
    between[:, :k] = between_kept
    squared_turns = between / (eigenvalues[:k, None] - eigenvalues) ** 2
    np.fill_diagonal(squared_turns, 0)
    has_unit_variance = fit.options.whiten or fit.rotation is not None
    return float(np.sqrt(squared_turns @ eigenvalues / eigenvalues[: k if has_unit_variance else 1]).max())


def is_nearly_singular(correlations: Floats) -> bool:
    """Tell whether the matrix has an eigenvalue so small that float32 products would spoil its inverse."""
    try:
        np.linalg.cholesky(correlations - _SMALL_EIGENVALUE * np.eye(len(correlations)))
    except np.linalg.LinAlgError:
        return True
    return False


def _error_variances(moments: Moments, multipliers: Floats) -> Floats:
    """Estimate the variance of each scaled product's error, from the known errors of the sums of squares."""
    products = moments.all_products()
    assert products is not None and moments.rounding is not None
    varies = moments.squares > 0
    relative = np.abs(moments.rounding) / np.where(varies, moments.squares, 1)
    relative = np.maximum(relative, np.sqrt(np.mean(relative[varies] ** 2)))  # one error may be small by chance
    # Rounding grows with the running sum: steadily for correlated columns, and as a random walk for the others.
    sizes = products**2 + np.outer(moments.squares, moments.squares) / _TERMS_IN_A_SUM
    factors = relative * multipliers**2
    return np.asarray(sizes * np.outer(factors, factors))
