"""Weighted k-means: Lloyd's algorithm, from the starts of greedy k-means++.

scikit-learn's takes only rows that are all in memory, and importing it takes longer than clustering a million rows.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats, Indices
from pca_cli.core.rows import Rows

_CELLS_AT_ONCE = 1 << 17  # distances that fit in the processor's cache


class ClusterSums(Struct, frozen=True):
    """The rows nearest to each of c centres, summed. Blocks are added with +."""

    weights: Floats  # (c,)
    sums: Floats  # (c, k) weighted
    squares: float  # the weighted sum of the squared distances to the nearest centre

    @classmethod
    def of(cls, centres: Floats, rows: Rows) -> "ClusterSums":
        clusters, squares = nearest(centres, rows.values)
        weighted = rows.values.T if rows.weights is None else rows.values.T * rows.weights
        return cls(
            np.bincount(clusters, rows.weights, len(centres)).astype(np.float64),
            np.array([np.bincount(clusters, column, len(centres)) for column in weighted], np.float64).T,
            float(squares.sum() if rows.weights is None else squares @ rows.weights),
        )

    def __add__(self, later: "ClusterSums") -> "ClusterSums":
        return ClusterSums(self.weights + later.weights, self.sums + later.sums, self.squares + later.squares)


class Partition(NamedTuple):
    centres: Floats  # (c, k)
    weights: Floats  # (c,) of the rows nearest to each centre
    squares: float  # the within-cluster sum of squares

    def largest_first(self) -> "Partition":
        """Sort the clusters by weight, and then by their first score. Any cluster that has no rows is dropped."""
        order = np.lexsort((-self.centres[:, 0], -self.weights))[: np.count_nonzero(self.weights)]
        return Partition(self.centres[order], self.weights[order], self.squares)


def squared_distances(points: Floats, values: Floats) -> Floats:
    """Return the squared distance from each of m points to each of n rows, as (m, n)."""
    squares: Floats = (-2 * points) @ values.T
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", values, values)
    return np.maximum(squares, 0, out=squares)


@np.errstate(all="ignore")  # a wild new value may overflow
def nearest(centres: Floats, values: Floats) -> tuple[Indices, Floats]:
    """Return each row's nearest centre, and its squared distance from that centre. A row of NaN gets 0 and NaN."""
    clusters, squares = np.empty(len(values), np.intp), np.einsum("ij,ij->i", values, values)
    lengths, step = np.einsum("ij,ij->i", centres, centres)[:, None], _CELLS_AT_ONCE // len(centres)
    countdown = np.arange(len(centres), 0, -1, dtype=np.uint8)[:, None]
    for start in range(0, len(values), step):
        rows = slice(start, start + step)
        distances = (-2 * centres) @ values[rows].T
        distances += lengths
        least = distances.min(axis=0)
        # This is argmin, which numpy takes several times longer to find along a short axis.
        clusters[rows] = len(centres) - (~(distances > least) * countdown).max(axis=0)
        squares[rows] += least
    return clusters, np.maximum(squares, 0, out=squares)


def improve(centres: Floats, sum_rows: Callable[[Floats], ClusterSums], tolerance: float, most_steps: int) -> Partition:
    """Move each centre to the mean of its rows, until a step gains no more than `tolerance` of the sum of squares."""
    found = sum_rows(centres)
    for _ in range(most_steps):
        weights = found.weights[:, None]
        means = np.divide(found.sums, weights, out=centres.copy(), where=weights > 0)
        if (weights * (means - centres) ** 2).sum() <= tolerance * found.squares:
            break
        centres, found = means, sum_rows(means)
    return Partition(centres, found.weights, found.squares)


def from_starts(
    rows: Rows, count: int, starts: int, random: "np.random.Generator", tolerance: float
) -> list[Partition]:
    """Run k-means from several starts, and return the results, the best first."""
    sum_rows = partial(ClusterSums.of, rows=rows)
    found = [improve(_spread_centres(rows, count, random), sum_rows, tolerance, 100) for _ in range(starts)]
    return sorted(found, key=lambda partition: partition.squares)


def _spread_centres(rows: Rows, count: int, random: "np.random.Generator") -> Floats:
    """Choose rows as first centres. Each is the best of a few, drawn by their squared distance from those before."""
    values = rows.values
    weights = np.ones(len(values)) if rows.weights is None else rows.weights
    chosen, squares = [], np.full(len(values), np.inf)
    chances, tries = weights, 1
    for _ in range(count):
        cumulative = np.cumsum(chances)
        candidates = np.searchsorted(cumulative, random.random(tries) * cumulative[-1])
        with_each = np.minimum(squared_distances(values[candidates], values), squares)
        best = np.argmin(with_each @ weights)
        chosen.append(candidates[best])
        squares = with_each[best]
        chances, tries = weights * squares, 2 + int(np.log(count))
    return values[chosen]
