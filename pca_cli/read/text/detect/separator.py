"""Which character parts the cells, and how many cells make a row."""

import re

import numpy as np

from pca_cli.read.text.records import SPACES, Records, scan
from pca_cli.table import sizes

_SEPARATORS = ("\t", ";", "|", ",", SPACES)  # on equal evidence, the one least likely to be part of a cell
_NUMBER_CELL = rb'[ "]*[-+]?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?[ "]*'


def find_separator(head: bytes) -> str:
    """The one that gives numbers, in rows of equal width."""
    present = [sep for sep in _SEPARATORS if sep.encode() in head]
    if len(present) < 2 and present != [SPACES]:
        return present[0] if present else ","

    def evidence(sep: str) -> tuple[bool, float, float]:
        records = scan(head, sep)
        width, widths = usual_width(records), records.widths[~records.blank]
        if width < 2:
            return False, 0.0, 0.0
        full = np.flatnonzero((records.widths == width) & ~records.blank)
        numbers = share_of_numbers(records, full[len(full) // 2 :][:10].tolist())
        first = int(np.argmax(widths == width))
        has_short_header = first > 0 and widths[first - 1] == width - 1 > 1
        return numbers > 0, (len(full) + has_short_header) / len(widths), numbers

    scores = {sep: evidence(sep) for sep in present}
    # One damaged row mustn't hand the file to the spaces that pad its real separator, or to its tabs as spaces.
    padded = [sep for sep in present if sep == "\t" or 2 * head.count(f"{sep} ".encode()) > head.count(sep.encode())]
    if SPACES in scores and any(
        sep != SPACES and scores[sep][1] > 0.6 and scores[sep][2] >= scores[SPACES][2] > 0 for sep in padded
    ):
        present.remove(SPACES)
    best = max(present, key=scores.__getitem__)
    return best if scores[best][1] and (best != SPACES or scores[best][0] or len(present) > 1) else ","


def share_of_numbers(records: Records, chosen: list[int]) -> float:
    """Roughly, among the first cells of the chosen records, whatever their marks."""
    between = rb"[ \t]+" if records.sep == SPACES else re.escape(records.sep.encode())
    outside_quotes = re.compile(between + rb'(?![^"]*"(?:[^"]*"[^"]*")*[^"]*$)')
    cells = [cell for record in chosen for cell in outside_quotes.split(records.text(record)[:2000].encode())]
    return sum(re.fullmatch(_NUMBER_CELL, cell) is not None for cell in cells) / len(cells)


def usual_width(records: Records) -> int:
    """The width that most cells stand in, so that a few wide rows outweigh many short notes."""
    widths, counts = np.unique(records.widths[~records.blank], return_counts=True)
    if not len(widths):
        return 0
    if counts.max() > sizes.HEAD_ROWS and counts.max() > 0.9 * counts.sum():
        return int(widths[counts.argmax()])
    return int(widths[::-1][(widths * counts)[::-1].argmax()])
