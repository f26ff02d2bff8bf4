"""JSON Lines: an object, or a list of numbers, on each line.

msgspec checks each line and cuts out its values unparsed. Only the requested ones are then converted, by Polars.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.read.formats.text.stream import TextStream
from pca_cli.read.formats.typed import json_values
from pca_cli.read.formats.typed.table import ColumnTypes, TypedBlock, TypedTable
from pca_cli.table import sizes
from pca_cli.table.source import WIDE, Origin, Refusal
from pca_cli.wording import printable, quoted

_LIST_COLUMN = "vector"  # the name of the one column, when each line is a bare list

_Record = dict[str, msgspec.Raw]
_decode = msgspec.json.Decoder(_Record).decode
_ONE_PER_LINE = "Put one object on each line. For a JSON array of objects, jq -c '.[]' does that."
_NUMBER_LIST = re.compile(rb"\s*\[\s*(?:[-0-9]|null)")
_NUMBER: Any = float | None
_NULL = msgspec.Raw(b"null")
# Python's json module writes these three words, which are not JSON. Strings are matched so that they are skipped.
_NOT_FINITE = re.compile(rb'"(?:[^"\\]|\\.)*"|NaN|-?Infinity')
_AS_JSON = {b"NaN": b"null", b"Infinity": b"1e999", b"-Infinity": b"-1e999"}
# Text that was cut in the middle of an emoji ends with half of a surrogate pair. That is JSON, but not Unicode.
_ESCAPE = re.compile(rb"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>\\ud[89a-f][0-9a-f]{2})")


class JsonLinesTable(TypedTable):
    unit = "line"

    def __init__(self, stream: TextStream) -> None:
        self._stream = stream
        self._head = self._take_lines()
        while not stream.ended and (not self._head[0] or (len(self._head[0]) < sizes.HEAD_ROWS and not stream.paused)):
            stream.fill(max(sizes.HEAD_BYTES, len(stream.pending) // 2))
            texts, lines = self._take_lines()
            self._head = self._head[0] + texts, np.concatenate((self._head[1], lines))
        records = _records(*self._head, stream.name)
        if not records:
            raise PcaError(f"{stream.name} has no rows.")
        self.names = list(dict.fromkeys(chain.from_iterable(records)))
        if len(self.names) * len(records) > 100 * sum(map(len, records)):
            raise PcaError(f"{stream.name} is not a table: its lines have hardly any keys in common.")
        self.rows = len(records) if stream.ended else None
        dtypes = json_values.common_types(_values(records, self.names), len(records))
        self._dtypes = dict(zip(self.names, dtypes, strict=True))
        self._records = records
        lists = {position for position, dtype in enumerate(self._dtypes.values()) if dtype == pl.List}
        self.types = ColumnTypes(mixed=set(range(len(self.names))) - lists, lists=lists)

    @property
    def has_paused(self) -> bool:
        return self._stream.has_paused

    def head(self, rows: int) -> list[TypedBlock]:
        block = _JsonBlock(self._stream.name, self._dtypes, [], self._head[1][:rows], takes_all=False)
        return [block.with_records(self._records[:rows])]

    def blocks(self, positions: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        stream, (texts, lines) = self._stream, self._head
        while True:
            if texts:
                yield _JsonBlock(stream.name, self._dtypes, texts, lines, len(positions) == len(self.names))
            if stream.ended:
                return
            stream.fill(max(sizes.BLOCK_BYTES, len(stream.pending) // 2))
            texts, lines = self._take_lines()

    def _take_lines(self) -> tuple[list[bytes], Indices]:
        """Take the whole lines that have been read, other than blank ones, and return them with their numbers."""
        stream = self._stream
        size = len(stream.pending) if stream.ended else stream.pending.rfind(b"\n") + 1
        texts, first_line = stream.pending[:size].splitlines(), stream.line
        if max(len(stream.pending) - size, max(map(len, texts), default=0)) > sizes.MAX_RECORD_BYTES:
            raise PcaError(
                f"{stream.name} has a line longer than the limit of {sizes.MAX_RECORD_BYTES >> 20} MB.\n{_ONE_PER_LINE}"
            )
        stream.take(size)
        if all(texts) and not any(map(bytes.isspace, texts)):
            return texts, np.arange(len(texts)) + first_line
        filled = [place for place, text in enumerate(texts) if text and not text.isspace()]
        return [texts[place] for place in filled], np.array(filled, np.intp) + first_line


class _JsonBlock(TypedBlock):
    lines: Indices

    def __init__(
        self, name: str, dtypes: Mapping[str, pl.DataType], texts: list[bytes], lines: Indices, takes_all: bool
    ) -> None:
        self._name, self._dtypes, self._texts, self.lines, self._takes_all = name, dtypes, texts, lines, takes_all
        self._keys = list(dtypes)
        self._has_only_known_keys = False  # `numbers` may find that it has, which spares `refusals` a look

    def with_records(self, records: list[_Record]) -> "_JsonBlock":
        self._records = records
        return self

    def opened(self) -> TypedBlock:
        """Return a copy, so that what it decodes is freed with it."""
        return _JsonBlock(self._name, self._dtypes, self._texts, self.lines, self._takes_all) if self._texts else self

    @cached_property
    def _records(self) -> list[_Record]:
        return _records(self._texts, self.lines, self._name)

    def _decoded(self, fields: Mapping[str, Any], refuses_others: bool = False) -> list[Any] | None:
        """Decode the lines into structs with these keys and types. Return None if wide, or if a line doesn't fit."""
        if not self._texts or len(self._keys) > WIDE:
            return None
        try:
            return list(map(_struct_decoder(tuple(fields.items()), refuses_others), self._texts))
        except (msgspec.DecodeError, RecursionError, ValueError):
            return None

    def numbers(self, positions: Sequence[int]) -> Floats:
        keys = [self._keys[position] for position in positions]
        fields = dict.fromkeys(self._keys, msgspec.Raw) | dict.fromkeys(keys, _NUMBER)
        if len(keys) > 1 and (rows := self._decoded(fields, refuses_others=True)) is not None:
            self._has_only_known_keys = True
            cells = chain.from_iterable(map(attrgetter(*(f"field{position}" for position in positions)), rows))
            return np.fromiter(cells, np.float64, len(rows) * len(keys)).reshape(len(rows), -1)
        return _values(self._records, keys).cast(pl.Float64, strict=False).to_numpy().reshape(len(keys), -1).T

    def _json_texts(self, keys: Sequence[str]) -> pl.Series:
        """Return what `_values` does. A few keys are quicker to decode again than all of them are to hold."""
        if (rows := self._decoded(dict.fromkeys(keys, msgspec.Raw))) is None:
            return _values(self._records, keys)
        return _split([b"\n".join(map(attrgetter(f"field{at}"), rows)) for at in range(len(keys))])

    def filled_cells(self, positions: Sequence[int]) -> Mask:
        values = _values(self._records, [self._keys[position] for position in positions])
        return values.is_not_null().to_numpy().reshape(len(positions), -1).T

    def series(self, positions: Sequence[int]) -> list[pl.Series]:
        keys = [self._keys[position] for position in positions]
        by_type: dict[pl.DataType, list[str]] = {}
        for key in dict.fromkeys(keys):
            by_type.setdefault(self._dtypes[key], []).append(key)
        rows, texts = len(self.lines), self._json_texts(list(chain.from_iterable(by_type.values())))
        columns: dict[str, pl.Series] = {}
        for dtype, alike in by_type.items():
            typed = json_values.typed_columns(texts.slice(len(columns) * rows, len(alike) * rows), rows, dtype)
            columns.update(zip(alike, typed, strict=True))
        return [columns[key] for key in keys]

    def refusals(self, origin: Origin, positions: Sequence[int]) -> list[Refusal]:
        """Refuse a row with a key that the first lines lack. If every column is used or kept, it would be lost."""
        known = self._dtypes.keys()
        if not self._takes_all or self._has_only_known_keys or known >= set().union(*self._records):
            return []
        late = [[key for key in record if key not in known and record[key] != _NULL] for record in self._records]
        return [Refusal(np.flatnonzero(list(map(len, late))), frozenset(), partial(self._describe_late, origin, late))]

    def _describe_late(self, origin: Origin, late: list[list[str]], rows: Indices) -> str:
        key = late[rows[0]][0]
        return (
            f"{origin.place(int(self.lines[rows[0]]))}: the key {quoted(key)} is in none of the first lines, which "
            f"name the columns.\nAdd {quoted(key)}: null to the first line, or remove the key."
        )


