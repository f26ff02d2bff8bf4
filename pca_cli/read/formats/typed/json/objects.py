"""Some lines of JSON, checked by msgspec and cut into their keys and their unparsed values."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.arrays import Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.read.formats.text import loop
from pca_cli.read.formats.text.cells import UTF8, Buffer, Spans, find_distinct, is_decodable, scratch, texts_of
from pca_cli.read.formats.text.stream import Text
from pca_cli.read.formats.typed.json.members import cut_members
from pca_cli.wording import printable, quoted

ONE_PER_LINE = "Put one object on each line. For a JSON array of objects, jq -c '.[]' does that."
_CUT_SHORT = "The input ends in the middle of this line. Get the whole of it, or remove the line."

_AnyObject = msgspec.defstruct("object", [])
_check_lines = msgspec.json.Decoder(_AnyObject).decode_lines
_SHORTEST_MEMBER = len('"":0,')
_NUMBER_LIST = re.compile(rb"\s*\[\s*(?:[-0-9]|null)")
# Python's json module writes these three words, which are not JSON. Strings are matched so that they are skipped.
_NOT_FINITE = re.compile(rb'"(?:[^"\\]|\\.)*"|NaN|-?Infinity')
_AS_JSON = {b"NaN": b"null", b"Infinity": b"1e999", b"-Infinity": b"-1e999"}
# Text that was cut in the middle of an emoji ends with half of a surrogate pair. That is JSON, but not Unicode.
_ESCAPE = re.compile(rb"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>\\ud[89a-f][0-9a-f]{2})")


class Objects(NamedTuple):
    """An object for each line that isn't blank. The arrays have an item for each member of each object."""

    data: Buffer
    length: int  # the number of objects
    keys: list[str]  # in the order in which they first appear; one may be listed twice
    codes: NDArray[np.int32]  # the place of the member's key in `keys`
    values: Spans
    rows: Indices

    @classmethod
    def of(cls, text: Text, count: int) -> "Objects":
        """Read `count` objects, or raise an error that names the first bad line."""
        if text.encoding != UTF8 or not is_decodable(text.data, text.size, UTF8):
            text = _holding(text, text.as_utf8())
        with suppress(msgspec.DecodeError, RecursionError):
            _check_lines(memoryview(text.data)[: text.size])
            if (objects := cls._cut(text, count)) is not None:
                return objects
        lines = list(enumerate(bytes(text.data[: text.size]).splitlines(), text.first_line))
        last_line = lines[-1][0] if text.is_last else None
        mended = (
            _as_object(line, f"{text.name}, line {number}", number == last_line) + b"\n"
            for number, line in lines
            if line.strip()
        )
        objects = cls._cut(_holding(text, b"".join(mended)), count)
        assert objects is not None
        return objects

    @classmethod
    def _cut(cls, text: Text, count: int) -> "Objects | None":
        room = text.size // _SHORTEST_MEMBER + 1
        keys, values = scratch("keys", room, np.uint64), scratch("values", room, np.uint64)
        rows = scratch("rows", room, np.int64)
        if (members := cut_members(text.data, text.size, keys.data, values.data, rows.data)) < 0:
            return None
        codes, distinct = find_distinct(text.data, keys[:members])
        names = msgspec.json.decode(f"[{','.join(texts_of(text.data, distinct, None))}]")
        return cls(text.data, count, names, codes, values[:members].copy(), rows[:members].copy())

    def texts(self, keys: Sequence[str]) -> pl.Series:
        """Return the JSON text of each object's value, for one key after another, with null where there is none."""
        return texts_of(self.data, self._spans(keys), None)

    def are_filled(self, keys: Sequence[str]) -> Mask:
        """Mark the values that aren't missing or null, with a row for each key."""
        return np.asarray(self._spans(keys) != 0)

    def _spans(self, keys: Sequence[str]) -> Spans:
        """Return a row of spans for each of these distinct keys. If an object repeats a key, its last value counts."""
        place_of = dict(zip(keys, range(len(keys)), strict=True))
        starts = np.array([place_of.get(key, len(keys)) for key in self.keys], np.intp) * self.length
        spans = np.zeros((len(keys) + 1, self.length), np.uint64)  # The last row takes the members that aren't wanted.
        spans.put(starts.take(self.codes) + self.rows, self.values)
        return spans[:-1]


def _holding(text: Text, utf8: bytes) -> Text:
    return text._replace(data=utf8 + loop.SLACK, size=len(utf8), encoding=UTF8)


def _as_object(line: bytes, place: str, is_last: bool) -> bytes:
    """Return a line as one valid object. A bare list of numbers becomes the column `vector`."""
    if b"NaN" in line or b"Infinity" in line:
        line = _NOT_FINITE.sub(lambda found: _AS_JSON.get(found[0], found[0]), line)
    line = _ESCAPE.sub(lambda found: rb"\ufffd" if found["half"] else found[0], line)
    is_list = _NUMBER_LIST.match(line)
    try:
        msgspec.json.decode(line, type=msgspec.Raw if is_list else _AnyObject)
    except (msgspec.DecodeError, RecursionError) as error:
        shown = quoted(line[:400].decode(errors="replace"))
        is_unclosed = line.count(b"{") + line.count(b"[") > line.count(b"}") + line.count(b"]")
        fix = _CUT_SHORT if is_last and is_unclosed else ONE_PER_LINE
        raise PcaError(f"{place}: {shown} is not one JSON object ({printable(str(error))}).\n{fix}") from error
    return b'{"vector":%b}' % line if is_list else line
