"""Keeping blocks for a later pass: in memory up to a budget, and then in temporary files that have no names."""

import io
import mmap
import pickle
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.arrays import Floats
from pca_cli.system import shared_file, temporary
from pca_cli.table import sizes
from pca_cli.table.block import Block
from pca_cli.table.source import Origin
from pca_cli.table.string_views import buffers_of, series_of

_ALIGNMENT = 64
_WIDEST_NARROWED = 2_000  # A wider table may be read a few columns at a time, and each time would widen all of it.
_EXTRA_DIGITS = np.uint64((1 << 29) - 1)  # the bits that a float64 has beyond those of a float32


class Spill:
    def __init__(self, files: ExitStack) -> None:
        self._files = files
        self._lock = threading.Lock()
        self._bytes_in_memory = 0
        # Writers to one file wait for each other, so a thread that finds every file in use opens another.
        self._idle_files: list[tuple[IO[bytes], int]] = []  # each with its size

    def put(self, block: Block) -> Callable[[], Block]:
        """Keep a block, and return the function that loads it again. Several threads may call this at once."""
        size = block.values.nbytes + 16 * block.rows * (1 + len(block.texts) + len(block.numbers) + len(block.coded))
        if self._bytes_in_memory + size <= sizes.SPILL_MEMORY_BYTES:
            size += sum(int(column.estimated_size()) for column in block.texts.values())
        with self._lock:
            if self._bytes_in_memory + size <= sizes.SPILL_MEMORY_BYTES or not block.rows:
                self._bytes_in_memory += size
                return lambda: block
        texts, offset = _packed(list(block.texts.values()))
        # Pickling hands over the contiguous arrays without a copy.
        values = _narrowed(block.values if block.values.flags.forc else block.values.copy("K"))
        arrays: list[pickle.PickleBuffer] = []
        numbers = np.array(list(block.numbers.values()))  # as one matrix, since there may be thousands of columns
        others = block._replace(values=values, texts={}, numbers={})[1:]
        rest = pickle.dumps(
            (list(block.numbers), numbers, block.values.dtype, others), 5, buffer_callback=arrays.append
        )
        file, start, spans = self._write([memoryview(rest), *texts, *(array.raw() for array in arrays)])
        return _Spilled(file, start, spans, block.origin, tuple(block.texts), len(texts), offset).load

    def _write(self, buffers: Sequence[memoryview]) -> tuple[IO[bytes], int, list[slice]]:
        """Append buffers to a file. Return the file, where the first buffer starts, and where each lies from there."""
        spans, size = [], 0
        for buffer in buffers:
            spans.append(slice(size, size + len(buffer)))
            size += len(buffer) + -len(buffer) % _ALIGNMENT
        with temporary.needing_room("the rows"):
            with self._lock:
                if not self._idle_files:
                    self._idle_files.append((self._files.enter_context(temporary.unnamed_file(is_buffered=False)), 0))
                file, start = self._idle_files.pop()
            for buffer, span in zip(buffers, spans, strict=True):
                shared_file.write_at(file.fileno(), buffer, start + span.start)
        with self._lock:
            self._idle_files.append((file, start + size + -size % mmap.ALLOCATIONGRANULARITY))
        return file, start, spans


class _Spilled(NamedTuple):
    file: IO[bytes]
    start: int
    spans: list[slice]
    origin: Origin
    text_names: tuple[str, ...]
    text_buffers: int
    text_offset: int | None  # as `_packed` gives it

    def load(self) -> Block:
        """Load the block. The file is mapped, so its pages count as memory only while the block is held."""
        size = max(span.stop for span in self.spans if span.stop > span.start)
        data = shared_file.map_at(self.file.fileno(), self.start, size)
        rest, *buffers = (data[span] for span in self.spans)
        names, numbers, value_type, others = pickle.loads(rest, buffers=buffers[self.text_buffers :])
        block = Block(self.origin, *others)._replace(numbers=dict(zip(names, numbers, strict=True)))
        unpack = partial(_unpacked, buffers[: self.text_buffers], self.text_offset, block.rows, len(self.text_names))
        values = block.values.astype(value_type, copy=False)
        return block._replace(values=values, texts=_StoredTexts(self.text_names, unpack))


def _packed(columns: list[pl.Series]) -> tuple[list[memoryview], int | None]:
    """Return the columns' own buffers and offset if they are strings, or else Arrow IPC, which is slower, and None."""
    if not columns:
        return [], None
    if all(column.dtype == pl.String for column in columns):
        texts = pl.concat(columns, rechunk=True)
        buffers, offset = buffers_of(texts)
        # A few rows of a large column still refer to all of its text.
        if sum(map(len, buffers)) <= 2 * (16 * len(texts) + texts.estimated_size()):
            return buffers, offset
    ipc = io.BytesIO()
    # Positions serve as names, since Polars reads some names as patterns.
    pl.DataFrame({str(at): column for at, column in enumerate(columns)}).write_ipc(ipc)
    return [ipc.getbuffer()], None


def _unpacked(buffers: list[memoryview], offset: int | None, rows: int, count: int) -> list[pl.Series]:
    """Undo `_packed`. The buffers are copied, since a few kept cells would otherwise hold the file's mapping open."""
    if offset is None:
        return pl.read_ipc(bytes(buffers[0])).get_columns()
    texts = series_of(rows * count, [np.array(buffer) for buffer in buffers], offset)
    return [texts.slice(at * rows, rows) for at in range(count)]


def _narrowed(values: Floats) -> NDArray[Any]:
    """Return the values as float32 if that loses nothing, as with counts, and otherwise as they are."""
    if values.dtype != np.float64 or values.shape[1] > _WIDEST_NARROWED:
        return values
    bits = values.view(np.uint64)
    if any(np.bitwise_or.reduce(rows, axis=None) & _EXTRA_DIGITS for rows in (bits[:1], bits)):
        return values
    try:
        with np.errstate(all="raise"):
            return values.astype(np.float32)
    except FloatingPointError:  # a number with few digits, but too large or too small
        return values


class _StoredTexts(Mapping[str, pl.Series]):
    """A spilled block's text columns. They are unpacked on first use, and most passes never use them."""

    def __init__(self, names: Sequence[str], unpack: Callable[[], list[pl.Series]]) -> None:
        self._names, self._unpack = names, unpack

    @cached_property
    def _columns(self) -> dict[str, pl.Series]:
        return dict(zip(self._names, self._unpack(), strict=True))

    def __getitem__(self, name: str) -> pl.Series:
        return self._columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
