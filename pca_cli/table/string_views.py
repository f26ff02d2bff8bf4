"""Text columns as Arrow's raw string-view buffers. Polars takes them as they are, with no copy and no check."""

from collections.abc import Sequence
from typing import Any

import nanoarrow
import numpy as np
import polars as pl
from numpy.typing import NDArray

_STRING_VIEW = nanoarrow.c_schema(nanoarrow.string_view())
_VIEW_BYTES, _PREFIX_START = 16, 4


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
    found = [np.zeros(0, np.uint8)]
    for chunk in nanoarrow.c_array_stream(texts):
        if (view := chunk.view()).length:
            views = np.frombuffer(view.buffer(1), np.uint8).reshape(-1, _VIEW_BYTES)
            found.append(views[view.offset : view.offset + view.length, _PREFIX_START])
    return np.concatenate(found)
