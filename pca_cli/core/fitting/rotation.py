"""Varimax and promax, as R's stats package defines them, and direct oblimin. Each is run to convergence.

The functions work on stacks of loadings, (tables, p, k), so that the bootstrap can rotate many resamples at once.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.fit import Fit

_TOLERANCE = 1e-11  # in radians
_SETTLED_TURN, _ROUGHLY_SETTLED_TURN = 1e-8, 1e-3  # in radians
_MAX_STEPS = 5_000
_MAX_SWEEPS = 100
_FEW_COLUMNS, _COLUMNS_AT_A_TIME = 500, 2_000
_PROMAX_POWER = 4
_FLAT_GRADIENT, _ROUGHLY_FLAT_GRADIENT = 1e-10, 2e-5
_ROUNDING = 1e-14  # of the oblimin criterion, which is under 1


def rotated(fit: Fit) -> tuple[Fit, bool]:
    """Rotate the components and order them by their variance. Return the fit, and whether the rotation converged."""
    loadings = fit.pattern.T[None] / np.sqrt(fit.eigenvalues[0])
    normalised = _normalised(loadings, fit.variances[None] / fit.eigenvalues[0])
    rotations, has_converged = _varimax(normalised, _varimax_start(normalised[0])[None], _SETTLED_TURN)
    if fit.options.rotate == "promax":
        rotations = rotations @ _promax(loadings @ rotations)
    elif fit.options.rotate == "oblimin":
        # SPSS and R start from the unrotated components, which can be a saddle point, so varimax is a second start.
        found = _oblimin(normalised, np.stack((np.eye(fit.k), rotations[0])), _FLAT_GRADIENT)
        best = found.among(np.array([int(found.criterion[1] < found.criterion[0] - 1e3 * _ROUNDING)]))
        rotations, has_converged = best.rotations, best.slope < 1e3 * _FLAT_GRADIENT
    order = np.argsort(-replace(fit, rotation=rotations[0]).component_shares.round(12), kind="stable")
    return replace(fit, rotation=np.ascontiguousarray(rotations[0][:, order])), bool(has_converged[0])


def rough_rotations(method: str, loadings: Floats, variances: Floats) -> Floats:
    """Return the (k, k) rotation of each table of loadings, to about three decimals and in no particular order."""
    normalised, (tables, _, k) = _normalised(loadings, variances), loadings.shape
    rotations, _ = _varimax(normalised, np.tile(np.eye(k), (tables, 1, 1)), _ROUGHLY_SETTLED_TURN)
    if method == "promax":
        return rotations @ _promax(loadings @ rotations)
    return _oblimin(normalised, rotations, _ROUGHLY_FLAT_GRADIENT).rotations if method == "oblimin" else rotations


def _normalised(loadings: Floats, variances: Floats) -> Floats:
    """Give each column's loadings unit length, as Kaiser does. A column that they don't explain at all gets zeros."""
    lengths = np.linalg.norm(loadings, axis=2)
    return np.asarray(loadings / np.where(lengths > 1e-8 * np.sqrt(variances), lengths, np.inf)[..., None])


def _varimax_start(loadings: Floats) -> Floats:
    """Run R's iteration on one table of loadings, (p, k), so that varimax heads for R's maximum.

    On symmetric loadings this iteration can stall at a minimum, or swing between two points, so it is only a start.
    """
    loadings, rotation = loadings[loadings.any(axis=1)], np.eye(loadings.shape[1])
    gradient = (
        _FourthMoments.of(loadings).varimax_gradient if _is_long(loadings) else partial(_varimax_gradient, loadings)
    )
    for _ in range(_MAX_STEPS):
        left, _, right = np.linalg.svd(gradient(rotation))
        earlier, rotation = rotation, left @ right
        if np.abs(rotation - earlier).max() < _TOLERANCE:
            break
    return rotation


def _varimax_gradient(loadings: Floats, rotation: Floats) -> Floats:
    turned = loadings @ rotation
    squares = turned * turned
    return np.asarray(loadings.T @ (turned * (squares - squares.mean(axis=0))), np.float64)


def _is_long(loadings: Floats) -> bool:
    """Tell whether a table of loadings, (p, k), takes longer to work through than its fourth moments do."""
    width, k = loadings.shape
    return bool(width > max(_FEW_COLUMNS, k**3 / 4))


class _FourthMoments(NamedTuple):
    """All that the criteria need of one table of loadings. Its size doesn't depend on the number of columns."""

    width: int
    pairs: tuple[Indices, ...]  # the two components of each pair, in which a component may go with itself
    means: Floats  # for each pair, the mean product of its loadings
    moments: Floats  # for every two pairs, the centred sum of products of those products

    @classmethod
    def of(cls, loadings: Floats) -> "_FourthMoments":
        first, second = pairs = np.triu_indices(loadings.shape[1])
        means = (loadings.T @ loadings)[pairs] / len(loadings)
        moments = np.zeros((len(means), len(means)))
        for start in range(0, len(loadings), _COLUMNS_AT_A_TIME):
            some = loadings[start : start + _COLUMNS_AT_A_TIME]
            centred = some[:, first] * some[:, second] - means
            moments += centred.T @ centred
        return cls(len(loadings), pairs, means, moments)

    def varimax_gradient(self, rotation: Floats) -> Floats:
        """Return what `_varimax_gradient` does."""
        return self._applied(self.moments @ self._shares(rotation), rotation)

    def oblimin_products(self, rotations: Floats) -> Floats:
        """Return what `_oblimin_products` does, for several rotations of this one table."""
        found = []
        for rotation in rotations:
            of_others = self._shares(rotation) @ (1 - np.eye(len(rotation)))
            means = self.moments @ of_others / self.width + np.outer(self.means, self.means @ of_others)
            found.append(self._applied(means, rotation).T @ rotation)
        return np.array(found)

    def _shares(self, rotation: Floats) -> Floats:
        """Return how much of each pair's product goes into each rotated component's squared loading."""
        first, second = self.pairs
        return np.asarray(rotation[first] * rotation[second] * np.where(first == second, 1, 2)[:, None])

    def _applied(self, by_pair: Floats, rotation: Floats) -> Floats:
        """Multiply each column of the rotation by the symmetric matrix whose entries that column of `by_pair` holds."""
        (first, second), matrices = self.pairs, np.empty((len(rotation),) * 3)
        matrices[first, second] = matrices[second, first] = by_pair
        return np.asarray(np.einsum("abj,bj->aj", matrices, rotation))


