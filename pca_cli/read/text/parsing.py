"""Parsing a run of records with Polars.

The scanner has already counted the rows and cells, so Polars is only trusted to split text that is known
to be regular. The typed parse is the fast way; a run that fails it is read cell by cell, as text.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.errors import PcaError
from pca_cli.read.text.records import Records, require_width, rewrite, scan
from pca_cli.read.text.stream import record_too_long
from pca_cli.table import sizes
from pca_cli.table.blocks import WIDE, BadCells, ColumnRequest, Origin, SourceBlock, table_of
from pca_cli.table.coded import CodedText
from pca_cli.table.numbers import Floats, Indices, Mask, blank_out, clean, to_numbers

_Parsed = tuple[Floats, list[pl.Series], BadCells | None]


class Dialect(NamedTuple):
    """Everything that was decided about a text file, so that parsing never guesses."""

    origin: Origin
    sep: str
    width: int
    wanted: ColumnRequest
    missing_mark: str | None  # the one that the file seems to use, which the typed parse can be told of
    integers: frozenset[int]  # columns that had only digits at the start; they parse faster as such


class TextLoader(NamedTuple):
    dialect: Dialect
    data: bytes
    first_line: int

    def checked(self) -> tuple[Records, Indices]:
        """The records, each known to be one whole row, and the line numbers of those that aren't blank."""
        name, records = self.dialect.origin.name, scan(self.data, self.dialect.sep)
        if len(self.data) > sizes.MAX_RECORD_BYTES:
            for record in np.flatnonzero(np.diff(records.ends, prepend=0) > sizes.MAX_RECORD_BYTES):
                raise record_too_long(name, self.first_line + int(records.lines[record]))
        require_width(records, self.dialect.width, name, self.first_line)
        if self.dialect.wanted.empty_rows != "none":
            has_cells = (records.widths == self.dialect.width) & (np.diff(records.ends, prepend=-1) > 1)
            records = records._replace(blank=records.blank & ~has_cells)
        return records, (records.lines[~records.blank] if records.blank.any() else records.lines) + self.first_line

    def load(self) -> SourceBlock:
        records, lines = self.checked()
        wanted = self.dialect.wanted
        both = list(dict.fromkeys([*wanted.texts, *wanted.coded]))
        dialect = self.dialect._replace(wanted=wanted._replace(texts=both))
        numbers, loaded, bad = _typed(records, len(lines), dialect) or _cell_by_cell(records, dialect)
        columns, missing = dict(zip(both, loaded, strict=True)), dialect.origin.number_format.missing_in_text
        texts, coded = [columns[at] for at in wanted.texts], [CodedText.of(columns[at], missing) for at in wanted.coded]
        return SourceBlock(dialect.origin, lines, numbers, texts, bad, len(records.ends) - len(lines), coded)


def down_columns(columns: Sequence[int], rows: int, width: int) -> Indices:
    """The places in a long column of cells of each of `columns` in turn."""
    return (np.asarray(columns, np.intp)[:, None] + np.arange(rows) * width).ravel()


def raw_cells(records: Records, chosen: Mask) -> pl.Series:
    """Every cell of the chosen records in one long column, with its spaces and quotes."""
    return _long_column(records, chosen, pl.String) if chosen.any() else pl.Series(dtype=pl.String)


def _long_column(records: Records, chosen: Mask, kind: type[pl.DataType], **options: Any) -> pl.Series:
    end, unused = _spare_marks(records.data)
    if records.splits_plainly and chosen.all():
        end = ord(records.sep)
        data = records.data[: records.size].replace(b"\n", bytes([end]))
    else:
        data = rewrite(records, chosen, end, end)
    cells = _read(data, schema={"cell": kind}, eol_char=chr(end), separator=chr(unused), quote_char=None, **options)
    if cells.height != records.widths[chosen].sum():
        raise RuntimeError("the parser and the scanner disagree on the number of cells")
    return cells.to_series()


