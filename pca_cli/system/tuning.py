"""Process-wide settings, for the command only and never for Python callers. Make them before importing numpy."""

import gc
import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from pca_cli.errors import PcaError
from pca_cli.system.ulimits import cores_within_open_files, memory_ulimits

_THREAD_SETTINGS = ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
_RESERVED_PER_CORE = 300 << 20  # The libraries reserve far more memory than they touch.


def tune(jobs: int | None) -> None:
    """Size the libraries' thread pools for `jobs` cores, and set up the allocators and the garbage collector."""
    cores = os.cpu_count() or 1
    for name in _THREAD_SETTINGS:
        # Polars panics on 0, warns of a word, and starts as many threads as it is told to.
        if not ((value := os.environ.get(name, "")).isdecimal() and len(value) < 9 and 0 < int(value) <= 8 * cores):
            os.environ.pop(name, None)
    for affordable in (_cores_within_memory_ulimits(), cores_within_open_files()):
        if affordable is not None:
            jobs = min(jobs or cores, affordable)
    if jobs is not None and jobs < cores:
        os.environ.update({name: str(min(jobs, int(os.environ.get(name, jobs)))) for name in _THREAD_SETTINGS})
    # Arrow's default allocator reserves a gigabyte. glibc's fragments, so memory would creep up with the rows.
    allocator = "jemalloc" if sys.platform == "linux" and _arrow_has_jemalloc() else "system"
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", allocator)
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


def _arrow_has_jemalloc() -> bool:
    """Read pyarrow's build settings. It picks its allocator as it is imported, and warns of one that it lacks."""
    if (package := find_spec("pyarrow")) is None or package.origin is None:
        return False
    settings = Path(package.origin).parent / "include/arrow/util/config.h"
    return settings.is_file() and b"#define ARROW_JEMALLOC" in settings.read_bytes()


def _cores_within_memory_ulimits() -> int | None:
    """Return how many cores the ulimits leave room for, or None if none is set. Raise an error if it isn't even one."""
    cores = []
    for limit in memory_ulimits():
        if limit.allowed < limit.reserved:
            least = limit.reserved >> 20
            raise PcaError(
                f"ulimit {limit.flag} allows {limit.allowed >> 20} MB, and pca's libraries reserve about {least} MB. "
                f"Raise it to {2 * least} MB or more, with ulimit {limit.flag} {2 * least * 1024}."
            )
        cores.append(1 + (limit.allowed - limit.reserved) // _RESERVED_PER_CORE)
    return min(cores, default=None)
