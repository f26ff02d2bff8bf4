"""Parallel analysis: keep the components that stand above what unrelated columns would give by chance."""

import numpy as np

from pca_cli.core.moments import Floats

_PERCENTILE = 95
_BUDGET = 2e10  # in multiplications; larger spectra vary less from draw to draw, so they need fewer


def components_above_noise(eigenvalues: Floats, variances: Floats, rows: int) -> int:
    """`variances` are those of the scaled columns that vary."""
    random, width = np.random.default_rng(0), len(variances)
    rank = min(width, rows - 1)
    spectra = []
    for _ in range(int(np.clip(_BUDGET / (width * rank**2 + 10 * rank**3), 3, 200))):
        # Bartlett's factor of a Wishart matrix gives the spectrum of a noise table without making the table.
        factor = np.tril(random.standard_normal((width, rank)), -1)
        factor[np.arange(rank), np.arange(rank)] = np.sqrt(random.chisquare(rows - 1 - np.arange(rank)))
        factor *= np.sqrt(variances / np.einsum("ij,ij->i", factor, factor))[:, None]
        spectra.append(np.linalg.eigvalsh(factor.T @ factor)[::-1])
    above = eigenvalues > np.percentile(spectra, _PERCENTILE, axis=0)[: len(eigenvalues)]
    return len(above) if above.all() else int(np.argmin(above))
