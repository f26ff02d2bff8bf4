"""Merging the blocks' aggregates into one sorted table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.column_text import compact
from pca_cli.errors import PcaError
from pca_cli.expr.keys import identity, sort_order
from pca_cli.steps.group.aggregates import Aggregates, Totals
from pca_cli.steps.group.grouping import Grouping, Measure, Partial
from pca_cli.steps.group.pivot import Pivot
from pca_cli.table.names import Names, unique
from pca_cli.table.numbers import Floats, NumberFormat


class GroupedTable(NamedTuple):
    """A row for each group, sorted by key."""

    names: Names  # the keys, then the columns that aren't keys
    keys: list[pl.Series]
    columns: list[str]  # of `values`; a key that is fitted is here too, under its own name
    fitted: list[str]  # those of `columns` that come from fitted columns, and not from kept ones
    values: Floats
    pivot_values: tuple[str, ...]
    warnings: list[str]


class Groups:
    def __init__(self, grouping: Grouping) -> None:
        self._grouping = grouping
        self._groups, self._cells = _Level(len(grouping.columns)), _Level(len(grouping.columns))

    def add(self, block: Partial) -> None:
        """Blocks must be added in their order, so that sums round in the same way on every run."""
        for level, aggregates in zip((self._groups, self._cells), block, strict=True):
            if aggregates is not None:
                level.add(aggregates)

    def finish(self, number_format: NumberFormat, saved_pivot_values: Sequence[str] = ()) -> GroupedTable:
        grouping, keys = self._grouping, self._groups.keys()
        order = sort_order(keys, number_format)
        keys = [key.gather(order) for key in keys]
        measures, pivot = grouping.measures, None
        values = self._groups.values(measures)[order]
        columns = [measure.name for measure in measures]
        if grouping.pivot is not None:
            *cell_keys, cells = self._cells.keys()
            pivot = Pivot(grouping, cells, number_format, saved_pivot_values)
            rows = identity(cell_keys).cast(pl.Enum(identity(keys))).to_physical().to_numpy()
            columns, measures, values = pivot.spread(rows, self._cells.values(measures), values)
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
            tuple(pivot.values) if pivot else (),
            pivot.warnings(self._cells.totals.sizes[: len(rows)]) if pivot else [],
        )


class _Level:
    def __init__(self, width: int) -> None:
        self.totals = Totals(width)
        self._keys: list[list[pl.Series]] = []
        self._numbering = pl.Series(dtype=pl.Categorical(pl.Categories.random()))
        self._group_of_code = np.zeros(0, np.intp)

    def add(self, block: Aggregates) -> None:
        codes = identity(block.keys).cast(self._numbering.dtype).to_physical().to_numpy()
        if (short := int(codes.max(initial=0)) + 1 - len(self._group_of_code)) > 0:
            self._group_of_code = np.pad(self._group_of_code, (0, short + len(self._group_of_code)), constant_values=-1)
        groups = self._group_of_code[codes]
        if len(new := np.flatnonzero(groups < 0)):
            groups[new] = self._group_of_code[codes[new]] = np.arange(len(new)) + self.totals.count
            self._keys.append([compact(key.gather(new)) for key in block.keys])
        self.totals.add(groups, block)

    def keys(self) -> list[pl.Series]:
        return [pl.concat(blocks, rechunk=True) for blocks in zip(*self._keys, strict=True)]

    def values(self, measures: Sequence[Measure]) -> Floats:
        values = np.empty((self.totals.count, len(measures)))
        for function in {measure.function for measure in measures}:
            chosen = [place for place, measure in enumerate(measures) if measure.function == function]
            values[:, chosen] = self.totals.result(function, [measures[place].column for place in chosen])
        return values
