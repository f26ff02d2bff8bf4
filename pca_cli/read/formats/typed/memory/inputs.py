"""Telling the kinds of Python input apart."""

import sys
from typing import Any

import numpy as np
import polars as pl

from pca_cli.errors import UsageError
from pca_cli.read.formats.typed.memory.arrays import NUMBER_KINDS, ArrayTable, array_columns, not_a_table
from pca_cli.read.formats.typed.memory.polars_frames import PolarsTable
from pca_cli.read.formats.typed.table import TypedTable

_FRAME, _ARRAY = "the DataFrame", "the array"


def open_in_memory(given: Any, is_transposed: bool) -> tuple[TypedTable, str]:
    """Return the table, and its name in messages."""
    if isinstance(given, np.ndarray):
        return _open_array(given), _ARRAY
    if isinstance(given, pl.DataFrame):
        return PolarsTable(given), _FRAME
    if "pandas" in sys.modules and isinstance(given, sys.modules["pandas"].DataFrame):
        from pca_cli.read.formats.typed.memory.pandas_frames import PandasTable, with_index_as_names, with_index_last

        if not is_transposed:
            table = PandasTable(with_index_last(given), _FRAME)
            table.index_levels = len(table.names) - given.shape[1]
            return table, _FRAME
        titled = with_index_as_names(given)
        table = PandasTable(given if titled is None else titled, _FRAME)
        if titled is not None:
            table.types = table.types._replace(row_names={0})
        return table, _FRAME
    kind = type(given)
    raise UsageError(
        "Give a pandas or Polars DataFrame, a numpy array, a path or a list of paths, "
        f"not a {kind.__module__}.{kind.__name__}."
    )


def _open_array(array: Any) -> TypedTable:
    if array.ndim != (1 if array.dtype.names else 2):
        raise UsageError(f"The array {not_a_table(array.shape)}")
    if array.dtype.kind in NUMBER_KINDS:
        if hasattr(array, "mask"):  # a masked cell is missing, whatever lies under the mask
            array = array.astype(np.result_type(array.dtype, np.float32)).filled(np.nan)
        return ArrayTable(np.asarray(array))
    import pandas as pd

    from pca_cli.read.formats.typed.memory.pandas_frames import PandasTable

    table = PandasTable(pd.DataFrame(array), _ARRAY)
    if not array.dtype.names:
        table.names, table.has_header = array_columns(array.shape[1], array.dtype)[0], False
    return table
