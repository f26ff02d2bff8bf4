"""The rows of delimited text, once its layout is known."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.compiled import slow_build_note
from pca_cli.errors import PcaError
from pca_cli.options import ReadOptions
from pca_cli.read.formats.raw import Footer, RawTable
from pca_cli.read.formats.text.cells import UTF8
from pca_cli.read.formats.text.cuts import Cutter
from pca_cli.read.formats.text.loader import ColumnPlan, Dialect, TextLoader
from pca_cli.read.formats.text.records import LINE_END, Records, count_lines, quote_of, scan
from pca_cli.read.formats.text.stream import TextStream, open_bytes
from pca_cli.table import sizes
from pca_cli.table.sample import Sample
from pca_cli.table.source import BlockLoader, ColumnRequest, Origin, Runner
from pca_cli.values.labels import may_be_note
from pca_cli.values.numbers import NumberFormat
from pca_cli.wording import counted

_SEPARATOR_WORDS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}


class TextLayout(NamedTuple):
    options: ReadOptions  # with sep, skip_rows and header settled
    header: list[str]  # as written; empty without one
    sample: Sample  # the rows below it
    first_line: int  # of those rows
    header_lines: bytes  # from the header to the data, as joined files repeat them; empty if data could look the same
    footer: Footer
    has_flags: bool = False  # see `without_flags`
    preamble: Sequence[str] = ()


class TextTable(RawTable):
    def __init__(self, stream: TextStream, layout: TextLayout, path: str | None) -> None:
        """Take over a stream that stands at the first row of data. `path` is given if the file can be read again."""
        self.stream, self.layout, self._path = stream, layout, path
        self.name, self.whole, self.dialect = stream.name, stream.ended, layout.options.sep or ","
        self.header, self.sample, self.preamble = layout.header, layout.sample, layout.preamble
        between = _SEPARATOR_WORDS.get(self.dialect, repr(self.dialect))
        self.facts = [f"{counted(self.sample.width, 'column')} between {between}", layout.options.encoding or "UTF-8"]
        if not (stream.ended or stream.paused) and (note := slow_build_note()):
            self.warnings = [note]

    @property
    def has_paused(self) -> bool:
        return self.stream.has_paused

    def loaders(self, request: ColumnRequest, number_format: NumberFormat) -> Iterator[BlockLoader]:
        cutter, dialect, columns = self._plan(request, number_format)
        head = self.stream.pending
        block_bytes = sizes.text_block_bytes(count_lines(head) * dialect.width / max(1, len(head)), dialect.width)
        return (TextLoader(dialect, columns, *block) for block in self.stream.blocks(cutter.cut, block_bytes))

    def remote_loaders(
        self, path: str, request: ColumnRequest, number_format: NumberFormat, runner: Runner
    ) -> Iterator[BlockLoader]:
        from pca_cli.read.formats.text.ranges import range_loaders

        return range_loaders(path, self.stream, *self._plan(request, number_format), runner)

    def _plan(self, request: ColumnRequest, number_format: NumberFormat) -> tuple[Cutter, Dialect, ColumnPlan]:
        """Return how to cut the text into blocks, and how to load the requested columns from each."""
        layout, options, sep = self.layout, self.layout.options, self.dialect
        quote, header = quote_of(options), LINE_END.sub(b"\n", layout.header_lines)
        header = header.decode().encode(self.stream.raw_encoding or UTF8).removeprefix(codecs.BOM_UTF8)
        name_lines = count_lines(header[: scan(header, sep, quote).start(1)]) if header else 1
        header_line = (options.skip_rows or 0) + 1 if options.header else 0
        rows_from = partial(count_rows_from, self._path, options)
        origin = Origin(self.name, "line", number_format, layout.first_line, None, header_line, rows_from)
        footer = layout.footer
        count_footer = partial(count_footer_rows, footer, self.sample) if footer.most_rows else None
        cutter = Cutter(sep, quote, header, request.empty_rows == "between_rows", footer.most_rows, count_footer)
        trusts_quotes, skipped = options.quote is not None, options.skip_footer or 0
        dialect = Dialect(
            origin, sep, quote, self.sample.width, header, name_lines, trusts_quotes, skipped, layout.has_flags
        )
        return cutter, dialect, ColumnPlan.of(request, dialect)


def count_footer_rows(footer: Footer, head: Sample, records: Records, first: int = 0) -> int:
    """Count the rows that a footer rule takes from the end of `records`, not going above `first`."""
    last = (np.flatnonzero(~records.blank[first:]) + first)[-footer.most_rows :]
    if footer.judge is None:
        return len(last)
    rows = [records.cells(last[at : at + 1]).to_list() for at in range(len(last))]
    # Separators cut a note into pieces, so a line of another width is judged whole, unless it is mostly numbers.
    for at in np.flatnonzero(records.widths[last] != head.width).tolist():
        pieces = [cell for cell in rows[at] if cell] or [""]
        is_worded = sum(cell.lstrip("-+.")[:1].isdigit() for cell in pieces) * 2 < len(pieces)
        rows[at] = [" ".join(["#", *pieces])] if is_worded or may_be_note(pieces[0]) else rows[at][: head.width]
    cells = pl.Series([cell for row in rows for cell in row + [""] * (head.width - len(row))], dtype=pl.String)
    return footer.judge(Sample.of(cells, head.width, head.options), head)


def count_rows_from(path: str | None, options: ReadOptions, line: int) -> int | None:
    """Read a file again to count its rows from `line` to the end. Return None for a pipe, or for damaged text."""
    if path is None:
        return None
    sep, quote, count = options.sep or ",", quote_of(options), 0
    try:
        with ExitStack() as files:
            stream = TextStream(open_bytes(path, files), path, options.encoding)
            stream.fill(sizes.HEAD_BYTES)
            for text, lines, _ in stream.blocks(Cutter(sep, quote).cut, sizes.BLOCK_BYTES):
                if text.first_line + lines > line:
                    records = scan(text.as_utf8(), sep, quote)
                    count += int(np.count_nonzero(~records.blank & (records.lines + text.first_line >= line)))
    except (PcaError, OSError):
        return None
    return count
