"""--transpose: the table is turned as text and read again, so its columns are judged like any others."""

import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli import memory
from pca_cli.column_text import as_text
from pca_cli.errors import PcaError, listing, quoted
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.text.parsing import TextLoader, down_columns, raw_cells
from pca_cli.read.text.records import SPACES
from pca_cli.read.text.source import TextSource
from pca_cli.read.text.stream import TextStream
from pca_cli.table.blocks import BlockLoader, ColumnRequest, Runner, Source
from pca_cli.table.numbers import Indices, clean
from pca_cli.table.sample import EMPTY, TEXT
from pca_cli.table.sizes import refuse_many_columns
from pca_cli.table.suspects import Ending, is_total_label


def transposed(source: Source, given: ReadOptions, detected: Detected, pool: Runner) -> TextSource:
    names, kinds = source.columns.all, source.sample.kinds
    texts = [at for at in range(1, len(names)) if kinds[at] == TEXT]
    unused = {*texts, *(at for at in source.nameless if at and kinds[at] == EMPTY)}
    columns = [at for at in range(len(names)) if at not in unused]
    if len(columns) < 2:
        raise PcaError(f"--transpose: {source.name} has no number columns after its first.")
    row_names = [names[at] for at in columns[1:]]
    sep = source.sep if isinstance(source, TextSource) and source.sep != SPACES else "\t"
    lines = [[start.encode()] for start in _quote(pl.Series(["", *row_names]).str.replace_all(r"[\r\n]", " "), sep)]
    old_lines, rows, size = [np.zeros(1, np.intp)], 0, 0
    for numbers, pieces in pool.map(_Turner(columns, sep).turn, source.loaders(ColumnRequest((), columns))):
        refuse_many_columns(rows := rows + len(numbers), f"{source.name}, transposed,")
        size += sum(map(len, pieces))
        memory.require(size / 4, "Going on with --transpose", "Transpose fewer rows, or use a larger machine.")
        old_lines.append(numbers)
        for line, piece in zip(lines, pieces, strict=False):
            line.append(piece)

    spec = given.replace(encoding=None, sep=sep, skip_rows=0, header=True, skip_footer=None)
    turned = TextSource(TextStream(_Drain(lines).read, source.name, None), spec, detected.replace(width=None))
    turned.notes[0] = f"transposed into {len(row_names):,} rows of {rows:,} columns"
    turned.notes += source.notes
    if texts:
        turned.notes.append(f"text columns left out before transposing: {listing([names[at] for at in texts])}")

    def locate(line: int, column: str | None) -> str:
        place = f"column {quoted(row_names[min(line - turned.layout.first_line, len(row_names) - 1)])}"
        at = None if column is None else turned.columns.find(column)
        return f"line {np.concatenate(old_lines)[at]}, {place}" if at else place

    turned.locate = locate
    values, last = turned.sample.values, turned.columns.all[-1]
    place = f"{source.name}, line {np.concatenate(old_lines)[-1]}"
    Ending(place, rows, np.nansum(values[:, 1:-1], axis=1), values[:, -1], is_total_label(last)).refuse_total(
        given.skip_footer
    )
    return turned


class _Turner(NamedTuple):
    columns: list[int]
    sep: str

    def turn(self, part: BlockLoader) -> tuple[Indices, list[bytes]]:
        """The part's line numbers, and each of its columns as a piece of a line."""
        if isinstance(part, TextLoader):  # one long column costs far less than hundreds of short ones
            records, lines = part.checked()
            cells = raw_cells(records, ~records.blank).rechunk()
            cells = cells.gather(down_columns(self.columns, len(lines), part.dialect.width))
            if b'"' in part.data:
                cells = _quote(clean(cells, has_quotes=True), self.sep)
        else:
            block = part.load()
            lines = block.lines
            cells = _quote(pl.concat([as_text(text).alias("") for text in block.texts]), self.sep)
        if not len(lines):
            return lines, []
        joined = cells.fill_null("").reshape((-1, len(lines))).arr.join(self.sep)
        return lines, (self.sep + joined).cast(pl.Binary).to_list()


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
