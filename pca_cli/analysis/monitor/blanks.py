"""Columns that go blank for a long stretch. Where gaps are filled, nothing else would show a dead sensor."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pca_cli.analysis.analyses.adequacy import ColumnQuality
from pca_cli.analysis.model import Model
from pca_cli.analysis.monitor.places import Place, bare_rows, places_of, runs_backwards
from pca_cli.recipe.steps.missing import cell_names
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, listing

FEWEST_BLANK_ROWS = 20  # a shorter stretch may only be a gap
_CHANCE = 1e-6  # of so many gaps in a row, at the column's rate of gaps in training
_MOST_LISTED = 3


class BlockGaps(NamedTuple):
    """The stretches of gaps in a block that are long, or that may go on in a neighbouring block."""

    rows: int
    stretches: list[list[int]]  # each is a column, and its first and last rows
    places: dict[int, Place]  # of those rows

    @classmethod
    def of(cls, block: Block, columns: Columns) -> "BlockGaps":
        if block.gaps is None:
            return cls(block.rows, [], {})
        padded = np.pad(block.gaps.T, ((0, 0), (1, 1))).ravel()
        column, edges = np.divmod(np.flatnonzero(padded[1:] != padded[:-1]), block.rows + 2)
        first, last = edges[::2], edges[1::2] - 1
        matters = (last + 1 - first >= FEWEST_BLANK_ROWS) | (first == 0) | (last == block.rows - 1)
        stretches = np.column_stack((column[::2], first, last))[matters]
        ends = np.unique(stretches[:, 1:])
        places = places_of(bare_rows(block, columns, ends), columns)
        return cls(block.rows, stretches.tolist(), dict(zip(ends.tolist(), places, strict=True)))


class _Stretch(Struct):
    column: int
    start: int  # a row number, from 0
    first: Place
    last: Place
    rows: int = 0
    is_reported: bool = False


class Blanks:
    """Keeps each column's longest stretch of gaps and its current stretch, from the blocks in their order."""

    def __init__(self, model: Model, columns: Columns, inputs: str) -> None:
        self._columns, self._inputs, self._rows = columns, inputs, 0
        self._current: dict[int, _Stretch] = {}
        self._longest: dict[int, _Stretch] = {}
        # A column that is seldom read, such as a laboratory's result, is allowed longer stretches.
        seen = model.find(ColumnQuality) or ColumnQuality()
        rates = np.zeros(len(columns.fitted)) if seen.missing is None else seen.missing / max(seen.rows, 1)
        with np.errstate(divide="ignore"):
            self._too_long = np.maximum(np.log(_CHANCE) / np.log(rates), FEWEST_BLANK_ROWS)

    def add(self, gaps: BlockGaps) -> None:
        if not gaps.rows:
            return
        before, self._current = self._current, {}
        for column, first, last in gaps.stretches:
            stretch = before.get(column) if first == 0 else None
            stretch = stretch or _Stretch(column, self._rows + first, gaps.places[first], gaps.places[last])
            stretch.rows, stretch.last = stretch.rows + last + 1 - first, gaps.places[last]
            if last == gaps.rows - 1:
                self._current[column] = stretch
            if not stretch.is_reported and stretch.rows > self._longest.setdefault(column, stretch).rows:
                self._longest[column] = stretch
        self._rows += gaps.rows

    def new_warning(self, more_to_come: bool) -> str | None:
        """Describe the long stretches that aren't yet reported. A column with no values at all has its own warning."""
        names, together = cell_names(self._columns), dict[tuple[int, int], list[_Stretch]]()
        for stretch in (*self._current.values(), *self._longest.values()):
            is_long = stretch.rows >= self._too_long[stretch.column] and (more_to_come or stretch.rows < self._rows)
            if is_long and not stretch.is_reported:
                stretch.is_reported = True
                together.setdefault((stretch.start, stretch.rows), []).append(stretch)
        self._longest = {}
        sentences = []
        for stretches in list(together.values())[:_MOST_LISTED]:
            one, blank = stretches[0], list(dict.fromkeys(names[each.column] for each in stretches))
            if runs_backwards(one.first, one.last, self._columns):
                onset = one.last.as_onset(one.start + one.rows - 1, self._inputs)
            else:
                onset = one.first.as_onset(one.start, self._inputs)
            so_far = " so far" if more_to_come and one.start + one.rows == self._rows else ""
            sentences.append(
                f"{listing(blank)} went blank at {onset} of {onset.file}, and so went unchecked for "
                f"{one.rows:,} rows{so_far}."
            )
        if others := len(together) - len(sentences):
            sentences.append(f"That leaves out {counted(others, 'other blank period')}.")
        return " ".join(sentences) or None
