"""A column as small integer codes, so that work on its values is done once for each distinct value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.arrays import Indices, Mask
from pca_cli.values.text import as_text

Codes = NDArray[np.int32]


class CodedText(NamedTuple):
    """A column whose row i holds `values[codes[i]]`. `values` may hold nulls, repeats, and values that no row uses."""

    codes: Codes
    values: pl.Series  # text, or the column's own type if it came from a typed source

    @classmethod
    def of(cls, column: pl.Series, missing: Sequence[str] = ()) -> "CodedText":
        """Code a column. `missing` lists the texts, in lower case, that stand for a missing value."""
        key = as_text(column) if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Null) else column
        first_rows = pl.DataFrame({"key": key}).with_row_index().select(pl.first("index").over("key")).to_series()
        is_first = first_rows.to_numpy() == np.arange(len(key))
        values = key.filter(is_first)
        if missing and values.dtype == pl.String:
            values = values.set(values.str.to_lowercase().is_in(missing).fill_null(False), None)
        return cls((np.cumsum(is_first, dtype=np.int32) - 1)[first_rows.to_numpy()], values)

    def take(self, rows: Mask | Indices | slice) -> "CodedText":
        return CodedText(self.codes[rows], self.values)

    def compacted(self) -> "CodedText":
        """Return the same rows, without the values that none of them uses."""
        is_used = np.zeros(len(self.values), np.bool_)
        is_used[self.codes] = True
        if is_used.all():
            return self
        return CodedText((np.cumsum(is_used, dtype=np.int32) - 1).take(self.codes), self.values.filter(is_used))

    def decoded(self) -> pl.Series:
        return self.values[self.codes]
