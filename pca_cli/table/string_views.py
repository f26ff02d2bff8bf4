"""Text columns as Arrow's raw string-view buffers. Polars takes them as they are, with no copy and no check."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import nanoarrow
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.values.text import compact

_STRING_VIEW = nanoarrow.c_schema(nanoarrow.string_view())
_VIEW_BYTES, _PREFIX_START = 16, 4
_SMALL_HEAP = 1 << 20


def series_of(length: int, buffers: Sequence[Any], offset: int = 0) -> pl.Series:
    """Make a text column from its validity bits, its views, each heap of UTF-8 text, and the heaps' sizes."""
    validity = buffers[0] if len(buffers[0]) else None
    array = nanoarrow.c_array_from_buffers(
        _STRING_VIEW, length, [validity, *buffers[1:]], offset=offset, validation_level="none"
    )
    return pl.Series(array)


def buffers_of(texts: pl.Series) -> tuple[list[memoryview], int]:
    """Return the buffers and the offset that `series_of` takes. A slice comes with all the heaps of its parent."""
    view = next(iter(nanoarrow.c_array_stream(texts.rechunk()))).view()
    return [
        memoryview(buffer).cast("B") if buffer.size_bytes else memoryview(b"") for buffer in view.buffers
    ], view.offset


def first_bytes(texts: pl.Series) -> NDArray[np.uint8]:
    """Return each text's first byte, which its view holds. It is 0 for an empty text, and anything for a null."""
    (_, views, *_), offset = buffers_of(texts)
    return np.frombuffer(views, np.uint8)[_VIEW_BYTES * offset + _PREFIX_START :: _VIEW_BYTES][: len(texts)]


class Views(NamedTuple):
    """Text cells as plain arrays, for a compiled loop."""

    views: NDArray[np.uint8]  # 16 bytes for each cell
    is_null: NDArray[np.uint8]  # empty if no cell is
    heap: NDArray[np.uint8]  # all the heaps, end to end
    heap_starts: NDArray[np.int64]
    text_bytes: int

    @classmethod
    def of(cls, columns: Sequence[pl.Series]) -> "Views":
        """Put the columns' cells end to end."""
        texts = pl.concat(columns, rechunk=True) if columns else pl.Series(dtype=pl.String)
        (_, all_views, *heaps, _), offset = buffers_of(texts)
        views = np.frombuffer(all_views, np.uint8)[_VIEW_BYTES * offset :][: _VIEW_BYTES * len(texts)]
        text_bytes = int(views.view(np.uint32)[::4].sum(dtype=np.int64))
        starts = np.cumsum([0, *map(len, heaps)])
        if len(heaps) > 1 and starts[-1] > 4 * text_bytes + _SMALL_HEAP:  # a few rows of a large column
            return cls.of([compact(texts)])
        heap = np.frombuffer(heaps[0] if len(heaps) == 1 else b"".join(heaps), np.uint8)
        is_null = texts.is_null().to_numpy().view(np.uint8) if texts.has_nulls() else np.empty(0, np.uint8)
        return cls(views, is_null, heap, starts, text_bytes)

    @property
    def cells(self) -> int:
        return len(self.views) // _VIEW_BYTES
