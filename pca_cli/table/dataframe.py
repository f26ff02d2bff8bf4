"""A pandas DataFrame, in slices that share its memory."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from pca_cli.errors import PcaError
from pca_cli.table.cells import Floats
from pca_cli.table.frames import Slab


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
        if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype | pd.PeriodDtype):
            column = column.astype("string")  # may hold anything, so it is judged as text is
        return pl.from_pandas(column)


class PandasTable:
    in_memory = True

    def __init__(self, frame: pd.DataFrame) -> None:
        if not len(frame.columns):
            raise PcaError("The DataFrame has no columns.")
        self._frame = frame
        self.names = [str(name) for name in frame.columns]
        self.is_number = [kind.kind in "iuf" for kind in frame.dtypes]
        self.rows = len(frame)

    def slabs(self, positions: Sequence[int], rows: int) -> Iterator[Slab]:
        return (PandasSlab(self._frame.iloc[start : start + rows]) for start in range(0, self.rows, rows))
