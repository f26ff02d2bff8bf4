"""Refusing lines that are not as wide as the table, with the fix that suits each kind."""

import re

import numpy as np

from pca_cli.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.read.formats.text.detect.separator import find_separator, share_of_numbers
from pca_cli.read.formats.text.quotes import require_sound_quotes
from pca_cli.read.formats.text.records import SPACES, Records, scan
from pca_cli.wording import counted, quoted

_TABLE_ROWS = 8  # so many lines of numbers above a header are a table of their own
_PROSE_LINES, _MOST_PROSE_LINES = 5, 500


class WidthError(PcaError):
    """A line is not as wide as the table. The message has the problem on one line, and the fix on the next."""


def require_width(
    records: Records,
    width: int,
    name: str,
    first_line: int,
    first: int = 0,
    is_last: bool = False,
    skip_footer: int = 0,
    header: int | None = None,
) -> None:
    """Refuse the text if a record, from `first` on, isn't one whole row.

    `is_last` says that the records reach the end of the input, less the `skip_footer` rows that were cut off already.
    `header` is the header's record, if it is among them.
    """
    require_sound_quotes(records, width, name, first_line, first)
    rows = np.flatnonzero(~records.blank[first:]) + first
    if not len(wrong := np.flatnonzero(records.widths[rows] != width)):
        return
    rest = rows[wrong[0] :]
    record, found = int(rest[0]), int(records.widths[rest[0]])
    fix = "Quote any cell that holds the separator" if found > width else "Add the missing cells"
    fix += ", or check --sep."
    footer = f"--skip-footer {skip_footer + len(rest)}"
    if wrong[0] == 0:
        if header is not None and header < record and len(wrong) == 1 < len(rest):
            fix += f" If the line holds units, skip it with --skip-after-header {record - header}."
    elif is_last and _ends_table(records, rest, width):
        fix = f"If the table ends above this line, leave out the rest with {footer}."
    elif is_last and len(rest) == 1:
        fix += f" If the file was cut short, or this is a note, leave it out with {footer}."
    elif not share_of_numbers(records, [record]):
        fix = "If this is a note, remove it. If another table starts here, put each in a file of its own."
    raise WidthError(
        f"{name}, line {first_line + records.lines[record]}: {counted(found, 'cell')} where the table "
        f"has {width:,}: {quoted(records.text(record))}.\n{fix}"
    )


def refuse_changed_width(records: Records, start: int, name: str, first_line: int) -> None:
    """If a header and rows of another width run straight into the rows at `start`, those are the ones at fault."""
    width, top = int(records.widths[start - 1]), start
    while top and records.widths[top - 1] == width and not records.blank[top - 1]:
        top -= 1
    if width > 1 and start - top > 1:
        header, above, below = (share_of_numbers(records, [record]) for record in (top, start - 1, start))
        if not header and above and below:
            require_width(records, width, name, first_line, top)


def require_only_titles(records: Records, start: int, has_header: bool, name: str, first_line: int) -> None:
    """Refuse the lines above the table, which starts at the record `start`, if they may be more than titles."""
    above = np.flatnonzero(~records.blank[:start] & (records.widths[:start] > 1)).tolist()
    line, width = first_line + int(records.lines[start]), int(records.widths[start])
    if has_header:
        if len(above) >= _TABLE_ROWS <= sum(share_of_numbers(records, [record]) > 0.6 for record in above[-200:]):
            raise PcaError(
                f"{name}, line {line}: a table of {width:,} columns starts here, below one of another "
                f"width.\nRead this one with --skip-rows {line - 1}, or put each in a file of its own."
            )
        return
    for record in reversed(above):  # with no header, a line of several cells may be one, or a row that doesn't fit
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
    """How many lines of comments or prose stand above the table that `head` ends with, or else 0.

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
    is_prose = np.mean([share_of_numbers(records, [row]) < 0.5 for row in rows[:start].tolist()]) > 0.5
    is_prose &= np.bincount(records.widths[rows[:start]])[2:].max(initial=0) < 0.7 * start  # or it is another table
    return int(records.lines[rows[start]]) if is_prose and share_of_numbers(records, rows[-1:].tolist()) > 0.5 else 0


def _ends_table(records: Records, rest: Indices, width: int) -> bool:
    """Do notes, or another table, start at the first of these records? A lone note amid the rows ends nothing."""
    whole_rows = rest[records.widths[rest] == width]
    if not len(whole_rows):
        return share_of_numbers(records, rest[:1].tolist()) < 0.5 or bool(records.blank[rest[0] - 1])
    is_header = not share_of_numbers(records, whole_rows[:1].tolist())
    return is_header and share_of_numbers(records, rest[:1].tolist()) < 0.5
