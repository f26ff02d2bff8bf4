"""Putting names, counts and lists into the words of a message."""

import os
import re
from collections.abc import Mapping, Sequence

from pca_cli.system import shell

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, longest: int | None = None) -> str:
    """Spell out control characters, so that a user's text can't steer a terminal or break a line."""
    if longest is not None and len(text) > longest:
        text = text[: longest - 1] + "…"
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def path_text(path: str) -> str:
    """Return a path as printable text. It is read as UTF-8, which it nearly always is, even under an ASCII locale."""
    return printable(os.fsencode(path).decode(errors="replace"))


def quoted(text: str) -> str:
    return f'"{printable(text, 80)}"'


def argument(text: str) -> str:
    """Return the text as it would be typed after an option, in the user's shell."""
    return shell.quote(printable(text, 80))


def listing(items: Sequence[str], most: int = 12) -> str:
    """List the first `most` items, and count the rest."""
    shown = ", ".join(printable(item, 60) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def by_reason(reasons: Mapping[str, str]) -> str:
    """List names with the reason for each, as in "id, name (text); year (dates)"."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return "; ".join(f"{listing(each)} ({reason})" for reason, each in names.items())


def either(*fixes: str | None) -> str:
    """Join the fixes that are given into one sentence, with "or" before the last."""
    *first, last = filter(None, fixes)
    sentence = f"{', '.join(first)}, or {last}." if first else f"{last}."
    return sentence[0].upper() + sentence[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
