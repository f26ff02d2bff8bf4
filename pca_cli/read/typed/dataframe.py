"""A pandas DataFrame, in slices that share its memory."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from pca_cli.errors import PcaError
from pca_cli.read.typed.source import ColumnTypes, Slab
from pca_cli.table.numbers import Floats


class PandasSlab(NamedTuple):
    frame: pd.DataFrame

    @property
    def rows(self) -> int:
        return len(self.frame)

    def numbers(self, positions: Sequence[int]) -> Floats:
        is_run = len(positions) > 0 and list(positions) == list(range(positions[0], positions[-1] + 1))
        columns = self.frame.iloc[:, slice(positions[0], positions[-1] + 1) if is_run else list(positions)]
        if all(isinstance(kind, np.dtype) for kind in columns.dtypes):
            return columns.to_numpy(np.float64)
        return columns.to_numpy(np.float64, na_value=np.nan)

    def series(self, position: int) -> pl.Series:
        column = self.frame.iloc[:, position].rename(None)
        if isinstance(column.dtype, pd.SparseDtype):
            column = pd.Series(column.to_numpy())
        if column.dtype.kind not in "iufbM" and not isinstance(column.dtype, pd.StringDtype):
            # It may hold anything, so it is judged as text is.
            column = column.astype(object).map(str, na_action="ignore").astype("string")
        return pl.from_pandas(column)

    def first(self, rows: int) -> "PandasSlab":
        return self if rows >= self.rows else PandasSlab(self.frame.iloc[:rows])


class PandasTable:
    in_memory = True

    def __init__(self, frame: pd.DataFrame) -> None:
        if not len(frame.columns):
            raise PcaError("The DataFrame has no columns.")
        self._frame = frame
        self.names = [str(name) for name in frame.columns]
        kinds = list(frame.dtypes)
        numbers = {at for at, kind in enumerate(kinds) if kind.kind in "iuf"}
        self.types = ColumnTypes(
            numbers=numbers,
            single_precision={at for at in numbers if kinds[at].kind == "f" and getattr(kinds[at], "itemsize", 8) == 4},
            classes={at for at, kind in enumerate(kinds) if isinstance(kind, pd.CategoricalDtype)},
            row_names=set(),
        )
        self.rows = len(frame)

    def slabs(self, positions: Sequence[int], rows: int) -> Iterator[Slab]:
        return (PandasSlab(self._frame.iloc[start : start + rows]) for start in range(0, self.rows, rows))
