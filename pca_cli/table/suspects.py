"""Rows at the end of a table that are not data: totals and notes."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.errors import PcaError
from pca_cli.table.blocks import SourceBlock
from pca_cli.table.numbers import Floats, Mask

_TOTAL_LABEL = re.compile(r"\b(?:total\w*|sum|suma|summe|somme|gesamt\w*|totaal|all)\b|合计|合計|итого", re.IGNORECASE)


class Ending(NamedTuple):
    """The rows of a file so far: the last one that has numbers, and the sums of those above it."""

    place: str
    rows: int
    above: Floats
    last: Floats
    is_labelled: bool
    is_used: bool = True  # no filter dropped the last row
    notes_below: int = 0

    @classmethod
    def of(cls, block: SourceBlock, passing: Mask) -> "Ending | None":
        row = len(passing) - 1
        if row < 0 or np.isnan(block.numbers[row]).all():
            row = int(np.flatnonzero(~np.isnan(block.numbers).all(axis=1)).max(initial=-1))
        if row < 0:
            return None
        above = block.numbers[:row]
        with np.errstate(all="ignore"):
            if np.isnan(sums := np.ones(row) @ above).any():
                sums = np.fmax(above, 0).sum(axis=0) + np.fmin(above, 0).sum(axis=0)  # these skip NaN, and fast
        place, last = block.origin.place(int(block.lines[row])), block.numbers[row].copy()
        return cls(place, row + 1, sums, last, has_total_label(block, row), bool(passing[row]), len(passing) - row - 1)

    def after(self, earlier: "Ending | None") -> "Ending":
        if earlier is None:
            return self
        with np.errstate(all="ignore"):
            above = self.above + earlier.above + np.nan_to_num(earlier.last)
        return self._replace(rows=self.rows + earlier.rows, above=above)

    def refuse_total(self, skip_footer: int | None) -> None:
        """Once a footer is given, only a row that calls itself a total is refused."""
        if skip_footer == 0 or not self.is_used or (skip_footer and not self.is_labelled):
            return
        telling = ~np.isnan(self.last) & ((self.above != 0) | (self.last != 0))
        # Published totals are often summed before rounding; without a label, only an exact match counts.
        tolerance = 5e-3 if self.is_labelled else 1e-9
        with np.errstate(all="ignore"):
            agreeing = np.count_nonzero(telling & (np.abs(self.last - self.above) <= tolerance * np.abs(self.last)))
        # Among a few small whole numbers, a match in one column can be chance.
        is_no_chance = agreeing > 1 or self.rows > 10 or np.abs(self.last[telling]).max(initial=0) > 100
        matches_exactly = self.rows > 3 and agreeing * 2 > np.count_nonzero(telling) and is_no_chance
        if self.rows > 2 and agreeing if self.is_labelled else matches_exactly:
            raise PcaError(
                f"{self.place}: this row is the total of the rows above it.\nLeave it out with "
                f"--skip-footer {(skip_footer or 0) + self.notes_below + 1}, or keep it with --skip-footer 0."
            )


def is_total_label(text: str | None) -> bool:
    return _TOTAL_LABEL.search(text or "") is not None


def has_total_label(block: SourceBlock, row: int) -> bool:
    return any(is_total_label(text[row]) for text in block.texts[:10] if text.dtype == pl.String)
