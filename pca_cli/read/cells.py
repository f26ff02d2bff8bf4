"""A table in memory in which any cell may be a true number or text: a sheet, or a transposed table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.options import ReadOptions
from pca_cli.table import sizes
from pca_cli.table.coded import CodedText
from pca_cli.table.sample import Sample
from pca_cli.table.source import BadCells, ColumnRequest, Origin, SourceBlock
from pca_cli.values.numbers import CellPlaces, fill_numbers, find_censored
from pca_cli.values.text import number_text

_FEWEST_ROWS = 32


class Cells(NamedTuple):
    numbers: Floats  # NaN where a cell is empty or text
    # The text cells, in the order of their rows.
    rows: Indices
    columns: Indices
    texts: pl.Series
    censored: CellPlaces | None = None  # the numbers that --below-limit put here, in any order

    def between(self, start: int, stop: int) -> "Cells":
        """Return a view of some rows."""
        cells = slice(*np.searchsorted(self.rows, (start, stop)).tolist())
        censored = self.censored
        if censored is not None:
            is_inside = (censored.rows >= start) & (censored.rows < stop)
            censored = CellPlaces(censored.rows[is_inside] - start, censored.columns[is_inside])
        return Cells(
            self.numbers[start:stop], self.rows[cells] - start, self.columns[cells], self.texts[cells], censored
        )

    def without(self, dropped: Mask) -> "Cells":
        stays, new_rows = ~dropped[self.rows], np.cumsum(~dropped) - 1
        return Cells(self.numbers[~dropped], new_rows[self.rows[stays]], self.columns[stays], self.texts.filter(stays))

    def spread(self, new_rows: Indices, height: int) -> "Cells":
        """Return the rows at new places, with empty rows between them."""
        numbers = np.full((height, self.numbers.shape[1]), np.nan)
        numbers[new_rows] = self.numbers
        return Cells(numbers, new_rows[self.rows], self.columns, self.texts)

    def text_columns(self, positions: Sequence[int], decimal: str | None = None) -> dict[int, pl.Series]:
        """Return the columns' text cells. A true number is null, unless `decimal` says how to spell it."""
        height, width = self.numbers.shape
        places = np.full(width, -1)
        places[list(positions)] = np.arange(len(positions))
        is_chosen = places[self.columns] >= 0
        # One long column costs far less than thousands of short ones.
        if decimal is None:
            cells = pl.repeat(None, height * len(positions), dtype=pl.String, eager=True)
        else:
            cells = number_text(pl.Series(self.numbers[:, list(positions)].ravel("F")))
            cells = cells.str.replace(".", decimal, literal=True)
        at = places[self.columns[is_chosen]] * height + self.rows[is_chosen]
        cells = cells.scatter(at, self.texts.filter(is_chosen))
        return {position: cells.slice(place * height, height) for place, position in enumerate(positions)}

    def sample(self, options: ReadOptions, categories: Sequence[int] = ()) -> Sample:
        with_text = np.flatnonzero(np.bincount(self.columns)).tolist()
        return Sample.typed(self.numbers, self.text_columns(with_text), options, categories)


class _Selection(NamedTuple):
    """A request, with what all its blocks share worked out once."""

    request: ColumnRequest
    numbers: slice | Indices  # the columns requested as numbers
    places: Indices  # each column's place among those, or -1
    types: dict[int, type[pl.DataType]]  # of the other requested columns


class CellLoader(NamedTuple):
    origin: Origin
    cells: Cells
    lines: Indices
    selection: _Selection
    blank_rows: int = 0
    repeated_headers: int = 0

    def load(self) -> SourceBlock:
        cells, (request, index, places, _), number_format = self.cells, self.selection, self.origin.number_format
        numbers, bad, censored = cells.numbers[:, index], None, None
        is_requested = places[cells.columns] >= 0
        if is_requested.any() or number_format.na or number_format.signs:
            numbers = numbers.copy(order="K")
            text_cells = cells.rows[is_requested], places[cells.columns[is_requested]], cells.texts.filter(is_requested)
            bad = BadCells(*fill_numbers(numbers, *text_cells, number_format))
            censored = find_censored(*text_cells, number_format)
        if cells.censored is not None:
            is_chosen = places[cells.censored.columns] >= 0
            censored = CellPlaces(cells.censored.rows[is_chosen], places[cells.censored.columns[is_chosen]])
        columns = self._columns()
        return SourceBlock(
            self.origin,
            self.lines,
            numbers,
            [columns[position] for position in request.texts],
            bad if bad is not None and len(bad.rows) else None,
            self.blank_rows,
            [self._coded(columns[position]) for position in request.coded],
            self.repeated_headers,
            censored=censored,
        )

    def with_request(self, request: ColumnRequest) -> "CellLoader":
        return self._replace(selection=_select(self.cells, request))

    def _columns(self) -> dict[int, pl.Series]:
        cells, types = self.cells, self.selection.types
        # Numbers among text are spelled as the numbers in that text would be.
        decimal = self.origin.number_format.decimal or "."
        columns = cells.text_columns([at for at, kind in types.items() if kind == pl.String], decimal)
        for at in types.keys() - columns.keys():
            columns[at] = pl.Series(cells.numbers[:, at], nan_to_null=True).cast(types[at])
        return columns

    def _coded(self, column: pl.Series) -> CodedText:
        number_format = self.origin.number_format
        if number_format.bare_na and column.dtype == pl.String:
            column = column.replace("NA", None)
        return CodedText.of(column, number_format.missing_in_text)


def cell_loaders(cells: Cells, lines: Indices, origin: Origin, request: ColumnRequest) -> list[CellLoader]:
    selection, step = _select(cells, request), sizes.rows_per_block(cells.numbers.shape[1])
    # Each block costs some work for every column, so a wide table is cut into larger blocks. They are only views.
    step = max(step, min(4 * step, _FEWEST_ROWS))
    return [
        CellLoader(origin, cells.between(start, start + step), lines[start : start + step], selection)
        for start in range(0, len(lines), step)
    ]


def _select(cells: Cells, request: ColumnRequest) -> _Selection:
    positions = np.asarray(request.numbers, np.intp)
    places = np.full(cells.numbers.shape[1], -1)
    places[positions] = np.arange(len(positions))
    are_adjacent = len(positions) and (np.diff(positions) == 1).all()
    has_text = np.bincount(cells.columns, minlength=len(places))
    types = {
        at: pl.String if has_text[at] else _type_of(cells.numbers[:, at]) for at in (*request.texts, *request.coded)
    }
    return _Selection(request, slice(positions[0], positions[-1] + 1) if are_adjacent else positions, places, types)


def _type_of(numbers: Floats) -> type[pl.DataType]:
    if np.isnan(numbers).all():
        return pl.String
    return pl.Float64 if ((np.floor(numbers) < numbers) | (np.abs(numbers) > 2**53)).any() else pl.Int64
