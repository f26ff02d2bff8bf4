"""Which character separates the cells, and how many cells make a row."""

import re
from typing import NamedTuple

import numpy as np

from pca_cli.read.formats.text.records import SPACES, Records, scan
from pca_cli.table import sizes
from pca_cli.values.numbers import NUMBER_WITH_COMMA

_SEPARATORS = ("\t", ";", "|", ",", SPACES)  # on equal evidence, the one least likely to be part of a cell
_VECTOR = re.compile(rb"\[[-+0-9.eEna,; \r\n]{3,}\]")
_JUDGED_ROWS, _QUICK_BYTES = 10, 1 << 15


class _Evidence(NamedTuple):
    """For one separator. The fields are in order of weight."""

    has_numbers: bool = False
    even_rows: float = 0.0  # the share of the rows that have the usual width
    numbers: float = 0.0  # the share of the cells that are numbers


def find_separator(head: bytes, quote: str | None) -> str:
    """Return the separator that gives numbers, in rows of equal width."""
    if b"[" in head:  # the marks and spaces in a vector part no cells
        head = _VECTOR.sub(b"0", head)
    if len(head) > 2 * _QUICK_BYTES:  # its start is usually enough
        sep = find_separator(head[:_QUICK_BYTES], quote)
        records = scan(head[:_QUICK_BYTES], sep, quote)
        if len(records.ends) > sizes.HEAD_ROWS and sep != SPACES and _evidence(records) > (True, 0.95):
            return sep
    present = [sep for sep in _SEPARATORS if sep.encode() in head]
    if len(present) < 2 and present != [SPACES]:
        return present[0] if present else ","
    scores = {sep: _evidence(scan(head, sep, quote)) for sep in present}
    if SPACES in scores and any(_beats_spaces(head, sep, scores[sep], scores[SPACES]) for sep in present[:-1]):
        present.remove(SPACES)
    best = max(present, key=scores.__getitem__)
    is_credible = best != SPACES or scores[best].has_numbers or len(present) > 1 or b'" "' in head[:1000]
    return best if scores[best].even_rows and is_credible else ","


def _evidence(records: Records) -> _Evidence:
    width, widths = usual_width(records), records.widths[~records.blank]
    if width < 2:
        return _Evidence()
    full = np.flatnonzero((records.widths == width) & ~records.blank)
    numbers = records.share_of_numbers(*full[len(full) // 2 :][:_JUDGED_ROWS])
    first = int(np.argmax(widths == width))
    has_short_header = first > 0 and widths[first - 1] == width - 1 > 1
    return _Evidence(numbers > 0, (len(full) + has_short_header) / len(widths), numbers)


def _beats_spaces(head: bytes, sep: str, ours: _Evidence, spaces: _Evidence) -> bool:
    """Say whether `sep` is likelier than spaces, which often just stand inside cells or pad them."""
    if not ours.has_numbers:  # "word<tab>1 2 3" is split on spaces, but "Plot 86<tab>red" is not
        is_only_even = ours.even_rows == 1 > spaces.even_rows
        return is_only_even or (ours.even_rows >= max(0.9, spaces.even_rows) and spaces.numbers < 0.5)
    if sep == ",":  # which may instead be a mark inside numbers that spaces separate
        words = [word.decode(errors="replace") for word in head[-4000:].replace(b'"', b"").split() if b"," in word]
        if sum(re.fullmatch(NUMBER_WITH_COMMA, word) is not None for word in words) * 2 > len(words):
            return False
    is_even = ours.even_rows >= min(0.9, spaces.even_rows)
    return is_even or (ours.even_rows > 0.6 and ours.numbers >= spaces.numbers)


def usual_width(records: Records) -> int:
    """Return the width that most cells stand in, so that a few wide rows outweigh many short notes."""
    widths = records.widths[~records.blank]
    if not len(widths) or widths.min() == widths.max():
        return int(widths.max(initial=0))
    widths, counts = np.unique(widths, return_counts=True)
    if counts.max() > sizes.HEAD_ROWS and counts.max() > 0.9 * counts.sum():
        return int(widths[counts.argmax()])
    return int(widths[::-1][(widths * counts)[::-1].argmax()])
