"""Refusing a job that would not fit in memory, before the system kills it."""

from contextlib import suppress
from pathlib import Path

from pca_cli.errors import PcaError
from pca_cli.system.ulimits import memory_ulimits

_ALWAYS_FITS = 32 << 20
_CGROUP_FILES = (
    ("", "memory.max", "anon"),  # version 2
    ("memory", "memory.limit_in_bytes", "total_rss"),  # version 1
)


def require(needed: float, job: str, fix: str) -> None:
    """Raise an error that names `job` and its `fix`, if `needed` bytes are more than is available."""
    if needed > _ALWAYS_FITS and needed > (free := available()):
        raise PcaError(f"{job} needs about {_size(needed)} of memory, and {_size(free)} is available.\n{fix}")


def out_of_memory_message() -> str:
    fix = "Choose fewer columns, or fewer cores with --jobs."
    for limit in memory_ulimits():
        fix = f"Raise ulimit {limit.flag}, which allows {_size(limit.allowed)}."
    return f"Out of memory. {fix}"


def available() -> int:
    """Return the bytes that are free within the limits of the machine, the container and the process."""
    import psutil

    bounds: list[int] = [psutil.virtual_memory().available, *_container_room()]
    for limit in memory_ulimits():
        bounds.append(limit.allowed - getattr(psutil.Process().memory_info(), limit.counted_as))
    return max(0, min(bounds))


def _container_room(root: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")) -> list[int]:
    """Return the bytes that are left under each limit of Linux's control groups."""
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
    """Return the number that follows `name` in a file."""
    words = path.read_text().split()
    return int(words[words.index(name) + 1])


def _size(size: float) -> str:
    return f"{size / 2**30:,.1f} GB" if size >= 2**30 else f"{size / 2**20:,.0f} MB"
