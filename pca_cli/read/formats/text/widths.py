"""Refusing lines that are not as wide as the table, with the fix that suits each kind."""

from collections.abc import Callable

import numpy as np

from pca_cli.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.read.formats.text.quotes import require_sound_quotes
from pca_cli.read.formats.text.records import SPACES, Records, scan, without_flags
from pca_cli.wording import counted, quoted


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
    rows_from: Callable[[int], int | None] | None = None,
) -> None:
    """Refuse the text if a record, from `first` on, isn't one whole row.

    `is_last` says that the records reach the end of the input, less the `skip_footer` rows that were cut off already.
    `header` is the header's record, if it is among them. `rows_from` is as in `Origin`.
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
    line = first_line + int(records.lines[record])
    text = records.data[records.start(record) : records.start(record + 1)]
    if records.sep == SPACES and found > width and scan(without_flags(text, width), SPACES).widths[0] == width:
        fix = "If the words after the last number are a flag, drop them with --ignore-suffix."
    elif wrong[0] == 0 and (header is not None or rows_from is None):  # A later block may start anywhere.
        if header is not None and header < record and len(wrong) == 1 < len(rest):
            fix += f" If the line holds units, skip it with --skip-after-header {record - header}."
    elif is_last and _ends_table(records, rest, width):
        fix = f"If the table ends above this line, leave out the rest with {footer}."
    elif is_last and len(rest) == 1:
        fix += f" If the file was cut short, or this is a note, leave it out with {footer}."
    elif not records.share_of_numbers(record):
        fix = "If this is a note, remove it. If another table starts here, put each in a file of its own"
        if rows_from is not None and not is_last and (_ends_table(records, rest, width) or records.blank[record - 1]):
            fix += f", or leave out the rest with {footer_option(rows_from(line))}"
        fix += "."
    raise WidthError(
        f"{name}, line {line}: {counted(found, 'cell')} where the table "
        f"has {width:,}: {quoted(records.text(record))}.\n{fix}"
    )


def footer_option(count: int | None) -> str:
    """Return the option that skips the last `count` rows. The rest of a pipe can't be counted."""
    return "--skip-footer and the number of rows from here on" if count is None else f"--skip-footer {count}"


def _ends_table(records: Records, rest: Indices, width: int) -> bool:
    """Say whether notes or another table start at the first of these records. A lone note amid rows ends nothing."""
    whole_rows = rest[records.widths[rest] == width]
    if not len(whole_rows):
        return records.share_of_numbers(rest[0]) < 0.5 or bool(records.blank[rest[0] - 1])
    is_header = not records.share_of_numbers(whole_rows[0])
    return is_header and records.share_of_numbers(rest[0]) < 0.5
