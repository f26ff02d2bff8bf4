"""Varimax and promax, as R's stats package defines them, run to convergence."""

from itertools import combinations

import numpy as np
from msgspec.structs import replace

from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit

_TOLERANCE = 1e-11  # in radians
_MAX_STEPS = 5_000
_MAX_SWEEPS = 100
_PROMAX_POWER = 4


def rotated(fit: Fit) -> tuple[Fit, bool]:
    """Rotate the components and order them by their variance. Return the fit, and whether the rotation converged."""
    loadings = fit.pattern.T / np.sqrt(fit.eigenvalues[0])
    lengths = np.linalg.norm(loadings, axis=1)
    # Kaiser's normalisation would magnify the rounding in a column that the kept components don't explain at all.
    explained = lengths > 1e-8 * np.sqrt(fit.variances / fit.eigenvalues[0])
    rotation, has_converged = _varimax(loadings[explained] / lengths[explained, None])
    if fit.options.rotate == "promax":
        rotation = rotation @ _promax(loadings @ rotation)
    order = np.argsort(-replace(fit, rotation=rotation).component_shares.round(12), kind="stable")
    return replace(fit, rotation=np.ascontiguousarray(rotation[:, order])), has_converged


def _varimax(loadings: Floats) -> tuple[Floats, bool]:
    """Find the orthogonal matrix that makes the squared loadings (p, k) vary most within each component."""
    rotation = np.eye(loadings.shape[1])
    for _ in range(_MAX_STEPS):
        turned = loadings @ rotation
        squares = turned * turned
        left, _, right = np.linalg.svd(loadings.T @ (turned * (squares - squares.mean(axis=0))))
        earlier, rotation = rotation, left @ right
        if np.abs(rotation - earlier).max() < _TOLERANCE:
            break
    # That is R's iteration, so it heads for R's maximum. But on symmetric loadings it can stall at a minimum, or
    # swing between two points. Kaiser's turns, a pair of components at a time, always climb.
    for _ in range(_MAX_SWEEPS):
        if _turn_each_pair(loadings, rotation) < 1e3 * _TOLERANCE:
            return rotation, True
    return rotation, False


def _turn_each_pair(loadings: Floats, rotation: Floats) -> float:
    """Update `rotation` in place, and return the largest angle turned."""
    turned, largest = rotation.T @ loadings.T, 0.0
    for first, second in combinations(range(len(rotation)), 2):
        squares = (turned[first] + 1j * turned[second]) ** 2
        pull = squares @ squares - squares.sum() ** 2 / len(squares)
        if abs(pull) > 1e-12 * len(squares):  # otherwise every angle is as good
            angle, pair = float(np.angle(pull)) / 4, [first, second]
            turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            turned[pair], rotation[:, pair] = turn.T @ turned[pair], rotation[:, pair] @ turn
            largest = max(largest, abs(angle))
    return largest


def _promax(loadings: Floats) -> Floats:
    """Find the oblique transform that brings varimax loadings closest to their own fourth powers, signs kept."""
    relative = loadings / np.abs(loadings).max(axis=0)  # the target's scale cancels below, and this can't underflow
    transform = np.linalg.lstsq(loadings, relative * np.abs(relative) ** (_PROMAX_POWER - 1))[0]
    return np.asarray(transform * np.linalg.norm(np.linalg.inv(transform), axis=1))
