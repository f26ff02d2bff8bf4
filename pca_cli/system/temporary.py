"""A record of the run's temporary files, so that they can be removed from any thread, at any moment."""

import os
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from pca_cli.errors import PcaError

_MOST_DESCRIPTORS = 2048  # far more than a run opens

# Held while a recorded path is made, renamed or removed. The thread that stops the run takes it and keeps it.
lock = threading.RLock()
# Each path, and whether a folder's contents are removed with it. Newer paths may lie inside older ones.
_paths: dict[str, bool] = {}
# The command sets this. It doesn't return if a signal has arrived that the stopping thread hasn't yet seen.
stop_if_signalled: Callable[[], None] = lambda: None  # noqa: E731


def record(path: str, with_contents: bool = True) -> None:
    """Record a path for removal. Call this with `lock` held, just before making the path."""
    _paths[path] = with_contents


def keep(path: str) -> None:
    """Take a path off the record, so that it outlasts the run."""
    _paths.pop(path, None)


def remove(path: str) -> None:
    """Remove a recorded path. If that fails, as for an open file on Windows, `remove_all` will try again."""
    with lock:
        if path not in _paths:
            return
        if not _paths[path]:
            with suppress(OSError):
                os.rmdir(path)
        elif os.path.isdir(path):
            import shutil

            with suppress(OSError):
                os.rename(path, path + "~")  # so that a writer that is still running can't add to it
            for name in (path + "~", path):
                shutil.rmtree(name, ignore_errors=True)
        else:
            with suppress(OSError):
                os.unlink(path)
        if not os.path.lexists(path):
            del _paths[path]


def remove_all() -> None:
    """Remove every recorded path. Call this only as the process ends, since it may close any file."""
    with lock:
        if sys.platform == "win32" and _paths:
            _let_go_of_files()
        for path in reversed(list(_paths)):
            remove(path)


def _let_go_of_files() -> None:
    """Point the descriptor of every open file at the null device, since Windows won't remove an open file.

    Closing a descriptor would free its number for reuse, while another thread may still write to that number.
    """
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3, _MOST_DESCRIPTORS):
        with suppress(OSError):
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                os.dup2(null, descriptor)


@contextmanager
def publishing() -> Iterator[None]:
    """Hold signals off, so that a run stops either before this context or after it."""
    stop_if_signalled()
    with lock:
        yield


def unnamed_file(is_buffered: bool) -> IO[bytes]:
    """Open a file in TMPDIR, which the system removes when it is closed."""
    import tempfile

    return tempfile.TemporaryFile(buffering=-1 if is_buffered else 0, dir=os.environ.get("TMPDIR") or None)


@contextmanager
def needing_room(what: str) -> Iterator[None]:
    """Turn the failure to make or write a temporary file into a message."""
    try:
        yield
    except OSError as error:
        folder = os.environ.get("TMPDIR") or "the temporary folder"
        raise PcaError(
            f"Can't keep {what} in a temporary file in {folder}: {error.strerror}.\n"
            "Set TMPDIR to a folder with room for 8 bytes a number, and the kept text."
        ) from error


@contextmanager
def temporary_folder() -> Iterator[str]:
    """Make a private folder in TMPDIR. Unlike `tempfile.TemporaryDirectory`, it is also removed on a signal."""
    import tempfile

    with lock:
        record(path := tempfile.mkdtemp(prefix="pca-", dir=os.environ.get("TMPDIR") or None))
    try:
        yield path
    finally:
        remove(path)
