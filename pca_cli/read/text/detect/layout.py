"""Working out a text file's layout from its start, once. What can't be told is asked, never guessed."""

import re
import string
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.errors import PcaError, counted, quoted
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.text.detect.footer import count_notes_and_totals
from pca_cli.read.text.detect.header import could_be_data
from pca_cli.read.text.detect.separator import find_separator, share_of_numbers, usual_width
from pca_cli.read.text.detect.start import MOST_EXTRA_LINES, find_header, rows_under_header, skipped_note
from pca_cli.read.text.detect.widths import refuse_changed_width, require_only_titles, require_width
from pca_cli.read.text.records import Records, after_lines, count_lines, quote_of, scan
from pca_cli.read.text.stream import TextStream
from pca_cli.read.text.unreadable import not_text
from pca_cli.table import sizes
from pca_cli.table.numbers import Indices
from pca_cli.table.sample import Form, Sample
from pca_cli.table.sizes import refuse_many_columns

_SEP_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*[\r\n]', re.IGNORECASE)
_FEW_CELLS, _FEW_ROWS = 1 << 14, 50


class Layout(NamedTuple):
    spec: ReadOptions  # with sep, skip_rows and header settled
    header: list[str]  # as written; empty without one
    sample: Sample  # the rows below it
    first_line: int  # of those rows
    header_lines: bytes  # from the header to the data, as joined files repeat them; empty if data could look the same
    footer_rows: int  # the most rows that may be skipped at the end
    below_header: tuple[str, ...]  # see Detected
    notes: list[str]

    def learned(self, detected: Detected) -> Detected:
        """What a later file should know of this one."""
        width = None if self.header else self.sample.width
        return detected.replace(header=bool(self.header), width=width, below_header=self.below_header)

    def count_footer_rows(self, records: Records) -> int:
        """`records` end the text. A given --skip-footer is obeyed; a model's never takes a row of ordinary data."""
        last = np.flatnonzero(~records.blank)[::-1][: self.footer_rows][::-1]
        return len(last) if self.spec.skip_footer is not None else count_notes_and_totals(records, last, self.sample)


