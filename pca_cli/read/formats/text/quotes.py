"""Refusing stray quotes, which would otherwise merge rows without a sign."""

import re
from itertools import islice

import numpy as np

from pca_cli.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.read.formats.text.records import LINE_END, Records, count_lines, scan
from pca_cli.values.numbers import MISSING_MARKS
from pca_cli.wording import argument, quoted

_NUMBER = re.compile(r"[^\w\s]{0,3}[0-9][0-9.,eE+-]*%?")
_JUDGED_LINES = 50  # of one record, besides its last
_QUOTE_NONE = "If quotes are ordinary text in this file, give --quote none."


def require_sound_quotes(records: Records, width: int, name: str, first_line: int, first: int = 0) -> None:
    """Refuse the text if its first fault, from the record `first` on, is due to a quote."""
    wrong = (np.flatnonzero((records.widths != width)[first:] & ~records.blank[first:]) + first)[:1]
    stray = records.runaway if records.runaway is not None else records.size
    if stray < len(records.data) and not (len(wrong) and records.ends[wrong[0]] < stray):
        line = first_line + count_lines(records.data[:stray])
        start = LINE_END.split(records.data[stray : stray + 200])[0].decode(errors="ignore")
        fix = "Close it, or remove it. Inside a quoted cell, a quote is written twice."
        if _has_no_quoting(records, first):
            fix = f"{_QUOTE_NONE} Otherwise close the quote, or remove it."
        raise PcaError(
            f"{name}, line {line}: a quote opens a cell and is never properly closed: {quoted(start)}.\n{fix}"
        )
    refuse_swallowed_rows(records, width, name, first_line, wrong)


def refuse_swallowed_rows(records: Records, width: int, name: str, first_line: int, chosen: Indices) -> None:
    """Refuse the first of the chosen records that would be several rows of the table if quotes were text."""
    if not len(chosen):
        return
    lines = scan(records.data, records.sep, None)
    tops, bottoms = records.lines[chosen], np.searchsorted(lines.ends, records.ends[chosen]) + 1
    wide_lines = np.concatenate(([0], np.cumsum((lines.widths == width) & ~lines.blank)))
    is_suspect = wide_lines[bottoms] - wide_lines[tops] > 1
    suspects = np.column_stack((chosen, tops, bottoms))[is_suspect].tolist()
    judged = [
        [line for line in (*range(top, bottom - 1)[:_JUDGED_LINES], bottom - 1) if not lines.blank[line]]
        for _, top, bottom in suspects
    ]
    cells = iter(lines.cells(np.array([line for some in judged for line in some], np.intp)).to_list())
    for (record, top, bottom), some in zip(suspects, judged, strict=True):
        rows = [list(islice(cells, width_found)) for width_found in lines.widths[some].tolist()]
        if _are_rows(rows, width, str(records.quote)):
            fix = _QUOTE_NONE
            if records.widths[record] == width:
                fix += f" If the cell is meant to hold these lines, give --quote {argument(str(records.quote))}."
            raise PcaError(
                f"{name}, line {first_line + top}: a quoted cell runs on to line {first_line + bottom - 1}, and holds "
                f"what look like rows of the table: {quoted(lines.text(top))}.\n{fix}"
            )


def _are_rows(lines: list[list[str]], width: int, quote: str) -> bool:
    """Say whether all lines of a record, or two inside it, have the table's width and numbers in the same columns."""
    if not (wide := [line for line in lines if len(line) == width]):
        return False
    columns = [
        column
        for column in range(width)
        if any(_NUMBER.fullmatch(line[column]) for line in (wide[0], wide[-1]))
        and not any(quote in line[column] for line in (wide[0], wide[-1]))
    ]
    is_row = [
        len(line) == width
        and all(_NUMBER.fullmatch(line[column]) or line[column].lower() in MISSING_MARKS for column in columns)
        for line in lines
    ]
    return bool(columns) and (all(is_row) or sum(is_row[1:-1]) > 1)


def _has_no_quoting(records: Records, first: int) -> bool:
    """Say whether quotes are too few to be a program's quoting, and all lines are equally wide without them."""
    lines = scan(records.data[records.start(min(first, len(records.ends))) :], records.sep, None)
    widths = lines.widths[~lines.blank]
    return len(set(widths.tolist())) == 1 and lines.data.count(str(records.quote).encode()) <= len(widths)
