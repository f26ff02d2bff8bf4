"""Loading a block of text: running the loop over it, and making its results into a `SourceBlock`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices
from pca_cli.errors import PcaError
from pca_cli.read.formats.text import loop, marked
from pca_cli.read.formats.text.cells import (
    UTF8,
    Spans,
    coded_of,
    find_distinct,
    is_decodable,
    mark_code,
    scratch,
    texts_of,
)
from pca_cli.read.formats.text.quotes import refuse_swallowed_rows
from pca_cli.read.formats.text.records import scan, without_flags
from pca_cli.read.formats.text.stream import Text, record_too_long
from pca_cli.read.formats.text.widths import footer_option, require_width
from pca_cli.table import sizes
from pca_cli.table.source import WIDE, BadCells, ColumnRequest, Origin, SourceBlock, table_of
from pca_cli.values.numbers import CellPlaces, blank_out, fill_numbers, find_censored
from pca_cli.wording import quoted

_NO_CELLS = pl.Series(dtype=pl.String)


class Dialect(NamedTuple):
    """Everything that was decided about a text file, so that loading a block never guesses."""

    origin: Origin
    sep: str
    quote: str | None
    width: int
    header: bytes = b""  # as in `Cutter`
    header_lines: int = 1  # how many of its lines hold the names
    trusts_quotes: bool = False  # The user named the quote character, so a quoted cell may hold anything.
    skip_footer: int = 0
    has_flags: bool = False  # see `without_flags`


class ColumnPlan(NamedTuple):
    """A request, in the form that the loop takes. It is worked out once, since a table may have a million columns."""

    request: ColumnRequest
    number_places: Indices  # for each of the file's columns, its place among the numbers, or -1
    span_places: Indices  # likewise among the columns that are wanted as text, of which the verbatim ones come first
    runs: Indices  # how many columns, from each on, are wanted only as numbers and have consecutive places
    repeats: Indices | None  # if a number column is requested twice, the place of each requested one

    @classmethod
    def of(cls, request: ColumnRequest, dialect: Dialect) -> "ColumnPlan":
        width = dialect.width
        numbers, spans = _places(request.numbers, width), _places([*request.texts, *request.coded], width)
        # A number is read before its cell is cut out, unless it could run on through a separator.
        is_direct = (numbers >= 0) & (spans < 0) & (dialect.sep not in "+-0123456789eE")
        run_ends = np.flatnonzero(np.append(~is_direct[1:] | (np.diff(numbers) != 1), True))
        runs = np.where(is_direct, np.repeat(run_ends, np.diff(run_ends, prepend=-1)) + 1 - np.arange(width), 0)
        has_repeats = numbers.max() + 1 < len(request.numbers)
        return cls(request, numbers, spans, runs, numbers[list(request.numbers)] if has_repeats else None)


class _Read(NamedTuple):
    """What the loop found. The spans are in this thread's scratch arrays, which the next block overwrites."""

    lines: Indices
    numbers: Floats
    spans: Spans  # (text columns, rows)
    odd_rows: Indices  # of the number cells that are not plain numbers
    odd_columns: Indices
    odd_spans: Spans
    blank_rows: int
    headers: int


