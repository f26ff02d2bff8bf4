"""Parallel analysis: the eigenvalues that unrelated columns would give by chance."""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit

_PERCENTILE = 95
_BUDGET = 2e10  # in multiplications; larger spectra vary less from draw to draw, so they need fewer


def noise_thresholds(fit: Fit) -> Floats:
    """One for each eigenvalue, from seeded noise with the fit's shape and column variances."""
    scaling, random = fit.scaling, np.random.default_rng(0)
    numeric = fit.variances[scaling.varies & ~scaling.is_indicator]
    # A category of L levels acts as L − 1 columns of equal variance that are exactly uncorrelated.
    categories = [(len(levels) - 1, fit.variances[levels].sum()) for levels in scaling.categories if len(levels) > 1]
    variances = np.concatenate([numeric, *(np.full(count, total / count) for count, total in categories)])
    width, freedom = len(variances), max(round(fit.effective_rows) - 1, 1)
    rank = min(width, freedom)
    spectra = []
    for _ in range(int(np.clip(_BUDGET / (width * rank**2 + 10 * rank**3), 3, 200))):
        # Bartlett's factor of a Wishart matrix gives the spectrum of a noise table without making the table.
        factor = np.tril(random.standard_normal((width, rank)), -1)
        factor[np.arange(rank), np.arange(rank)] = np.sqrt(random.chisquare(freedom - np.arange(rank)))
        start = len(numeric)
        for count, _ in categories:
            if count <= rank:
                factor[start : start + count] = np.linalg.qr(factor[start : start + count].T)[0].T
            start += count
        factor *= np.sqrt(variances / np.einsum("ij,ij->i", factor, factor))[:, None]
        spectra.append(np.linalg.eigvalsh(factor.T @ factor)[::-1])
    thresholds = np.percentile(spectra, _PERCENTILE, axis=0)[: len(fit.eigenvalues)]
    # The margin keeps rounding from deciding, where noise gives the same eigenvalues every time.
    return np.pad(thresholds * (1 + 1e-12), (0, len(fit.eigenvalues) - len(thresholds)))
