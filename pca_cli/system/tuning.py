"""Process-wide settings, for the command only and never for Python callers. Make them before importing numpy."""

import gc
import importlib
import os
import resource
import sys
from contextlib import suppress
from types import ModuleType

from pca_cli.errors import PcaError

_THREAD_SETTINGS = ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
_FEWEST_OPEN_FILES = 20
# The libraries reserve far more memory than they touch, and abort if they are refused. These are the megabytes that
# they reserve on one core, as each of the two ulimits counts them.
_MEMORY_ULIMITS = ((resource.RLIMIT_AS, "-v", 560), (resource.RLIMIT_DATA, "-d", 340))
_MEGABYTES_PER_CORE = 300


def tune(jobs: int | None) -> None:
    cores = os.cpu_count() or 1
    for name in _THREAD_SETTINGS:
        # Polars panics on 0, warns of a word, and starts as many threads as it is told to.
        if not ((value := os.environ.get(name, "")).isdecimal() and len(value) < 9 and 0 < int(value) <= 8 * cores):
            os.environ.pop(name, None)
    if (affordable := _cores_within_memory_ulimits()) is not None:
        jobs = min(jobs or cores, affordable)
    if jobs is not None and jobs < cores:
        os.environ.update({name: str(min(jobs, int(os.environ.get(name, jobs)))) for name in _THREAD_SETTINGS})
    # Arrow's own allocator reserves a gigabyte, and holds on to more of what is freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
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


def import_polars() -> None:
    """Import Polars without three slow modules, which would take a tenth of a small run.

    Only its connectors to table stores and clouds need them, and pca uses none of those. Each module gets a stand-in,
    which imports the real one if it is ever used.
    """
    deferred = [name for name in ("importlib.metadata", "hashlib", "subprocess") if name not in sys.modules]

    def stand_in(name: str) -> ModuleType:
        def real_attribute(attribute: str) -> object:
            if sys.modules.get(name) is module:
                del sys.modules[name]
            return getattr(importlib.import_module(name), attribute)

        module = ModuleType(name)
        vars(module)["__getattr__"] = real_attribute
        return module

    sys.modules.update(stand_ins := {name: stand_in(name) for name in deferred})
    try:
        import polars  # noqa: F401
    finally:
        for name, module in stand_ins.items():
            if sys.modules.get(name) is module:
                del sys.modules[name]


def require_open_files() -> None:
    """Polars panics if it can't open its event queues, and every output is open at once."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= hard < _FEWEST_OPEN_FILES:
        raise PcaError(f"ulimit -n allows {hard} open files, which is too few. Raise it to 64 or more.")
    if 0 <= soft < 256:
        resource.setrlimit(resource.RLIMIT_NOFILE, (256 if hard < 0 else min(256, hard), hard))


def _cores_within_memory_ulimits() -> int | None:
    cores = []
    for kind, flag, least in _MEMORY_ULIMITS:
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            if (megabytes := limit >> 20) < least:
                raise PcaError(
                    f"ulimit {flag} allows {megabytes} MB, and pca's libraries reserve about {least} MB. "
                    f"Raise it to {2 * least} MB or more, with ulimit {flag} {2 * least * 1024}."
                )
            cores.append(1 + (megabytes - least) // _MEGABYTES_PER_CORE)
    return min(cores, default=None)