def _varimax(loadings: Floats, starts: Floats, settled_turn: float) -> tuple[Floats, Mask]:
    """Find the orthogonal matrices that make the squared loadings vary most within each component.

    Kaiser's turns, a pair of components at a time, always climb. Return the matrices, and which of them converged.
    """
    rotations, is_turning = starts.copy(), np.ones(len(starts), np.bool_)
    for _ in range(_MAX_SWEEPS):
        rotations[is_turning], angles = _turn_each_pair(loadings[is_turning], rotations[is_turning])
        is_turning[is_turning] = angles >= settled_turn
        if not is_turning.any():
            break
    return rotations, ~is_turning


def _turn_each_pair(loadings: Floats, rotations: Floats) -> tuple[Floats, Floats]:
    """Return the rotations after one turn of each pair of components, and the largest angle turned in each."""
    (tables, width, k), counts = loadings.shape, loadings.any(axis=2).sum(axis=1)
    # For each component, its loadings and then its column of the rotation, which turn together.
    turned = np.concatenate((loadings @ rotations, rotations), axis=1).transpose(2, 0, 1).copy()
    largest, pair = np.zeros(tables), np.empty((tables, width + k), np.complex128)
    for first, second in combinations(range(k), 2):
        pair.real, pair.imag = turned[first], turned[second]
        squares = pair[:, :width] ** 2
        pull = np.einsum("ti,ti->t", squares, squares) - squares.sum(axis=1) ** 2 / np.maximum(counts, 1)
        angles = np.where(np.abs(pull) > 1e-12 * counts, np.angle(pull) / 4, 0)  # otherwise every angle is as good
        pair *= np.exp(-1j * angles)[:, None]
        turned[first], turned[second], largest = pair.real, pair.imag, np.maximum(largest, np.abs(angles))
    return turned[:, :, width:].transpose(1, 2, 0), largest


