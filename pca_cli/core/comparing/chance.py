"""How far apart the fits of two samples lie when both samples come from one population.

A model holds no rows to resample. So samples are simulated from a normal population that has the model's components
and eigenvalues, and fitted as the model was. Heavy tails are allowed for by simulating fewer rows.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pca_cli.arrays import Floats
from pca_cli.core.calibration import Calibration
from pca_cli.core.fit import Fit
from pca_cli.core.fitting.rotation import rotated
from pca_cli.core.matching import match_components

CONFIDENCE = 0.99  # that a pair of samples stays within all the limits at once
MOST_COMPONENTS = 30
_DRAWS, _PAIRINGS = 40, 10  # samples of each size, and the partners of each sample
_MOST_DISCARDED = 30  # the discarded components that are simulated one by one. The rest act as noise on them
_MOST_GAIN = 10  # of the noise, for a component that hardly stands above it
_DEVIATIONS_OUT = 3.0  # of the limit of the weighted turn's logarithm
_POWER_OF_DEVIATION = {"standard": 1.0, "pareto": 0.5, "none": 0.0}
_LEAST_DISCARDED = 1e-12  # of the largest eigenvalue. A smaller one is rounding error
_TINY = 1e-16


class Spread(NamedTuple):
    """The limits that two samples' fits stay within."""

    components: Floats  # (k,) the squared sine of the angle between a component and its counterpart
    space: float  # that of the largest angle between the spaces that the kept components span
    weighted_turn: float


class KeptSpace(NamedTuple):
    """A fit's unrotated components, and how firmly its rows hold each of them in the kept space."""

    basis: Floats  # (k, p) orthonormal
    firmness: Floats  # (k,)

    @classmethod
    def of(cls, basis: Floats, eigenvalues: Floats) -> "KeptSpace":
        """Take the firmness from each eigenvalue's gap to the largest discarded one. It is 0 if that is unknown.

        By Anderson (1963), an eigenvector's turn towards another has the variance λμ / (λ − μ)², over the rows.
        """
        kept, discarded = eigenvalues[: len(basis)] / eigenvalues[0], eigenvalues[len(basis) :] / eigenvalues[0]
        if not len(discarded) or discarded[0] < _LEAST_DISCARDED:
            return cls(basis, np.zeros(len(basis)))
        return cls(basis, (kept - discarded[0]) ** 2 / (kept * discarded[0]))


def weighted_turn(first: KeptSpace, second: KeptSpace) -> float:
    """Add up the squared sine of each component's angle with the other fit's space, times the component's firmness.

    A component that is nearly tied with a discarded one can turn anywhere, and counts for little. So this sum, unlike
    an angle, has much the same limit however narrow the population's gaps really are.
    """
    squares = (first.basis @ second.basis.T) ** 2
    return max(float(first.firmness @ (1 - squares.sum(axis=1)) + second.firmness @ (1 - squares.sum(axis=0))), 0.0)


def equivalent_rows(fit: Fit, calibration: Calibration | None, missing_share: float) -> float:
    """Return how many complete, unweighted rows of normal data would determine the components as well as the fit's.

    An eigenvector's sampling variance grows with the rows' kurtosis, which shows in the spread of their T² and Q.
    """
    rows = fit.effective_rows * (1 - missing_share) ** 2
    if calibration is None:  # as for a fit of a matrix
        return rows
    kurtosis = _relative_square(calibration, calibration.t2) / (1 + 2 / fit.rank)
    if fit.discards:
        values, counts = fit.discarded
        if_normal = float(1 + 2 * (counts @ values**2) / (counts @ values) ** 2)
        kurtosis = max(kurtosis, _relative_square(calibration, calibration.q) / if_normal)
    return float(rows / max(kurtosis, 1))


def spread_by_chance(fit: Fit, sizes: Sequence[float], on_draw: Callable[[], None]) -> Spread:
    """Simulate pairs of samples of these two sizes from a population like the fit's, and find their limits."""
    random = np.random.default_rng(0)
    population = _Population.like(fit, random)
    first, second = ([_fit_of_sample(population, size, random, on_draw) for _ in range(_DRAWS)] for size in sizes)
    pairs = [(first[at], second[at - shift]) for at in range(_DRAWS) for shift in range(_PAIRINGS)]
    logs = np.log(np.maximum([_squared_sines(*pair) for pair in pairs], _TINY))
    # All the limits stand the same number of deviations out, as in Westfall and Young's maximum statistic.
    mean, deviation = logs.mean(axis=0), np.maximum(logs.std(axis=0), _TINY)
    reach = np.quantile(((logs - mean) / deviation).max(axis=1), CONFIDENCE)
    limits = np.minimum(np.exp(mean + reach * deviation), 1)
    turns = np.log([max(weighted_turn(ours.space, theirs.space), _TINY) for ours, theirs in pairs])
    return Spread(limits[:-1], float(limits[-1]), float(np.exp(turns.mean() + _DEVIATIONS_OUT * turns.std())))


def _relative_square(calibration: Calibration, distances: Floats) -> float:
    """Return the mean square of the training rows' distances over their squared mean."""
    ranks = calibration.ranks
    shares = np.diff(np.concatenate(([0.5], (ranks[1:] + ranks[:-1]) / 2, [ranks[-1] + 0.5]))) / ranks[-1]
    relative = distances / max(distances.max(), 1e-300)
    return float(shares @ relative**2 / max((shares @ relative) ** 2, 1e-300))


