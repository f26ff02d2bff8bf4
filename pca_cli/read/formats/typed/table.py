"""What each format with typed columns provides. `TypedRows` does the rest."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.read.formats.text.files import changed
from pca_cli.table import sizes
from pca_cli.table.declarations import Declarations
from pca_cli.table.source import Origin, Refusal

_WIDE_COLUMNS = 2_000


class ColumnTypes(NamedTuple):
    """The positions of the columns of each kind. Any other column is judged by its text."""

    numbers: Collection[int] = ()
    single_precision: Collection[int] = ()  # numbers of 32 bits or fewer
    mixed: Collection[int] = ()  # each cell has a type of its own, and may be a number
    categories: Collection[int] = ()  # not measurements, even if their values are numbers
    lists: Collection[int] = ()  # of numbers
    row_names: Collection[int] = ()


class TypedBlock(ABC):
    """Some rows of a typed table. Columns are known by their positions in the table."""

    lines: range | Indices  # the rows' numbers, for messages

    def opened(self) -> "TypedBlock":
        """Do any costly reading. This runs on a worker, and comes before the other methods."""
        return self

    @abstractmethod
    def numbers(self, positions: Sequence[int]) -> Floats:
        """Return number columns and mixed ones, with NaN where a cell is not a number.

        The result may be a view, and may be float32 if every column is.
        """

    @abstractmethod
    def series(self, positions: Sequence[int]) -> list[pl.Series]:
        """Return columns of any kind, in their own types. An ordered category is an Enum."""

    def filled_cells(self, positions: Sequence[int]) -> Mask:
        """Mark the cells that may hold something. A format that can tell cheaply spares a look at each column."""
        return np.ones((len(self.lines), len(positions)), np.bool_)

    def whole_vector(self, name: str) -> pl.Series:
        """Return a column that was expanded, as it is stored."""
        raise KeyError(name)

    def refusals(self, origin: Origin, positions: Sequence[int]) -> list[Refusal]:
        """Return the rows that can't be used, given the columns that are."""
        return []


class UnreadBlock(TypedBlock):
    """A block that holds no data, and is read each time that it is opened."""

    def __init__(self, lines: range, read: Callable[[], TypedBlock]) -> None:
        self.lines, self._read = lines, read

    def opened(self) -> TypedBlock:
        return self._read()

    def numbers(self, positions: Sequence[int]) -> Floats:
        return self._read().numbers(positions)

    def series(self, positions: Sequence[int]) -> list[pl.Series]:
        return self._read().series(positions)


class TypedTable(ABC):
    names: list[str]
    types: ColumnTypes
    declares = Declarations()
    rows: int | None = None
    text_bytes = 0.0  # about how much text a row holds, if the format records that
    unit = "row"
    index_levels = 0  # how many of the last columns hold a DataFrame's index
    has_header = True
    is_bare_matrix = False  # nothing in it names the rows or the columns
    in_memory = False  # its blocks can all be kept and opened again, at almost no cost in memory or time
    is_splittable = False  # it has `remote_blocks`
    locate: Callable[[int, str | None], str] | None = None
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()

    @property
    def has_paused(self) -> bool:
        """Whether the table comes from a live pipe that has had to wait for rows."""
        return False

    @abstractmethod
    def blocks(self, positions: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        """Yield blocks of about `rows` rows, which hold at least the columns at `positions` (in rising order)."""

    def remote_blocks(self, positions: Sequence[int]) -> Iterator[TypedBlock]:
        """Yield blocks that can be pickled, and opened on another machine."""
        raise NotImplementedError

    def head(self, rows: int) -> list[TypedBlock]:
        """Return opened blocks with every column, which hold at least the first `rows` rows, if there are as many."""
        return first_blocks(self.blocks(range(len(self.names)), rows), rows)


def first_blocks(blocks: Iterator[TypedBlock], rows: int) -> list[TypedBlock]:
    """Open blocks until they hold so many rows."""
    opened = []
    for block in blocks:
        opened.append(block.opened())
        if (rows := rows - len(block.lines)) <= 0:
            break
    return opened


def rows_for_columnar(rows: int) -> int:
    """Return the rows in a block of a table that is stored by column, given the usual number.

    Each column of each block has a cost, so a wide table's blocks have as many rows as at 2,000 columns, up to ten
    times the usual size.
    """
    return max(rows, min(10 * rows, sizes.rows_per_block(_WIDE_COLUMNS)))


def as_slice(positions: Sequence[int]) -> slice | list[int]:
    """Return a slice if the positions are consecutive, since that selects columns without a copy."""
    listed = list(positions)
    if listed and listed == list(range(listed[0], listed[0] + len(listed))):
        return slice(listed[0], listed[-1] + 1)
    return listed


def as_floats(numbers: NDArray[Any]) -> Floats:
    """Convert numbers to the type that `TypedBlock.numbers` gives."""
    is_single = numbers.dtype.kind == "f" and numbers.dtype.itemsize <= 4
    return numbers.astype(np.float32 if is_single else np.float64, copy=False)


def side_by_side(rows: int, width: int, groups: Sequence[tuple[Sequence[int], Floats]]) -> Floats:
    """Make one matrix from groups of columns and their places in it. Any other column is NaN."""
    if len(groups) == 1 and as_slice(groups[0][0]) == slice(0, width):
        return groups[0][1]
    is_by_row = bool(groups) and max(groups, key=lambda group: len(group[0]))[1].flags.c_contiguous
    numbers = np.empty((rows, width), order="C" if is_by_row else "F")
    if sum(len(places) for places, _ in groups) < width:
        numbers.fill(np.nan)
    for places, columns in groups:
        numbers[:, as_slice(places)] = columns
    return numbers


class FileState(NamedTuple):
    """A file as it was when the run began."""

    path: str
    name: str
    size: int
    modified: int

    @classmethod
    def of(cls, path: str, name: str, descriptor: int | None = None) -> "FileState":
        try:
            status = os.stat(path if descriptor is None else descriptor)
        except OSError as error:
            raise PcaError(f"{name}: {error.strerror}.") from error
        return cls(os.path.abspath(path), name, status.st_size, status.st_mtime_ns)

    def require_unchanged(self, descriptor: int | None = None) -> None:
        if FileState.of(self.path, self.name, descriptor) != self:
            raise changed(self.name)
