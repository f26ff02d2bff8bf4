"""How the variance of counts grows with their mean, and the transformation that evens it out.

The method is DESeq2's (Love, Huber and Anders, 2014), for a design with no factors. A gene's counts are negative
binomial, with variance μ + αμ², where α is the gene's dispersion. Arrays of counts are (samples, genes).
"""

import math
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices

TREND_GENES = 1_000
_LEAST_MEAN = 5  # of a gene that is chosen for the trend
_LEAST_EXPECTED = 0.5
_LEAST_DISPERSION = 1e-6  # A gene below this shows nothing beyond Poisson noise, and is no evidence for the trend.
_OUTLYING_RATIOS = 1e-4, 15  # of a gene's dispersion to the trend's
_ROUNDS = 11
_MAX_STEPS = 100


class Trend(NamedTuple):
    """The dispersion of a gene with a given mean is `asymptote` + `extra` / mean."""

    asymptote: float
    extra: float

    def stabilise(self, counts: Floats) -> Floats:
        """Integrate 1 / deviation over the normalised counts, scaled to approach log2. This overwrites `counts`."""
        counts *= self.asymptote / (1 + self.extra)
        # This is arcsinh(√x), which numpy computes several times more slowly.
        roots = np.sqrt(counts)
        counts += 1
        roots += np.sqrt(counts, out=counts)
        stabilised: Floats = np.log2(roots, out=roots)
        stabilised *= 2
        stabilised += self._at_zero
        return stabilised

    def counts(self, stabilised: Floats) -> Floats:
        """Undo `stabilise`. A value below that of a count of 0 gives 0."""
        angles = np.maximum(stabilised - self._at_zero, 0) * (math.log(2) / 2)
        return np.asarray(np.sinh(angles) ** 2 * ((1 + self.extra) / self.asymptote))

    @property
    def _at_zero(self) -> float:
        return math.log2((1 + self.extra) / (4 * self.asymptote))


def genes_for_trend(means: Floats) -> Indices:
    """Choose 1,000 well-counted genes, evenly by the rank of their means. With too few, take every counted gene."""
    candidates = np.flatnonzero(means > _LEAST_MEAN)
    if len(candidates) < TREND_GENES:
        return np.flatnonzero(means > 0)
    ranks = np.round(np.linspace(1, len(candidates), TREND_GENES)).astype(np.intp) - 1
    return candidates[np.argsort(means[candidates], kind="stable")[ranks]]


def gene_dispersions(counts: Floats, size_factors: Floats) -> Floats:
    """Estimate each gene's dispersion by Cox and Reid's adjusted likelihood. A gene that shows none gets 0."""
    normalised = counts / size_factors[:, None]
    means, variances = normalised.mean(axis=0), normalised.var(axis=0, ddof=1)
    floored = np.maximum(means, 1)
    by_residuals = (((normalised - floored) ** 2 - floored) / floored**2).sum(axis=0) / (len(counts) - 1)
    by_moments = (variances - means * np.mean(1 / size_factors)) / means**2
    start = np.minimum(np.minimum(by_residuals, by_moments), _most_dispersion(counts))
    # DESeq2's search stays at its lower bound if these rough estimates put it there.
    genes, dispersions = np.flatnonzero(start > _LEAST_DISPERSION), np.zeros(len(means))
    counts, start = counts[:, genes], start[genes]
    expected = np.maximum(np.outer(size_factors, means[genes]), _LEAST_EXPECTED)
    best = _most_likely(counts, expected, start)
    at_start, at_best = (_likelihood(counts, expected, each) for each in (start, best))
    # It also keeps the rough estimate unless the likelihood gains a millionth, which matters for abundant genes.
    dispersions[genes] = np.where(at_best - at_start < 1e-6 * np.abs(at_start), start, best)
    return np.where(dispersions > _LEAST_DISPERSION, dispersions, 0)


def _most_dispersion(counts: Floats) -> float:
    return max(10, len(counts))


