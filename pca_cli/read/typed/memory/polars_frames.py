"""A Polars DataFrame, in slices that share its memory."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from pca_cli.column_text import as_text, is_number_list
from pca_cli.read.typed.table import ColumnTypes, TypedBlock, TypedTable, as_slice
from pca_cli.table.numbers import Floats


class PolarsBlock(TypedBlock):
    def __init__(self, frame: pl.DataFrame, first_row: int) -> None:
        self._frame = frame
        self.lines = range(first_row, first_row + frame.height)

    def numbers(self, positions: Sequence[int]) -> Floats:
        if as_slice(positions) == slice(0, self._frame.width) and self._frame.width == len(positions):
            frame = self._frame
        else:
            frame = pl.DataFrame([self._frame.to_series(at).alias(str(place)) for place, at in enumerate(positions)])
        if len(dtypes := set(frame.dtypes)) > 1 or not dtypes.pop().is_float():
            frame = frame.cast(pl.Float64)
        return frame.to_numpy().astype(np.float64, copy=False)

    def series(self, positions: Sequence[int]) -> list[pl.Series]:
        return [_plain(self._frame.to_series(position)) for position in positions]


class PolarsTable(TypedTable):
    in_memory = True

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame
        self.names, self.rows, dtypes = frame.columns, frame.height, frame.dtypes
        numbers = {position for position, dtype in enumerate(dtypes) if dtype.is_numeric()}
        others = [position for position in range(len(dtypes)) if position not in numbers]
        self.types = ColumnTypes(
            numbers,
            single_precision={
                position for position in numbers if isinstance(dtypes[position], pl.Float32 | pl.Float16)
            },
            categories={position for position in others if dtypes[position] in (pl.Categorical, pl.Enum)},
            lists={position for position in others if is_number_list(dtypes[position])},
        )

    def blocks(self, positions: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        frame = self._frame
        for start in range(0, frame.height, rows):
            yield PolarsBlock(frame if rows >= frame.height else frame.slice(start, rows), start + 1)


def _plain(column: pl.Series) -> pl.Series:
    if isinstance(dtype := column.dtype, pl.BaseExtension):
        return _plain(column.ext.storage())
    return as_text(column) if isinstance(dtype, pl.Categorical | pl.Object | pl.Null) else column
