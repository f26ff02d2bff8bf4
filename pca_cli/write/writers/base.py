"""What every writer takes and does. Blocks are encoded where they are computed, and written in order."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices, Mask

Item = TypeVar("Item")


class TableStyle(NamedTuple):
    """How one of pca's own tables is set for reading: in a workbook, Markdown or LaTeX. Other formats ignore it."""

    places: int | None = None  # decimal places, unless --precision is given
    bold: Mask | None = None  # which of the block's `numbers` stand out
    footer_rows: int = 0  # the last rows, which stand under a rule
    note: str = ""  # for the reader, under the table


class OutputBlock(NamedTuple):
    """A block of the output: the kept columns, the numbers that were computed, then any verdicts.

    A vector counts as one column, both in `order` and in the names given to `TableWriter.start`.
    """

    kept: Sequence[pl.Series]
    numbers: Floats
    verdicts: Sequence[pl.Series] = ()
    places: Indices | None = None  # of the rows in the input
    order: Sequence[int] | None = None  # of the columns, if not as above
    vectors: Sequence[range] = ()  # each range of the columns of `numbers` is written as one column of vectors
    single_precision: bool = False  # the fitted input was float32, so vectors and .npy files are too
    kept_is_input: bool = True  # False if pca made those columns itself, as it does the names in the loadings
    style: TableStyle = TableStyle()

    def number_ranges(self) -> Iterator[tuple[range, bool]]:
        """Yield the columns of `numbers` from first to last, and whether each range is a vector."""
        start = 0
        for vector in sorted(self.vectors, key=lambda vector: vector.start):
            yield range(start, vector.start), False
            yield vector, True
            start = vector.stop
        yield range(start, self.numbers.shape[1]), False

    def vector(self, columns: range, precision: int | None) -> pl.Series:
        """Return these columns as one column of lists, which every reader of Parquet takes. A row of NaN is null."""
        numbers = rounded(self.numbers[:, columns.start : columns.stop], precision)
        flat = np.ascontiguousarray(numbers, np.float32 if self.single_precision else np.float64).ravel()
        gaps = np.isnan(numbers)
        column = pl.Series(flat, nan_to_null=bool(gaps.any())).reshape(numbers.shape).arr.to_list()
        if (is_absent := np.asarray(gaps.all(axis=1))).any():
            return column.gather(pl.Series(np.arange(len(column))).set(pl.Series(is_absent), None))
        return column

    def in_order(self, columns: list[Item]) -> list[Item]:
        return [columns[position] for position in self.order] if self.order else columns

    def input_positions(self) -> Sequence[int]:
        """Return where the columns that pass through from the input stand in the output."""
        count = len(self.kept) if self.kept_is_input else 0
        return [place for place, position in enumerate(self.order) if position < count] if self.order else range(count)

    def is_bold(self, row: int, place: int) -> bool:
        """Tell whether the style makes a cell bold. `place` counts every column, and not only the numbers."""
        bold, column = self.style.bold, place - len(self.kept)
        return bold is not None and 0 <= column < bold.shape[1] and bool(bold[row, column])

    def frame(self, precision: int | None = None) -> pl.DataFrame:
        computed = []
        for columns, is_vector in self.number_ranges():
            if is_vector:
                computed.append(self.vector(columns, precision))
            else:
                numbers = rounded(self.numbers[:, columns.start : columns.stop], precision)
                has_gaps = bool(np.isnan(numbers).any())
                computed += [pl.Series(column, nan_to_null=has_gaps) for column in np.ascontiguousarray(numbers.T)]
        return frame_of(self.in_order([*self.kept, *computed, *self.verdicts]))


def rounded(numbers: Floats, precision: int | None) -> Floats:
    if precision is None:
        return numbers
    with np.errstate(over="ignore", invalid="ignore"):
        result = np.round(numbers, precision) + 0.0  # the sum turns -0.0 into 0.0
    return np.where(np.isfinite(result), result, numbers)  # a huge number overflows, but is whole already


def frame_of(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """Make a frame with positions for names, since Polars reads some names as patterns."""
    return pl.DataFrame([column.alias(str(position)) for position, column in enumerate(columns)])


Encoder = Callable[[OutputBlock, int], Any]


class TableWriter(ABC):
    takes_kept_columns = True  # False for a format that holds numbers alone
    escaped_formulas = 0  # how many cells from the input got an apostrophe

    @abstractmethod
    def start(self, names: Sequence[str]) -> Encoder:
        """Return the function that turns a block, and its number, into what `write` takes."""

    @abstractmethod
    def write(self, encoded: Any, /) -> None: ...

    def expect(self, rows: int) -> None:  # noqa: B027
        """Announce that at least this many rows will come, so that a format with a limit can refuse them now."""

    def finish(self) -> None:  # noqa: B027
        """Complete the file, after its last row."""
