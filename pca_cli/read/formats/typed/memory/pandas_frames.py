"""A pandas DataFrame, in slices that share its memory."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.read.formats.typed.arrow.columns import holds_number_lists, holds_numbers, to_series
from pca_cli.read.formats.typed.memory.arrays import number_series
from pca_cli.read.formats.typed.table import (
    ColumnTypes,
    TypedBlock,
    TypedTable,
    as_slice,
    rows_for_columnar,
    side_by_side,
)
from pca_cli.table.declarations import Declarations
from pca_cli.wording import quoted

_LISTS = (list, tuple, np.ndarray)


class PandasTable(TypedTable):
    in_memory = True

    def __init__(self, frame: pd.DataFrame, name: str) -> None:
        self.frame, self.name = frame, name
        self.rows = len(frame)
        self.is_bare_matrix = isinstance(frame.columns, pd.RangeIndex)
        self.names = list(map(str, frame.columns.tolist()))
        self.dtypes: list[Any] = frame.dtypes.tolist()
        self.types = ColumnTypes(set(), set(), set(), set(), set())
        self.plain_numbers: set[int] = set()  # the columns that numpy holds, which convert all at once
        # A wide frame has few distinct types, so each is judged once.
        by_dtype: dict[int, list[int]] = {}
        for key, run in groupby(range(len(self.dtypes)), list(map(id, self.dtypes)).__getitem__):
            by_dtype.setdefault(key, []).extend(run)
        texts, orders = set[str](), dict[str, list[float]]()
        for positions in by_dtype.values():
            dtype = self.dtypes[positions[0]]
            self._classify(dtype, positions)
            texts.update(self.names[position].strip() for position in self._text_columns(dtype, positions))
            if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and positions[0] in self.types.numbers:
                levels = list(map(float, dtype.categories))
                orders.update((self.names[position].strip(), levels) for position in positions)
        self.declares = Declarations(orders=orders, texts=texts)

    def blocks(self, positions: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        rows = rows_for_columnar(rows)
        for start in range(0, len(self.frame), rows):
            frame = self.frame if rows >= len(self.frame) else self.frame.iloc[start : start + rows]
            yield _PandasBlock(self, frame, start + 1)

    def _text_columns(self, dtype: Any, positions: list[int]) -> list[int]:
        """Return those of these columns, which share a type, that hold nothing but text."""
        if dtype == np.dtype(object):
            return [at for at in positions if pd.api.types.infer_dtype(self.frame.iloc[:, at]) == "string"]
        if isinstance(dtype, pd.CategoricalDtype):
            return positions if dtype.categories.inferred_type == "string" else []
        return positions if pd.api.types.is_string_dtype(dtype) else []

    def _classify(self, dtype: Any, positions: list[int]) -> None:
        types: Any = self.types
        stored = dtype.pyarrow_dtype if isinstance(dtype, pd.ArrowDtype) else None
        if isinstance(dtype, pd.CategoricalDtype | pd.PeriodDtype) or (stored and pa.types.is_dictionary(stored)):
            types.categories.update(positions)
            if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind in "iuf":
                types.numbers.update(positions)
        elif dtype.kind in "iuf" or (stored is not None and holds_numbers(stored)):
            types.numbers.update(positions)
            if isinstance(dtype, np.dtype):
                self.plain_numbers.update(positions)
            if dtype.kind == "f" and getattr(dtype, "itemsize", 8) <= 4:
                types.single_precision.update(positions)
        elif stored is not None and holds_number_lists(stored):
            types.lists.update(positions)
        elif dtype == np.dtype(object):
            for position in positions:
                cells = self.frame.iloc[:, position].to_numpy()
                (types.lists if _starts_with_number_list(cells) else types.mixed).add(position)


class _PandasBlock(TypedBlock):
    def __init__(self, table: PandasTable, frame: pd.DataFrame, first_row: int) -> None:
        self._table, self._frame = table, frame
        self.lines = range(first_row, first_row + len(frame))

    def numbers(self, positions: Sequence[int]) -> Floats:
        plain_numbers, mixed = self._table.plain_numbers, self._table.types.mixed
        if plain_numbers.issuperset(positions):
            return self._columns(positions).to_numpy(np.float64)
        plain = [place for place, position in enumerate(positions) if position in plain_numbers]
        groups = [(plain, self._columns([positions[place] for place in plain]).to_numpy(np.float64))] if plain else []
        for place in sorted(set(range(len(positions))).difference(plain)):
            column = self._frame.iloc[:, positions[place]]
            if positions[place] in mixed:
                numbers = _true_numbers(column.to_numpy())
            else:
                numbers = column.to_numpy(np.float64, na_value=np.nan)
            groups.append(([place], numbers[:, None]))
        return side_by_side(len(self.lines), len(positions), groups)

    def series(self, positions: Sequence[int]) -> list[pl.Series]:
        found: dict[int, pl.Series] = {}
        by_dtype: dict[np.dtype[Any], list[int]] = {}  # taken together, since taking each alone is slow
        for position in positions:
            if isinstance(dtype := self._table.dtypes[position], np.dtype) and dtype.kind in "biuf":
                by_dtype.setdefault(dtype, []).append(position)
            else:
                found[position] = self._other_series(position)
        for same in by_dtype.values():
            found.update(zip(same, number_series(self._columns(same).to_numpy()), strict=True))
        return [found[position] for position in positions]

    def _columns(self, positions: Sequence[int]) -> pd.DataFrame:
        columns = as_slice(positions)
        return self._frame if columns == slice(0, len(self._table.names)) else self._frame.iloc[:, columns]

    def _other_series(self, position: int) -> pl.Series:
        column = self._frame.iloc[:, position]
        dtype = column.dtype
        if isinstance(dtype, pd.SparseDtype):
            column = pd.Series(column.to_numpy())
        if isinstance(dtype, pd.CategoricalDtype):
            levels = dtype.categories
            values = to_series(pa.array(levels)) if levels.dtype.kind in "biufmM" else _texts(levels.to_numpy(object))
            if dtype.ordered and values.dtype == pl.String:
                values = values.cast(pl.Enum(values.unique(maintain_order=True)))
            codes = pl.Series(column.cat.codes.to_numpy())
            return values.gather(codes.set(codes < 0, None))
        if position in self._table.types.lists and not isinstance(dtype, pd.ArrowDtype):
            return self._lists(column.to_numpy(), self._table.names[position])
        if column.dtype.kind in "biufmM" or isinstance(dtype, pd.StringDtype | pd.ArrowDtype):
            return to_series(pa.array(column))
        return _texts(column.to_numpy(object))

    def _lists(self, cells: Any, name: str) -> pl.Series:
        for stored in (None, pa.large_list(pa.float64())):  # their own type if they share one, which keeps float32
            try:
                lists = pa.array(cells, stored, from_pandas=True)
            except (pa.ArrowException, OverflowError):
                continue
            if holds_number_lists(lists.type):
                return to_series(lists)
        converted = []
        for line, cell in zip(self.lines, cells, strict=True):
            try:
                is_missing = not isinstance(cell, _LISTS) and pd.isna(cell)
                converted.append(None if is_missing else np.fromiter(cell, np.float64))
            except (TypeError, ValueError) as error:
                raise PcaError(
                    f"{self._table.name}, row {line}, column {quoted(name)}: {quoted(str(cell))} is not a list of "
                    "numbers.\nGive every row a list, or None if it has none."
                ) from error
        return to_series(pa.array(converted, pa.large_list(pa.float64())))


def with_index_last(frame: pd.DataFrame) -> pd.DataFrame:
    """Add a column for each level of the index, unless the level only numbers the rows or repeats a column."""
    index, levels = frame.index, dict[str, Any]()
    for at, name in enumerate(index.names):
        if name is None and index.nlevels == 1 and index.dtype.kind in "iu":
            continue
        unnamed = "index" if index.nlevels == 1 else f"level_{at}"
        title = unnamed if name is None else str(name)
        if name is None or name not in frame.columns:
            level = index.get_level_values(at)
            if level.inferred_type == "mixed":  # tuples of numbers would be read as vectors
                level = pd.Index(list(map(str, level)))
            levels[title] = (level.to_timestamp() if isinstance(level, pd.PeriodIndex) else level).array
    if not levels or not frame.shape[1]:
        return frame
    plain = frame.copy(deep=False)
    plain.index = pd.RangeIndex(len(frame))
    if frame.columns.inferred_type != "string":
        plain.columns = pd.Index(list(map(str, frame.columns.tolist())))
    return pd.concat([plain, pd.DataFrame(levels, copy=False)], axis=1)


def with_index_as_names(frame: pd.DataFrame) -> pd.DataFrame | None:
    """Return the frame with its index as a first column of text, or None if the index only counts the rows."""
    index = frame.index
    if index.name is None and index.equals(pd.RangeIndex(len(index))):
        return None
    levels = [_texts(index.get_level_values(level).to_numpy(object)) for level in range(index.nlevels)]
    names = ["_".join(filter(None, labels)) for labels in zip(*levels, strict=True)]
    titled = frame.copy(deep=False)
    titled.columns = pd.Index(list(map(str, frame.columns)))
    title = "_".join(str(name) for name in index.names if name is not None)
    titled.insert(0, title, "", allow_duplicates=True)
    titled.isetitem(0, pd.Categorical(names))  # so that names such as 400 stay text
    return titled


def _starts_with_number_list(cells: Any) -> bool:
    for cell in cells:
        if isinstance(cell, _LISTS):
            if getattr(cell, "ndim", 1) != 1:
                return False
            if len(cell):
                return _is_number(next((each for each in cell if each is not None), 0))
        elif not (np.isscalar(missing := pd.isna(cell)) and missing):
            return False
    return False


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def _true_numbers(cells: Any) -> Floats:
    if pd.api.types.infer_dtype(cells) == "string":
        return np.full(len(cells), np.nan)
    return np.array([float(cell) if _is_number(cell) else np.nan for cell in cells])


def _texts(cells: Any) -> pl.Series:
    """Convert any objects to text, so that a column's type doesn't depend on the cells of one block."""
    return pl.Series(
        [None if missing else str(cell) for cell, missing in zip(cells, pd.isna(cells), strict=True)], dtype=pl.String
    )
