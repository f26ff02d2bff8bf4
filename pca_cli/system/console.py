"""The standard streams, and whether they lead to a terminal."""

import io
import sys
from typing import IO, Any


def write_utf8() -> None:
    """Make stdout and stderr write UTF-8 and line feeds. On Windows, a pipe or a file would get the code page."""
    if sys.platform == "win32":
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper) and not is_terminal(stream):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def is_terminal(stream: IO[Any]) -> bool:
    if sys.platform == "win32" and stream.isatty():  # There, `isatty` is true of NUL too.
        from pca_cli.system import windows

        return windows.is_console(stream.fileno())
    return stream.isatty()
