"""What depends on the user's shell: how an argument is quoted, and who expands wildcards."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache

_WINDOWS_SHELLS = ("cmd.exe", "powershell.exe", "pwsh.exe")
_BARE_ON_WINDOWS = re.compile(r"[\w:/\\][\w.:/\\=+-]*|--?\w[\w-]*|[-.]")
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["“”„$`%!]|\\$')  # to cmd or to PowerShell

_quotes_for_windows = False


def quote_for_users_shell() -> None:
    """Make `quote` suit the shell that started this process. Python callers keep POSIX quotes, which are reworded."""
    global _quotes_for_windows
    _quotes_for_windows = sys.platform == "win32" and "MSYSTEM" not in os.environ  # Git Bash and MSYS2 set MSYSTEM.


def quote(text: str) -> str:
    """Quote `text` so that it can be pasted into a shell as one argument."""
    if not _quotes_for_windows:
        return shlex.quote(text)
    if _BARE_ON_WINDOWS.fullmatch(text):
        return text
    if text and not _SPECIAL_IN_DOUBLE_QUOTES.search(text):
        return f'"{text}"'
    if _windows_shell() == "cmd.exe":
        return _quote_for_cmd(text)
    return _quote_for_powershell(text, is_legacy=_windows_shell() == "powershell.exe")


def join(words: Iterable[str]) -> str:
    """Return the command line that gives these words."""
    return " ".join(map(quote, words))


def _quote_for_cmd(text: str) -> str:
    """Quote `text` for cmd. An inner quote is doubled, which keeps cmd and the program agreed on what is quoted."""

    def in_quotes(part: str) -> str:
        part = re.sub(r'\\+(?="|$)', r"\g<0>\g<0>", part)  # Before a quote, a backslash would be an escape.
        return '"' + part.replace('"', '""') + '"'

    # cmd expands %NAME% even in quotes, but only if there is such a variable. Quotes around NAME make it another.
    if any(name in os.environ for name in re.findall("%([^%:]+)", text)):
        return "%".join(map(in_quotes, text.split("%")))
    return in_quotes(text)


def _quote_for_powershell(text: str, is_legacy: bool) -> str:
    """Quote `text` for PowerShell. Windows PowerShell 5, the legacy one, escapes nothing when it starts a program."""
    if is_legacy:
        text = re.sub(r'(\\*)"', r'\1\1\\"', text)
        if re.search(r"\s", text):  # It will add double quotes, and a last backslash would escape the second.
            text = re.sub(r"\\+$", r"\g<0>\g<0>", text)
        text = text or '""'
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def expand_wildcards(paths: Sequence[str]) -> list[str]:
    """Replace each path that has * or ? with the files that it matches. Only Windows's shells leave this undone."""
    if sys.platform != "win32":
        return list(paths)
    expanded = []
    for path in paths:
        matches = []
        if "*" in path or "?" in path:
            import glob

            matches = sorted(glob.glob(path.replace("[", "[[]")))  # On Windows, brackets are ordinary in names.
        expanded += matches or [path]
    return expanded


@cache
def _windows_shell() -> str:
    """Return the name of the nearest shell among this process's ancestors, or cmd.exe if there is none."""
    import psutil

    with suppress(psutil.Error, OSError):
        ancestor = psutil.Process()
        while (ancestor := ancestor.parent()) is not None:
            if (name := ancestor.name().lower()) in _WINDOWS_SHELLS:
                return str(name)
    return "cmd.exe"
