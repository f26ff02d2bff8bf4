"""Tables whose columns already have types (Parquet, DataFrames) as sources."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from pca_cli.column_text import as_text, number_text
from pca_cli.errors import counted
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.text.source import describe_marks, name_columns
from pca_cli.table import sizes
from pca_cli.table.blocks import BadCells, BlockLoader, ColumnRequest, Origin, SourceBlock
from pca_cli.table.coded import CodedText
from pca_cli.table.names import Names
from pca_cli.table.numbers import Floats, blank_out, to_numbers
from pca_cli.table.sample import Form, Sample
from pca_cli.table.sizes import refuse_many_columns


class Slab(Protocol):
    """Some rows of a typed table."""

    @property
    def rows(self) -> int: ...

    def numbers(self, positions: Sequence[int]) -> Floats:
        """Columns of a number type, NaN where missing. The result may be a view, so it is never changed."""

    def series(self, position: int) -> pl.Series: ...

    def first(self, rows: int) -> "Slab": ...


class ColumnTypes(NamedTuple):
    numbers: set[int]
    single_precision: set[int]
    classes: set[int]  # categories, even if their values are numbers
    row_names: set[int]


class TypedTable(Protocol):
    names: list[str]
    types: ColumnTypes
    rows: int
    in_memory: bool

    def slabs(self, positions: Sequence[int], rows: int) -> Iterator[Slab]: ...


class TypedLoader(NamedTuple):
    origin: Origin
    wanted: ColumnRequest
    types: ColumnTypes
    slab: Slab
    first_row: int

    def load(self) -> SourceBlock:
        wanted, marks = self.wanted.numbers, self.origin.number_format
        typed = [place for place, position in enumerate(wanted) if position in self.types.numbers]
        numbers = self.slab.numbers([wanted[place] for place in typed])
        bad = []
        if len(typed) < len(wanted) or marks.na or np.isinf(numbers).any():
            given, numbers = numbers, np.empty((self.slab.rows, len(wanted)), order="F")
            numbers[:, typed] = given
            for place, position in enumerate(wanted):
                column = numbers[:, place]
                if position in self.types.numbers:
                    rows = np.flatnonzero(np.isinf(column))
                    cells = number_text(pl.Series(column[rows]))
                    rows = rows[to_numbers(cells, marks)[1]]
                    column[np.isinf(column)] = np.nan
                    blank_out(column, marks, np.float32 if position in self.types.single_precision else np.float64)
                else:
                    column[:], rows = to_numbers(as_text(self._series(position)), marks)
                if len(rows):
                    bad.append((rows, np.full(len(rows), place), as_text(self._series(position).gather(rows))))
        bad_cells = None
        if bad:
            bad_rows, bad_columns, texts = zip(*bad, strict=True)
            bad_cells = BadCells(np.concatenate(bad_rows), np.concatenate(bad_columns), pl.concat(texts))
        lines = np.arange(self.first_row, self.first_row + self.slab.rows)
        texts = list(map(self._series, self.wanted.texts))
        coded = [CodedText.of(self._series(at), marks.missing_in_text) for at in self.wanted.coded]
        return SourceBlock(self.origin, lines, numbers, texts, bad_cells, coded=coded)

    def _series(self, position: int) -> pl.Series:
        series = self.slab.series(position)
        if series.dtype in (pl.Categorical, pl.Enum, pl.String, pl.Null):
            series = series.cast(pl.String).str.strip_chars()
            return series.set(series == "", None)
        return series.fill_nan(None) if series.dtype.is_float() else series


class TypedSource:
    assumes_points = False

    def __init__(self, table: TypedTable, name: str, given: ReadOptions, detected: Detected) -> None:
        width = len(table.names)
        refuse_many_columns(width, name)
        self.table = table
        self.vectors: dict[str, range] = {}
        self.warnings: list[str] = []
        self.name = name
        self.detected = detected
        self.in_memory = table.in_memory
        self.rows = max(0, table.rows - (given.skip_footer or 0))
        self.known_rows: int | None = self.rows
        self.single_precision = table.types.single_precision
        self.row_names, self.nameless, names, renamed = name_columns([n.strip() for n in table.names], width)
        self.row_names |= table.types.row_names
        self.columns = Names(names, name)
        self.notes = [f"{name}: {counted(width, 'column')}, {counted(table.rows, 'row')}", *renamed]
        if given.skip_footer:
            self.notes[0] += f", of which the last {given.skip_footer:,} skipped"
        self.sample = self._sample(given)
        self.whole = self.sample.rows == self.rows
        self._given = given
        self._origin: Origin | None = None

    def loaders(self, wanted: ColumnRequest) -> Iterator[BlockLoader]:
        origin, first_row = self.origin(wanted), 1
        rows = sizes.rows_per_block(len(self.columns))
        for slab in self.table.slabs(sorted({*wanted.numbers, *wanted.texts, *wanted.coded}), rows):
            if first_row <= self.rows:
                yield TypedLoader(origin, wanted, self.table.types, slab.first(self.rows - first_row + 1), first_row)
            first_row += slab.rows

    def origin(self, wanted: ColumnRequest) -> Origin:
        if self._origin is None:
            marks = self.sample.number_format(self._given, self.detected, wanted.numbers)
            self.notes[0] += describe_marks(marks)
            if self.sample.shows_marks(wanted.numbers):
                self.detected = Detected(marks.decimal, marks.thousands)
            self._origin = Origin(self.name, "row", marks)
        return self._origin

    def _sample(self, given: ReadOptions) -> Sample:
        width, is_number = len(self.columns), np.isin(np.arange(len(self.columns)), list(self.table.types.numbers))
        typed, others = np.flatnonzero(is_number), np.flatnonzero(~is_number)
        slab = next(self.table.slabs(range(width), sizes.head_rows(width)), None)
        if slab is None or not self.rows:
            return Sample.of(pl.Series(dtype=pl.String), width, given.na)
        slab = slab.first(self.rows)
        columns = [number_text(pl.Series("", slab.numbers(typed.tolist()).ravel(order="F")))]
        columns += [as_text(slab.series(position)).str.strip_chars().alias("") for position in others.tolist()]
        place = np.argsort(np.concatenate((typed, others)))
        row_by_row = (place * slab.rows + np.arange(slab.rows)[:, None]).ravel()
        sample = Sample.of(pl.concat(columns).gather(row_by_row), width, given.na)
        # These say nothing about how the numbers in text columns are spelled.
        sample.forms[(sample.forms > Form.NUMBER) & is_number] = Form.NUMBER
        is_class = np.isin(np.arange(width), list(self.table.types.classes))
        sample.forms[(sample.forms != Form.EMPTY) & is_class] = Form.TEXT
        return sample
