"""A Polars DataFrame, in slices that share its memory."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.read.formats.typed.table import ColumnTypes, TypedBlock, TypedTable, as_slice, rows_for_columnar
from pca_cli.table.declarations import Declarations
from pca_cli.values.text import as_text, is_number_list


class _PolarsBlock(TypedBlock):
    def __init__(self, frame: pl.DataFrame, is_all_floats: bool, first_row: int) -> None:
        self._frame, self._is_all_floats = frame, is_all_floats
        self.lines = range(first_row, first_row + frame.height)

    def numbers(self, positions: Sequence[int]) -> Floats:
        frame = self._frame
        if as_slice(positions) != slice(0, frame.width):
            frame = pl.DataFrame([frame.to_series(at).alias(str(place)) for place, at in enumerate(positions)])
        return (frame if self._is_all_floats else frame.cast(pl.Float64)).to_numpy().astype(np.float64, copy=False)

    def series(self, positions: Sequence[int]) -> list[pl.Series]:
        return [_plain(self._frame.to_series(position)) for position in positions]


class PolarsTable(TypedTable):
    in_memory = True

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame
        self.names, self.rows, dtypes = frame.columns, frame.height, frame.dtypes
        by_class: dict[type[pl.DataType], set[int]] = {}
        for position, dtype in enumerate(dtypes):
            by_class.setdefault(type(dtype), set()).add(position)

        def of(*classes: type[pl.DataType]) -> set[int]:
            return set[int]().union(*(by_class.get(each, ()) for each in classes))

        self.types = ColumnTypes(
            numbers=of(*(each for each in by_class if each.is_numeric())),
            single_precision=of(pl.Float32, pl.Float16),
            categories=of(pl.Categorical, pl.Enum),
            lists={position for position in of(pl.List, pl.Array) if is_number_list(dtypes[position])},
        )
        texts = of(pl.String, pl.Categorical, pl.Enum)
        self.declares = Declarations(texts=frozenset(self.names[position].strip() for position in texts))
        self._is_all_floats = len(of(pl.Float32, pl.Float64)) == len(self.types.numbers)

    def blocks(self, positions: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        rows = rows_for_columnar(rows)
        frame = self._frame
        for start in range(0, frame.height, rows):
            yield _PolarsBlock(
                frame if rows >= frame.height else frame.slice(start, rows), self._is_all_floats, start + 1
            )


def _plain(column: pl.Series) -> pl.Series:
    if isinstance(dtype := column.dtype, pl.BaseExtension):
        return _plain(column.ext.storage())
    return as_text(column) if isinstance(dtype, pl.Categorical | pl.Object | pl.Null | pl.Int128) else column
