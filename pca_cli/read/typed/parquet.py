"""Parquet files, a few rows at a time, and only the columns that are needed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from pca_cli.errors import PcaError
from pca_cli.read.typed.source import ColumnTypes, Slab
from pca_cli.table.numbers import Floats


class ArrowSlab(NamedTuple):
    columns: dict[int, Any]  # Arrow arrays, by position in the file
    rows: int

    def numbers(self, positions: Sequence[int]) -> Floats:
        numbers = np.empty((self.rows, len(positions)), order="F")
        for place, position in enumerate(positions):
            # Through Polars, because Arrow's own conversion imports pandas.
            numbers[:, place] = self.series(position).cast(pl.Float64).to_numpy()
        return numbers

    def series(self, position: int) -> pl.Series:
        return pl.Series(self.columns[position])

    def first(self, rows: int) -> "ArrowSlab":
        return self if rows >= self.rows else ArrowSlab({at: each[:rows] for at, each in self.columns.items()}, rows)


class ParquetTable:
    in_memory = False

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._name = name
        with self._reading():
            # Unbuffered, a whole column of a row group is read at once, however long it is.
            self.file = pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
            schema = self.file.schema_arrow
        self.names: list[str] = schema.names
        if len(set(self.names)) < len(self.names) or not self.names:
            raise PcaError(f"{name} has no columns, or repeats a column's name.")

        def where(*tests: Any) -> set[int]:
            return {at for at, kind in enumerate(schema.types) if any(test(kind) for test in tests)}

        index = (schema.pandas_metadata or {}).get("index_columns", [])
        self.types = ColumnTypes(
            numbers=where(pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal),
            single_precision=where(pa.types.is_float32),
            classes=where(pa.types.is_dictionary),
            row_names={at for at, name in enumerate(self.names) if name in index},
        )
        self.rows: int = self.file.metadata.num_rows

    def slabs(self, positions: Sequence[int], rows: int, groups: Sequence[int] | None = None) -> Iterator[Slab]:
        names = [self.names[position] for position in positions]
        with self._reading():
            for batch in self.file.iter_batches(rows, groups, names, use_threads=False):
                columns = {at: batch.column(name) for at, name in zip(positions, names, strict=True)}
                yield ArrowSlab(columns, batch.num_rows)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            raise PcaError(f"{self._name} can't be read as Parquet: {error}") from error
