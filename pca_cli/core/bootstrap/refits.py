"""Refitting resamples: the scaling, the components and any rotation, matched to the fit's own components."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.fit import NO_VARIANCE, Fit
from pca_cli.core.fitting.rotation import rough_rotations
from pca_cli.core.matching import match_components
from pca_cli.core.row_groups import (
    DealtRows,
    GroupMoments,
    covariances,
    largest_eigenpairs,
    leading_axes,
    scaled_spreads,
    spreads,
)

_CONSTANT = 1e-11  # a column is constant in a resample that leaves it less than this share of its variance


class Unrotated(NamedTuple):
    """The components of some resamples, over the columns that vary in the fit."""

    eigenvalues: Floats  # (resamples, k)
    loadings: Floats  # (resamples, k, p)
    variances: Floats  # (resamples, p) of the scaled columns


class Refits(NamedTuple):
    """The resamples' counterparts of the fit's components, with the same order and signs."""

    correlations: Floats  # (resamples, k, p)
    shares: Floats  # (resamples, k)
    congruences: Floats  # (resamples, k)


class ByMoments:
    """Refits resamples from the moments of their groups, so the work doesn't grow with the rows."""

    def __init__(self, fit: Fit, blocks: Iterable[DealtRows], groups: int) -> None:
        self._fit, self._moments = fit, GroupMoments(blocks, groups, len(spreads(fit)))
        self.squared_weights = self._moments.squared_weights
        self.squares_along = self._moments.squares_along

    def decompose(self, counts: Floats) -> Unrotated:
        means, matrices = covariances(self._moments.pooled(counts))
        multipliers = _multipliers(self._fit, means, matrices.diagonal(axis1=1, axis2=2))
        if self._fit.options.no_center:
            matrices += means[:, :, None] * means[:, None, :]
        matrices *= multipliers[:, :, None] * multipliers[:, None, :]
        return Unrotated(*largest_eigenpairs(matrices, self._fit.k), matrices.diagonal(axis1=1, axis2=2))


class ByRows:
    """Refits resamples from the rows themselves, for a table so wide that they take less room than the moments."""

    def __init__(self, fit: Fit, blocks: Iterable[DealtRows], groups: int) -> None:
        self._fit, self._rows, self._groups = fit, DealtRows.joined(blocks), groups
        self.squared_weights = self._group_sums(self._rows.weights)

    def squares_along(self, directions: Floats) -> tuple[Floats, Floats]:
        squares = (directions @ self._rows.values.T) ** 2
        return np.transpose(list(map(self._group_sums, squares))), self._group_sums(np.ones(squares.shape[1]))

    def decompose(self, counts: Floats) -> Unrotated:
        return Unrotated(*map(np.array, zip(*map(self._decompose_one, counts), strict=True)))

    def _decompose_one(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        weights = self._rows.weights * counts[self._rows.groups]
        table, shares = self._rows.values[weights > 0], weights[weights > 0] / weights.sum()
        means = shares @ table
        if not self._fit.options.no_center:
            table -= means
        table *= np.sqrt(shares)[:, None]
        squares = np.einsum("ij,ij->j", table, table)
        multipliers = _multipliers(self._fit, means, squares - means**2 if self._fit.options.no_center else squares)
        table *= multipliers
        eigenvalues, loadings = leading_axes(table, self._fit.k)
        lacking = self._fit.k - len(eigenvalues)  # a resample may have fewer distinct rows than components
        return np.pad(eigenvalues, (0, lacking)), np.pad(loadings, ((0, lacking), (0, 0))), squares * multipliers**2

    def _group_sums(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self._rows.groups, self._rows.weights * values, self._groups), np.float64)


def matched(fit: Fit, unrotated: Unrotated) -> Refits:
    """Rotate the resamples' components as the fit's were, and pair them with the fit's."""
    eigenvalues, loadings, variances = unrotated
    variances = np.maximum(variances, 1e-300)
    floor = NO_VARIANCE * np.maximum(eigenvalues[:, :1], 1e-100)
    patterns = loadings * np.sqrt(np.maximum(eigenvalues, floor))[..., None]
    held = eigenvalues
    if fit.options.rotate:
        rotations = rough_rotations(fit.options.rotate, patterns.mT, variances)
        patterns = rotations.mT @ patterns
        # This is the diagonal of Φ P P', as in `Fit.component_shares`, where Φ is the inverse of R'R.
        held = np.einsum("rij,rj,rji->ri", np.linalg.inv(rotations), eigenvalues, rotations)
    lengths = np.maximum(np.linalg.norm(patterns, axis=2), 1e-150)
    cosines = fit.directions[:, fit.scaling.varies] @ patterns.mT / lengths[:, None, :]
    pairs = np.array([match_components(each) for each in cosines])
    order, congruences = pairs[..., 1].astype(np.intp), pairs[..., 2]
    patterns = np.take_along_axis(patterns, order[..., None], axis=1) * np.where(congruences < 0, -1, 1)[..., None]
    correlations = np.where(variances[:, None, :] > 1e-300, patterns / np.sqrt(variances[:, None, :]), 0)
    shares = np.take_along_axis(held, order, axis=1) / variances.sum(axis=1, keepdims=True)
    return Refits(correlations, shares, np.minimum(np.abs(congruences), 1))


def _multipliers(fit: Fit, means: Floats, variances: Floats) -> Floats:
    """Return what scales the standardised columns anew, given their means and variances (..., p) in a resample."""
    scaling, is_level = fit.scaling, fit.scaling.is_indicator[fit.scaling.varies]
    unsubtracted = (scaling.mean - scaling.origin)[scaling.varies] / spreads(fit)
    in_the_fit = 1 - unsubtracted**2
    varies = (variances > _CONSTANT * in_the_fit) & (scaling.deviation[scaling.varies] > 0)
    power = {"standard": 0.5, "pareto": 0.25, "none": 0}[fit.options.scale]
    with np.errstate(all="ignore"):
        growth = (variances / in_the_fit) ** power
        growth[..., is_level] = np.sqrt(1 + means * spreads(fit) / scaling.mean[scaling.varies])[..., is_level]
        return np.where(varies, scaled_spreads(fit) / growth, scaled_spreads(fit) if fit.options.no_center else 0)
