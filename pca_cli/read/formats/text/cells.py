"""Turning the spans of cells, which the loop finds, into Polars series."""

import mmap
import threading
from functools import cache
from typing import Any

import nanoarrow
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.read.formats.text import loop
from pca_cli.table.coded import CodedText
from pca_cli.table.string_views import series_of

Buffer = bytes | bytearray  # text that `loop.SLACK` follows
Spans = NDArray[np.uint64]

UTF8 = "utf-8"
_BINARY = nanoarrow.c_schema(nanoarrow.large_binary())
_scratch = threading.local()


def scratch(name: str, size: int, kind: type[np.generic]) -> NDArray[Any]:
    """Return an array that this thread reuses. Pages that are never written take no memory."""
    array: NDArray[Any] | None = getattr(_scratch, name, None)
    if array is None or len(array) < size:
        try:
            pages = mmap.mmap(-1, (size + size // 4 + 1) * np.dtype(kind).itemsize, access=mmap.ACCESS_COPY)
        except OSError as error:
            raise MemoryError from error
        setattr(_scratch, name, array := np.frombuffer(pages, kind))
    return array[:size]


def mark_code(mark: str | None) -> int:
    """Return a separator, quote or decimal mark, as the loop takes it."""
    return loop.NOTHING if mark is None else loop.SPACES if mark == " " else ord(mark)


def texts_of(data: Buffer, spans: Spans, quote: str | None, encoding: str = UTF8) -> pl.Series:
    """Return the cells in one series, unpadded, unquoted and null where empty. `spans` may be (columns, rows)."""
    rows, spans = spans.shape[-1], spans.ravel()
    as_utf8 = _utf8_of_bytes(encoding)
    views, validity = np.empty(2 * len(spans), np.uint64), np.full(len(spans) // 8 + 1, 0xFF, np.uint8)
    heap = scratch("heap", len(data) * (4 if len(as_utf8) else 1), np.uint8)
    used, may_be_padded = loop.copy_texts(
        data, spans.data, rows, mark_code(quote), as_utf8.data, views.data, validity.data, heap.data
    )
    heap = heap[: used + 1].copy()
    buffers = [validity, views, heap, np.array([len(heap)], np.int64)]
    texts = series_of(len(spans), buffers)
    if may_be_padded:  # inside its quotes, or with the likes of a no-break space
        texts = texts.str.strip_chars()
        if (is_empty := texts == "").any():
            texts = texts.set(is_empty, None)
    return texts


def find_distinct(data: Buffer, spans: Spans) -> tuple[NDArray[np.int32], Spans]:
    """Return a code for each cell, and a span for each code."""
    table = np.full(2 << len(spans).bit_length(), -1, np.int32)
    codes, distinct = np.empty(len(spans), np.int32), np.empty_like(spans)
    return codes, distinct[: loop.find_distinct(data, spans.data, table.data, codes.data, distinct.data)]


def coded_of(
    data: Buffer, spans: Spans, quote: str | None, encoding: str, missing: list[str], bare_na: bool
) -> CodedText:
    """Return cells as categories. The `missing` texts become null, and with `bare_na` so does an unquoted NA."""
    codes, distinct = find_distinct(data, spans)
    if bare_na:
        text, starts = np.frombuffer(data, np.uint8), distinct >> 32
        is_bare_pair = distinct.astype(np.uint32) == len("NA") << 1
        distinct[is_bare_pair & (text[starts] == ord("N")) & (text[starts + 1] == ord("A"))] = 0
    values = texts_of(data, distinct, quote, encoding)
    if missing:
        values = values.set(values.str.to_lowercase().is_in(missing).fill_null(False), None)
    return CodedText(codes, values)


def is_decodable(data: Buffer, size: int, encoding: str) -> bool:
    """Say whether the bytes are valid text. This is many times faster than decoding, and lets other threads run."""
    if encoding != UTF8:
        undefined = np.flatnonzero(_utf8_of_bytes(encoding)[0x80:] == 0) + 0x80
        return all(data.find(byte, 0, size) < 0 for byte in undefined.tolist())
    buffers = [None, np.array([0, size], np.int64), np.frombuffer(data, np.uint8)]
    whole = pl.Series(nanoarrow.c_array_from_buffers(_BINARY, 1, buffers, validation_level="none"))
    try:
        whole.cast(pl.String)
    except pl.exceptions.PolarsError:
        return False
    return True


@cache
def _utf8_of_bytes(encoding: str) -> NDArray[np.uint32]:
    """Return each byte's character in UTF-8, packed into an integer, or 0 if it has none. UTF-8 needs no table."""
    characters = [] if encoding == UTF8 else [bytes([byte]).decode(encoding, "ignore") for byte in range(256)]
    return np.array([int.from_bytes(character.encode(), "little") for character in characters], np.uint32)
