"""The finished groups, as a source like any other."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.options import Detected, ReadOptions
from pca_cli.recipe.steps.group.groups import GroupedTable
from pca_cli.table import sizes
from pca_cli.table.coded import CodedText
from pca_cli.table.declarations import Declarations
from pca_cli.table.sample import Sample
from pca_cli.table.source import BlockLoader, ColumnRequest, Origin, Source, SourceBlock, table_of
from pca_cli.values.numbers import NumberFormat, as_numbers


class GroupedSource(Source):
    name = "the grouped table"
    in_memory = whole = True

    def __init__(self, table: GroupedTable, number_format: NumberFormat, declares: Declarations) -> None:
        """Make a source of the groups. `declares` describes the input, and what it says of the keys still holds."""
        self.table = table
        key_names = table.names.all[: len(table.keys)]
        self.declares = Declarations(
            value_labels={name: labels for name, labels in declares.value_labels.items() if name in key_names},
            orders={name: order for name, order in declares.orders.items() if name in key_names},
            texts=declares.texts & set(key_names),
        )
        self.columns = table.names
        self.known_rows = len(table.values)
        self.notes, self.warnings, self.detected = [], [], Detected()
        self._origin = Origin(self.name, "group", number_format._replace(na=()))
        # From a column's position in the whole table to its position in `table.values`.
        self._value_columns = {at: place for place, at in enumerate(table.names.positions(table.columns, ""))}
        head = table.values[: sizes.head_rows(len(table.names))]
        numbers = np.full((len(head), len(table.names)), np.nan)
        numbers[:, list(self._value_columns)] = head
        keys = {at: key[: len(head)] for at, key in enumerate(table.keys) if at not in self._value_columns}
        self.sample = Sample.typed(numbers, keys, ReadOptions(decimal=number_format.decimal))

    def loaders(self, request: ColumnRequest) -> Iterator[BlockLoader]:
        step = sizes.rows_per_block(len(self.columns))
        return (_GroupLoader(self, request, slice(at, at + step)) for at in range(0, len(self.table.values), step))

    def load(self, request: ColumnRequest, rows: slice) -> SourceBlock:
        keys, values = [key[rows] for key in self.table.keys], self.table.values[rows]

        def column(position: int) -> pl.Series:
            if position < len(keys):
                return keys[position]
            return pl.Series(values[:, self._value_columns[position]], nan_to_null=True)

        # A key that isn't fitted has no column of values, so it takes the first for now and is filled in below.
        numbers = table_of(values[:, [self._value_columns.get(position, 0) for position in request.numbers]])
        for place, position in enumerate(request.numbers):
            if position not in self._value_columns:
                numbers[:, place] = as_numbers(keys[position], self._origin.number_format)
        lines = np.arange(len(values)) + rows.start + 1
        coded = [CodedText.of(column(position)) for position in request.coded]
        return SourceBlock(self._origin, lines, numbers, list(map(column, request.texts)), coded=coded)


class _GroupLoader(NamedTuple):
    source: GroupedSource
    request: ColumnRequest
    rows: slice

    def load(self) -> SourceBlock:
        return self.source.load(self.request, self.rows)
