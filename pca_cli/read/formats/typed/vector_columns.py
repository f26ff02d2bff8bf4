"""A column of equally long lists of numbers is read as the columns NAME_1, NAME_2, and so on."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.arrays import Floats, Indices
from pca_cli.read.formats.typed.memory.arrays import number_series
from pca_cli.read.formats.typed.table import ColumnTypes, TypedBlock, TypedTable, as_slice, side_by_side
from pca_cli.table import sizes
from pca_cli.table.source import Origin, Refusal
from pca_cli.values.text import as_list, as_text, is_number_list
from pca_cli.values.vectors import element_names, not_a_vector

_NUMBER_LIST = r"^\[(?:[-+0-9.eE,\s]|null)*\]$"
_HEAD_ROWS = (100, 5_000)  # the second is for a column that starts with nulls


class _Vector(NamedTuple):
    name: str
    length: int
    single_precision: bool


def with_vectors_expanded(table: TypedTable, name: str) -> tuple[TypedTable, dict[str, range]]:
    """Return the table with a column for each element of a vector, and the positions of each vector's columns."""
    vectors = _find_vectors(table)
    if not vectors:
        return table, {}
    sizes.refuse_many_columns(len(table.names) + sum(vector.length - 1 for vector in vectors.values()), name)
    expanded = _ExpandedTable(table, vectors)
    return expanded, {vector.name: expanded.positions_of(column) for column, vector in vectors.items()}


def _find_vectors(table: TypedTable) -> dict[int, _Vector]:
    """Find the columns of vectors. Lists of whole numbers with no usual length, such as token ids, aren't vectors."""
    vectors, undecided = {}, sorted(table.types.lists)
    for rows in _HEAD_ROWS:
        by_block = [block.series(undecided) for block in table.head(rows)] if undecided else []
        for column, *blocks in list(zip(undecided, *by_block, strict=True)):
            lists = [_as_lists(cells.head(rows)).drop_nulls() for cells in blocks]
            if not (lengths := [length for cells in lists for length in cells.list.len()]):
                continue
            undecided.remove(column)
            usual = max(dict.fromkeys(filter(None, lengths)), key=lengths.count, default=0)
            inner = lists[0].dtype.inner  # type: ignore[attr-defined]
            if usual and (inner.is_float() or 2 * lengths.count(usual) > len(lengths)):
                vectors[column] = _Vector(table.names[column].strip(), usual, inner in (pl.Float32, pl.Float16))
    return dict(sorted(vectors.items()))


class _VectorPlaces(NamedTuple):
    vectors: dict[int, _Vector]  # by the position of their column in the stored table
    starts: tuple[int, ...]  # where each stored column starts in the expanded table, and then the width

    def by_column(self, positions: Sequence[int]) -> list[tuple[int, list[int], list[int]]]:
        """Return each stored column that is needed, its places in `positions`, and the elements that go there."""
        return _by_column(self.starts, tuple(positions))


@lru_cache(maxsize=8)  # every block is asked for the same few sets of columns
def _by_column(starts: tuple[int, ...], positions: tuple[int, ...]) -> list[tuple[int, list[int], list[int]]]:
    found: dict[int, tuple[int, list[int], list[int]]] = {}
    for place, position in enumerate(positions):
        column = bisect_right(starts, position) - 1
        _, places, elements = found.setdefault(column, (column, [], []))
        places.append(place)
        elements.append(position - starts[column])
    return sorted(found.values())