class _Population(NamedTuple):
    """A covariance matrix of m leading components and noise, in units of the largest eigenvalue."""

    fit: Fit
    axes: Floats  # (p, m) orthonormal: the fit's components, and then made-up ones for those that it discarded
    eigenvalues: Floats  # (m,)
    noise: Floats  # (p,) each column's variance outside the axes
    eigenvalue_error: float  # the standard error of an eigenvalue's logarithm

    @classmethod
    def like(cls, fit: Fit, random: np.random.Generator) -> "_Population":
        relative, kept = fit.eigenvalues / fit.eigenvalues[0], fit.loadings[: fit.rank].T
        variances = fit.variances / fit.eigenvalues[0]
        unexplained = np.maximum(variances - kept**2 @ relative[: fit.rank], 0)
        values, counts = fit.discarded
        discarded = np.repeat(values, np.minimum(counts.round(), _MOST_DISCARDED).astype(np.intp))[:_MOST_DISCARDED]
        eigenvalues = np.concatenate((relative[: fit.rank], discarded))
        # The discarded components lie mostly along the columns that the kept ones explain least.
        made_up = random.normal(size=(len(kept), len(discarded))) * np.sqrt(unexplained)[:, None]
        axes = np.linalg.qr(np.hstack((kept, made_up)))[0]
        remaining = max(variances.sum() - eigenvalues.sum(), 0)
        noise = unexplained * remaining / max(unexplained.sum(), _TINY)
        return cls(fit, axes, eigenvalues, noise, np.sqrt(2 / max(fit.effective_rows, 2)))

    @property
    def _noise_gains(self) -> Floats:
        """(k,) How much farther the noise turns each kept component than the drawn columns alone would show.

        The turn is inversely proportional to the eigenvalue's gap to the noise, and not to the eigenvalue itself. A
        sample overstates that gap, so the noise's level is its mean eigenvalue plus their standard deviation.
        """
        dimensions = max(len(self.axes) - len(self.eigenvalues), 1)
        level = self.noise.sum() / dimensions * (1 + np.sqrt(dimensions / self.fit.effective_rows))
        return np.asarray(1 / np.maximum(1 - level / self.eigenvalues[: self.fit.rank], 1 / _MOST_GAIN))

    def draw(self, rows: int, random: np.random.Generator) -> Floats:
        """Return F, (p, m or fewer), such that F Fᵀ is the leading part of a sample's scaled covariance matrix.

        These are the first columns of Bartlett's decomposition, so the cost doesn't depend on the rows.
        """
        width, count = len(self.axes), min(len(self.eigenvalues), rows)
        # The eigenvalues are estimates too, and the gaps between them may be narrower than they look.
        eigenvalues = self.eigenvalues * np.exp(random.normal(0, self.eigenvalue_error, len(self.eigenvalues)))
        triangle = np.tril(random.normal(size=(len(self.eigenvalues), count)), -1)
        triangle[range(count), range(count)] = np.sqrt(random.chisquare(rows - np.arange(count)))
        noise = random.normal(size=(width, count)) * np.sqrt(self.noise)[:, None]
        noise[:, : self.fit.rank] *= self._noise_gains
        factor = noise + self.axes @ (np.sqrt(eigenvalues)[:, None] * triangle - self.axes.T @ noise)
        squares = (factor**2).sum(axis=1) + self.noise * random.gamma((rows - count) / 2, 2, width)
        expected = rows * (self.axes**2 @ eigenvalues + self.noise)
        ratios = np.where(self.fit.scaling.varies, squares / np.maximum(expected, 1e-300), 1)
        return np.asarray(factor / ratios[:, None] ** (_POWER_OF_DEVIATION[self.fit.options.scale] / 2) / rows**0.5)


class _SampleFit(NamedTuple):
    directions: Floats  # (k, p) rotated as the model's were, and in their order
    space: KeptSpace


def _fit_of_sample(
    population: _Population, size: float, random: np.random.Generator, on_draw: Callable[[], None]
) -> _SampleFit:
    on_draw()
    fit, k = population.fit, population.fit.rank
    factor = population.draw(max(round(size) - 1, k), random)
    ascending, mixes = np.linalg.eigh(factor.T @ factor)
    eigenvalues = np.maximum(ascending[::-1], _TINY)
    values = eigenvalues[:k]
    directions = basis = (factor @ mixes[:, ::-1][:, :k] / np.sqrt(values)).T
    if fit.rotation is not None:
        unrotated = replace(fit, loadings=basis, eigenvalues=values * fit.eigenvalues[0], rotation=None)
        directions = rotated(unrotated)[0].directions
        directions = directions[[match.counterpart for match in match_components(fit.directions @ directions.T)]]
    # Sampling has already spread the fit's discarded eigenvalues. Spread twice, they would narrow the gaps too much.
    discarded = np.minimum(eigenvalues[k:], population.eigenvalues[k : k + 1])[:1]
    return _SampleFit(directions, KeptSpace.of(basis, np.append(values, discarded)))


def _squared_sines(first: _SampleFit, second: _SampleFit) -> Floats:
    """Measure the angle of each matched pair of components, and then the largest angle between the two spaces."""
    cosines = [match.congruence for match in match_components(first.directions @ second.directions.T)]
    cosines.append(np.linalg.svd(first.space.basis @ second.space.basis.T, compute_uv=False)[-1])
    return 1 - np.square(cosines)
