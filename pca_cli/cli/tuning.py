"""Process-wide settings, which the command may make and a library may not. They must precede the imports."""

import gc
import os
import sys
from contextlib import suppress

_THREAD_SETTINGS = ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def tune(jobs: int | None) -> None:
    if jobs is not None and jobs < (os.cpu_count() or 1):
        os.environ.update(dict.fromkeys(_THREAD_SETTINGS, str(jobs)))
    # By default, OpenBLAS's idle threads spin for a tenth of a second after loading, and after each product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    # Loading the libraries makes a great many objects and no garbage.
    gc.set_threshold(200_000, 20, 100)
    if sys.platform == "linux":
        import ctypes

        # Reuse one block's buffers for the next, rather than give them back and fault them in again.
        with suppress(AttributeError):  # not glibc
            ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 12 << 20)
            ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 64 << 20)
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)  # and let any thread reuse them