class _ExpandedTable(TypedTable):
    def __init__(self, table: TypedTable, vectors: dict[int, _Vector]) -> None:
        widths = (vectors[column].length if column in vectors else 1 for column in range(len(table.names)))
        self._table, self._layout = table, _VectorPlaces(vectors, tuple(accumulate(widths, initial=0)))
        self.rows, self.unit, self.locate = table.rows, table.unit, table.locate
        self.names = []
        for column, name in enumerate(table.names):
            self.names += element_names(vectors[column].name, vectors[column].length) if column in vectors else [name]

        def moved(columns: Collection[int]) -> set[int]:
            return {self._layout.starts[column] for column in columns if column not in vectors}

        numbers, single_precision, *others = map(moved, table.types)
        for column, vector in vectors.items():
            numbers.update(self.positions_of(column))
            if vector.single_precision:
                single_precision.update(self.positions_of(column))
        self.types = ColumnTypes(numbers, single_precision, *others)

    def positions_of(self, column: int) -> range:
        return range(*self._layout.starts[column : column + 2])

    def blocks(self, positions: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        return (_ExpandedBlock(block, self._layout) for block in self._table.blocks(self._stored(positions), rows))

    def remote_blocks(self, positions: Sequence[int]) -> Iterator[TypedBlock]:
        return (_ExpandedBlock(block, self._layout) for block in self._table.remote_blocks(self._stored(positions)))

    def head(self, rows: int) -> list[TypedBlock]:
        return [_ExpandedBlock(block, self._layout) for block in self._table.head(rows)]

    def _stored(self, positions: Sequence[int]) -> list[int]:
        return [column for column, _, _ in self._layout.by_column(positions)]


class _Unpacked(NamedTuple):
    matrix: NDArray[Any]  # NaN in the rows that have no vector
    misfits: Indices  # the rows that hold something other than a list of the right length
    cells: pl.Series


class _ExpandedBlock(TypedBlock):
    def __init__(self, block: TypedBlock, layout: _VectorPlaces) -> None:
        self._block, self._layout = block, layout
        self._unpacked: dict[int, _Unpacked] = {}
        self.lines = block.lines

    def opened(self) -> TypedBlock:
        return _ExpandedBlock(self._block.opened(), self._layout)

    def numbers(self, positions: Sequence[int]) -> Floats:
        groups, plain = [], dict[int, int]()
        for column, places, elements in self._layout.by_column(positions):
            if column in self._layout.vectors:
                groups.append((places, self._unpack(column).matrix[:, as_slice(elements)]))
            else:
                plain.update(dict.fromkeys(places, column))
        if plain:
            groups.append((list(plain), self._block.numbers(list(plain.values()))))
        return side_by_side(len(self.lines), len(positions), groups)

    def series(self, positions: Sequence[int]) -> list[pl.Series]:
        found, plain = dict[int, pl.Series](), dict[int, int]()
        for column, places, elements in self._layout.by_column(positions):
            if column in self._layout.vectors:
                found.update(zip(places, number_series(self._unpack(column).matrix[:, elements]), strict=True))
            else:
                plain.update(dict.fromkeys(places, column))
        found.update(zip(plain, self._block.series(list(plain.values())), strict=True))
        return [found[place] for place in range(len(positions))]

    def whole_vector(self, name: str) -> pl.Series:
        return self._block.series([column for column, each in self._layout.vectors.items() if each.name == name])[0]

    def refusals(self, origin: Origin, positions: Sequence[int]) -> list[Refusal]:
        refusals = self._block.refusals(origin, ())
        for column, _, _ in self._layout.by_column(positions):
            if (vector := self._layout.vectors.get(column)) and len((unpacked := self._unpack(column)).misfits):
                describe = partial(_describe_misfit, origin, self.lines, vector, unpacked.cells)
                elements = frozenset(element_names(vector.name, vector.length))
                refusals.append(Refusal(unpacked.misfits, elements, describe))
        return refusals

    def _unpack(self, column: int) -> _Unpacked:
        if column not in self._unpacked:
            self._unpacked[column] = _unpack(self._block.series([column])[0], self._layout.vectors[column].length)
        return self._unpacked[column]


def _unpack(cells: pl.Series, length: int) -> _Unpacked:
    lists = _as_lists(cells)
    is_whole = lists.list.len().to_numpy() == length
    is_single = lists.dtype.inner in (pl.Float32, pl.Float16)  # type: ignore[attr-defined]
    elements = (lists if is_whole.all() else lists.filter(is_whole)).explode(empty_as_null=False)
    matrix = elements.cast(pl.Float32 if is_single else pl.Float64).to_numpy().reshape(-1, length)
    if len(matrix) == len(lists):
        return _Unpacked(matrix, np.zeros(0, np.intp), cells)
    is_present = (cells if is_number_list(cells.dtype) else as_text(cells)).is_not_null().to_numpy()
    whole_rows, matrix = matrix, np.full((len(lists), length), np.nan, matrix.dtype)
    matrix[is_whole] = whole_rows
    return _Unpacked(matrix, np.flatnonzero(~is_whole & is_present), cells)


def _as_lists(cells: pl.Series) -> pl.Series:
    """Return the cells as lists of numbers, with null for any other value, as JSON may hold."""
    if is_number_list(cells.dtype):
        return as_list(cells)
    texts = as_text(cells)
    return texts.set(~texts.str.contains(_NUMBER_LIST).fill_null(False), None).str.json_decode(pl.List(pl.Float64))


def _describe_misfit(origin: Origin, lines: range | Indices, vector: _Vector, cells: pl.Series, rows: Indices) -> str:
    cell = cells.gather(rows[:1])
    problem = not_a_vector(as_text(cell)[0], _as_lists(cell).list.len()[0], vector.length)
    return f"{origin.place(int(lines[rows[0]]), vector.name)}: {problem}\nFix the cell, or make it null."
