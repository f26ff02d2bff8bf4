"""What every kind of input comes down to: a source gives a loader for each block of its rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Literal, NamedTuple, Protocol, TypeVar

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.errors import UsageError
from pca_cli.options import Detected
from pca_cli.table.coded import CodedText
from pca_cli.table.declarations import Declarations
from pca_cli.table.names import Names
from pca_cli.table.sample import Sample
from pca_cli.values.numbers import CellPlaces, NumberFormat
from pca_cli.wording import quoted

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
WIDE = 200  # past this many columns, work by column costs more than work by cell


class ColumnRequest(NamedTuple):
    """The positions of the columns to load. A column may be requested in several forms."""

    numbers: Sequence[int]
    texts: Sequence[int]  # verbatim, to pass through to the output
    coded: Sequence[int] = ()  # as categories, for expressions, keys and labels
    # Which rows of bare separators count as rows: none, those with data somewhere below them, or all.
    empty_rows: Literal["none", "between_rows", "all"] = "none"
    vectors: Sequence[str] = ()  # names in `Source.vectors`, to pass through whole
    takes_float32: bool = False  # the numbers may stay in that type, if the table has them so


class BadCells(NamedTuple):
    """Cells of `SourceBlock.numbers` that are neither numbers nor missing. Whether it matters is decided later."""

    rows: Indices
    columns: Indices
    texts: pl.Series


class Refusal(NamedTuple):
    """Rows that can't be used. They are an error, unless a filter on other columns drops them."""

    rows: Indices
    columns: frozenset[str]  # those whose cells are at fault
    describe: Callable[[Indices], str]  # the whole message, given the rows that no filter dropped


def _unknown_rows(line: int) -> None:
    return None


class Origin(NamedTuple):
    """Where a block's rows came from, for messages."""

    name: str
    unit: str = "line"
    number_format: NumberFormat = NumberFormat()
    first_row: int = 0  # the number of the table's first row
    locate: Callable[[int, str | None], str] | None = None  # for text made from something else: the place in that
    header_row: int = 0  # the number of the header's row, in a format that has one
    rows_from: Callable[[int], int | None] = _unknown_rows  # counts the rows from a line to the end, which may be slow

    def place(self, line: int, column: str | None = None) -> str:
        return f"{self.name}, {self.within(line, column)}"

    def within(self, line: int, column: str | None = None) -> str:
        if self.locate is not None:
            return self.locate(line, column)
        return f"{self.unit} {line}" + ("" if column is None else f", column {quoted(column)}")


class SourceBlock(NamedTuple):
    origin: Origin
    lines: Indices  # (rows,)
    numbers: Floats  # (rows, requested numbers); NaN where missing or bad
    texts: list[pl.Series]  # null where empty; a typed source keeps its types
    bad: BadCells | None = None
    blank_rows: int = 0
    coded: Sequence[CodedText] = ()  # null where empty, or where the cell is a missing-value mark
    repeated_headers: int = 0  # lines equal to the header, which were skipped
    refusals: Sequence[Refusal] = ()
    vectors: Mapping[str, pl.Series] = {}  # as they were stored, whatever their lengths
    censored: CellPlaces | None = None  # the cells of `numbers`, such as <0.4, that --below-limit replaced

    def count_censored(self, rows: Mask | None = None) -> Indices:
        """Count, for each column of `numbers`, the cells that --below-limit replaced in the chosen `rows`."""
        columns = np.zeros(0, np.intp)
        if self.censored is not None:
            columns = self.censored.columns if rows is None else self.censored.columns[rows[self.censored.rows]]
        return np.bincount(columns, minlength=self.numbers.shape[1])


class Notation(NamedTuple):
    """How a source writes the numbers of the columns that were requested."""

    number_format: NumberFormat
    detected: Detected  # the source's own, with its marks and signs added
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    assumes_points: bool = False  # 1.234 is read as a decimal, though no cell proves that it is one


class BlockLoader(Protocol):
    def load(self) -> SourceBlock: ...


class Runner(Protocol):
    """Threads, or a cluster."""

    def map(self, work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """Apply `work` to each item, and yield the results in the order of the items."""


class Source(ABC):
    """An opened table. It has decided its layout from its first rows, and has yet to load any block."""

    name: str
    columns: Names
    sample: Sample  # the first rows
    whole: bool  # the sample is the whole table
    detected: Detected
    notes: list[str]  # how it was read
    warnings: list[str]
    declares = Declarations()
    known_rows: int | None = None
    in_memory = False  # its blocks can be loaded again at no cost
    is_bare_matrix = False  # nothing in it names the rows or the columns
    row_names: Set[int] = frozenset()  # columns that only name the rows
    nameless: Set[int] = frozenset()  # columns that had no name in the header
    single_precision: Set[int] = frozenset()  # columns of 32-bit floats
    repeated_names: Sequence[str] = ()  # the columns that got a suffix, because an earlier column has the same name
    personal_columns: Set[str] = frozenset()  # joined columns that name individuals, so no result shows them unasked
    preamble: Sequence[str] = ()  # the first few lines above a table of delimited text
    vectors: Mapping[str, range] = {}  # for each column of vectors, the positions of the columns that it is read as
    # These stand for a DataFrame's index. They name the rows or give their time, and don't pass through.
    index_columns: Sequence[str] = ()

    @property
    def has_paused(self) -> bool:
        """Whether it is a live pipe that has had to be waited for."""
        return False

    def notation(self, request: ColumnRequest) -> Notation:
        """Return how the requested columns write their numbers, which is how `loaders` reads them."""
        return Notation(NumberFormat(), self.detected)

    @abstractmethod
    def loaders(self, request: ColumnRequest) -> Iterator[BlockLoader]: ...

    def remote_loaders(self, path: str, request: ColumnRequest, runner: Runner) -> Iterator[BlockLoader]:
        """Return loaders that read their own parts of the file, and can be sent to a cluster."""
        raise UsageError(f"--scheduler: workers can't read {self.name} in parts.\nRun without --scheduler.")


def table_of(matrix: Floats) -> Floats:
    """Put a matrix in the memory order for its width, however it was parsed, so that sums round alike."""
    return np.asfortranarray(matrix) if matrix.shape[1] <= WIDE else np.ascontiguousarray(matrix)