def _promax(loadings: Floats) -> Floats:
    """Find the oblique transforms that bring varimax loadings closest to their own fourth powers, signs kept."""
    # The target's scale cancels below, and this way it can't underflow.
    relative = loadings / np.abs(loadings).max(axis=1, keepdims=True)
    transforms = np.linalg.pinv(loadings) @ (relative * np.abs(relative) ** (_PROMAX_POWER - 1))
    return np.asarray(transforms * np.linalg.norm(np.linalg.pinv(transforms), axis=2)[:, None, :])


class _ObliqueAxes(NamedTuple):
    """Choices of correlated components, judged by direct oblimin with δ = 0, which is also called quartimin."""

    axes: Floats  # (tables, k, k): each column is a component's unit vector, among the unrotated components
    rotations: Floats  # (tables, k, k): they take the unrotated loadings to the pattern
    criterion: Floats  # (tables,) how much the columns load on several components at once
    gradient: Floats  # (tables, k, k), in the directions that keep each axis's length
    slope: Floats  # (tables,) the gradient's length

    @classmethod
    def of(cls, products_for: Callable[[Floats], Floats], axes: Floats) -> "_ObliqueAxes":
        axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)
        rotations = np.linalg.inv(axes).mT
        products = products_for(rotations)
        gradient = -rotations @ products
        gradient -= axes * (axes * gradient).sum(axis=1, keepdims=True)
        return cls(
            axes, rotations, products.trace(axis1=1, axis2=2) / 4, gradient, np.linalg.norm(gradient, axis=(1, 2))
        )

    def among(self, tables: Indices) -> "_ObliqueAxes":
        return _ObliqueAxes(*(field[tables] for field in self))


def _oblimin_products(loadings: Floats, rotations: Floats) -> Floats:
    """Return the pattern's mean products, with each row weighted by its squared loadings on the other components."""
    pattern = loadings @ rotations
    of_others = (pattern * pattern) @ (1 - np.eye(rotations.shape[1]))
    return np.asarray((pattern * of_others).mT @ pattern / pattern.shape[1])


def _oblimin(loadings: Floats, starts: Floats, flat_gradient: float) -> _ObliqueAxes:
    """Follow the projected gradient of the oblimin criterion to a minimum (Jennrich, 2002).

    `loadings` has a table for each start, or one table for them all.
    """
    moments = _FourthMoments.of(loadings[0]) if len(loadings) == 1 and _is_long(loadings[0]) else None

    def judged(tables: Indices, axes: Floats) -> _ObliqueAxes:
        if moments is not None:
            return _ObliqueAxes.of(moments.oblimin_products, axes)
        return _ObliqueAxes.of(partial(_oblimin_products, loadings if len(loadings) == 1 else loadings[tables]), axes)

    found, steps = judged(np.arange(len(starts)), starts), np.ones(len(starts))
    for _ in range(4 * _MAX_STEPS):
        if not len(moving := np.flatnonzero((found.slope >= flat_gradient) & (steps >= _ROUNDING))):
            break
        current, step = found.among(moving), steps[moving]
        trial = judged(moving, current.axes - step[:, None, None] * current.gradient)
        gain = current.criterion - trial.criterion
        # Near the minimum the gain is lost in rounding, but the gradient still shows progress.
        is_better = np.where(np.abs(gain) > _ROUNDING, gain > step * current.slope**2 / 2, trial.slope < current.slope)
        for field, tried in zip(found, trial, strict=True):
            field[moving[is_better]] = tried[is_better]
        steps[moving] = np.where(is_better, 2 * step, step / 2)
    return found
