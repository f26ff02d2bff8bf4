"""--missing: what becomes of incomplete rows. Any gaps that remain after this step are filled by the fit."""

from functools import partial
from typing import Any, Self

import numpy as np

from pca_cli.arrays import Indices, Mask
from pca_cli.core.rows import has_no_values
from pca_cli.engine.dataset import Dataset
from pca_cli.engine.stream import Stream
from pca_cli.errors import PcaError
from pca_cli.options import PrepareOptions
from pca_cli.options.shaping import FILLING_RULES, MissingRule
from pca_cli.recipe.steps.step import PreparingStep
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.table.counts import Count
from pca_cli.wording import quoted

_FILLS = {"mean": "gaps are filled with their column's mean", "impute": "gaps are filled by regularised iterative PCA"}


class RowCounts(Count, frozen=True):
    """The rows that reach the fit, after any filtering and grouping, and their gaps."""

    rows: int = 0
    incomplete: int = 0
    unscored: int = 0  # of the incomplete ones
    unfillable: int = 0  # of the incomplete ones: too little is left to fill them from
    gaps: Indices | int = 0  # for each fitted column; 0 as long as no block has had any

    def gaps_by_column(self, columns: Columns) -> Indices:
        return np.zeros(len(columns.fitted), np.intp) + self.gaps


class Missing(PreparingStep, frozen=True, tag="missing"):
    is_costly = False
    is_reversible = True

    rule: MissingRule | None = None  # None is skip, with a warning

    @classmethod
    def fit(cls, dataset: Dataset, options: PrepareOptions) -> Self:
        return cls(options.missing)

    @property
    def fills_gaps(self) -> bool:
        return self.rule in FILLING_RULES

    def attach(self, rows: Stream) -> Stream:
        return rows.then(partial(self._apply, rows.columns), rows.columns, self.is_costly, takes_float32=True)

    def keywords(self) -> dict[str, Any]:
        return {"missing": self.rule}

    def describe(self) -> list[str]:
        return [f"--missing {self.rule}: {_FILLS[self.rule]}"] if self.rule in _FILLS else []

    def _apply(self, columns: Columns, block: Block) -> Block:
        block = block.with_gaps_marked().counting(RowCounts(block.rows))
        if block.gaps is not None:
            # A row that an earlier step left without a score, as --diff does, is not incomplete.
            gaps = block.gaps if block.scored is None else block.gaps & block.scored[:, None]
            incomplete = np.asarray(gaps.any(axis=1))
            if self.rule == "error" and incomplete.any():
                raise _first_gap(block._replace(gaps=gaps), columns)
            is_unfillable = _has_too_little(block, columns) & incomplete
            lost = is_unfillable if self.fills_gaps else incomplete
            # A row's indicators alone must not earn it a score.
            is_blank = is_unfillable if block.scored is None else is_unfillable | ~block.scored
            if columns.indicators and is_blank.any():
                block = block._replace(values=np.where(is_blank[:, None], np.nan, block.values))
            block = block._replace(gaps=gaps, scored=~lost if block.scored is None else block.scored & ~lost)
            block = block.counting(
                RowCounts(
                    rows=block.rows,
                    incomplete=int(np.count_nonzero(incomplete)),
                    unscored=int(np.count_nonzero(lost)),
                    unfillable=int(np.count_nonzero(is_unfillable)),
                    gaps=np.count_nonzero(gaps, axis=0),
                )
            )
        if self.rule == "drop" and block.scored is not None:
            return block.take(block.scored)._replace(scored=None, gaps=None)
        return block


def cell_names(columns: Columns) -> list[str]:
    """Give the name for a gap in each fitted column. An indicator goes by the name of its categorical column."""
    return [columns.indicators.get(name, name) for name in columns.fitted]


def count_cells(columns: Columns) -> int:
    """Count the fitted cells of a row. A categorical column is one cell, however many indicators it has."""
    return len(columns.fitted) - len(columns.indicators) + len(set(columns.indicators.values()))


def _has_too_little(block: Block, columns: Columns) -> Mask:
    """Mark the rows that have no value, or no number where numbers are at least half of the columns."""
    numbers = len(columns.fitted) - len(columns.indicators)
    needed = block.values[:, :numbers] if numbers * 2 >= count_cells(columns) else block.values
    return has_no_values(needed)


def _first_gap(block: Block, columns: Columns) -> PcaError:
    assert block.gaps is not None
    row, column = np.argwhere(block.gaps)[0]
    name = cell_names(columns)[column]
    return PcaError(
        f"{block.origin.place(int(block.lines[row]), name)}: the value is missing, or a step has no result for it.\n"
        f"Fill it in, leave {quoted(name)} out, or choose --missing skip, drop, mean or impute."
    )