def _typed(records: Records, rows: int, dialect: Dialect) -> _Parsed | None:
    wanted, marks = dialect.wanted, dialect.origin.number_format
    if not rows or marks.thousands or len(wanted.texts) > WIDE:
        return None
    # Polars takes 1.234 for a decimal whatever it is told, so every point must be found in a text cell.
    suspect_points = not marks.trusts_points and b"." in records.data
    try:
        if len(wanted.numbers) <= WIDE:
            parsed = _by_columns(records, rows, dialect, suspect_points)
        else:
            parsed = None if suspect_points else _in_one_column(records, rows, dialect)
    except pl.exceptions.PolarsError:
        return _typed(records, rows, dialect._replace(integers=frozenset())) if dialect.integers else None
    if parsed is None or np.isinf(parsed[0]).any():
        return None
    blank_out(parsed[0], marks)
    return parsed


def _by_columns(records: Records, rows: int, dialect: Dialect, suspect_points: bool) -> _Parsed | None:
    wanted, marks, data, quotes = dialect.wanted, dialect.origin.number_format, records.data, b'"' in records.data
    loaded = range(dialect.width) if suspect_points else sorted({*wanted.numbers, *wanted.texts})
    if not loaded or len(loaded) > 2 * WIDE:
        return None
    typed = set(wanted.numbers) - set(wanted.texts)
    options: dict[str, Any] = {"separator": dialect.sep, "quote_char": '"' if quotes else None}
    if not records.standard:
        cell_end, row_end = _spare_marks(data)
        data = rewrite(records, ~records.blank, cell_end, row_end)
        options = {"separator": chr(cell_end), "eol_char": chr(row_end), "quote_char": None}
    if dialect.missing_mark and typed:
        options["null_values"] = {str(column): dialect.missing_mark for column in typed}
    if loaded[-1] + 1 < dialect.width:
        options |= {"truncate_ragged_lines": True, "extra_columns": "ignore"}
    kinds = {column: pl.Int64 if column in dialect.integers else pl.Float64 for column in typed}
    schema = {str(column): kinds.get(column, pl.String) for column in range(loaded[-1] + 1)}
    frame = _read(data, schema=schema, columns=list(loaded), decimal_comma=marks.decimal == ",", **options)
    columns = dict(zip(loaded, frame.get_columns(), strict=True))
    texts = {position: column for position, column in columns.items() if position not in typed}
    if frame.height != rows or (suspect_points and _points_outside(texts, data)):
        return None

    for position in wanted.texts:
        if records.padded or not records.standard:
            texts[position] = clean(texts[position], quotes and not records.standard)
        if quotes or records.padded or not records.standard:
            texts[position] = _null_if_empty(texts[position])
    numbers = np.empty((rows, len(wanted.numbers)), order="F")
    for place, position in enumerate(wanted.numbers):
        if position in typed:
            _copy_chunks(columns[position], numbers[:, place])
        else:
            numbers[:, place], bad = to_numbers(texts[position], marks)
            if len(bad):
                return None
    return numbers, [texts[position] for position in wanted.texts], None


def _sliced_column(records: Records, column: int, width: int) -> pl.Series:
    """The rows of a wide table are few and long, so a column near either end is quicker to cut out by hand."""
    sep, ends, after = records.sep.encode(), records.ends.tolist(), width - column
    rows = (records.data[start + 1 : end] for start, end in pairwise([-1, *ends]))
    cells = (row.split(sep, column + 1)[column] if column < after else row.rsplit(sep, after)[-after] for row in rows)
    return _null_if_empty(clean(pl.Series([cell.decode() for cell in cells]), b'"' in records.data))


