"""Whether columns are correlated enough for a PCA to summarise them."""

from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.moments import Moments
from pca_cli.core.noise_tables import noise_factors
from pca_cli.core.quantiles import chi2_tail

_SINGULAR = 1e12  # a variance inflation factor this large means that a column follows from the others
_BUDGET = 2e9  # in operations, for the noise that a weighted table is compared with
_DRAWS = 20, 1_000


class Adequacy(NamedTuple):
    """Kaiser, Meyer and Olkin's measure (KMO), and Bartlett's test that the columns are uncorrelated."""

    kmo: float  # correlations as a share of correlations and partial correlations
    column_kmo: Floats
    chi2: float

    @property
    def df(self) -> int:
        return _pairs(len(self.column_kmo))

    @property
    def p(self) -> float:
        return chi2_tail(self.df, self.chi2)


def adequacy(correlations: Floats, moments: Moments) -> Adequacy | None:
    """Measure the correlations of the rows in `moments`. Return None for a singular matrix, or a single column."""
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
    if moments.has_uneven_weights:
        chi2 = weighted_chi2(log_determinant, noise_log_determinants(width, moments), width)
    else:
        chi2 = -(moments.freedom - (2 * width + 5) / 6) * log_determinant
    return Adequacy(float(squares.sum() / both.sum()), squares / both, float(chi2))


def weighted_chi2(log_determinant: float, of_noise: Floats, width: int) -> float:
    """Return Bartlett's statistic, shifted and scaled so that weighted noise has the mean and variance of its χ²."""
    freedom = _pairs(width)
    excess = (of_noise.mean() - log_determinant) / of_noise.std(ddof=1)
    return max(0.0, float(freedom + excess * np.sqrt(2 * freedom)))


def noise_log_determinants(width: int, moments: Moments) -> Floats:
    """Return the log determinants of the correlation matrices of seeded noise tables, weighted as `moments` is."""
    random, found = np.random.default_rng(0), []
    for _ in range(int(np.clip(_BUDGET / (width + 100) ** 3, *_DRAWS))):
        [factor] = noise_factors(1, width, moments, random)
        products = factor @ factor.T
        found.append(np.linalg.slogdet(products)[1] - np.log(products.diagonal()).sum())
    return np.asarray(np.maximum(found, -width * np.log(_SINGULAR)))


def _pairs(width: int) -> int:
    return width * (width - 1) // 2
