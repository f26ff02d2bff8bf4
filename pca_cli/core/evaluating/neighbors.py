"""How many of each row's nearest neighbours are still its nearest among the first k scores."""

from collections.abc import Callable
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices, Mask

METRICS = ("cosine", "euclidean")
GOALS = (0.9, 0.95, 0.99)  # recalls for which the number of components is searched out
_EVERY_K_UP_TO = 32
_QUERIES_AT_ONCE = 125
_TIE = 1e-9  # of the typical squared distance


class Recall(NamedTuple):
    share: float
    error: float  # its standard error, from the sample of queries


class _Space:
    """Rows, laid out so that one product ranks them all by their nearness to a query."""

    def __init__(self, rows: Floats, metric: str) -> None:
        if metric == "euclidean":
            rows = rows - rows.mean(axis=0)
        rows = rows / max(np.abs(rows).max(), 1e-300)
        squares = np.einsum("ij,ij->i", rows, rows)
        if metric == "cosine":
            rows /= np.sqrt(np.maximum(squares, 1e-300))[:, None]
        self._rows = rows
        self._half_squares = squares / 2 if metric == "euclidean" else None
        self.tie = _TIE * (float(np.median(squares)) if metric == "euclidean" else 1)

    def farness(self, queries: Indices) -> Floats:
        """Return (queries, rows) numbers that rise with the distance. A row is not its own neighbour."""
        farness = -self._rows[queries] @ self._rows.T
        if self._half_squares is not None:
            farness += self._half_squares
        farness[range(len(queries)), queries] = np.inf
        return farness


class NeighborSearch:
    """The true neighbours of some rows, by one metric, against which the scores' neighbours are checked."""

    def __init__(self, rows: Floats, queries: Indices, weights: Floats, neighbors: int, metric: str) -> None:
        self._neighbors, self._metric, self._shares = neighbors, metric, weights / weights.sum()
        self._batches = np.array_split(queries, -(-len(queries) // _QUERIES_AT_ONCE))
        space = _Space(rows, metric)
        # A row that ties with the last true neighbour is as good as that neighbour.
        self._is_true = [self._within_reach(space.farness(batch), space.tie) for batch in self._batches]

    def recall(self, scores: Floats) -> Recall:
        space, found = _Space(scores, self._metric), []
        for batch, is_true in zip(self._batches, self._is_true, strict=True):
            farness = space.farness(batch)
            last = self._last_neighbor(farness)
            is_tied, is_nearer = farness <= last + space.tie, farness < last - space.tie
            is_tied &= ~is_nearer
            nearer, tied = np.count_nonzero(is_nearer, axis=1), np.count_nonzero(is_tied, axis=1)
            # Rows that tie for the last places share them, so that the rows' order decides nothing.
            true_of_tied = np.count_nonzero(is_tied & is_true, axis=1) / tied
            found.append(np.count_nonzero(is_nearer & is_true, axis=1) + (self._neighbors - nearer) * true_of_tied)
        kept = np.concatenate(found) / self._neighbors
        share = 1 - float(self._shares @ (1 - kept))  # exactly 1 when every neighbour is kept
        return Recall(share, float(np.sqrt(self._shares**2 @ (kept - share) ** 2)))

    def _last_neighbor(self, farness: Floats) -> Floats:
        return np.partition(farness, self._neighbors - 1, axis=1)[:, [self._neighbors - 1]]

    def _within_reach(self, farness: Floats, tie: float) -> Mask:
        return farness <= self._last_neighbor(farness) + tie


def recalls_by_k(
    searches: list[NeighborSearch], scores: Floats, on_k: Callable[[int], None]
) -> dict[int, list[Recall]]:
    """Measure each search's recall for rising numbers of components.

    A long list skips values, but has the last, and both sides of the place where a recall first reaches each goal.
    """
    found: dict[int, list[Recall]] = {}

    def measure(k: int) -> list[Recall]:
        if k not in found:
            on_k(k)
            found[k] = [search.recall(scores[:, :k]) for search in searches]
        return found[k]

    for k in _first_choices(scores.shape[1]):
        measure(k)
    for at in range(len(searches)):
        for goal in GOALS:
            enough = min((k for k in found if found[k][at].share >= goal), default=0)
            too_few = max((k for k in found if k < enough), default=0)
            while enough - too_few > 1:
                middle = (too_few + enough) // 2
                too_few, enough = (too_few, middle) if measure(middle)[at].share >= goal else (middle, enough)
    return dict(sorted(found.items()))


def _first_choices(most: int) -> list[int]:
    """List every k, or for a long list 1, 2, 3, 4, 6, 8, 12, 16, 24, … and the last."""
    if most <= _EVERY_K_UP_TO:
        return list(range(1, most + 1))
    powers = list(takewhile(lambda k: k < most, (2**power for power in count())))
    return sorted({*powers, *(k * 3 // 2 for k in powers if k * 3 // 2 < most), most})
