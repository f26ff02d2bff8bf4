"""Parallel analysis: the eigenvalues that unrelated columns would give by chance."""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit
from pca_cli.core.moments import Moments
from pca_cli.core.noise_tables import noise_factors

_PERCENTILE = 95
_MOST_DRAWS, _MOST_WEIGHTED_DRAWS = 200, 1_000  # heavy rows make the eigenvalues vary more
_BUDGET = 2e10  # in multiplications; larger spectra vary less from draw to draw, so they need fewer


def noise_thresholds(fit: Fit, moments: Moments) -> Floats:
    """Return what each eigenvalue must exceed, from seeded noise with the fit's shape, weights and column variances."""
    scaling, random = fit.scaling, np.random.default_rng(0)
    numeric = fit.variances[scaling.varies & ~scaling.is_indicator]
    # A category of L levels acts as L − 1 columns of equal variance that are exactly uncorrelated.
    categories = [(len(levels) - 1, fit.variances[levels].sum()) for levels in scaling.categories if len(levels) > 1]
    variances = np.concatenate([numeric, *(np.full(count, total / count) for count, total in categories)])
    width = len(variances)
    rank = min(width, moments.rows - 1)
    spectra = []
    most = _MOST_WEIGHTED_DRAWS if moments.has_uneven_weights else _MOST_DRAWS
    for _ in range(int(np.clip(_BUDGET / (width * rank**2 + 10 * rank**3), 3, most))):
        [factor] = noise_factors(1, width, moments, random)
        start = len(numeric)
        for count, _ in categories:
            if count <= factor.shape[1]:
                factor[start : start + count] = np.linalg.qr(factor[start : start + count].T)[0].T
            start += count
        factor *= np.sqrt(variances / np.einsum("ij,ij->i", factor, factor))[:, None]
        products = factor.T @ factor if factor.shape[1] <= width else factor @ factor.T
        spectra.append(np.linalg.eigvalsh(products)[::-1])
    thresholds = np.percentile(spectra, _PERCENTILE, axis=0)[: len(fit.eigenvalues)]
    # The margin keeps rounding from deciding, where noise gives the same eigenvalues every time.
    return np.pad(thresholds * (1 + 1e-12), (0, len(fit.eigenvalues) - len(thresholds)))
