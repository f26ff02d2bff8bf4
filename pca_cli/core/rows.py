"""The rows to fit, as the mathematics sees them: blocks of numbers that can be read again and again."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from pca_cli.arrays import Floats, Indices, Mask

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Progress = Callable[[str], None]  # takes a few words on how far some long work has come
RequireMemory = Callable[[float, str, str], None]  # takes the bytes, the job and the fix; raises if they aren't free


class Rows(NamedTuple):
    """The rows to fit from one block."""

    values: Floats  # (n, p), in either memory order, and perhaps read-only. NaN is a gap to fill
    weights: Floats | None = None  # (n,) 0 or more, on any scale. A row of weight 0 counts as absent

    def where(self, keep: Mask) -> "Rows":
        if keep.all():
            return self
        return Rows(take_rows(self.values, keep), None if self.weights is None else self.weights[keep])

    def between(self, start: int, stop: int) -> "Rows":
        return Rows(self.values[start:stop], None if self.weights is None else self.weights[start:stop])

    def weighed_in(self, unit: float) -> "Rows":
        """Divide the weights by a typical weight, so that their squares neither overflow nor vanish."""
        return self if self.weights is None else Rows(self.values, self.weights / unit)

    def with_weight(self) -> "Rows":
        return self if self.weights is None else self.where(self.weights > 0)


class RowPass(Protocol):
    def __call__(self, work: Callable[[Rows], Outcome], /) -> Iterator[Outcome]:
        """Make one pass over a table, as `RowBlocks.map` does."""


class RowBlocks(Protocol):
    """A table that gives the same rows, in the same order, every time. Empty blocks are skipped."""

    def map(self, work: Callable[[Rows], Outcome]) -> Iterator[Outcome]:
        """Run `work` on the blocks in parallel, and yield the results in order. `work` may be pickled."""

    def local(self) -> "RowBlocks":
        """Return the same rows, cached on this machine so that another pass is cheap. Later calls reuse the cache."""

    def blocks(self, columns: slice = ...) -> Iterator[Rows]:
        """Yield each block in the calling thread, cut down to `columns`. Call this only on the result of `local()`."""

    def in_parallel(self, work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """Run any work on this machine's threads, and yield the results in order."""


class RowsInMemory:
    def __init__(self, *blocks: Rows) -> None:
        self._blocks = [rows for rows in blocks if len(rows.values)]

    def map(self, work: Callable[[Rows], Outcome]) -> Iterator[Outcome]:
        return map(work, self._blocks)

    def local(self) -> "RowsInMemory":
        return self

    def blocks(self, columns: slice = slice(None)) -> Iterator[Rows]:
        return (rows._replace(values=rows.values[:, columns]) for rows in self._blocks)

    def in_parallel(self, work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        return map(work, items)


def concatenate(blocks: Iterable[Rows]) -> Rows:
    """Copy the blocks' rows into one block."""
    values, weights = zip(*blocks, strict=True)
    return Rows(np.concatenate(values), None if weights[0] is None else np.concatenate(weights))


def take_rows(values: Floats, chosen: Mask | Indices) -> Floats:
    """Copy the chosen rows in the same memory order. For column order, `values[chosen]` is several times slower."""
    rows = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen
    if not values.flags.forc and 8 * len(rows) < len(values):  # `take` would first copy all of such a view
        return np.asarray(values[rows], order="F" if values.strides[0] < values.strides[1] else "C")
    if values.strides[0] < values.strides[1]:
        return values.T.take(rows, axis=1).T
    return values.take(rows, axis=0)


def small_product(left: Floats, right: Floats) -> Floats:
    """Multiply two arrays without holding the GIL, where that needs no copy.

    `@` keeps the GIL if its result is small, however long that takes. `dot` doesn't, but it copies any view.
    """
    return np.asarray(np.dot(left, right) if left.flags.forc and right.flags.forc else left @ right)


def has_no_values(values: Floats) -> Mask:
    """Mark the rows in which every value is missing. Only rows that start with a gap are looked at any further."""
    is_empty: Mask = np.isnan(values[:, 0])
    is_empty[is_empty] = np.isnan(values[is_empty]).all(axis=1)
    return is_empty


def medians_along_rows(cells: Floats) -> Floats:
    """Return the median of the values present along the last axis, or NaN if there are none. Overwrites `cells`.

    Sorting is several times faster than np.nanmedian.
    """
    cells.sort()  # NaN goes last
    has_gaps = np.isnan(cells[..., -1]).any()
    present = (~np.isnan(cells)).sum(-1, keepdims=True) if has_gaps else np.full((1,) * cells.ndim, cells.shape[-1])
    low, high = (np.take_along_axis(cells, at, -1)[..., 0] for at in ((present - 1) // 2, present // 2))
    return low / 2 + high / 2


def zero_gaps(values: Floats) -> Indices:
    """Overwrite each NaN of a contiguous array with 0, and return their positions in memory order."""
    cells = values.ravel("K")
    gaps = np.flatnonzero(np.isnan(cells))
    cells[gaps] = 0
    return gaps