def _in_one_column(records: Records, rows: int, dialect: Dialect) -> _Parsed | None:
    """Thousands of short columns parse several times faster as one long one, in which text becomes null."""
    wanted, width, comma = dialect.wanted, dialect.width, dialect.origin.number_format.decimal == ","
    if not records.splits_plainly or dialect.missing_mark is not None or len(wanted.texts) * 20 > width:
        return None
    cells = _long_column(records, ~records.blank, pl.Float64, ignore_errors=True, decimal_comma=comma)
    _copy_chunks(cells, values := np.empty(len(cells)))
    numbers = _chosen(values.reshape(rows, width), wanted.numbers)
    if np.isnan(numbers.max()):  # only as text can a bad cell be told from a missing one
        return None
    return numbers, [_sliced_column(records, column, width) for column in wanted.texts], None


def _chosen(table: Floats, columns: Sequence[int]) -> Floats:
    if len(columns) and list(columns) == list(range(columns[0], columns[-1] + 1)):
        return table_of(table[:, columns[0] : columns[-1] + 1])
    return table_of(table.take(columns, axis=1))


def _cell_by_cell(records: Records, dialect: Dialect) -> _Parsed:
    wanted, width, quotes = dialect.wanted, dialect.width, b'"' in records.data
    cells = raw_cells(records, ~records.blank).rechunk()
    if records.padded:
        cells = cells.str.strip_chars()
    rows, columns = len(cells) // width, np.asarray(wanted.numbers, np.intp)
    if len(columns) * 1.25 < width:
        spelled = cells.gather((np.arange(rows)[:, None] * width + columns).ravel())
        values, places = to_numbers(spelled, dialect.origin.number_format, quotes)
        numbers = values.reshape(rows, len(columns))
        bad_rows, bad_columns = np.divmod(places, max(1, len(columns)))
    else:  # converting the few unwanted cells too is cheaper than leaving them out
        values, places = to_numbers(cells, dialect.origin.number_format, quotes)
        numbers = _chosen(values.reshape(rows, width), wanted.numbers)
        place_of = np.full(width, -1)
        place_of[columns] = np.arange(len(columns))
        bad_rows, bad_positions = np.divmod(places[place_of[places % width] >= 0], width)
        bad_columns = place_of[bad_positions]
    bad = None
    if len(bad_rows):
        bad = BadCells(bad_rows, bad_columns, clean(cells.gather(bad_rows * width + columns[bad_columns]), quotes))
    texts = _null_if_empty(clean(cells.gather(down_columns(wanted.texts, rows, width)), quotes))
    return table_of(numbers), [texts.slice(place * rows, rows) for place in range(len(wanted.texts))], bad


def _read(data: bytes, **options: Any) -> pl.DataFrame:
    # Polars takes text that starts with "x^" for a zlib stream, and drops a leading byte-order mark.
    # A space hides both, and is stripped from the first cell again.
    if not data.startswith((b"x^", b"x\x01", b"\xef\xbb\xbf")):
        return pl.read_csv(data, has_header=False, **options)
    frame = pl.read_csv(b" " + data, has_header=False, **options)
    return frame.with_columns(pl.col(pl.String).str.strip_chars_start(" "))


def _copy_chunks(column: pl.Series, into: Floats) -> None:
    """Straight into place: `to_numpy` on the whole column would copy it once more."""
    if column.has_nulls():
        column = column.cast(pl.Float64).fill_null(np.nan)
    np.concatenate([chunk.to_numpy() for chunk in column.get_chunks()], out=into)


def _points_outside(texts: dict[int, pl.Series], data: bytes) -> bool:
    in_text = sum(int(column.str.count_matches(".", literal=True).sum()) for column in texts.values())
    return in_text != np.count_nonzero(np.frombuffer(data, np.uint8) == ord("."))


def _null_if_empty(texts: pl.Series) -> pl.Series:
    empty = texts.str.len_bytes() == 0
    return texts.set(empty, None) if empty.any() else texts


def _spare_marks(data: bytes) -> tuple[int, int]:
    """Two control characters that the text doesn't use."""
    spare = (mark for mark in (*range(30, 13, -1), *range(2, 9)) if mark not in data)
    first, second = next(spare, None), next(spare, None)
    if first is None or second is None:
        raise PcaError("The input is full of control characters, so it is not a table of text.")
    return first, second
