"""Rows dealt into groups, so that any mix of the groups can be refitted without another pass over the table.

The groups are the folds of cross-validation, and the units that the bootstrap draws. Their values are standardised by
the fit, and hold only the columns that vary.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices
from pca_cli.core.fit import Fit
from pca_cli.core.rows import Rows
from pca_cli.options import CONVENTIONS

_MOST_SHUFFLED = 100_000  # more rows than this are dealt one by one, since a shuffle holds a number for each row


def spreads(fit: Fit) -> Floats:
    """Return the root mean square of each varying column about the origin. Dividing by it standardises the column."""
    scaling = fit.scaling
    deviation = scaling.deviation * np.sqrt(1 - CONVENTIONS[fit.options.convention][0] / fit.rows)
    return np.asarray(np.hypot(deviation, scaling.mean - scaling.origin)[scaling.varies])


def scaled_spreads(fit: Fit) -> Floats:
    """Return what takes each standardised column to the fit's scale, as a share of the largest such number."""
    variances = fit.variances[fit.scaling.varies]
    return np.asarray(np.sqrt(variances / variances.max()))


def standardised(fit: Fit, mean_weight: float, rows: Rows, missing: str | None = None) -> tuple[Floats, Floats]:
    """Return a block's standardised values and its weights. Means fill its gaps, unless `missing` is "impute"."""
    scaling = fit.scaling
    if missing == "impute":
        centred = fit.imputer.centre_and_fill(rows.values)
    else:
        scaling.fill_with_means(centred := scaling.centre(rows.values))
    if not scaling.varies.all():
        centred = centred[:, scaling.varies]
    centred /= spreads(fit)
    return centred, np.ones(len(centred)) if rows.weights is None else rows.weights / mean_weight


class DealtRows(NamedTuple):
    """Standardised rows, and the group that each belongs to."""

    values: Floats  # (n, p)
    weights: Floats  # (n,) with a mean of 1 over the table
    groups: Indices  # (n,)

    @classmethod
    def joined(cls, blocks: Iterable["DealtRows"]) -> "DealtRows":
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))


class Dealer:
    """Deals rows into seeded random groups by their positions, so that the blocks make no difference."""

    def __init__(self, rows: int, groups: int) -> None:
        self._random, self._groups, self._dealt = np.random.default_rng(0), groups, 0
        self._shuffled = self._random.permutation(rows) % groups if rows <= _MOST_SHUFFLED else None

    def deal(self, count: int) -> Indices:
        """Return the groups of the next `count` rows."""
        if self._shuffled is None:
            return (self._random.random(count) * self._groups).astype(np.intp)
        self._dealt += count
        return self._shuffled[self._dealt - count : self._dealt]


class GroupMoments:
    """Each group's weighted products of its columns and a last column of ones, which gives its sums and its weight."""

    def __init__(self, blocks: Iterable[DealtRows], groups: int, width: int) -> None:
        first, second = np.triu_indices(width + 1)
        upper = first * (width + 1) + second
        self._places = np.empty((width + 1, width + 1), np.intp)  # of each product in a triangle
        self._places[first, second] = self._places[second, first] = np.arange(len(upper))
        self._triangles = np.zeros((groups, len(upper)))
        self.squared_weights = np.zeros(groups)  # each group's sum
        for block in blocks:
            self.squared_weights += np.bincount(block.groups, block.weights**2, groups)
            for group, rows in _by_group(block):
                self._triangles[group] += (rows.T @ rows).take(upper)

    @staticmethod
    def bytes_for_a_group(width: int) -> int:
        return 4 * (width + 1) * (width + 2)

    def pooled(self, counts: Floats) -> Floats:
        """Add up the groups' products, each as many times as `counts` (..., groups) says."""
        return np.asarray((counts @ self._triangles).take(self._places, axis=-1))

    def squares_along(self, directions: Floats) -> tuple[Floats, Floats]:
        """Return each group's weighted sum of squared scores on the directions (k, p), and each group's weight."""
        padded = np.pad(directions, ((0, 0), (0, 1)))
        forms = [np.bincount(self._places.ravel(), np.outer(each, each).ravel()) for each in padded]
        return self._triangles @ np.transpose(forms), self._triangles[:, -1]


def covariances(products: Floats) -> tuple[Floats, Floats]:
    """Turn pooled products (..., p + 1, p + 1) into the columns' means and their covariances."""
    about_zero = products / products[..., -1:, -1:]
    means = about_zero[..., -1, :-1]
    return means, about_zero[..., :-1, :-1] - means[..., None] * means[..., None, :]


def leading_axes(table: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues of table' × table and their eigenvectors (count, p), through its shorter side.

    An eigenvector whose eigenvalue is 0 may come back as zeros.
    """
    if len(table) >= table.shape[1]:
        return largest_eigenpairs(table.T @ table, count)
    eigenvalues, mixes = largest_eigenpairs(table @ table.T, count)
    directions = mixes @ table
    return eigenvalues, directions / np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-150)


def largest_eigenpairs(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues (..., count) of symmetric matrices, and their eigenvectors (..., count, p)."""
    eigenvalues, columns = np.linalg.eigh(matrices)
    vectors = columns.mT[..., ::-1, :][..., :count, :]
    return np.maximum(eigenvalues[..., ::-1][..., :count], 0), np.ascontiguousarray(vectors)


def _by_group(block: DealtRows) -> Iterator[tuple[int, Floats]]:
    """Yield each group that the block holds, with its rows and a column of ones, times the roots of their weights."""
    order = np.argsort(block.groups.astype(np.uint16), kind="stable")  # numpy has a radix sort for 16 bits
    table = np.ones((len(order), block.values.shape[1] + 1))
    table[:, :-1] = block.values
    if (block.weights != 1).any():
        table *= np.sqrt(block.weights)[:, None]
    table, start = table.take(order, axis=0), 0
    for group, count in enumerate(np.bincount(block.groups).tolist()):
        if count:
            yield group, table[start : start + count]
            start += count
