"""Stopping on Ctrl-C, SIGTERM or SIGHUP, or when a console window is closed.

A handler that raises is not enough: Python drops an exception raised in a weakref callback, an import can turn it
into another, and no handler runs during a long library call. So another thread removes the temporary files and ends
the process. Windows starts that thread itself. Elsewhere the signals are blocked, and the thread waits for them.
"""

import _thread
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

_STACK_BYTES = 1 << 19
_STATUS_CONTROL_C_EXIT = 0xC000013A - (1 << 32)  # as a signed number
_MATPLOTLIB_FOLDER_AT_START = os.environ.get("MPLCONFIGDIR")


def leave(status: int) -> NoReturn:
    """End the process at once: every file is closed, and unloading the libraries would only take time."""
    from pca_cli.system import temporary

    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    temporary.stop_if_signalled()
    _remove_temporary_files()
    os._exit(status)


if sys.platform == "win32":

    def watch() -> None:
        """Start heeding Ctrl-C, Ctrl-Break and the closing of the console."""
        from pca_cli.system import windows

        windows.on_console_event(_stop)

    def _stop(event: int) -> NoReturn:
        try:
            _silence_stderr()
            _remove_temporary_files()
        finally:
            os._exit(_STATUS_CONTROL_C_EXIT)

else:
    _STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}

    def watch() -> None:
        """Start heeding the signals. Call this before any other thread starts, since threads inherit blocked ones."""
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        # A signal that is ignored, as under nohup, stays blocked too, because Polars installs a handler regardless.
        heeded = {number for number in _STOP_SIGNALS if signal.getsignal(number) is not signal.SIG_IGN}

        from pca_cli.system import temporary

        received: set[int] = set()  # A signal that the thread has taken is no longer pending.

        def stop_if_signalled() -> None:
            for number in (signal.sigpending() & heeded) | received:
                _stop(number)

        def wait_and_stop() -> None:
            received.add(number := signal.sigwait(heeded))
            _stop(number)

        temporary.stop_if_signalled = stop_if_signalled
        if heeded:
            usual_stack = _thread.stack_size(_STACK_BYTES)
            try:
                _thread.start_new_thread(wait_and_stop, ())
            finally:
                _thread.stack_size(usual_stack)

    def _stop(number: int) -> NoReturn:
        try:
            import ctypes

            _silence_stderr()
            _remove_temporary_files()
            # Die of the signal, so that a shell ends its loop too. `signal.signal` works only in the main thread.
            ctypes.CDLL(None).signal(number, None)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
            signal.raise_signal(number)
        finally:
            os._exit(128 + number)  # a container's first process doesn't die of its own signals


def _silence_stderr() -> None:
    """Discard further messages: the other threads run on for a moment, and may complain of the files that go."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _remove_temporary_files() -> None:
    from pca_cli.system import temporary

    temporary.lock.acquire()  # never released, so that no other thread makes or replaces a file
    # Without a writable home, matplotlib makes a temporary folder and names it in this variable.
    folder = os.environ.get("MPLCONFIGDIR", "")
    if folder != _MATPLOTLIB_FOLDER_AT_START and os.path.basename(folder).startswith("matplotlib-"):
        temporary.record(folder)
    temporary.remove_all()