def work_out(stream: TextStream, given: ReadOptions, detected: Detected) -> Layout:
    """Read the start of the stream, and leave the stream at the first row of data."""
    _read_lines(stream, (given.skip_rows or 0) + 1, discard=given.skip_rows or 0)
    least_rows = sizes.HEAD_ROWS + (given.skip_after_header or 0)
    _read_lines(stream, least_rows + 2, is_enough=lambda: _shows_data(stream, given, detected))
    if stream.pending.count(b"\0", 0, 200) > max(1, min(200, len(stream.pending)) // 4):
        raise not_text(stream.name, stream.line, given.encoding or "utf-8", "it is full of zero bytes", stream.start)
    sep, quote = given.sep, quote_of(given)
    if announced := _SEP_LINE.match(stream.pending):
        sep = sep or announced[1].decode(errors="replace")
        stream.take(after_lines(stream.pending, 1))
    sep = sep or find_separator(stream.pending, quote)

    while True:
        records = scan(stream.pending[: stream.table_end(sep, given.skip_footer or 0, quote)], sep, quote)
        width = usual_width(records)
        full = np.flatnonzero((records.widths == width) & ~records.blank)
        if stream.ended or len(full) > least_rows or (len(full) and _shows_data(stream, given, detected)):
            break
        if not len(full):  # blank lines need not be held
            stream.take(records.size)
        stream.fill(max(sizes.HEAD_BYTES, len(stream.pending) // 4))
    if not len(full):
        require_width(records, width, stream.name, stream.line)
        raise PcaError(f"{stream.name} has no rows{' after the skipped ones' if given.skip_rows else ''}.")
    refuse_many_columns(width, stream.name)
    return _split_off_header(stream, records, full, given.replace(sep=sep), detected)


def _shows_data(stream: TextStream, given: ReadOptions, detected: Detected) -> bool:
    """Has a live pipe paused after a row of numbers? That row must not wait for others."""
    if not stream.paused:
        return False
    quote = quote_of(given)
    sep = given.sep or find_separator(stream.pending, quote)
    records = scan(stream.pending[: stream.table_end(sep, given.skip_footer or 0, quote)], sep, quote)
    has_header = detected.header is not False if given.header is None else given.header
    above = has_header + (given.skip_after_header or len(detected.below_header))
    rows = np.flatnonzero(~records.blank)[above:]
    return len(rows) > 0 and share_of_numbers(records, rows[-3:].tolist()) > 0


def _read_lines(stream: TextStream, count: int, discard: int = 0, is_enough: Callable[[], bool] = bool) -> None:
    """Read until `count` lines have arrived, and discard the first `discard` of them."""
    line, searched = stream.line, 0
    while not stream.ended and stream.line - line + searched < count and not is_enough():
        if after_lines(stream.pending, count - (stream.line - line)) < len(stream.pending):
            break
        stream.refuse_long_record(start := max(map(stream.pending.rfind, (b"\n", b"\r"))) + 1)
        if discard > stream.line - line + searched:
            stream.take(start - stream.pending.endswith(b"\r"))
        stream.fill(max(sizes.HEAD_BYTES, len(stream.pending) // 4))
        searched = count_lines(stream.pending)
    stream.take(after_lines(stream.pending, discard - (stream.line - line)))


def _split_off_header(
    stream: TextStream, records: Records, full: Indices, given: ReadOptions, detected: Detected
) -> Layout:
    """`full` lists the records that are as wide as the table."""
    name, width = stream.name, int(records.widths[full[0]])
    refuse_changed_width(records, int(full[0]), name, stream.line)
    if not stream.ended:
        full = _worth_sampling(records, full, given)
    cells, full, short_header = _with_uneven_header(records, full, given)
    sample, lines = Sample.of(cells, width, given), stream.line + records.lines[full]
    if given.skip_rows is not None and len(above := np.flatnonzero(~records.blank[: full[0]])):
        require_width(records, int(records.widths[above[0]]), name, stream.line)

    header, row = find_header(sample, lines, full, given, detected, name, "line")
    top = first = int(full[row if header is None else header])
    if given.skip_rows is None:
        require_only_titles(records, top, header is not None, name, stream.line)
    labels, notes, header_lines = tuple[str, ...](), list[str](), b""
    if header is not None:
        count, labels = rows_under_header(
            sample.from_row(row), lines[row:], full[row:] - top, given, detected, name, "line"
        )
        row += count
        first = _first_data_record(records, top, full[row - 1 :], None if detected.below_header else given)
        if len(skipped := np.flatnonzero(~records.blank[top + 1 : first])):
            notes = skipped_note(len(skipped), "line", quoted(records.text(top + 1 + int(skipped[0]))))
        header_lines = records.data[records.start(top) : records.start(first)]
    body, kept = sample.from_row(row), full[row:]
    if header is not None and records.data.find(header_lines, records.start(first)) >= 0:
        texts = {records.text(record) for record in range(top, first)}
        is_data = np.array([records.text(record) not in texts for record in kept.tolist()], np.bool_)
        if not could_be_data(sample.take_rows(slice(header, header + 1)), body.take_rows(is_data)):
            body, kept = body.take_rows(is_data), kept[is_data]
    if header is not None and could_be_data(sample.take_rows(slice(header, header + 1)), body):
        header_lines = b""
    if top == short_header and not _names_rows(body, records.text(first)):
        width -= 1  # and so the rows are refused as too long

    footer_rows = detected.footer_rows if given.skip_footer is None else given.skip_footer
    end = len(records.ends)
    if given.skip_footer is None and footer_rows:  # the last rows so far may be a footer, which is judged at the end
        last = np.flatnonzero(~records.blank[first:])[-footer_rows:] + first
        end = int(last.min(initial=end))
        if stream.ended and (count := count_notes_and_totals(records, last, body)):
            body = body.take_rows(kept < last[-count])
            notes.append(f"{counted(count, 'row')} of notes or totals skipped at the end")
        elif not stream.ended:
            notes.append(f"any notes or totals in the last {counted(footer_rows, 'row')} are skipped")
    checked = (
        records if end == len(records.ends) else scan(records.data[: records.start(end)], records.sep, records.quote)
    )
    require_width(checked, width, name, stream.line, first, stream.ended, given.skip_footer or 0, header=top)
    first_line = int(lines[row]) if row < len(lines) else stream.line
    stream.take(records.start(first))
    options = given.replace(skip_rows=int(lines[row if header is None else header]) - 1, header=header is not None)
    names = [] if header is None else sample.row(header)
    return Layout(options, names, body, first_line, header_lines, footer_rows, labels, notes)


def _worth_sampling(records: Records, full: Indices, given: ReadOptions) -> Indices:
    """In a large CSV file of plain numbers and words, the first few rows show all that a megabyte would."""
    width = int(records.widths[full[0]])
    few = full[: max(_FEW_CELLS // width, _FEW_ROWS + (given.skip_after_header or 0))]
    if len(few) == len(full) or records.sep != "," or b'"' in records.data:
        return full
    start, end = records.start(int(few[len(few) // 2])), records.start(int(few[-1]))
    seen, rest = records.data[start:end], records.data[end:]
    is_new = bool(
        rest.translate(None, bytes(set(seen[-4096:])) + (string.ascii_letters + string.digits + "+-.").encode())
    )
    # An empty column may fill later, and dates may show later whether the day or the month comes first.
    last = records.cells(few[-1:]).to_list()
    are_plain = all(re.fullmatch(r"[A-Za-z].*|-?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?", cell) for cell in last[:2000])
    return few if are_plain and all(last) and not is_new and (b"N" not in rest or b"NA" not in rest) else full


def _with_uneven_header(records: Records, full: Indices, given: ReadOptions) -> tuple[pl.Series, Indices, int | None]:
    """The table's cells and records, with a header that is one cell out, and that record if it is one name short.

    R leaves out the name of its row names. Some programs end only the rows, or only the header, with a separator.
    """
    cells, width = records.cells(full), int(records.widths[full[0]])
    above, short_header = np.flatnonzero(~records.blank[: full[0]]), None
    if len(above) and given.header is not False:
        line = records.cells(above[-1:]).to_list()
        if len(line) == width - 1 and (cells.gather_every(width, width - 1) == "").all():
            line.append("")
        elif len(line) == width - 1:
            line, short_header = ["", *line], int(above[-1])
        if line[width:] in ([], [""]) and len(line) >= width:
            return pl.concat([pl.Series(cells.name, line[:width]), cells]), np.insert(full, 0, above[-1]), short_header
    return cells, full, None


def _first_data_record(records: Records, header: int, full: Indices, given: ReadOptions | None) -> int:
    """`full` starts with the last whole row that is not data. Lines of text with another width are skipped too."""
    first = int(full[0]) + 1
    if given is not None and given.skip_after_header is not None:
        return min(header + 1 + given.skip_after_header, len(records.ends))
    uneven = np.flatnonzero(~records.blank[header + 1 : full[1] if len(full) > 1 else first]) + header + 1
    for record in uneven[: MOST_EXTRA_LINES + 1].tolist():
        if records.widths[record] == records.widths[full[-1]]:
            continue
        if len(uneven) > MOST_EXTRA_LINES or share_of_numbers(records, [record]):
            return min(first, record)  # which is then refused
        first = max(first, record + 1)
    return first


def _names_rows(body: Sample, first_row: str) -> bool:
    """Could the first column be R's row names? They never repeat, and are not measurements."""
    forms = body.forms[:, 0]
    if first_row.startswith('"') or (forms == Form.TEXT).all():
        return body.column(0).n_unique() == body.rows and not (body.width == 2 and body.rows < 2)
    return body.rows > 2 and body.column(0).n_unique() == body.rows and bool((forms <= Form.NUMBER).all())
