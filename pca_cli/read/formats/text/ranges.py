"""Cutting a text file into byte ranges that a cluster's workers read for themselves."""

import os
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pca_cli.errors import PcaError
from pca_cli.read.formats.text import loop
from pca_cli.read.formats.text.cuts import Cutter
from pca_cli.read.formats.text.files import changed
from pca_cli.read.formats.text.loader import ColumnPlan, Dialect, TextLoader
from pca_cli.read.formats.text.records import after_lines
from pca_cli.read.formats.text.stream import Text, TextStream, finished, raw_encoding
from pca_cli.table import sizes
from pca_cli.table.source import BlockLoader, ColumnRequest, Runner, SourceBlock

_LOOK_BACK = 1 << 20


def can_be_cut(encoding: str | None) -> bool:
    """Say whether separators, quotes and line ends can be found in the bytes without decoding them."""
    return raw_encoding(encoding) is not None


def range_loaders(
    path: str, stream: TextStream, cutter: Cutter, dialect: Dialect, columns: ColumnPlan, runner: Runner
) -> Iterator[BlockLoader]:
    """Yield a loader for each range. Workers guess where its first record starts, and redo a wrong guess."""
    assert stream.raw_encoding is not None
    file = _File(os.path.abspath(path), stream.name, stream.raw_encoding, stream.file.seek(0, os.SEEK_END))
    line, step = stream.line, sizes.CLUSTER_BLOCK_BYTES
    position = file.line_start(line)
    cuts = [*range(position, max(position + 1, file.size - step), step), file.size]
    # Only the last range needs the rule for footers, which carries the whole sample.
    inner = cutter._replace(count_footer_rows=None)
    spans = [_Span(file, cutter if stop == file.size else inner, start, stop) for start, stop in pairwise(cuts)]
    spans[0] = spans[0]._replace(first_line=line)
    for span, found in zip(spans, runner.map(_Span.survey, spans), strict=True):
        if found is None or found[0] != position:
            (found,) = runner.map(_Span.survey, [span._replace(start=position, first_line=line)])
        assert found is not None
        _, size, lines = found
        if size:
            stop = file.size if span.stop == file.size else position + size
            yield _RangeLoader(file, dialect, columns, position, stop, size, line)
        position, line = position + size, line + lines
    stream.file.read(1)  # which raises an error if the file has been rewritten


class _File(NamedTuple):
    path: str
    name: str
    encoding: str
    size: int  # when the run began

    def read(self, start: int, stop: int) -> bytes:
        with open(self.path, "rb") as file:
            file.seek(start)
            data = file.read(stop - start)
        if len(data) < stop - start:
            raise changed(self.name)
        return data

    def text(self, data: bytes, first_line: int, is_last: bool) -> Text:
        data = finished(data) if is_last else data
        return Text(data + loop.SLACK, len(data), self.encoding, self.name, first_line, is_last)

    def line_start(self, line: int) -> int:
        length = sizes.HEAD_BYTES
        while (position := after_lines(self.read(0, min(length, self.size)), line - 1)) >= length:
            length *= 2
        return position


class _Span(NamedTuple):
    file: _File
    cutter: Cutter
    start: int
    stop: int
    first_line: int | None = None  # known only if a record is sure to begin at `start`

    def survey(self) -> tuple[int, int, int] | None:
        """Return where this span's records start, and their bytes and lines, or None if a guess failed."""
        file, start = self.file, self.start
        try:
            if self.first_line is None:  # Guess that the last line ends before the span are not inside quotes.
                back = max(0, start - _LOOK_BACK)
                start = back + self.cutter._replace(quote=None).cut(file.text(file.read(back, start), 1, False))
            text = file.text(file.read(start, self.stop), self.first_line or 1, self.stop == file.size)
            size = self.cutter.cut(text)
        except PcaError:
            if self.first_line is None:  # The message would give the wrong line.
                return None
            raise
        return start, size, loop.survey(text.data, size)[0]


class _RangeLoader(NamedTuple):
    file: _File
    dialect: Dialect
    columns: ColumnPlan
    start: int
    stop: int
    size: int  # less any footer, and with any line end that the file's last line lacked
    first_line: int

    def with_request(self, request: ColumnRequest) -> "_RangeLoader":
        """Return a loader of the same rows, with other columns."""
        return self._replace(columns=ColumnPlan.of(request, self.dialect))

    def count_in_text(self, marks: bytes) -> int:
        return self.file.read(self.start, self.start + self.size - 1).count(marks)

    def load(self) -> SourceBlock:
        text = self.file.text(self.file.read(self.start, self.stop), self.first_line, self.stop == self.file.size)
        if text.size < self.size or text.data[self.size - 1] not in b"\r\n":
            raise changed(self.file.name)
        surveyed = loop.survey(text.data, self.size)
        return TextLoader(self.dialect, self.columns, text._replace(size=self.size), *surveyed).load()
