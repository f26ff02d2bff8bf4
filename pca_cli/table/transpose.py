"""--transpose: the table is turned as text and read again, so its columns are judged like any others."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli import memory
from pca_cli.column_text import as_text
from pca_cli.errors import PcaError, listing
from pca_cli.specs import Learned, ReadSpec
from pca_cli.table.blocks import Part, Source, Wanted
from pca_cli.table.cells import clean
from pca_cli.table.layout import refuse_many_columns
from pca_cli.table.parsing import TextPart, raw_cells
from pca_cli.table.pool import Pool
from pca_cli.table.records import require_width, scan
from pca_cli.table.sample import TEXT
from pca_cli.table.stream import TextStream
from pca_cli.table.text_source import TextSource


def transposed(source: Source, given: ReadSpec, learned: Learned, pool: Pool) -> TextSource:
    names, kinds = source.columns.all, source.sample.kinds
    is_unused = [
        position > 0
        and (kind == TEXT or (position in source.nameless and not source.sample.is_number[position]))
        for position, kind in enumerate(kinds)
    ]
    columns = [position for position, unused in enumerate(is_unused) if not unused]
    if len(columns) < 2:
        raise PcaError(f"--transpose: {source.name} has no number columns after its first.")
    sep = source.sep if isinstance(source, TextSource) and source.sep != " " else "\t"
    starts = _quote(pl.Series(["", *(names[position] for position in columns[1:])]), sep)
    lines = [[start.encode()] for start in starts]
    rows = size = 0
    for count, pieces in pool.map(_Turner(columns, sep), source.parts(Wanted((), columns))):
        refuse_many_columns(rows := rows + count, f"{source.name}, transposed,")
        size += (added := sum(map(len, pieces)))
        memory.require(added + size // 4, "--transpose", "Transpose fewer rows, or use a larger machine.")
        for line, piece in zip(lines, pieces, strict=False):
            line.append(piece)

    stream = TextStream(_Drain(lines).read, f"{source.name} (transposed)", None)
    spec = replace(given, encoding=None, sep=sep, skip_rows=0, header=True, skip_footer=None)
    turned = TextSource(stream, spec, replace(learned, width=None))
    turned.notes[:1] = [*source.notes, f"transposed: {len(columns) - 1:,} rows of {rows:,} columns"][::-1]
    if dropped := [
        name for name, unused, kind in zip(names, is_unused, kinds, strict=True) if unused and kind == TEXT
    ]:
        turned.notes.append(f"text columns left out before transposing: {listing(dropped)}")
    return turned


class _Turner(NamedTuple):
    columns: list[int]
    sep: str

    def __call__(self, part: Part) -> tuple[int, list[bytes]]:
        """Each column of the part as a piece of a line."""
        if isinstance(part, TextPart):  # one long column costs far less than hundreds of short ones
            dialect = part.dialect
            records = scan(part.data, dialect.sep)
            require_width(records, dialect.width, dialect.origin.name, part.first_line)
            cells = raw_cells(records, ~records.blank).rechunk()
            rows = len(cells) // dialect.width
            cells = cells.gather((np.array(self.columns)[:, None] + np.arange(rows) * dialect.width).ravel())
            if b'"' in part.data:
                cells = _quote(clean(cells, has_quotes=True), self.sep)
        else:
            block = part.load()
            rows = len(block.lines)
            cells = _quote(pl.concat([as_text(text).alias("") for text in block.texts]), self.sep)
        if not rows:
            return 0, []
        joined = cells.fill_null("").reshape((-1, rows)).arr.join(self.sep)
        return rows, [(self.sep + piece).encode() for piece in joined]


def _quote(cells: pl.Series, sep: str) -> pl.Series:
    awkward = cells.str.contains_any([sep, '"', "\n", "\r"]).arg_true()
    return cells.scatter(awkward, '"' + cells.gather(awkward).str.replace_all('"', '""', literal=True) + '"')


class _Drain(io.RawIOBase):
    """Gives up each line as it is read, so that the text and its numbers aren't both held."""

    def __init__(self, lines: list[list[bytes]]) -> None:
        self._lines = self._joined(lines)
        self._rest = b""

    def read(self, size: int = -1) -> bytes:
        pieces, have = [self._rest], len(self._rest)
        while have < size and (line := next(self._lines, b"")):
            pieces.append(line)
            have += len(line)
        data = b"".join(pieces)
        self._rest = data[size:]
        return data[:size]

    @staticmethod
    def _joined(lines: list[list[bytes]]) -> Iterator[bytes]:
        for line in lines:
            yield b"".join([*line, b"\n"])
            line.clear()
