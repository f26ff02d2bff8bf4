"""What every kind of input comes down to: a source gives parts, and a part loads itself as a block."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from pca_cli.errors import quoted
from pca_cli.specs import Learned
from pca_cli.table.cells import Floats, Indices, Marks
from pca_cli.table.names import Names
from pca_cli.table.sample import Sample


class Wanted(NamedTuple):
    """The positions of the columns to load. A column may be wanted both ways."""

    numbers: Sequence[int]
    texts: Sequence[int]
    empty_rows: bool = False  # a row whose cells are all empty counts as a row


class BadCells(NamedTuple):
    """Cells of `Block.numbers` that are neither numbers nor missing. Whether it matters is decided later."""

    rows: Indices
    columns: Indices
    texts: pl.Series


class Origin(NamedTuple):
    """Where a block's rows came from, for messages."""

    name: str
    unit: str = "line"
    marks: Marks = Marks()
    first_row: int = 0  # the number of the table's first row
    locate: Callable[[int, str | None], str] | None = None  # for text made from something else: the place in that

    def place(self, line: int, column: str | None = None) -> str:
        return f"{self.name}, {self.within(line, column)}"

    def within(self, line: int, column: str | None = None) -> str:
        if self.locate is not None:
            return self.locate(line, column)
        return f"{self.unit} {line}" + ("" if column is None else f", column {quoted(column)}")


class Block(NamedTuple):
    origin: Origin
    lines: Indices  # (rows,)
    numbers: Floats  # (rows, wanted numbers); NaN where missing or bad
    texts: list[pl.Series]  # null where empty; a typed source keeps its types
    bad: BadCells | None = None
    blank_rows: int = 0


class Part(Protocol):
    def load(self) -> Block: ...


class Source(Protocol):
    name: str
    columns: Names
    sample: Sample  # the first rows
    row_names: set[int]  # columns that only name the rows
    single_precision: set[int]  # columns of 32-bit floats
    assumes_points: bool  # it reads 1.234 as a decimal, with no proof
    nameless: set[int]  # columns that had no name in the header
    whole: bool  # the sample is the whole table
    in_memory: bool  # its parts can be had again at no cost
    known_rows: int | None
    notes: list[str]  # how it was read
    learned: Learned

    def parts(self, wanted: Wanted) -> Iterator[Part]: ...


def table_of(matrix: Floats) -> Floats:
    """One memory order for a given width, however a block was parsed, so that sums round alike."""
    return np.asfortranarray(matrix) if matrix.shape[1] <= WIDE else np.ascontiguousarray(matrix)


WIDE = 200  # past this many columns, work by column costs more than work by cell
