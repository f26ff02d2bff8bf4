"""What a model remembers of the rows that were skipped, so that a later table loses only rows like those."""

import re
import zlib
from collections.abc import Iterable, Sequence

from pca_cli.options import Detected

MOST_LINES, _WORDS_COMPARED = 1000, 50


def fingerprint(lines: Iterable[str]) -> int:
    """Return a checksum of the words and digits in some lines, whatever their order and their separators."""
    return zlib.crc32(" ".join(sorted(re.findall(r"\w+", " ".join(lines)))).encode())


def words_in(line: str) -> list[str]:
    return re.findall(r"[^\W\d]+", line[:2000].lower())[:_WORDS_COMPARED]


def is_like_training(line: str, detected: Detected) -> bool:
    """Say whether most words of a line stood under the training file's header. Without a model, any line may."""
    if detected.words_below_header is None:
        return True
    words = words_in(line)
    return not words or sum(word in detected.words_below_header for word in words) * 2 > len(words)


def rows_above(lines: Sequence[str], detected: Detected) -> int | None:
    """Return how many of the first `lines` a model's --skip-rows should skip, or None if it doesn't apply."""
    count, saved = detected.skipped_above or (0, 0)
    if not 0 < count < len(lines):
        return None
    if not detected.header:
        are_same = fingerprint(lines[: min(count, MOST_LINES)]) == saved
        return count if are_same or not any(map(_is_mostly_numbers, lines[:count])) else None
    for at in (count, *range(len(lines))):
        if fingerprint([lines[at]]) == saved:
            return at
    return count if words_in(lines[count]) and not re.search(r"\b\d+\b", lines[count]) else None


def _is_mostly_numbers(line: str) -> bool:
    return len(re.findall(r"\d+", line)) > len(words_in(line))
