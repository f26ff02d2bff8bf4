"""--time: finding the column that holds the rows' time, and reading it."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.recipe.expr.compiler import Compiler
from pca_cli.recipe.expr.terms import CLOCK, DATE
from pca_cli.table.block import Block
from pca_cli.table.columns import TimeColumn
from pca_cli.table.sample import EMPTY, NUMBER, Sample
from pca_cli.values import clocks, dates, offsets
from pca_cli.values.numbers import as_numbers, matches
from pca_cli.values.text import as_text
from pca_cli.wording import argument, listing, quoted

FILE_ORDER = "none"  # as the value of --time
OR_FILE_ORDER = f"If the rows already run oldest first, --time {FILE_ORDER} takes them as they come."
_FIRST_VALUES = 5
_FEWEST_FOR_A_COUNTDOWN = 5


def first_time_column(
    compiler: Compiler, candidates: Iterable[str], compact_dates: Collection[str]
) -> TimeColumn | None:
    """Find the first column of dates that vary, or failing that, the first that holds one date throughout.

    `compact_dates` names the number columns that look like 20240115.
    """
    constant = None
    for name in candidates:
        term = compiler.term(name, "--time")
        if term.kind == EMPTY or (term.kind in (NUMBER, CLOCK) and name not in compact_dates):
            continue
        cells = term.series(compiler.head).drop_nulls()
        first = as_text(cells.head(_FIRST_VALUES))
        if matches(first, "^[A-Za-z ,./-]{0,22}[0-9]").all() and (found := _date_column(compiler, name)):
            if len(cells) < 2 or cells.n_unique() > 1:
                return found
            constant = constant or found  # such as the day of the download
    return constant


def time_column(compiler: Compiler, name: str, option: str = "--time") -> TimeColumn:
    """Read the named column as the rows' time. It may hold dates, numbers or times of day."""
    term = compiler.term(name, "--time")
    if found := _date_column(compiler, name):
        return found
    if term.kind in (NUMBER, CLOCK, EMPTY):
        return TimeColumn(name, "number")
    cells = term.series(compiler.head).drop_nulls()
    if matches(as_text(cells), "^[0-9]+$").all():  # a model may remember the column as text
        return TimeColumn(name, "number")
    if np.count_nonzero(~np.isnan(clocks.read_minutes(cells))) * 2 > len(cells):
        return TimeColumn(name, "clock")
    raise PcaError(
        f"{option} {quoted(name)} holds neither dates, times of day nor numbers that pca can read: "
        f"{listing(as_text(cells[:3]).to_list())}."
        "\nIf they are dates, write them as 2024-03-01, or give their format when fitting, as in "
        f"{giving_format(name)}. {OR_FILE_ORDER}"
    )


def giving_format(name: str, form: str = "%d/%m/%Y") -> str:
    """Return the options that make a column of dates in this format the rows' time."""
    return "--derive " + argument(f'when = date(`{name}`, "{form}")') + " --time when"


def refuse_countdown(names: Sequence[str], sample: Sample) -> None:
    """Refuse to take the rows as oldest first if a column of whole numbers falls steadily."""
    if sample.rows < _FEWEST_FOR_A_COUNTDOWN:
        return
    for at in np.flatnonzero(sample.is_number & (sample.values[1] < sample.values[0])).tolist():
        column = sample.values[:, at]
        falls = -np.diff(column)
        if falls.min() > 0 and falls.max() <= 5 * falls.min() and not (column % 1).any():
            raise PcaError(
                f"--diff needs the rows' order. {quoted(names[at])} falls steadily, so they may run newest first.\n"
                f"If it is their time, give --time {argument(names[at])}. {OR_FILE_ORDER}"
            )


def read_times(block: Block, time: TimeColumn) -> Floats:
    """Read dates as microseconds since 1970, and times of day as minutes. A cell that can't be read gives NaN."""
    cells = block.texts[time.name]
    if time.kind == "date":
        local = dates.read_dates(cells, time.formats[0])
        return local - offsets.read_offsets(cells) if time.has_offsets else local
    if time.kind == "clock":
        return clocks.read_minutes(cells)
    return as_numbers(cells, block.origin.number_format)


def _date_column(compiler: Compiler, name: str) -> TimeColumn | None:
    """Read the column as dates, or return None.

    Where day and month are ambiguous, a format that puts the first rows in order is preferred.
    """
    term = compiler.term(name, "--time")
    if term.kind == DATE:
        return TimeColumn(name, "date", [dates.ISO])
    cells, directions = term.series(compiler.head).drop_nulls(), {}  # 1 for rising, -1 for falling, 0 for neither
    for form in compiler.dates.candidates(term):
        stamps = dates.read_instants(cells, form)
        if np.count_nonzero(is_read := ~np.isnan(stamps)) >= 0.9 * len(stamps):
            steps = np.diff(stamps[is_read])
            directions[form] = 1 if (steps >= 0).all() else -1 if (steps <= 0).all() else 0
    formats = [form for form in directions if directions[form]] or list(directions)
    if len(formats) == 1:
        compiler.dates.formats.setdefault(term.text, formats[0])  # so that it is announced, and saved in the model
    if not formats:
        return None
    return TimeColumn(name, "date", formats, {1, -1} <= set(directions.values()), offsets.has_offsets(cells))