class TextLoader(NamedTuple):
    dialect: Dialect
    columns: ColumnPlan
    text: Text
    line_count: int
    is_ascii: bool

    def with_request(self, request: ColumnRequest) -> "TextLoader":
        """Return a loader of the same rows, with other columns."""
        return self._replace(columns=ColumnPlan.of(request, self.dialect))

    def count_in_text(self, marks: bytes) -> int:
        return bytes(self.text.data).count(marks, 0, self.text.size)

    def load(self) -> SourceBlock:
        if self.dialect.has_flags:
            plain = self.text._replace(data=without_flags(self.text.data, self.dialect.width))
            return self._replace(text=plain, dialect=self.dialect._replace(has_flags=False)).load()
        dialect, text, request, places = self.dialect, self.text, self.columns.request, self.columns.span_places
        number_format, encoding = dialect.origin.number_format, UTF8 if self.is_ascii else text.encoding
        if not (self.is_ascii or is_decodable(text.data, text.size, encoding)):
            text.as_utf8()  # which raises the error, with its line
        read = self._run_loop()
        numbers, bad, censored = self._finish_numbers(read, encoding)
        texts = self._texts(read.spans, places[list(request.texts)], encoding) if len(request.texts) else []
        missing, bare_na = number_format.missing_in_text, number_format.bare_na
        coded = [
            coded_of(text.data, read.spans[places[column]], dialect.quote, encoding, missing, bare_na)
            for column in request.coded
        ]
        return SourceBlock(
            dialect.origin, read.lines, numbers, texts, bad, read.blank_rows, coded, read.headers, censored=censored
        )

    def _run_loop(self) -> _Read:
        dialect, text, columns = self.dialect, self.text, self.columns
        # The loop checks no index. This is room enough, since a record has a line end, and a row a byte for each cell.
        room = min(self.line_count, text.size // dialect.width + 1)
        count = int(columns.number_places.max()) + 1
        order: Literal["C", "F"] = "C" if count > WIDE else "F"
        row_stride, column_stride = (count, 1) if order == "C" else (1, room)
        cells, lines = np.empty(room * count), np.empty(room, np.int64)
        spans = scratch("spans", room * (int(columns.span_places.max()) + 1), np.uint64)
        odd_slots, odd_spans = scratch("odd_slots", len(cells), np.int64), scratch("odd_spans", len(cells), np.uint64)
        rows, rows_with_data, odd, blank_rows, headers, suspects, faulty_line = loop.read_rows(
            data=text.data,
            size=text.size,
            line=text.first_line,
            sep=mark_code(dialect.sep),
            quote=mark_code(dialect.quote),
            point=mark_code(dialect.origin.number_format.decimal),
            header=dialect.header,
            header_lines=dialect.header_lines,
            keeps_empty_rows=columns.request.empty_rows != "none",
            number_slots=(columns.number_places * column_stride).data,
            runs=columns.runs.data,
            row_stride=row_stride,
            column_stride=column_stride,
            span_slots=(columns.span_places * room).data,
            numbers=cells.data,
            spans=spans.data,
            lines=lines.data,
            odd_slots=odd_slots.data,
            odd_spans=odd_spans.data,
        )
        if faulty_line or (suspects and not dialect.trusts_quotes) or text.size > sizes.MAX_RECORD_BYTES:
            self._refuse_faults(faulty_line)
        # `Cutter` leaves the last empty rows to the last block.
        if columns.request.empty_rows == "between_rows" and text.is_last:
            blank_rows, rows = blank_rows + rows - rows_with_data, rows_with_data
        numbers, spans = cells.reshape((room, count), order=order)[:rows], spans.reshape(-1, room)[:, :rows]
        odd_rows, odd_columns = np.unravel_index(odd_slots[:odd], (room, max(1, count)), order=order)
        return _Read(lines[:rows], numbers, spans, odd_rows, odd_columns, odd_spans[:odd], blank_rows, headers)

    def _texts(self, spans: Spans, places: Indices, encoding: str) -> list[pl.Series]:
        """Return the verbatim columns. One long series, cut up, costs far less than thousands of short ones."""
        rows = spans.shape[1]
        cells = texts_of(self.text.data, spans[: places.max() + 1], self.dialect.quote, encoding)
        return [cells.slice(place * rows, rows) for place in places.tolist()]

    def _finish_numbers(self, read: _Read, encoding: str) -> tuple[Floats, BadCells | None, CellPlaces | None]:
        """Hand on the cells that the loop didn't read, less the missing-value marks, which are NaN already."""
        number_format, repeats = self.dialect.origin.number_format, self.columns.repeats
        numbers, rows, columns, spans, cells = read.numbers, read.odd_rows, read.odd_columns, read.odd_spans, _NO_CELLS
        if repeats is not None:
            chosen, columns = np.nonzero(columns[:, None] == repeats)
            numbers, rows, spans = numbers[:, repeats], rows[chosen], spans[chosen]
        numbers, marked_cells = table_of(numbers), None
        if len(spans) and (values := self._marked_numbers(spans, columns, encoding)) is not None:
            is_read = ~np.isnan(values) & (rows < len(numbers))
            blank_out(values, number_format)
            marked_cells = (
                (rows, columns, values) if is_read.all() else (rows[is_read], columns[is_read], values[is_read])
            )
            rows, columns, spans = rows[~is_read], columns[~is_read], spans[~is_read]
        if len(spans):
            codes, distinct = find_distinct(self.text.data, spans)
            texts = texts_of(self.text.data, distinct, self.dialect.quote, encoding)
            is_missing = texts.str.to_lowercase().is_in(number_format.missing_texts).fill_null(True).to_numpy()
            chosen = np.flatnonzero(~is_missing[codes] & (rows < len(numbers)))
            rows, columns, cells = rows[chosen], columns[chosen], texts.gather(codes[chosen])
        bad = BadCells(*fill_numbers(numbers, rows, columns, cells, number_format))
        if marked_cells is not None:  # only now, or they would be taken for numbers that lack their column's sign
            numbers[marked_cells[:2]] = marked_cells[2]
        return numbers, bad if len(bad.rows) else None, find_censored(rows, columns, cells, number_format)

    def _marked_numbers(self, spans: Spans, columns: Indices, encoding: str) -> Floats | None:
        """Read the cells that have thousands marks or their column's sign. Return None if the file has neither."""
        marks = self.dialect.origin.number_format
        if not (marks.thousands or marks.signs) or (marks.signs and marks.na):  # --na may name a cell such as -99%
            return None
        signs = np.full(len(self.columns.request.numbers), "", object)
        for place, sign in marks.signs:
            signs[place] = sign
        values = np.full(len(spans), np.nan)
        for sign in set(signs):
            with suppress(UnicodeEncodeError):  # A model's file may have had another encoding.
                as_bytes = sign.encode(encoding), (marks.thousands or "").encode(encoding)
                is_wanted = (signs == sign)[columns].view(np.uint8)
                marked.read_marked(
                    self.text.data, spans.data, is_wanted.data, *as_bytes, mark_code(marks.decimal), values.data
                )
        return values

    def _refuse_faults(self, faulty_line: int) -> None:
        """Scan the block again, to say what is wrong with it. `faulty_line` is where the loop stopped, or 0."""
        dialect, name, line = self.dialect, self.text.name, self.text.first_line
        is_last, rows_from = self.text.is_last, dialect.origin.rows_from
        records = scan(self.text.as_utf8(), dialect.sep, dialect.quote)
        for record in np.flatnonzero(np.diff(records.ends, prepend=0) > sizes.MAX_RECORD_BYTES):
            raise record_too_long(name, line + int(records.lines[record]))
        is_read = records.lines < faulty_line - line if faulty_line else np.ones_like(records.blank)
        if not dialect.trusts_quotes:
            refuse_swallowed_rows(records, dialect.width, name, line, np.flatnonzero(is_read))
        if not faulty_line:
            return
        records.blank[is_read & (records.widths != dialect.width)] = True  # These belong to repeated headers.
        at = int(is_read.sum())
        if at == len(is_read) or records.widths[at] != dialect.width or records.runaway is not None:
            require_width(records, dialect.width, name, line, 0, is_last, dialect.skip_footer, rows_from=rows_from)
        # Only a padded title above a repeated header stops the loop at a whole row.
        count = dialect.skip_footer + int(np.count_nonzero(~records.blank[at:])) if is_last else rows_from(faulty_line)
        raise PcaError(
            f"{name}, line {faulty_line}: a second table starts here, under the title {quoted(records.text(at))}.\n"
            f"Put each table in a file of its own, or leave out the rest with {footer_option(count)}."
        )


def _places(columns: Sequence[int], width: int) -> Indices:
    distinct, places = list(dict.fromkeys(columns)), np.full(width, -1, np.int64)
    places[distinct] = np.arange(len(distinct))
    return places
