"""Stopping on Ctrl-C, SIGTERM or SIGHUP.

A handler that raises is not enough: Python drops an exception raised in a weakref callback, an import can turn it
into another, and no handler runs during a long library call. So the signals are blocked in every thread, and one
thread waits for them, removes the temporary files and ends the process.
"""

import _thread
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_STACK_BYTES = 1 << 19


def watch() -> None:
    """Call this before any other thread starts, since threads inherit the blocked signals."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    # One that is ignored, as under nohup, stays blocked too, because Polars installs a handler regardless.
    heeded = {number for number in _STOP_SIGNALS if signal.getsignal(number) is not signal.SIG_IGN}

    from pca_cli.system import temporary

    def stop_if_signalled() -> None:
        for number in signal.sigpending() & heeded:
            _stop(number)

    temporary.stop_if_signalled = stop_if_signalled
    if heeded:
        usual_stack = _thread.stack_size(_STACK_BYTES)
        try:
            _thread.start_new_thread(lambda: _stop(signal.sigwait(heeded)), ())
        finally:
            _thread.stack_size(usual_stack)


def leave(status: int) -> NoReturn:
    """End the process at once: every file is closed, and unloading the libraries would only take time."""
    from pca_cli.system import temporary

    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    temporary.stop_if_signalled()
    _remove_temporary_files()
    os._exit(status)


def _stop(number: int) -> NoReturn:
    try:
        import ctypes

        # The other threads run on for a moment, and may complain of the files that are going.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        _remove_temporary_files()
        # Die of the signal itself, so that a shell ends its loop too. Python lets only its main thread reset a handler.
        ctypes.CDLL(None).signal(number, None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
        signal.raise_signal(number)
    finally:
        os._exit(128 + number)  # a container's first process doesn't die of its own signals


def _remove_temporary_files() -> None:
    from pca_cli.system import temporary

    temporary.lock.acquire()  # never released, so that no other thread makes or replaces a file
    temporary.remove_all()
    if "matplotlib" in sys.modules:  # without a writable home, it has a temporary folder that it removes at exit
        import atexit

        atexit._run_exitfuncs()
