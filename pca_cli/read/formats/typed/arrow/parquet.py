"""A Parquet file, or the parts in a folder, a block at a time and only the columns that are needed."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from pca_cli.formats import Format
from pca_cli.read.formats.typed.arrow.columns import range_array
from pca_cli.read.formats.typed.arrow.pandas_notes import PandasNotes, RangeIndex
from pca_cli.read.formats.typed.arrow.row_groups import RowGroups, decoded, rough_text_bytes, stored_bytes
from pca_cli.read.formats.typed.arrow.table import ArrowColumns, reading
from pca_cli.read.formats.typed.table import (
    FileState,
    TypedBlock,
    TypedTable,
    UnreadBlock,
    first_blocks,
    rows_for_columnar,
)
from pca_cli.table import sizes
from pca_cli.table.source import Origin
from pca_cli.wording import counted, path_text


class Part(NamedTuple):
    state: FileState
    partition: Mapping[str, str | int | None] = {}  # the values that its folders' names give to all its rows
    range_index: RangeIndex | None = None


class ParquetTable(TypedTable):
    is_splittable = True
    rows: int

    def __init__(self, parts: Sequence[Part], name: str, folder: str | None = None) -> None:
        self._group_rows: list[list[int]] = []
        self._whole: list[TypedBlock] | None = None
        schemas: list[Any] = []
        notes: list[PandasNotes] = []
        for part in parts:
            with _opened(part.state) as file:
                metadata, schema = file.metadata, file.schema_arrow
                self._group_rows.append([metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)])
                self.text_bytes = max(self.text_bytes, rough_text_bytes(metadata))
                notes.append(PandasNotes.of(schema, metadata.num_rows))
                if not schemas or not schema.equals(schemas[-1]):
                    schemas.append(schema)
        self._metadata = metadata if len(parts) == 1 else None  # parsing it again is slow if the table is wide
        self._first_rows = list(accumulate(map(sum, self._group_rows), initial=1))
        self.rows = self._first_rows[-1] - 1

        # One part may store its index as a column, and another as a range. Each range becomes that column.
        self._parts = [part._replace(range_index=noted.range_index) for part, noted in zip(parts, notes, strict=True)]
        indexes = [noted.range_index for noted in notes if noted.range_index is not None]
        ranges = dict.fromkeys(index.name for index in indexes if not index.only_counts)
        self._schema, keys = _common_schema(schemas, list(ranges), parts)
        self._is_common = len(schemas) == 1 and not keys and not ranges
        index_columns = set(ranges).difference(*(schema.names for schema in schemas))
        index_columns.update(*(noted.index_columns for noted in notes))
        common_notes = notes[0]._replace(index_columns=index_columns)
        self._columns = ArrowColumns.of(self._schema, name, common_notes)
        self.names, self.types, self.declares = self._columns.names, self._columns.types, self._columns.declares
        if keys:
            added = range(len(self.names) - len(keys), len(self.names))
            self.types = self.types._replace(categories={*self.types.categories, *added})
        if folder is not None:
            names = [path_text(os.path.relpath(part.state.path, folder)) for part in parts]
            self.locate = partial(_place_in_part, names, self._first_rows)
            self.notes = [f"{name}: {counted(len(parts), 'Parquet part')}"]

        # A short table that fits in one block is read once, for both the sample and the rows.
        most_rows = min(sizes.MOST_HEAD_ROWS, self._block_rows(sizes.rows_per_block(len(self.names))))
        if self.rows <= sizes.rows_with_text(most_rows, self.text_bytes) and not self.types.lists:
            self._whole = list(self.blocks(range(len(self.names)), max(1, self.rows)))
            self.in_memory = True

    def blocks(self, positions: Sequence[int], rows: int, is_head: bool = False) -> Iterator[TypedBlock]:
        if self._whole is not None:
            yield from self._whole
            return
        non_numbers = {self.names[position] for position in positions if position not in self.types.numbers}
        for part, first_row, group_rows in zip(self._parts, self._first_rows, self._group_rows, strict=False):
            reader = _PartReader(part, first_row, self._schema, self._is_common, self._columns, positions)
            with _opened(part.state, self._metadata) as file:
                again = partial(_opened, part.state, file.metadata)
                groups = RowGroups(file, again, group_rows, reader.stored_names(file), non_numbers)
                text_bytes = stored_bytes(file, non_numbers) if self.text_bytes else 0
                block_rows = sizes.rows_with_text(self._block_rows(rows), text_bytes)
                yield from reader.blocks(groups.batches(block_rows, is_head), first_row)

    def head(self, rows: int) -> list[TypedBlock]:
        return first_blocks(self.blocks(range(len(self.names)), rows, is_head=True), rows)

    def remote_blocks(self, positions: Sequence[int]) -> Iterator[TypedBlock]:
        for part, first_row, group_rows in zip(self._parts, self._first_rows, self._group_rows, strict=False):
            reader = _PartReader(part, first_row, self._schema, self._is_common, self._columns, positions)
            for group, rows in enumerate(group_rows):
                if rows:
                    lines = range(first_row, first_row + rows)
                    yield UnreadBlock(lines, partial(reader.row_group, group, lines))
                first_row += rows

    def _block_rows(self, rows: int) -> int:
        return rows if self.types.lists else rows_for_columnar(rows)


class _PartReader(NamedTuple):
    part: Part
    first_row: int  # the number of the part's first row in the whole table
    schema: Any  # of the whole table
    is_common: bool  # every part has that schema
    columns: ArrowColumns
    positions: Sequence[int]

    def stored_names(self, file: Any) -> list[str]:
        """Return the names of the wanted columns that this part stores."""
        names = [self.columns.names[position] for position in self.positions]
        stored = set(names if self.is_common else file.schema_arrow.names)
        return [name for name in names if name in stored]

    def blocks(self, batches: Iterator[Any], first_row: int) -> Iterator[TypedBlock]:
        for batch in batches:
            self.part.state.require_unchanged()
            common = batch if self.is_common else self._in_common_schema(batch, first_row)
            yield self.columns.block(common, self.positions, first_row)
            first_row += batch.num_rows

    def row_group(self, group: int, lines: range) -> TypedBlock:
        with _opened(self.part.state) as file:
            (block,) = self.blocks(decoded(file, [group], self.stored_names(file), len(lines)), lines.start)
        return block

    def _in_common_schema(self, batch: Any, first_row: int) -> Any:
        """Convert a batch to the table's types, and add the columns that its part doesn't store."""
        fields = [self.schema.field(position) for position in self.positions]
        own, arrays = set(batch.schema.names), []
        for field in fields:
            if field.name in own:
                array = batch.column(field.name)
            elif (index := self.part.range_index) is not None and index.name == field.name:
                array = range_array(index.labels[first_row - self.first_row :][: batch.num_rows])
            elif (value := self.part.partition.get(field.name)) is not None:
                array = pl.Series([value]).new_from_index(0, batch.num_rows).to_arrow()
            else:
                array = pa.nulls(batch.num_rows, field.type)
            arrays.append(array if array.type == field.type else array.cast(field.type))
        return pa.RecordBatch.from_arrays(arrays, [field.name for field in fields]) if arrays else batch.select([])


def _place_in_part(names: Sequence[str], first_rows: Sequence[int], row: int, column: str | None) -> str:
    """Name the part, and the row within it, for a row of the whole folder."""
    part = bisect_right(first_rows, row) - 1
    return Origin(names[part], "row").place(row - first_rows[part] + 1, column)


@contextmanager
def _opened(state: FileState, metadata: Any = None) -> Iterator[Any]:
    with reading(state, Format.PARQUET), pa.OSFile(os.fsencode(state.path)) as file:
        yield pq.ParquetFile(
            file,
            metadata=metadata,
            # Without a buffer, a whole column of a row group is read at once. That is faster, if the file is small.
            buffer_size=0 if state.size < 16 * sizes.BLOCK_BYTES else 1 << 16,
            pre_buffer=False,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit="us",  # in nanoseconds, Spark's dates after 2262 would overflow
            arrow_extensions_enabled=True,
        )


def _common_schema(
    schemas: Sequence[Any], range_indexes: Sequence[str], parts: Sequence[Part]
) -> tuple[Any, list[str]]:
    """Return a schema of every part's columns, the indexes and the partition columns; and the names of the last."""
    keys = list(dict.fromkeys(key for part in parts for key in part.partition))
    if len(schemas) == 1 and not keys and not range_indexes:
        return schemas[0], []
    by_name: dict[str, list[Any]] = {}
    for schema in schemas:
        for field in schema:
            by_name.setdefault(field.name, []).append(pa.schema([field]))
    for name in range_indexes:
        by_name.setdefault(name, [pa.schema([pa.field(name, pa.int64())])])
    fields = []
    for name, versions in by_name.items():
        try:
            fields += pa.unify_schemas(versions, promote_options="permissive")
        except pa.ArrowException:  # such as numbers in one part and text in another
            fields.append(pa.field(name, pa.large_string()))
    keys = [key for key in keys if key not in by_name]
    for key in keys:
        is_text = any(isinstance(part.partition.get(key), str) for part in parts)
        fields.append(pa.field(key, pa.large_string() if is_text else pa.int64()))
    return pa.schema(fields), keys
