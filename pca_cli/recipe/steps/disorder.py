"""What to tell the user when --diff can't put the rows in order. Each fix must give the right result as printed."""

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.read.layout.identifiers import DATE_PART
from pca_cli.recipe.selection.time_column import FILE_ORDER, OR_FILE_ORDER, giving_format
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns, TimeColumn
from pca_cli.table.sample import TEXT
from pca_cli.values import clocks, dates
from pca_cli.values.text import as_text
from pca_cli.wording import argument, quoted

_PARTS_OF_A_YEAR = {"quarter": 4, "month": 12, "week": 53}
_HOUR = 60 * dates.MINUTE


def unreadable_time(time: TimeColumn, block: Block, row: int) -> PcaError:
    """Describe the first row of a block whose time is missing or can't be read."""
    text, line, header = as_text(block.texts[time.name])[row], int(block.lines[row]), block.origin.header_row
    problem = "the time is missing" if text is None else f"{quoted(text)} is not a time like those above it"
    fix = "Fix the cell, or leave its row out: with --skip-footer N if it is at the end, or else with --filter."
    if header and line == header + 1:
        problem = problem.replace("above", "below")
        fix = "Fix the cell, or skip its row with --skip-after-header 1."
    return PcaError(f"{block.origin.place(line, time.name)}: {problem}, so --diff can't place the row.\n{fix}")


def out_of_order(columns: Columns, time: TimeColumn, rows: Block, row: int, is_oldest_first: bool) -> str:
    """Say how `row` breaks the order of the rows above it, and what to do. `rows` also holds its neighbours."""
    times = rows.numbers[time.name]
    text = quoted(as_text(rows.column(time.name))[row])
    is_repeat = times[row] == times[row - 1]
    if is_repeat:
        problem = f"{text} is also the time of the row above, so --diff can't order the two."
    else:
        problem = f"{text} is out of order: the rows above it run {'oldest' if is_oldest_first else 'newest'} first."
    if (series := _column_of_series(columns, time, rows)) is not None:
        fix = f"Each value of {quoted(series)} seems to have its own series. {_pivoting(time, series)}"
    elif is_repeat and (finer := _finer_time(columns, time, rows)) is not None:
        fix = f"Name a finer time, with --derive {argument(f'when = {finer}')} --time when."
    else:
        fix = _fix_for_one_series(time, times[row - 1 : row + 1])
        if (series := _possible_column_of_series(columns, time, rows, row)) is not None:
            fix = (
                f"Does each value of a column such as {quoted(series)} have its own series? "
                f"{_pivoting(time, series)}\nIf there is only one series: {fix[0].lower()}{fix[1:]}"
            )
    return f"{problem}\n{fix}"


def _column_of_series(columns: Columns, time: TimeColumn, rows: Block) -> str | None:
    """Find the column, such as a ticker, that tells apart the rows that share a time, and has few values itself."""
    times, counts = pl.Series(rows.numbers[time.name]), dict[str, int]()
    if times.n_unique() > 0.75 * rows.rows:
        return None
    for name in _may_name_series(columns, time, rows):
        cells = as_text(rows.column(name))
        if pl.DataFrame({"time": times, "series": cells}).n_unique() >= 0.95 * rows.rows:
            counts[name] = cells.n_unique()
    fewest = min(counts, key=counts.__getitem__, default=None)
    return fewest if fewest is not None and 2 * counts[fewest] <= rows.rows else None


def _possible_column_of_series(columns: Columns, time: TimeColumn, rows: Block, row: int) -> str | None:
    """Find a column of repeated values that changes at `row`, or else a column of text that wasn't loaded."""
    for name in _may_name_series(columns, time, rows):
        cells = as_text(rows.column(name))
        if cells[row] != cells[row - 1] and 2 * cells.n_unique() <= rows.rows:
            return name
    texts = (name for name, reason in columns.left_out.items() if reason == TEXT)
    return next((name for name in texts if name not in rows.texts and name not in rows.coded), None)


def _may_name_series(columns: Columns, time: TimeColumn, rows: Block) -> list[str]:
    """List the loaded columns that are neither fitted nor a part of the time."""
    others = {*columns.fitted, time.name}
    return [
        name
        for name in {**rows.texts, **rows.coded}
        if name not in others
        and name.lower() not in _PARTS_OF_A_YEAR
        and columns.left_out.get(name) != DATE_PART
        and not _holds_clocks(rows.column(name))
    ]


def _finer_time(columns: Columns, time: TimeColumn, rows: Block) -> str | None:
    """Return an expression that adds the month or quarter to a year, or the time of day to a date, if there is one."""
    if time.kind == "date" and not (rows.numbers[time.name] % dates.DAY).any():
        found = (f'`{time.name}` + " " + `{name}`' for name, cells in rows.texts.items() if _holds_clocks(cells))
        return next(found, None)
    for name in columns.table.all:
        is_number = columns.left_out.get(name) != TEXT
        if time.kind == "number" and is_number and (count := _PARTS_OF_A_YEAR.get(name.lower())):
            return f"`{time.name}` + ({name} - 1) / {count}"
    return None


def _holds_clocks(cells: pl.Series) -> bool:
    return not np.isnan(clocks.read_clocks(as_text(cells.head(1)))).any()


def _pivoting(time: TimeColumn, series: str) -> str:
    options = f"--group-by {argument(time.name)} --pivot {argument(series)} --agg mean"
    return f"Give each series its own columns by fitting with {options}."


def _fix_for_one_series(time: TimeColumn, pair: Floats) -> str:
    """Choose the fix for two neighbouring times. Grouping sorts them, so it is offered only if they are certain."""
    name, step = time.name, abs(pair[1] - pair[0])
    grouping = f"--group-by {argument(name)} --agg mean"
    if time.kind == "clock":
        return f"If the rows span several days, join the date to the time with --derive. {OR_FILE_ORDER}"
    if time.kind == "number" and step:
        options = giving_format(name, "%d%m%y")
        return f"If these are dates such as 311224, give their format when fitting: {options}. If not, sort the file."
    if len(time.formats) > 1:
        options = giving_format(name, time.formats[0])
        return f"The dates could be {' or '.join(time.formats)}. Say which, as in {options}."
    if any("%y" in form for form in time.formats) and step > 50 * 365 * dates.DAY:
        return f"The years 69 to 99 are taken to be in the 1900s, so write the years in full. {OR_FILE_ORDER}"
    if time.kind == "date" and not time.has_offsets and step <= _HOUR and _is_when_clocks_go_back(pair.min()):
        return (
            "The clocks may have gone back an hour. Write the times with their offsets, as in 02:00:00+01:00, or give "
            f"--time {FILE_ORDER} if the rows run oldest first."
        )
    if step:
        return f"Sort the file, or have the rows sorted with {grouping}."
    return f"Name a finer --time, or make one row of each time with {grouping}. {OR_FILE_ORDER}"


def _is_when_clocks_go_back(stamp: float) -> bool:
    """Say whether a local time is on a Sunday from 01:00 to 04:00, when most countries end their summer time."""
    moment = dates.as_timestamps(np.array([stamp]))[0]
    return bool(moment.weekday() == 6 and 1 <= moment.hour < 4)