def _most_likely(counts: Floats, expected: Floats, start: Floats) -> Floats:
    """Find where each gene's likelihood stops rising, by secant steps in the log dispersion that stay in a bracket."""
    least, most = math.log(_LEAST_DISPERSION / 2), math.log(_most_dispersion(counts))
    low, high = np.full(len(start), least), np.full(len(start), most)
    found, genes = np.log(start), np.arange(len(start))
    earlier, earlier_slope = found.copy(), np.zeros(len(start))
    for _ in range(_MAX_STEPS):
        here = found[genes]
        slope = _likelihood_slope(counts[:, genes], expected[:, genes], np.exp(here))
        low[genes[slope > 0]], high[genes[slope <= 0]] = here[slope > 0], here[slope <= 0]
        with np.errstate(all="ignore"):
            step = slope * (here - earlier[genes]) / (earlier_slope[genes] - slope)
        step = np.where(step * slope > 0, np.clip(step, -1, 1), np.sign(slope) / 2)
        is_inside = (low[genes] <= here + step) & (here + step <= high[genes])
        earlier[genes], earlier_slope[genes] = here, slope
        found[genes] = np.where(is_inside, here + step, (low[genes] + high[genes]) / 2)
        if not len(genes := genes[np.abs(found[genes] - here) > 1e-6]):
            break
    return np.exp(found)


def _likelihood(counts: Floats, expected: Floats, dispersions: Floats) -> Floats:
    """Return each gene's adjusted log likelihood, without the terms that don't depend on the dispersion."""
    from scipy.special import gammaln

    size, excess = 1 / dispersions, expected * dispersions
    terms = gammaln(counts + size) - gammaln(size) - counts * np.log(expected + size) - size * np.log1p(excess)
    return np.asarray(terms.sum(axis=0) - np.log((expected / (1 + excess)).sum(axis=0)) / 2)


def _likelihood_slope(counts: Floats, expected: Floats, dispersions: Floats) -> Floats:
    """Differentiate each gene's adjusted log likelihood by its log dispersion."""
    from scipy.special import digamma

    size, excess = 1 / dispersions, expected * dispersions
    by_size = digamma(counts + size) - digamma(size) - np.log1p(excess) + (expected - counts) / (size + expected)
    information = expected / (1 + excess)
    adjustment = dispersions / 2 * (information**2).sum(axis=0) / information.sum(axis=0)
    return np.asarray(adjustment - size * by_size.sum(axis=0))


def fit_trend(means: Floats, dispersions: Floats) -> Trend | None:
    """Regress the dispersions on 1 / mean, leaving out outliers. Return None unless they fall to a positive level."""
    design, coefficients = np.column_stack((np.ones(len(means)), 1 / means)), np.array([0.1, 1.0])
    for _ in range(_ROUNDS):
        ratios = dispersions / (design @ coefficients)
        is_used = (ratios > _OUTLYING_RATIOS[0]) & (ratios < _OUTLYING_RATIOS[1])
        if np.count_nonzero(is_used) < 3:
            return None
        earlier, coefficients = coefficients, _gamma_regression(design[is_used], dispersions[is_used], coefficients)
        if not (coefficients > 0).all():
            return None
        if (np.log(coefficients / earlier) ** 2).sum() < 1e-6:
            return Trend(*coefficients.tolist())
    return None


def _gamma_regression(design: Floats, observed: Floats, start: Floats) -> Floats:
    """Fit a linear model whose errors are proportional to its predictions, by reweighted least squares."""
    coefficients = start
    for _ in range(_MAX_STEPS):
        predicted = design @ coefficients
        step = np.linalg.lstsq(design / predicted[:, None], observed / predicted - 1)[0]
        while (design @ (coefficients + step)).min() <= 0:
            step /= 2
        coefficients = coefficients + step
        if np.abs(design @ step / predicted).max() < 1e-9:
            break
    return coefficients
