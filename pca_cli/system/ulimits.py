"""The limits that ulimit sets on a process. Windows has none."""

import sys
from typing import NamedTuple

from pca_cli.errors import PcaError

_OPEN_FILES_PER_CORE = 5  # temporary files, and the maps of blocks in them
_FEWEST_OPEN_FILES, _ENOUGH_OPEN_FILES = 20, 256


class MemoryUlimit(NamedTuple):
    flag: str
    allowed: int  # bytes
    counted_as: str  # the field of psutil's `memory_info` that counts against it
    reserved: int  # the bytes that pca's libraries reserve on one core, and abort without


def memory_ulimits() -> list[MemoryUlimit]:
    """Return the limits on memory that are set."""
    limits: list[MemoryUlimit] = []
    if sys.platform == "linux":  # What the libraries reserve was measured there, and differs on macOS.
        import resource

        for kind, flag, counted_as, megabytes in (
            (resource.RLIMIT_AS, "-v", "vms", 560),
            (resource.RLIMIT_DATA, "-d", "data", 340),
        ):
            if (allowed := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                limits.append(MemoryUlimit(flag, allowed, counted_as, megabytes << 20))
    return limits


def cores_within_open_files() -> int | None:
    """Return how many cores the limit on open files leaves room for, or None if there is no such limit."""
    if sys.platform != "win32":
        import resource

        if (allowed := resource.getrlimit(resource.RLIMIT_NOFILE)[0]) >= 0:
            return 1 + max(0, allowed - _FEWEST_OPEN_FILES) // _OPEN_FILES_PER_CORE
    return None


def require_open_files() -> None:
    """Raise the limit on open files if it is low. Polars panics without its event queues, and every output is open."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= hard < _FEWEST_OPEN_FILES:
            raise PcaError(f"ulimit -n allows {hard} open files, which is too few. Raise it to 64 or more.")
        if 0 <= soft < _ENOUGH_OPEN_FILES:
            wanted = _ENOUGH_OPEN_FILES if hard < 0 else min(_ENOUGH_OPEN_FILES, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
