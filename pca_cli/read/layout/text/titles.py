"""Lines above a text table that may be more than its titles."""

import re
from collections.abc import Callable

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.read.formats.text.records import SPACES, Records, scan
from pca_cli.read.formats.text.widths import footer_option, require_width
from pca_cli.read.layout.start import below_another_table, end_of_other_table
from pca_cli.read.layout.text.separator import find_separator
from pca_cli.wording import counted, quoted

_PROSE_LINES, _MOST_PROSE_LINES = 5, 500


def refuse_changed_width(records: Records, start: int, name: str, first_line: int) -> None:
    """Refuse the rows at `start` if a header and rows of another width run straight into them."""
    width, top = int(records.widths[start - 1]), start
    while top and records.widths[top - 1] == width and not records.blank[top - 1]:
        top -= 1
    if width > 1 and start - top > 1:
        header, above, below = (records.share_of_numbers(record) for record in (top, start - 1, start))
        if not header and above and below:
            require_width(records, width, name, first_line, top)


def require_only_titles(
    records: Records, start: int, has_header: bool, name: str, first_line: int, rows_from: Callable[[int], int | None]
) -> None:
    """Refuse the lines above the table, which starts at the record `start`, if they may be more than titles."""
    above = np.flatnonzero(~records.blank[:start] & (records.widths[:start] > 1))
    line, width = first_line + int(records.lines[start]), int(records.widths[start])
    if has_header:
        if (end := end_of_other_table([records.cells(record).to_list() for record in above[-200:, None]])) is not None:
            footer = footer_option(rows_from(first_line + int(records.lines[above[-200:][end] + 1])))
            raise below_another_table(f"{name}, line", line, width, footer)
        return
    for record in reversed(
        above.tolist()
    ):  # with no header, a line of several cells may be one, or a row that doesn't fit
        text = records.text(record)
        is_padded_title = records.sep not in text.rstrip(records.sep)
        is_prose = records.sep == SPACES and not re.fullmatch(r"[-+0-9.eE\s]+", text) and text.endswith(".")
        if not (text.startswith("#") or is_padded_title or is_prose):
            raise PcaError(
                f"{name}, line {first_line + records.lines[record]}: {quoted(text)} has "
                f"{counted(int(records.widths[record]), 'cell')}, and the rows below it have {width:,} and no "
                f"header.\nMake them match, check --sep, or pass over it with --skip-rows {line - 1}."
            )


def lines_of_prose(head: bytes, sep: str | None, quote: str | None) -> int:
    """Count the lines of comments or prose above the table that `head` ends with, or return 0.

    So much text can outweigh a short table, so here the separator and the width come from the last lines alone.
    """
    records = scan(head, sep or find_separator(b"".join(head.rstrip().splitlines(True)[-3:]) + b"\n", quote), quote)
    rows = np.flatnonzero(~records.blank)
    if not len(rows):
        return 0
    fits = records.widths[rows] == records.widths[rows[-1]]
    start = int(np.flatnonzero(~fits).max(initial=-1)) + 1
    if not _PROSE_LINES <= start <= min(len(rows) - 3, _MOST_PROSE_LINES) or fits[:start].mean() > 1 / 3:
        return 0
    is_prose = np.mean([records.share_of_numbers(row) < 0.5 for row in rows[:start].tolist()]) > 0.5
    is_prose &= np.bincount(records.widths[rows[:start]])[2:].max(initial=0) < 0.7 * start  # or it is another table
    return int(records.lines[rows[start]]) if is_prose and records.share_of_numbers(rows[-1]) > 0.5 else 0
