"""Where the records of delimited text end, and how many cells each has.

A quote opens a quoted cell only at the start of a cell; anywhere else it is text.
"""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Indices, Mask
from pca_cli.options import ReadOptions
from pca_cli.read.formats.text import loop
from pca_cli.read.formats.text.cells import Buffer, mark_code, texts_of
from pca_cli.values.numbers import LIKE_A_NUMBER

SPACES = " "  # as a separator: any run of spaces and tabs
LINE_END = re.compile(rb"\r\n?|\n")
_TAIL_BYTES, _JUDGED_CELLS = 1 << 15, 300


class Records(NamedTuple):
    """The complete records of some text. Whatever follows the last of them is left over."""

    data: bytes
    sep: str
    quote: str | None
    ends: Indices  # the last byte of each record's line end
    widths: Indices  # the cells in each
    lines: Indices  # the lines above each
    blank: Mask  # nothing but separators, spaces and quotes
    runaway: int | None  # where a quote opens that swallowed lines and then closed in mid-cell

    def start(self, record: int) -> int:
        return int(self.ends[record - 1]) + 1 if record else 0

    @property
    def size(self) -> int:
        return self.start(len(self.ends))

    def text(self, record: int) -> str:
        return self.data[self.start(record) : self.ends[record]].decode(errors="replace").strip()

    def cells(self, chosen: Indices) -> pl.Series:
        """Return every cell of the chosen records in one long column, without padding and quotes. The text is UTF-8."""
        chosen = np.asarray(chosen, np.intp)
        size = self.start(int(chosen.max(initial=-1)) + 1)
        data, starts = self.data[:size] + loop.SLACK, np.where(chosen > 0, self.ends[chosen - 1] + 1, 0)
        spans = np.empty(self.widths[chosen].sum(), np.uint64)
        loop.cut_cells(data, size, starts.data, mark_code(self.sep), mark_code(self.quote), spans.data)
        texts = texts_of(data, spans, self.quote)
        return (texts.fill_null("") if texts.has_nulls() else texts).alias("cell")

    def share_of_numbers(self, *chosen: int) -> float:
        """Estimate the share of the chosen records' cells that are numbers, whatever their marks."""
        cells = self.cells(np.array(chosen, np.intp))
        if len(cells) > 2 * _JUDGED_CELLS:
            cells = cells.gather_every(len(cells) // _JUDGED_CELLS * 2 + 1)
        return sum(re.fullmatch(LIKE_A_NUMBER, cell) is not None for cell in cells.to_list()) / len(cells)


def quote_of(options: ReadOptions) -> str | None:
    return None if options.quote == "none" else options.quote or '"'


def scan(data: Buffer, sep: str, quote: str | None = '"') -> Records:
    padded = data + loop.SLACK
    found = np.empty((4, loop.survey(padded, len(data))[0] + 1), np.int64)
    count, runaway = loop.scan_records(padded, len(data), mark_code(sep), mark_code(quote), found.data)
    ends, widths, lines, blank = found[:, :count]
    return Records(bytes(data), sep, quote, ends, widths, lines, blank != 0, runaway if runaway >= 0 else None)


def last_record_end(data: Buffer, size: int, sep: str, quote: str | None) -> int:
    """Return where the complete records among the first `size` bytes end, searching from the tail if possible."""
    stop = size - data.endswith(b"\r", 0, size)  # Its line feed may be still to come.
    feed = data.rfind(b"\n", 0, stop)
    stop = max(feed, data.rfind(b"\r", feed + 1, stop)) + 1
    if quote is None or (last_quote := loop.last_place(data, stop, ord(quote))) < 0:
        return stop
    # Whatever came before it, the text is outside quotes after a lone quote that can't open a cell.
    marks = re.escape(quote.encode()), re.escape(sep.encode())
    lone_quote = re.compile(rb"[^\s%b%b]%b[^%b]" % (*marks, marks[0], marks[0]))
    for reach in (_TAIL_BYTES // 64, _TAIL_BYTES):
        if found := lone_quote.search(data, max(0, last_quote - reach), min(last_quote + 2, stop)):
            if data.find(quote.encode(), found.end(), stop) < 0:
                return stop
            if tail := scan(data[found.start() : stop], sep, quote).size:
                return found.start() + tail
    return scan(data[:stop], sep, quote).size


def count_lines(data: Buffer) -> int:
    return int(loop.survey(data + b"\0", len(data))[0])


def after_lines(data: Buffer, count: int) -> int:
    """Return the position after the first `count` lines."""
    position = 0
    for _ in range(count):
        if not (found := LINE_END.search(data, position)):
            return len(data)
        position = found.end()
    return position


def without_flags(data: Buffer, width: int | None = None) -> bytes:
    """Blank out words, such as Provisional, that follow a row's last number in text that spaces separate.

    With `width`, only words beyond that many cells go. Every other byte keeps its place.
    """
    cells = rb"[^\r\n]*[ \t]" if width is None else rb'[ \t]*(?:[^\s"]+[ \t]+){%d}' % (width - 1)
    flagged = rb"(?m)^(%b[-+.0-9]\S*)([ \t]+[A-Za-z(][^\r\n0-9]*)(?=[\r\n])" % cells
    return re.sub(flagged, lambda found: found[1] + b" " * len(found[2]), data)
