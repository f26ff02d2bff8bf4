"""What every writer takes and does. Blocks are encoded where they are computed, and written in order."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray


class OutputBlock(NamedTuple):
    """A block of the output: the kept columns, the numbers that were computed, then any verdicts.

    A vector counts as one column, both in `order` and in the names given to `TableWriter.start`.
    """

    kept: Sequence[pl.Series]
    numbers: NDArray[np.float64]
    verdicts: Sequence[pl.Series] = ()
    places: NDArray[np.intp] | None = None  # of the rows in the input
    order: Sequence[int] | None = None  # of the columns, if not as above
    vectors: Sequence[range] = ()  # each range of the columns of `numbers` is written as one column of vectors
    single_precision: bool = False  # the fitted input was float32, so vectors and .npy files are too
    kept_is_input: bool = True  # False if pca made those columns itself, as it does the names in the loadings

    def rounded(self, precision: int | None) -> "OutputBlock":
        if precision is None:
            return self
        # Large numbers are whole already, and could overflow. Adding 0.0 turns -0.0 into 0.0.
        with np.errstate(over="ignore", invalid="ignore"):
            rounded = np.round(self.numbers, precision) + 0.0
        return self._replace(numbers=np.where(np.isfinite(rounded), rounded, self.numbers))

    def computed(self) -> list[pl.Series]:
        """`numbers` as columns, with null for NaN."""
        columns: list[pl.Series] = []
        start = 0
        for vector in sorted(self.vectors, key=lambda vector: vector.start):
            columns += _number_columns(self.numbers[:, start : vector.start])
            columns.append(_vector_column(self.numbers[:, vector.start : vector.stop], self.single_precision))
            start = vector.stop
        return columns + _number_columns(self.numbers[:, start:])

    def in_order(self, columns: list[Any]) -> list[Any]:
        return [columns[position] for position in self.order] if self.order else columns

    def frame(self, precision: int | None = None) -> pl.DataFrame:
        return frame_of(self.in_order([*self.kept, *self.rounded(precision).computed(), *self.verdicts]))


def frame_of(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """The frame has positions for names, since Polars reads some names as patterns."""
    return pl.DataFrame([column.alias(str(position)) for position, column in enumerate(columns)])


def _number_columns(numbers: NDArray[np.float64]) -> list[pl.Series]:
    has_gaps = bool(np.isnan(numbers).any())
    return [pl.Series(column, nan_to_null=has_gaps) for column in np.ascontiguousarray(numbers.T)]


def _vector_column(numbers: NDArray[np.float64], single_precision: bool) -> pl.Series:
    """A row with no numbers at all has no vector. The type is a list, since Parquet can't hold a null array."""
    flat = np.ascontiguousarray(numbers, np.float32 if single_precision else np.float64).ravel()
    gaps = np.isnan(numbers)
    column = pl.Series(flat, nan_to_null=bool(gaps.any())).reshape(numbers.shape).arr.to_list()
    if (is_absent := gaps.all(axis=1)).any():
        return column.gather(pl.Series(np.arange(len(column))).set(pl.Series(is_absent), None))
    return column


Encoder = Callable[[OutputBlock, int], Any]


class TableWriter(ABC):
    takes_kept_columns = True  # False for a format that holds numbers alone

    @abstractmethod
    def start(self, names: Sequence[str]) -> Encoder:
        """Returns the function that turns a block, and its number, into what `write` takes."""

    @abstractmethod
    def write(self, encoded: Any, /) -> None: ...

    def expect(self, rows: int) -> None:  # noqa: B027
        """At least this many rows will come. A format with a limit refuses them now."""

    def finish(self) -> None:  # noqa: B027
        """Every row has been written."""
