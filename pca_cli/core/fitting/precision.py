"""Whether a fit from float32 products is as good as one from float64 products.

Rounding adds a small error to each product. To the first order, that turns a component towards each of the others by
the error between the two, over the gap between their eigenvalues. So only nearly tied or tiny components are at risk,
and the limit of Q if the discarded components are tiny.
"""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit
from pca_cli.core.float32 import probed_columns
from pca_cli.core.moments import Moments

TOLERANCE = 1e-5  # as a share of the largest score
# Two standard errors, times three for a first component whose largest score is few deviations out, as with clusters.
_MARGIN = 6
_LEAST_SHARE = 1 / 256  # of the squares' error variance, for uncorrelated columns whose sums are random walks
_SMALL_EIGENVALUE = 1e-3  # of a correlation matrix
_CLEAR_OF_ROUNDING = 1e4  # an eigenvalue that is used must be this many times its error


def is_precise_enough(fit: Fit, moments: Moments) -> bool:
    """Tell whether the rounding of `moments` leaves the scores of their fit within `TOLERANCE`."""
    return moments.rounding is None or _MARGIN * score_error(fit, moments) <= TOLERANCE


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
    """Estimate the variance of each scaled product's error, from the errors that are known."""
    products, rounding = moments.all_products(), moments.rounding
    assert products is not None and rounding is not None
    squares = np.where(moments.squares > 0, moments.squares, np.inf)
    relative = np.abs(rounding.squares) / squares
    errors = np.maximum(relative, np.sqrt(np.mean(relative**2))) * moments.squares  # One may be small by chance.
    # Rounding grows with the running sum, so the product of correlated columns is nearly as far out as their squares.
    squared_correlations = products**2 / np.outer(squares, squares)
    # The probed columns show how far out the others are. That is more if the rows are sorted into clusters.
    probed = errors[probed_columns(len(errors))]
    shares = np.nan_to_num(rounding.probed**2 / np.outer(probed, probed), posinf=0)[np.triu_indices(len(probed), 1)]
    scaled = errors * multipliers**2
    variances = np.maximum(squared_correlations, max(shares.mean(), _LEAST_SHARE)) * np.outer(scaled, scaled)
    np.fill_diagonal(variances, 0)
    return np.asarray(variances)
