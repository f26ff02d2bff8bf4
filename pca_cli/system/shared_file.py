"""Writing and mapping parts of a file that several threads use at once."""

import mmap
import os
import sys
import threading
from contextlib import nullcontext

if sys.platform == "win32":
    # Windows has no pwrite, and its mmap moves the file's position too.
    _position_lock = threading.Lock()

    def _pwrite(descriptor: int, data: memoryview, start: int, /) -> int:
        with _position_lock:
            os.lseek(descriptor, start, os.SEEK_SET)
            return os.write(descriptor, data)

else:
    _position_lock = nullcontext()
    _pwrite = os.pwrite


def write_at(descriptor: int, data: memoryview, start: int) -> None:
    written = 0
    while written < len(data):
        written += _pwrite(descriptor, data[written:], start + written)


def map_at(descriptor: int, start: int, size: int) -> memoryview:
    """Map a part of the file for reading. `start` must be a multiple of `mmap.ALLOCATIONGRANULARITY`."""
    with _position_lock:
        return memoryview(mmap.mmap(descriptor, size, access=mmap.ACCESS_READ, offset=start))