def _records(texts: Sequence[bytes], lines: Indices, name: str) -> list[_Record]:
    try:
        return list(map(_decode, texts))
    except (msgspec.DecodeError, RecursionError):
        return [_record(text, f"{name}, line {line}") for text, line in zip(texts, lines, strict=True)]


def _record(text: bytes, place: str) -> _Record:
    if b"NaN" in text or b"Infinity" in text:
        text = _NOT_FINITE.sub(lambda found: _AS_JSON.get(found[0], found[0]), text)
    text = _ESCAPE.sub(lambda found: rb"\ufffd" if found["half"] else found[0], text)
    try:
        if _NUMBER_LIST.match(text):
            return {_LIST_COLUMN: msgspec.json.decode(text, type=msgspec.Raw)}
        return _decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        shown = quoted(text[:400].decode(errors="replace"))
        raise PcaError(
            f"{place}: {shown} is not one JSON object ({printable(str(error))}).\n{_ONE_PER_LINE}"
        ) from error


def _values(records: Sequence[_Record], keys: Sequence[str]) -> pl.Series:
    """Return the JSON text of each record's value, for one key after another, with null where there is none."""
    if is_wide := len(keys) > len(records):  # Python's loop goes over the shorter side
        texts = [b"\n".join(map(record.get, keys, repeat(_NULL))) for record in records]
    else:
        texts = [b"\n".join(map(dict.get, records, repeat(key), repeat(_NULL))) for key in keys]
    values = _split(texts)
    return values.gather(np.arange(len(values)).reshape(len(records), -1).T.ravel()) if is_wide else values


def _split(texts: Sequence[bytes]) -> pl.Series:
    """Make one series of values that have line feeds between them."""
    values = pl.Series([b"\n".join(texts).decode()]).str.split("\n").explode()
    return values.set(values == "null", None)


@lru_cache(maxsize=16)
def _struct_decoder(fields: tuple[tuple[str, Any], ...], refuses_others: bool) -> Callable[[bytes], Any]:
    """Make a decoder of one line into field0, field1 and so on. It is several times as quick as one into a dict."""
    names = {f"field{at}": key for at, (key, _) in enumerate(fields)}
    typed = [
        (name, kind, _NULL if kind is msgspec.Raw else None) for name, (_, kind) in zip(names, fields, strict=True)
    ]
    row = msgspec.defstruct("Row", typed, rename=names, forbid_unknown_fields=refuses_others, gc=False)
    return msgspec.json.Decoder(row).decode
