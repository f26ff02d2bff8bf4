"""A record of the run's temporary files, so that they can be removed from any thread, at any moment."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# Held while a recorded path is made, renamed or removed. The thread that stops the run takes it and keeps it.
lock = threading.RLock()
# Each path, and whether a folder's contents go with it. Newer paths may lie inside older ones.
_paths: dict[str, bool] = {}
# The command sets this. It doesn't return if a signal has arrived that the stopping thread hasn't yet seen.
stop_if_signalled: Callable[[], None] = lambda: None  # noqa: E731


def record(path: str, with_contents: bool = True) -> None:
    """Call this with `lock` held, just before making the path."""
    _paths[path] = with_contents


def keep(path: str) -> None:
    _paths.pop(path, None)


def remove(path: str) -> None:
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
                shutil.rmtree(path + "~", ignore_errors=True)
        else:
            with suppress(OSError):
                os.unlink(path)
        del _paths[path]


def remove_all() -> None:
    with lock:
        for path in reversed(list(_paths)):
            remove(path)


@contextmanager
def publishing() -> Iterator[None]:
    """A signal stops the run either before this context or after it."""
    stop_if_signalled()
    with lock:
        yield


@contextmanager
def temporary_folder() -> Iterator[str]:
    """A private folder in TMPDIR. Unlike `tempfile.TemporaryDirectory`, it is also removed on a signal."""
    import tempfile

    with lock:
        record(path := tempfile.mkdtemp(prefix="pca-", dir=os.environ.get("TMPDIR") or None))
    try:
        yield path
    finally:
        remove(path)
