"""--diff: each row minus the row before it in time."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.engine.dataset import Dataset
from pca_cli.engine.stream import Stream
from pca_cli.errors import PcaError
from pca_cli.options import PrepareOptions
from pca_cli.recipe.selection.time_column import read_times
from pca_cli.recipe.steps.disorder import out_of_order, unreadable_time
from pca_cli.recipe.steps.step import PreparingStep
from pca_cli.table.block import Block, concatenate
from pca_cli.table.columns import Columns, TimeColumn
from pca_cli.table.counts import Count
from pca_cli.wording import quoted

_OLDEST_FIRST, _NEWEST_FIRST = 1, -1


class EarliestRows(Count, frozen=True):
    """The rows that have no row before them, and so no difference."""

    rows: int = 0


class Diff(PreparingStep, frozen=True, tag="diff"):
    needs_time = True

    time: str | None = None  # the column that gave the training rows' order

    @classmethod
    def fit(cls, dataset: Dataset, options: PrepareOptions) -> Self | None:
        time = dataset.columns.time
        return cls(None if time is None else time.name) if options.diff else None

    def attach(self, rows: Stream) -> Stream:
        if (time := rows.columns.time) is None:
            if self.time is not None:
                raise PcaError(
                    f"The model orders --diff by {quoted(self.time)}, and {rows.columns.table.table} has no such "
                    "column.\nName the column of times with --time."
                )
            return rows.in_order(partial(_differences, rows.columns))
        if time.runs_both_ways:
            raise PcaError(
                f"--diff can't order the rows: {quoted(time.name)} could be read as {' or '.join(time.formats)}, and "
                "the two run opposite ways.\nGive more rows, or write the dates as 2024-03-01."
            )
        timed = rows.then(partial(_with_times, time), rows.columns, is_costly=False)
        return timed.in_order(partial(_differences, rows.columns))

    def keywords(self) -> dict[str, Any]:
        return {"diff": True}

    def describe(self) -> list[str]:
        if self.time is None:
            return ["--diff: each row minus the row above it, as there is no time; the first row has no score"]
        return [f"--diff: each row minus the row before it in time ({self.time}); the earliest row has no score"]

    def what_is_lost(self) -> str:
        return "--diff can't be undone, because a model holds no rows to start from: these are the differences."


def _with_times(time: TimeColumn, block: Block) -> Block:
    times = read_times(block, time)
    for row in np.flatnonzero(np.isnan(times))[:1].tolist():
        raise unreadable_time(time, block, row)
    return block._replace(numbers={**block.numbers, time.name: times})


def _differences(columns: Columns, blocks: Iterator[Block]) -> Iterator[Block]:
    """Subtract from each row the row before it in time.

    When the newest row comes first, a block has to wait for the next block, which holds the row before its last.
    """
    time = columns.time
    direction = _OLDEST_FIRST if time is None else 0  # unknown until there are two rows
    previous: Block | None = None
    waiting: Block | None = None
    for block in blocks:
        if not block.rows:
            yield block
            continue
        if time is not None:
            direction = _direction(columns, time, previous, block, direction)
        if waiting is not None:
            yield _subtract(waiting, block.values[0] if direction == _NEWEST_FIRST else None, direction)
        if direction == _OLDEST_FIRST:
            yield _subtract(block, None if previous is None else previous.values[-1], direction)
        previous, waiting = block, None if direction == _OLDEST_FIRST else block
    if waiting is not None:
        yield _subtract(waiting, None, _NEWEST_FIRST)


def _direction(columns: Columns, time: TimeColumn, previous: Block | None, block: Block, direction: int) -> int:
    """Return the direction in which the times run, and refuse a row of the block that doesn't follow it."""
    name, times = time.name, block.numbers[time.name]
    steps = np.sign(np.diff(times if previous is None else np.append(previous.numbers[name][-1], times)))
    if not len(steps):
        return direction
    direction = direction or int(steps[0]) or _OLDEST_FIRST
    for at in np.flatnonzero(steps != direction)[:1].tolist():
        row = at + 1 if previous is None else at
        rows = block if previous is None else concatenate([previous, block])
        problem = out_of_order(columns, time, rows, rows.rows - block.rows + row, direction == _OLDEST_FIRST)
        raise PcaError(f"{block.origin.place(int(block.lines[row]), name)}: {problem}")
    return direction


def _subtract(block: Block, neighbour: Floats | None, direction: int) -> Block:
    """Take the differences in one block. `neighbour` is the row just before its earliest, if there is any."""
    differences, scored = np.empty_like(block.values), None
    values, out = block.values[::direction], differences[::direction]
    np.subtract(values[1:], values[:-1], out=out[1:])
    out[0] = values[0] - (np.nan if neighbour is None else neighbour)
    if neighbour is None:
        scored = np.ones(block.rows, np.bool_)
        scored[::direction][0] = False
        block = block.counting(EarliestRows(1))
    return block._replace(values=differences, scored=scored)
