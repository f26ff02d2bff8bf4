"""A numpy array of numbers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.arrays import Floats
from pca_cli.read.formats.typed.table import ColumnTypes, TypedBlock, TypedTable, as_floats, as_slice

NUMBER_KINDS = "biuf"


class ArrayBlock(TypedBlock):
    def __init__(self, array: NDArray[Any], first_row: int) -> None:
        self._array = array
        self.lines = range(first_row, first_row + len(array))

    def numbers(self, positions: Sequence[int]) -> Floats:
        return as_floats(self._array[:, as_slice(positions)])

    def series(self, positions: Sequence[int]) -> list[pl.Series]:
        return number_series(self._array[:, as_slice(positions)])


class ArrayTable(TypedTable):
    has_header = False
    is_bare_matrix = True
    in_memory = True

    def __init__(self, array: NDArray[Any]) -> None:
        self._array = array.view()
        self._array.flags.writeable = False  # which also tells the engine that its blocks are views
        self.rows = len(array)
        self.names, self.types = array_columns(array.shape[1], array.dtype)

    def blocks(self, positions: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        return (ArrayBlock(self._array[start : start + rows], start + 1) for start in range(0, len(self._array), rows))


def array_columns(width: int, dtype: np.dtype[Any]) -> tuple[list[str], ColumnTypes]:
    single_precision = range(width if dtype.kind == "f" and dtype.itemsize <= 4 else 0)
    return [f"c{number}" for number in range(1, width + 1)], ColumnTypes(set(range(width)), set(single_precision))


def number_series(array: NDArray[Any]) -> list[pl.Series]:
    """Return each column, in the nearest type that Polars has."""
    dtype = array.dtype.newbyteorder("=")
    if dtype.kind == "f":
        dtype = np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    has_gaps = dtype.kind == "f" and bool(np.isnan(array).any())
    # One long series, cut into columns, costs far less than thousands of short ones.
    cells, rows = pl.Series(np.ascontiguousarray(array.T, dtype).ravel(), nan_to_null=has_gaps), len(array)
    return [cells.slice(at * rows, rows) for at in range(array.shape[1])]


def not_a_table(shape: tuple[int, ...]) -> str:
    fix = "array.reshape(len(array), -1)" if len(shape) > 2 else "array.reshape(1, -1) if it is one row"
    return f"has the shape {shape}, but a table has rows and columns.\nUse {fix}."
