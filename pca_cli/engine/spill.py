"""Keeping parsed rows for a second pass: in memory up to a budget, then in an unlinked temporary file."""

import io
import mmap
import os
import threading
from contextlib import ExitStack
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from pca_cli.errors import PcaError
from pca_cli.table import sizes
from pca_cli.table.blocks import Origin
from pca_cli.table.rows import Rows


class Spill:
    def __init__(self, files: ExitStack) -> None:
        self._files = files
        self._lock = threading.Lock()
        self._held = 0
        self._file: IO[bytes] | None = None
        self._size = 0

    def put(self, rows: Rows) -> "Rows | Spilled":
        size = rows.values.nbytes + rows.lines.nbytes + sum(_weight(column) for column in rows.carried)
        with self._lock:
            if self._held + size <= sizes.SPILL_MEMORY_BYTES or not len(rows.lines):
                self._held += size
                return rows
        by_columns = rows.values.strides[0] < rows.values.strides[1]
        values = np.ascontiguousarray(rows.values.T if by_columns else rows.values)
        carried = io.BytesIO()
        if rows.carried:
            pl.DataFrame({str(at): column for at, column in enumerate(rows.carried)}).write_ipc(carried)
        arrays = [values, rows.lines, *([] if rows.complete is None else [rows.complete])]
        buffers = [*(array.reshape(-1).view(np.uint8).data for array in arrays), carried.getbuffer()]
        start, size = self._write(*buffers), sum(map(len, buffers))
        return Spilled(self, start, size, rows.values.shape, by_columns, rows.complete is not None, rows.origin)

    def mapped(self, start: int, size: int) -> mmap.mmap:
        """No copy is made, and the pages count against the process only while the map is held."""
        assert self._file is not None
        return mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=start)

    def _write(self, *buffers: memoryview) -> int:
        import tempfile

        folder = os.environ.get("TMPDIR") or None
        try:
            with self._lock:
                if self._file is None:
                    self._file = self._files.enter_context(tempfile.TemporaryFile(buffering=0, dir=folder))  # noqa: SIM115
                start = position = self._size
                self._size += sum(map(len, buffers))
                self._size += -self._size % mmap.ALLOCATIONGRANULARITY
            for buffer in buffers:
                while len(buffer):
                    count = os.pwrite(self._file.fileno(), buffer, position)
                    buffer, position = buffer[count:], position + count
        except OSError as error:
            raise PcaError(
                f"Can't keep the rows in a temporary file in {folder or 'the temporary folder'}: {error.strerror}.\n"
                "Set TMPDIR to a folder with room for 8 bytes a number, and the kept text."
            ) from error
        return start


class Spilled(NamedTuple):
    """On disk: the values, the line numbers, which rows are complete, and the carried columns."""

    spill: Spill
    start: int
    size: int
    shape: tuple[int, ...]
    by_columns: bool
    has_gaps: bool
    origin: Origin

    def rows(self, with_carried: bool) -> Rows:
        data, (rows, width) = self.spill.mapped(self.start, self.size), self.shape
        values = np.frombuffer(data, np.float64, rows * width).reshape(
            self.shape, order="F" if self.by_columns else "C"
        )
        lines = np.frombuffer(data, np.intp, rows, values.nbytes).copy()
        at = values.nbytes + lines.nbytes
        complete = np.frombuffer(data, np.bool_, rows, at) if self.has_gaps else None
        at += rows * self.has_gaps
        carried = pl.read_ipc(data[at:]).get_columns() if with_carried and at < self.size else []
        return Rows(values, carried, complete, lines, self.origin)


def _weight(column: pl.Series) -> int:
    return int(column.estimated_size()) + 16 * len(column)
