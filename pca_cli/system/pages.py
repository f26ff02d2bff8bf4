"""Memory that is not filled in advance, or can be given back to the system a few pages at a time."""

import ctypes
import mmap
import sys
from contextlib import suppress

_bytearray_from = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_char_p, ctypes.c_ssize_t)(
    ("PyByteArray_FromStringAndSize", ctypes.pythonapi)
)


def unset_bytearray(size: int) -> bytearray:
    """Return a buffer to read into, with any contents. `bytearray(size)` holds the GIL while it writes its zeros."""
    buffer: bytearray = _bytearray_from(None, size)
    return buffer


def allocate(size: int) -> mmap.mmap:
    if sys.platform == "win32":
        pages = mmap.mmap(-1, size)
    else:
        pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    if sys.platform == "linux":
        with suppress(AttributeError, OSError):  # Huge pages, where there are any, halve the cost of filling it.
            pages.madvise(mmap.MADV_HUGEPAGE)
    return pages


def give_back(pages: mmap.mmap, start: int, stop: int) -> None:
    """Free the pages that lie wholly between two byte positions. Their contents are lost."""
    start, stop = start + -start % mmap.PAGESIZE, stop - stop % mmap.PAGESIZE
    if start >= stop:
        return
    if sys.platform == "win32":
        from pca_cli.system import windows

        windows.discard_pages(pages, start, stop - start)
    elif sys.platform == "darwin":
        pages.madvise(mmap.MADV_FREE, start, stop - start)
    else:
        pages.madvise(mmap.MADV_DONTNEED, start, stop - start)
