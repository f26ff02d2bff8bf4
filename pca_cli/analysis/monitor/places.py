"""Remembering where a few rows stood in the input, after their blocks have gone."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.analysis.analyses.judging import is_group
from pca_cli.analysis.analyses.outliers import Onset
from pca_cli.analysis.scoring import row_names
from pca_cli.arrays import Indices
from pca_cli.recipe.selection.time_column import read_times
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.table.source import Origin
from pca_cli.values.text import as_text


class Place(NamedTuple):
    origin: Origin
    line: int
    group: str  # a group's keys; empty for a row of the input
    time: Any  # the cell, in its own type; None if there is none

    def as_onset(self, row: int, inputs: str) -> Onset:
        """Make this place an alarm's onset. A group has no file of its own, so `inputs` stands for the file."""
        time = None if self.time is None else as_text(pl.Series([self.time])).item()
        file = inputs if self.group else self.origin.name
        return Onset(row + 1, file, self.line, self.group or self.origin.within(self.line), time)


def bare_rows(block: Block, columns: Columns, rows: Indices) -> Block:
    """Take these rows, with only what `places_of` needs."""
    names = [*(columns.keys if is_group(block) else ()), *([columns.time.name] if columns.time else ())]
    chosen = pl.Series(rows.astype(np.uint32))
    texts = {name: block.texts[name][chosen] for name in names}  # several times quicker than gather
    return Block(block.origin, block.lines[rows], np.empty((len(rows), 0)), texts)


def places_of(block: Block, columns: Columns) -> list[Place]:
    groups = row_names(block, columns) if is_group(block) else [""] * block.rows
    times = block.texts[columns.time.name].to_list() if columns.time else [None] * block.rows
    return [Place(block.origin, *each) for each in zip(block.lines.tolist(), groups, times, strict=True)]


def runs_backwards(first: Place, last: Place, columns: Columns) -> bool:
    """Tell whether the later of two rows has the earlier time, as in a file with its newest row first."""
    if columns.time is None or first.time is None or last.time is None:
        return False
    cells = {columns.time.name: pl.Series([first.time, last.time], strict=False)}
    times = read_times(Block(first.origin, np.zeros(2, np.intp), np.empty((2, 0)), cells), columns.time)
    # A time of day goes back at every midnight.
    return columns.time.kind != "clock" and bool(times[1] < times[0])
