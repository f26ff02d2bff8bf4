"""Merging the blocks' aggregates into one sorted table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.recipe.expr.keys import warnings_about_zeros
from pca_cli.recipe.expr.sorting import sort_order
from pca_cli.recipe.steps.group.aggregates import Totals, statistics_for
from pca_cli.recipe.steps.group.grouping import AggregatedColumn, Grouping, Partial
from pca_cli.recipe.steps.group.numbering import PairNumbering, ValueNumbering
from pca_cli.recipe.steps.group.pivot import Pivot, PivotPlan
from pca_cli.table.coded import CodedText, Codes
from pca_cli.table.names import Names, unique
from pca_cli.values.numbers import NumberFormat


class GroupedTable(NamedTuple):
    """A row for each group, sorted by key."""

    names: Names  # the keys, then the columns that aren't keys
    keys: list[pl.Series]
    columns: list[str]  # of `values`; a key that is fitted is here too, under its own name
    fitted: list[str]  # those of `columns` that come from fitted columns, and not from kept ones
    values: Floats
    pivot: PivotPlan
    notes: list[str]
    warnings: list[str]


class Groups:
    """The totals of each group and, under --pivot, of each cell, which is a group with one of the pivot's values."""

    def __init__(self, grouping: Grouping) -> None:
        self._grouping = grouping
        self._key_values = [ValueNumbering(column) for column in grouping.key_columns]
        self._key_pairs = [PairNumbering() for _ in grouping.keys[1:]]
        self._cell_pairs = PairNumbering()
        self.number_format = NumberFormat()
        self._whole = [measure for measure in grouping.measures if not measure.is_spread]
        self._spread = [measure for measure in grouping.measures if measure.is_spread]
        self._group_totals = Totals(statistics_for(measure.function for measure in self._whole))
        self._cell_totals = Totals(statistics_for(measure.function for measure in self._spread))

    def add(self, block: Partial) -> None:
        """Add a block's aggregates. Blocks must come in their order, so that sums round alike on every run."""
        if not len(block.keys[0].codes):
            return
        self.number_format = block.number_format
        groups, *others = (
            numbering.number(key.values, block.number_format).take(key.codes)
            for numbering, key in zip(self._key_values, block.keys, strict=True)
        )
        for pairs, numbers in zip(self._key_pairs, others, strict=False):
            groups = pairs.number(groups, numbers)
        self._group_totals.add(groups, block.aggregates)
        if self._grouping.pivot is not None:
            self._cell_totals.add(self._cell_pairs.number(groups, others[-1]), block.aggregates)

    def finish(self, saved: PivotPlan | None) -> GroupedTable:
        """Return the table of groups, once at least one row has been added. `saved` comes from a model."""
        grouping, measures = self._grouping, self._grouping.measures
        groups = np.flatnonzero(self._group_totals.sizes).astype(np.int32)
        keys = self._keys_of(groups)
        order = sort_order(keys, self.number_format)
        groups, keys = groups[order], [key.gather(order) for key in keys]
        columns, values = [measure.name for measure in measures], _results(self._group_totals, groups, self._whole)
        plan, notes, warnings = PivotPlan(), list[str](), []
        for name, key, column in zip(grouping.keys, keys, grouping.key_columns, strict=False):
            if column.may_hold_versions:
                warnings += warnings_about_zeros(name, key)
        if grouping.pivot is not None:
            cells = np.arange(len(self._cell_totals.sizes), dtype=np.int32)
            cell_groups, cell_values = self._cell_pairs.pairs(cells)
            row_of_group = np.empty(len(self._group_totals.sizes), np.intp)
            row_of_group[groups] = np.arange(len(groups))
            found = CodedText(cell_values, self._key_values[-1].values())
            pivot = Pivot(grouping, found, _results(self._cell_totals, cells, self._spread), self.number_format, saved)
            columns, measures, values = pivot.table(values, row_of_group[cell_groups])
            plan = pivot.plan
            notes, pivot_warnings = pivot.remarks(self._cell_totals.sizes, len(groups))
            warnings += pivot_warnings
        if np.isinf(values).any():
            raise PcaError(
                "A group's total is too large for a floating-point number.\nRescale the column with --derive."
            )
        are_keys = [grouping.columns[measure.column] in grouping.keys for measure in measures]
        names = unique([*grouping.keys, *(name for name, key in zip(columns, are_keys, strict=True) if not key)])[0]
        renamed = iter(names[len(keys) :])
        columns = [name if is_key else next(renamed) for name, is_key in zip(columns, are_keys, strict=True)]
        return GroupedTable(
            Names(names, "the grouped table"),
            keys,
            columns,
            [name for name, measure in zip(columns, measures, strict=True) if measure.is_fitted],
            values,
            plan,
            notes,
            warnings,
        )

    def _keys_of(self, groups: Codes) -> list[pl.Series]:
        numbers = [groups]
        for pairs in reversed(self._key_pairs):
            numbers[:1] = pairs.pairs(numbers[0])
        return [key.values().gather(each) for key, each in zip(self._key_values, numbers, strict=False)]


def _results(totals: Totals, groups: Codes, measures: Sequence[AggregatedColumn]) -> Floats:
    """Compute the measures, with a row for each group and a column for each measure."""
    positions: dict[str, list[int]] = {}
    for position, measure in enumerate(measures):
        positions.setdefault(measure.function, []).append(position)
    values = np.empty((len(groups), len(measures)))
    for function, chosen in positions.items():
        results = totals.result(function, groups, [measures[position].column for position in chosen])
        if len(positions) == 1:
            return results
        values[:, chosen] = results
    return values
