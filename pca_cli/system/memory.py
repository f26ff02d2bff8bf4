"""Refusing a job that would not fit in memory, before the system kills it."""

import os
from contextlib import suppress
from pathlib import Path

from pca_cli.errors import PcaError

_ALWAYS_FITS = 32 << 20
_CGROUP_FILES = (
    ("", "memory.max", "anon"),  # version 2
    ("memory", "memory.limit_in_bytes", "total_rss"),  # version 1
)


def require(needed: float, job: str, fix: str) -> None:
    if needed > _ALWAYS_FITS and needed > (free := available()):
        raise PcaError(f"{job} needs about {_size(needed)} of memory, and {_size(free)} is available.\n{fix}")


def out_of_memory_message() -> str:
    import resource

    fix = "Choose fewer columns, or fewer cores with --jobs."
    for limit, flag in ((resource.RLIMIT_AS, "-v"), (resource.RLIMIT_DATA, "-d")):
        if (allowed := resource.getrlimit(limit)[0]) != resource.RLIM_INFINITY:
            fix = f"Raise ulimit {flag}, which allows {_size(allowed)}."
    return f"Out of memory. {fix}"


def available() -> int:
    """The bytes that are free within the limits of the machine, the container and the process."""
    import resource

    bounds = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_container_room()]
    with suppress(OSError):
        bounds.append(_read_number(Path("/proc/meminfo"), "MemAvailable:") * 1024)
        for limit, used in ((resource.RLIMIT_AS, "VmSize:"), (resource.RLIMIT_DATA, "VmData:")):
            if (allowed := resource.getrlimit(limit)[0]) != resource.RLIM_INFINITY:
                bounds.append(allowed - _read_number(Path("/proc/self/status"), used) * 1024)
    return max(0, min(bounds))


def _container_room(root: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")) -> list[int]:
    groups = [Path()]
    with suppress(OSError):
        groups += [Path(line.split(":", 2)[2].lstrip("/")) for line in own.read_text().splitlines()]
    room = []
    # A limit on any group above this process binds it too.
    for group in {above for each in groups for above in (each, *each.parents)}:
        for controller, limit, used in _CGROUP_FILES:
            folder = root / controller / group
            with suppress(OSError, ValueError):  # no such controller, or a limit of "max"
                room.append(int((folder / limit).read_text()) - _read_number(folder / "memory.stat", used))
    return room


def _read_number(path: Path, name: str) -> int:
    words = path.read_text().split()
    return int(words[words.index(name) + 1])


def _size(size: float) -> str:
    return f"{size / 2**30:,.1f} GB" if size >= 2**30 else f"{size / 2**20:,.0f} MB"
