"""Reading the start of a text file: enough whole rows to tell its layout from."""

import re
from collections.abc import Callable

import numpy as np

from pca_cli.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.formats.text.records import SPACES, Records, after_lines, count_lines, quote_of, scan, without_flags
from pca_cli.read.formats.text.stream import TextStream
from pca_cli.read.formats.text.unreadable import not_text
from pca_cli.read.formats.text.widths import require_width
from pca_cli.read.layout.text.separator import find_separator, usual_width
from pca_cli.table import sizes
from pca_cli.table.sizes import refuse_many_columns

_SEP_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*[\r\n]', re.IGNORECASE)
_QUICK_BYTES = 1 << 15


def first_lines(stream: TextStream, count: int) -> list[str]:
    """Return the first `count` lines without taking them from the stream. A paused pipe may give fewer."""
    _read_lines(stream, count, is_enough=lambda: stream.paused and _shows_data(stream, ReadOptions(), Detected()))
    return [line.decode(errors="replace") for line in stream.pending[: after_lines(stream.pending, count)].splitlines()]


def read_head(stream: TextStream, given: ReadOptions, detected: Detected) -> tuple[Records, Indices, bool]:
    """Return the first records, the positions of those as wide as the table, and whether the rows may end in flags."""
    _read_lines(stream, (given.skip_rows or 0) + 1, discard=given.skip_rows or 0)
    least_rows = sizes.HEAD_ROWS + (given.skip_after_header or (detected.skipped_below or (0, 0))[0])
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
        if has_flags := given.ignore_suffix and sep == SPACES and (width := _width_without_flags(records)) > 0:
            records = scan(without_flags(records.data, width), sep, quote)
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
    return records, full, has_flags


def _width_without_flags(records: Records) -> int:
    """Return the width of the rows less any words at their ends, or 0 if no row of numbers is that narrow."""
    width = usual_width(scan(without_flags(records.data), records.sep, records.quote))
    narrow = np.flatnonzero((records.widths == width) & ~records.blank)
    return width if len(narrow) and records.share_of_numbers(narrow[-1]) > 0.5 else 0


def _shows_data(stream: TextStream, given: ReadOptions, detected: Detected) -> bool:
    """Say whether a live pipe has paused after a row of numbers, which must not wait for other rows."""
    if not stream.paused:
        return False
    quote = quote_of(given)
    sep = given.sep or find_separator(stream.pending, quote)
    records = scan(stream.pending[: stream.table_end(sep, given.skip_footer or 0, quote)], sep, quote)
    has_header = detected.header is not False if given.header is None else given.header
    above = has_header + (given.skip_after_header or len(detected.below_header))
    rows = np.flatnonzero(~records.blank)[above:]
    return len(rows) > 0 and records.share_of_numbers(*rows[-3:]) > 0


def _read_lines(stream: TextStream, count: int, discard: int = 0, is_enough: Callable[[], bool] = bool) -> None:
    """Read until `count` lines have arrived, and discard the first `discard` of them."""
    line, searched = stream.line, stream.pending.count(b"\n", 0, _QUICK_BYTES)
    if searched < count:
        searched = count_lines(stream.pending)
    while not stream.ended and stream.line - line + searched < count and not is_enough():
        stream.refuse_long_record(start := max(map(stream.pending.rfind, (b"\n", b"\r"))) + 1)
        if discard > stream.line - line + searched:
            stream.take(start - stream.pending.endswith(b"\r"))
        stream.fill(max(sizes.HEAD_BYTES, len(stream.pending) // 4))
        searched = count_lines(stream.pending)
    stream.take(after_lines(stream.pending, discard - (stream.line - line)))
