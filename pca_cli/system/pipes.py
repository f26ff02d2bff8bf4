"""Waiting on pipes, and recognising one whose reader has gone."""

import errno
import io
import queue
import select
import sys
import threading
import time
from contextlib import suppress

_PIPE_BYTES = 1 << 20
_POLL_SECONDS = 0.01


def enlarge(descriptor: int) -> None:
    """Make a pipe's buffer larger where that is possible, so that reads are fewer and faster."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def is_broken(error: OSError) -> bool:
    """Return whether a write failed because the pipe's reader has gone."""
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        return True
    return isinstance(error, BrokenPipeError)


def wait_to_retry(descriptor: int, for_writing: bool = False) -> None:
    """Wait until a read or a write is worth trying again, on a pipe that another program has made non-blocking."""
    if sys.platform == "win32":
        time.sleep(_POLL_SECONDS)
    elif for_writing:
        select.select([], [descriptor], [])
    else:
        select.select([descriptor], [], [])


if sys.platform == "win32":

    class Arrivals:
        """Waits for a pipe's next bytes. On Windows `select` takes only sockets, so a thread peeks at the pipe."""

        def __init__(self, pipe: io.BufferedReader) -> None:
            self._pipe = pipe
            self._requests: queue.SimpleQueue[None] = queue.SimpleQueue()
            self._is_peeking = self._has_ended = False
            self._has_peeked = threading.Event()
            threading.Thread(target=self._peek_on_request, daemon=True).start()

        def wait(self, seconds: float | None) -> bool:
            """Return True once `read1` would not block, or False if that takes longer than `seconds`."""
            if self._has_ended:
                return True
            if not self._is_peeking:
                self._has_peeked.clear()
                self._requests.put(None)
            self._is_peeking = not self._has_peeked.wait(seconds)
            return not self._is_peeking

        def _peek_on_request(self) -> None:
            while not self._has_ended:
                self._requests.get()
                try:
                    self._has_ended = not self._pipe.peek(1)
                except Exception:  # The caller's own read will meet the same error, and report it.
                    self._has_ended = True
                self._has_peeked.set()

else:

    class Arrivals:
        """Waits for a pipe's next bytes."""

        def __init__(self, pipe: io.BufferedReader) -> None:
            self._pipe = pipe

        def wait(self, seconds: float | None) -> bool:
            """Return True once `read1` would not block, or False if that takes longer than `seconds`."""
            # Without a time limit, the read does the waiting. `select` can't see bytes that are buffered already.
            return seconds is None or bool(select.select([self._pipe], [], [], seconds)[0])
