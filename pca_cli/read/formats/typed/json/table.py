"""A file of JSON Lines as a table. Only the requested values are converted, by Polars."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.compiled import slow_build_note
from pca_cli.errors import PcaError
from pca_cli.read.formats.text import loop
from pca_cli.read.formats.text.cells import UTF8
from pca_cli.read.formats.text.records import scan
from pca_cli.read.formats.text.stream import Text, TextStream
from pca_cli.read.formats.typed.json import values
from pca_cli.read.formats.typed.json.objects import ONE_PER_LINE, Objects
from pca_cli.read.formats.typed.table import ColumnTypes, TypedBlock, TypedTable
from pca_cli.table import sizes
from pca_cli.table.source import Origin, Refusal
from pca_cli.wording import quoted


class JsonLinesTable(TypedTable):
    unit = "line"

    def __init__(self, stream: TextStream) -> None:
        self._stream = stream
        self._head, lines = _take_head(stream)
        if not len(lines):
            raise PcaError(f"{stream.name} has no rows.")
        objects = Objects.of(self._head, len(lines))
        self.names = list(dict.fromkeys(objects.keys))
        if len(self.names) * len(lines) > 100 * len(objects.values):
            raise PcaError(f"{stream.name} is not a table: its lines have hardly any keys in common.")
        self.rows = len(lines) if stream.ended else None
        self._dtypes = dict(zip(self.names, values.common_types(objects.texts(self.names), len(lines)), strict=True))
        self._sample = _JsonBlock(self._head, lines, self._dtypes, takes_all=False)
        self._sample.objects = objects
        lists = {position for position, dtype in enumerate(self._dtypes.values()) if dtype == pl.List}
        self.types = ColumnTypes(mixed=set(range(len(self.names))) - lists, lists=lists)
        if not (stream.ended or stream.paused) and (note := slow_build_note()):
            self.warnings = [note]

    @property
    def has_paused(self) -> bool:
        return self._stream.has_paused

    def head(self, rows: int) -> list[TypedBlock]:
        return [self._sample]

    def blocks(self, positions: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        rest = (text for text, _, _ in self._stream.blocks(_whole_lines, sizes.BLOCK_BYTES))
        for text in chain([self._head], rest):
            if len(lines := _filled_lines(text)):
                yield _JsonBlock(text, lines, self._dtypes, takes_all=len(positions) == len(self.names))


def _take_head(stream: TextStream) -> tuple[Text, Indices]:
    """Take the lines that name the columns, and return them with the numbers of those that aren't blank."""
    while True:
        read = Text(stream.pending + loop.SLACK, len(stream.pending), UTF8, stream.name, stream.line, stream.ended)
        lines = _filled_lines(head := read._replace(size=_whole_lines(read)))
        if stream.ended or len(lines) >= (1 if stream.paused else sizes.HEAD_ROWS):
            stream.take(head.size)
            return head, lines
        stream.fill(max(sizes.HEAD_BYTES, len(stream.pending) // 2))


def _whole_lines(text: Text) -> int:
    """Return where the last whole line ends."""
    end = text.data.rfind(b"\n", 0, text.size) + 1
    if text.size - end > sizes.MAX_RECORD_BYTES:
        raise _too_long(text)
    return end


def _filled_lines(text: Text) -> Indices:
    """Return the numbers of the lines that aren't blank."""
    records = scan(text.data[: text.size], "\t", None)
    if np.diff(records.ends, prepend=-1).max(initial=0) > sizes.MAX_RECORD_BYTES:
        raise _too_long(text)
    return text.first_line + records.lines[~records.blank]


def _too_long(text: Text) -> PcaError:
    return PcaError(
        f"{text.name} has a line longer than the limit of {sizes.MAX_RECORD_BYTES >> 20} MB.\n{ONE_PER_LINE}"
    )


class _JsonBlock(TypedBlock):
    lines: Indices

    def __init__(self, text: Text, lines: Indices, dtypes: Mapping[str, pl.DataType], takes_all: bool) -> None:
        self._text, self.lines, self._dtypes, self._takes_all = text, lines, dtypes, takes_all
        self._keys = list(dtypes)

    def opened(self) -> TypedBlock:
        """Return a copy, so that what it decodes is freed with it."""
        return _JsonBlock(self._text, self.lines, self._dtypes, self._takes_all)

    @cached_property
    def objects(self) -> Objects:
        return Objects.of(self._text, len(self.lines))

    def numbers(self, positions: Sequence[int]) -> Floats:
        distinct, places = np.unique(np.asarray(positions, np.intp), return_inverse=True)
        texts = self.objects.texts([self._keys[position] for position in distinct])
        return texts.cast(pl.Float64, strict=False).to_numpy().reshape(len(distinct), -1)[places].T

    def filled_cells(self, positions: Sequence[int]) -> Mask:
        distinct, places = np.unique(np.asarray(positions, np.intp), return_inverse=True)
        return self.objects.are_filled([self._keys[position] for position in distinct])[places].T

    def series(self, positions: Sequence[int]) -> list[pl.Series]:
        keys = [self._keys[position] for position in positions]
        by_type: dict[pl.DataType, list[str]] = {}
        for key in dict.fromkeys(keys):
            by_type.setdefault(self._dtypes[key], []).append(key)
        rows, texts = len(self.lines), self.objects.texts(list(chain.from_iterable(by_type.values())))
        columns: dict[str, pl.Series] = {}
        for dtype, alike in by_type.items():
            typed = values.typed_columns(texts.slice(len(columns) * rows, len(alike) * rows), rows, dtype)
            columns.update(zip(alike, typed, strict=True))
        return [columns[key] for key in keys]

    def refusals(self, origin: Origin, positions: Sequence[int]) -> list[Refusal]:
        """Refuse a row with a key that the first lines lack. If every column is used or kept, it would be lost."""
        objects = self.objects
        if not self._takes_all or self._dtypes.keys() >= set(objects.keys):
            return []
        is_late = np.array([key not in self._dtypes for key in objects.keys])[objects.codes] & (objects.values != 0)
        rows, firsts = np.unique(objects.rows[is_late], return_index=True)
        late = {row: objects.keys[code] for row, code in zip(rows, objects.codes[is_late][firsts], strict=True)}
        return [Refusal(rows, frozenset(), partial(self._describe_late, origin, late))]

    def _describe_late(self, origin: Origin, late: Mapping[int, str], rows: Indices) -> str:
        key = late[rows[0]]
        return (
            f"{origin.place(int(self.lines[rows[0]]))}: the key {quoted(key)} is in none of the first lines, which "
            f"name the columns.\nAdd {quoted(key)}: null to the first line, or remove the key."
        )
