"""Working out a text file's layout from its start, once. What can't be told is asked, never guessed."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.errors import PcaError, counted, quoted
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.text.detect.header import Verdict, find_first_row, first_data_row
from pca_cli.read.text.detect.separator import find_separator, share_of_numbers, usual_width
from pca_cli.read.text.parsing import raw_cells
from pca_cli.read.text.records import SPACES, Records, after_lines, count_lines, require_width, scan
from pca_cli.read.text.stream import TextStream, undecodable
from pca_cli.table import sizes
from pca_cli.table.numbers import Indices, clean
from pca_cli.table.sample import Form, Sample
from pca_cli.table.sizes import refuse_many_columns

_SEP_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*[\r\n]', re.IGNORECASE)
_TABLE_ROWS = 8


class Layout(NamedTuple):
    spec: ReadOptions  # with sep, skip_rows and header settled
    header: list[str]  # as written; empty without one
    sample: Sample  # the rows below it
    first_line: int  # of those rows


def work_out(stream: TextStream, given: ReadOptions, detected: Detected) -> Layout:
    """Read the start of the stream, and leave the stream at the first row of data."""
    _read_lines(stream, (given.skip_rows or 0) + 1, discard=given.skip_rows or 0)
    _read_lines(stream, sizes.HEAD_ROWS + 2)
    if stream.pending.count(b"\0", 0, 200) > max(1, min(200, len(stream.pending)) // 4):
        raise undecodable(stream.name, stream.line, given.encoding or "utf-8", "it is full of zero bytes")
    sep = given.sep
    if announced := _SEP_LINE.match(stream.pending):
        sep = sep or announced[1].decode(errors="replace")
        stream.take(after_lines(stream.pending, 1))
    sep = sep or find_separator(stream.pending)

    while True:
        records = scan(stream.pending[: stream.table_end(sep, given.skip_footer or 0)], sep)
        width = usual_width(records)
        full = np.flatnonzero((records.widths == width) & ~records.blank)
        if stream.ended or len(full) > sizes.HEAD_ROWS:
            break
        if not len(full):  # blank lines need not be held
            stream.take(records.size)
        stream.fill(max(sizes.HEAD_BYTES, len(stream.pending) // 4))
    if not len(full):
        require_width(records, width, stream.name, stream.line)
        raise PcaError(f"{stream.name} has no rows{' after the skipped ones' if given.skip_rows else ''}.")
    refuse_many_columns(width, stream.name)
    return _split_off_header(stream, records, full, given.replace(sep=sep), detected)


def _read_lines(stream: TextStream, count: int, discard: int = 0) -> None:
    """Have `count` lines read, less the first `discard` of them."""
    line, searched = stream.line, 0
    while not stream.ended and stream.line - line + searched < count:
        stream.refuse_long_record(start := max(map(stream.pending.rfind, (b"\n", b"\r"))) + 1)
        if discard > stream.line - line + searched:
            stream.take(start - stream.pending.endswith(b"\r"))
        stream.fill(max(sizes.HEAD_BYTES, len(stream.pending) // 4))
        searched = count_lines(stream.pending)
    stream.take(after_lines(stream.pending, discard - (stream.line - line)))


def _split_off_header(
    stream: TextStream, records: Records, full: Indices, given: ReadOptions, detected: Detected
) -> Layout:
    name, width = stream.name, int(records.widths[full[0]])
    cells = _cells(records, full)
    above = np.flatnonzero(~records.blank[: full[0]])
    short_header = None
    if len(above) and given.header is not False:
        # R leaves out the name of its row names; some programs end only the rows, or only the header,
        # with a separator.
        line = _cells(records, above[-1:]).to_list()
        if len(line) == width - 1 and (cells.gather_every(width, width - 1) == "").all():
            line.append("")
        elif len(line) == width - 1:
            line, short_header = ["", *line], int(above[-1])
        if line[width:] in ([], [""]) and len(line) >= width:
            cells, full = pl.concat([pl.Series("cell", line[:width]), cells]), np.insert(full, 0, above[-1])
            above = above[:-1]
    if len(above) and given.skip_rows is not None:
        require_width(records, int(records.widths[above[0]]), name, stream.line)

    sample = Sample.of(cells, width, given.na)
    row, verdict = find_first_row(sample, np.diff(full, prepend=-1) > 1, titles=given.skip_rows is None)
    has_header = given.header
    if has_header is None:
        has_header = detected.header if verdict is Verdict.UNSURE else verdict is Verdict.HEADER
    if given.header is False and verdict is not Verdict.DATA:
        row = int(np.argmax((sample.forms != Form.EMPTY).sum(axis=1) >= min(2, width)))
    if has_header is False:
        row = first_data_row(sample, row)
    start = int(full[row])
    line_number = stream.line + int(records.lines[start])
    if has_header is None:
        raise PcaError(
            f"{name}, line {line_number}: can't tell whether {quoted(records.text(start))} is the header or "
            "a row of data.\nSay which with --header or --no-header, and pass over any titles with --skip-rows N."
        )
    if given.skip_rows is None:
        (_require_no_table if has_header else _require_only_titles)(records, start, name, stream.line)
    body = sample.from_row(row + has_header)
    if start == short_header and not _names_rows(body, records.text(start + 1)):
        width -= 1  # and so the rows are refused as too long
    first_row = start + has_header
    require_width(records, width, name, stream.line, first_row)
    stream.take(records.start(first_row))
    first_line = stream.line + count_lines(re.match(rb"\s*", stream.pending[:4096])[0])  # type: ignore[index]
    spec = given.replace(skip_rows=line_number - 1, header=has_header)
    return Layout(spec, sample.row(row) if has_header else [], body, first_line)


def _cells(records: Records, chosen: Indices) -> pl.Series:
    mask = np.zeros(len(records.ends), np.bool_)
    mask[chosen] = True
    if chosen[-1] + 1 < len(mask):  # spare the work on the records below
        size = records.start(int(chosen[-1]) + 1)
        records, mask = scan(records.data[:size], records.sep), mask[: chosen[-1] + 1]
    return clean(raw_cells(records, mask), b'"' in records.data).fill_null("").alias("cell")


def _names_rows(body: Sample, first_row: str) -> bool:
    """Could the first column be R's row names? They never repeat, and are not measurements."""
    forms = body.forms[:, 0]
    if first_row.startswith('"') or (forms == Form.TEXT).all():
        return body.column(0).n_unique() == body.rows and not (body.width == 2 and body.rows < 2)
    return body.rows > 2 and body.column(0).n_unique() == body.rows and bool((forms <= Form.NUMBER).all())


