"""How many of each row's nearest neighbours are still its nearest among the first k scores."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices, Mask

METRICS = ("cosine", "euclidean")
GOALS = (0.9, 0.95, 0.99)  # recalls for which the number of components is searched out
_EVERY_K_UP_TO = 32
_QUERIES_AT_ONCE = 50
_STRIPS = 16
_TIE = 1e-9  # of the typical squared distance


class Recall(NamedTuple):
    share: float
    error: float  # its standard error, from the sample of queries


RunAll = Callable[[Iterable[Callable[[], Recall]]], Iterable[Recall]]  # runs some jobs, perhaps at once


class _Space:
    """Rows, laid out so that one product ranks them all by their nearness to a query."""

    def __init__(self, rows: Floats, metric: str) -> None:
        if metric == "euclidean":
            rows = rows - rows.mean(axis=0)
        rows = rows / max(np.abs(rows).max(), 1e-300)
        squares = np.einsum("ij,ij->i", rows, rows)
        if metric == "cosine":
            rows /= np.sqrt(np.maximum(squares, 1e-300))[:, None]
        # Half a squared distance is |row|² / 2 − query · row, apart from a term that all the rows share.
        self._columns = np.vstack((-rows.T, squares / 2 if metric == "euclidean" else np.zeros(len(rows))))
        self.tie = _TIE * (float(np.median(squares)) if metric == "euclidean" else 1)

    def farness(self, queries: Indices) -> Floats:
        """Return (queries, rows) numbers that rise with the distance. A row is not its own neighbour."""
        probes = -self._columns[:, queries].T
        probes[:, -1] = 1
        farness: Floats = probes @ self._columns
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
        space = _Space(scores, self._metric)
        pairs = zip(self._batches, self._is_true, strict=True)
        found = [self._count_found(space.farness(batch), is_true, space.tie) for batch, is_true in pairs]
        kept = np.concatenate(found) / self._neighbors
        share = 1 - float(self._shares @ (1 - kept))  # exactly 1 when every neighbour is kept
        return Recall(share, float(np.sqrt(self._shares**2 @ (kept - share) ** 2)))

    def _count_found(self, farness: Floats, is_true: Mask, tie: float) -> Floats:
        """Count each query's true neighbours among its nearest rows."""
        farness, is_true = self._contenders(farness, is_true, tie)
        last = self._last_neighbor(farness)
        is_nearer = farness < last - tie
        is_tied = (farness <= last + tie) & ~is_nearer
        # Rows that tie for the last places share them, so that the rows' order decides nothing.
        true_of_tied = (is_tied & is_true).sum(axis=1) / is_tied.sum(axis=1)
        return np.asarray((is_nearer & is_true).sum(axis=1) + (self._neighbors - is_nearer.sum(axis=1)) * true_of_tied)

    def _contenders(self, farness: Floats, is_true: Mask, tie: float) -> tuple[Floats, Mask]:
        """Drop most of the rows that can't be among a query's nearest, which is far quicker than ranking them all.

        The rows are dealt into small groups. No neighbour is farther than the Nth of the groups' nearest rows.
        """
        queries, rows = farness.shape
        groups = rows // _STRIPS
        if groups <= 2 * self._neighbors:
            return farness, is_true
        nearest = farness[:, : groups * _STRIPS].reshape(queries, _STRIPS, groups).min(axis=1)
        is_open = nearest <= self._last_neighbor(nearest) + tie
        most = int(is_open.sum(axis=1).max())
        opened = np.argpartition(nearest, most - 1, axis=1)[:, :most]
        places = (opened[:, :, None] + groups * np.arange(_STRIPS)).reshape(queries, -1)
        places = np.hstack((places, np.tile(np.arange(groups * _STRIPS, rows), (queries, 1))))
        return np.take_along_axis(farness, places, 1), np.take_along_axis(is_true, places, 1)

    def _last_neighbor(self, farness: Floats) -> Floats:
        return np.partition(farness, self._neighbors - 1, axis=1)[:, [self._neighbors - 1]]

    def _within_reach(self, farness: Floats, tie: float) -> Mask:
        return farness <= self._last_neighbor(farness) + tie


def recalls_by_k(
    searches: list[NeighborSearch], scores: Floats, run_all: RunAll, on_k: Callable[[int], None]
) -> dict[int, list[Recall]]:
    """Measure each search's recall for rising numbers of components.

    A long list skips values, but has the last, and both sides of the place where a recall first reaches each goal.
    """
    found: dict[int, list[Recall]] = {}

    def measure(k: int) -> list[Recall]:
        if k not in found:
            on_k(k)
            found[k] = list(run_all(partial(search.recall, scores[:, :k]) for search in searches))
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
