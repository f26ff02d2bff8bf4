"""Parallel analysis: the eigenvalues that unrelated columns would give by chance."""

from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.criteria.rules import leading_count
from pca_cli.core.fit import Fit
from pca_cli.core.moments import Moments
from pca_cli.core.noise_tables import noise_factors
from pca_cli.core.rows import Progress

_PERCENTILE = 95
_OTHER_PERCENTILES = 90, 99  # if either would keep another number, the call is close
_FIRST_DRAWS, _FIRST_WEIGHTED_DRAWS = 200, 1_000  # heavy rows make the eigenvalues vary more
_FEWEST_DRAWS = 3
_MOST_DRAWS, _MOST_DRAWS_IF_COSTLY = 25_600, 24
_BUDGET = 2e10  # in multiplications, for the first draws. Larger spectra vary less from draw to draw
_DOUBTFUL_BUDGET = 8 * _BUDGET
_ERROR_OF_PERCENTILE = 2.11  # in standard errors of the mean, for the 95th percentile of a normal distribution
_SETTLED = 4  # standard errors between an eigenvalue and its threshold
_CELLS_AT_ONCE = 1 << 18


class ParallelAnalysis(NamedTuple):
    thresholds: Floats  # what each eigenvalue has to exceed
    k: int  # the number of leading eigenvalues that do
    rival: int | None  # in a close call, the number that was nearly kept
    draws: int


def parallel_analysis(fit: Fit, moments: Moments, progress: Progress) -> ParallelAnalysis:
    """Compare the eigenvalues with those of seeded noise that has the fit's shape, weights and column variances.

    The number of noise tables doubles until more of them could hardly change the count.
    """
    noise, eigenvalues = _NoiseSpectra(fit, moments, progress), fit.eigenvalues
    usual = _FIRST_WEIGHTED_DRAWS if moments.has_uneven_weights else _FIRST_DRAWS
    spectra = noise.draw(int(np.clip(_BUDGET / noise.cost, _FEWEST_DRAWS, usual)))
    most = np.clip(_DOUBTFUL_BUDGET / noise.cost, _MOST_DRAWS_IF_COSTLY, _MOST_DRAWS)
    while len(doubtful := _doubtful(eigenvalues, spectra)) and 2 * len(spectra) <= most:
        spectra = np.vstack((spectra, noise.draw(len(spectra))))
    thresholds = _thresholds(spectra, _PERCENTILE)
    count = leading_count(eigenvalues > thresholds)
    others = [leading_count(eigenvalues > _thresholds(spectra, each)) for each in _OTHER_PERCENTILES]
    others += [at if at < count else at + 1 for at in doubtful]
    return ParallelAnalysis(thresholds, count, next((each for each in others if each != count), None), len(spectra))


def _thresholds(spectra: Floats, percentile: float) -> Floats:
    # The margin keeps rounding from deciding, where noise gives the same eigenvalues every time.
    return np.asarray(np.percentile(spectra, percentile, axis=0) * (1 + 1e-12))


def _doubtful(eigenvalues: Floats, spectra: Floats) -> list[int]:
    """List the components that decide the count, and that other draws might put across their thresholds."""
    thresholds, draws = _thresholds(spectra, _PERCENTILE), len(spectra)
    deviations = np.std(spectra / eigenvalues[0], axis=0, ddof=1)
    # A few draws give only a rough deviation, so the margin is then wider, as Student's t is.
    margins = (_SETTLED + 20 / draws) * _ERROR_OF_PERCENTILE * deviations / np.sqrt(draws)
    is_near = np.abs(eigenvalues - thresholds) / eigenvalues[0] < margins
    return list(map(int, np.flatnonzero(is_near[: leading_count(eigenvalues > thresholds) + 1])))


class _NoiseSpectra:
    """Draws the eigenvalues of noise tables."""

    def __init__(self, fit: Fit, moments: Moments, progress: Progress) -> None:
        scaling = fit.scaling
        if fit.options.no_center:  # Noise that isn't centred has the products of centred noise with one more row.
            moments = moments._replace(spent_freedom=-1)
        numeric = fit.variances[scaling.varies & ~scaling.is_indicator]
        # A category of L levels acts as L − 1 columns of equal variance that are exactly uncorrelated.
        categories = [(len(each) - 1, fit.variances[each].sum()) for each in scaling.categories if len(each) > 1]
        self._variances = np.concatenate([numeric, *(np.full(count, total / count) for count, total in categories)])
        edges = np.cumsum([len(numeric), *(count for count, _ in categories)])
        self._categories = list(map(slice, edges[:-1], edges[1:]))
        self._moments, self._count, self._progress = moments, len(fit.eigenvalues), progress
        self._random, self._drawn = np.random.default_rng(0), 0
        width = len(self._variances)
        rank = min(width, moments.freedom)
        length = rank + (len(moments.heaviest) if moments.has_uneven_weights else 0)
        # A normal number takes as long to draw as some hundreds of multiplications.
        self.cost = width * length * (rank + 300) + 10 * rank**3
        self._at_once = max(1, _CELLS_AT_ONCE // (width * length))

    def draw(self, count: int) -> Floats:
        """Return `count` more spectra, one to a row."""
        batches = []
        for start in range(0, count, self._at_once):
            self._progress(f"Parallel analysis, table {self._drawn + start + 1:,} of {self._drawn + count:,}")
            batches.append(self._spectra(min(self._at_once, count - start))[:, : self._count])
        self._drawn += count
        spectra = np.vstack(batches)
        return np.pad(spectra, ((0, 0), (0, self._count - spectra.shape[1])))

    def _spectra(self, count: int) -> Floats:
        factors = noise_factors(count, len(self._variances), self._moments, self._random)
        _, width, length = factors.shape
        for levels in self._categories:
            if levels.stop - levels.start <= length:
                factors[:, levels] = np.linalg.qr(factors[:, levels].mT)[0].mT
        factors *= np.sqrt(self._variances / np.einsum("tij,tij->ti", factors, factors))[..., None]
        products = factors.mT @ factors if length <= width else factors @ factors.mT
        return np.asarray(np.linalg.eigvalsh(products)[:, ::-1], np.float64)