def _require_no_table(records: Records, start: int, name: str, first_line: int) -> None:
    """Many lines of numbers above the header are a table of their own, not titles."""
    lines = np.flatnonzero(~records.blank[:start] & (records.widths[:start] > 1))[-200:].tolist()
    if sum(share_of_numbers(records, [line]) > 0.6 for line in lines) >= _TABLE_ROWS:
        line = first_line + int(records.lines[start])
        raise PcaError(
            f"{name}, line {line}: a table of {records.widths[start]:,} columns starts here, below one of another "
            f"width.\nRead this one with --skip-rows {line - 1}, or put each in a file of its own."
        )


def _require_only_titles(records: Records, start: int, name: str, first_line: int) -> None:
    """Above a table with no header, a line of several cells may be a header or a row that doesn't fit."""
    for record in np.flatnonzero(~records.blank[:start] & (records.widths[:start] > 1))[::-1].tolist():
        text = records.text(record)
        is_padded_title = records.sep not in text.rstrip(records.sep)
        is_prose = records.sep == SPACES and not re.fullmatch(r"[-+0-9.eE\s]+", text) and text.endswith(".")
        if not (text.startswith("#") or is_padded_title or is_prose):
            raise PcaError(
                f"{name}, line {first_line + records.lines[record]}: {quoted(text)} has "
                f"{counted(int(records.widths[record]), 'cell')}, and the rows below it have "
                f"{records.widths[start]:,} and no header.\nMake them match, check --sep, or pass over it "
                f"with --skip-rows {first_line + records.lines[start] - 1}."
            )
