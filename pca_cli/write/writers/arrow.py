"""Writing Parquet and Arrow files, a row group at a time."""

import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import pyarrow as pa

from pca_cli.errors import PcaError
from pca_cli.formats import Format
from pca_cli.values.text import RAW_JSON, as_text
from pca_cli.wording import quoted
from pca_cli.write.files import Target
from pca_cli.write.writers.base import Encoder, OutputBlock, TableWriter

_ROW_GROUP_BYTES = 8 << 20
_LEAST_COLUMN_BYTES = 4 << 10  # else a wide file would be mostly its row groups' metadata


def arrow_table(block: OutputBlock, names: Sequence[str], precision: int | None) -> Any:
    kept = [as_text(column) if column.dtype == RAW_JSON else column for column in block.kept]
    return block._replace(kept=kept).frame(precision).to_arrow().rename_columns(list(names))


def open_writer(file: BinaryIO, file_format: Format, schema: Any) -> Any:
    if file_format is Format.ARROW:
        return pa.ipc.new_file(file, schema)
    import pyarrow.parquet as pq

    # Floats seldom repeat, so a dictionary of them only costs time.
    repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
    return pq.ParquetWriter(file, schema, use_dictionary=repeating, write_page_checksum=True)


class ArrowWriter(TableWriter):
    def __init__(self, target: Target, file_format: Format, precision: int | None) -> None:
        self._target, self._format, self._precision = target, file_format, precision
        self._pending: list[Any] = []
        self._pending_bytes = 0
        self._schema: Any = None
        self._writer: Any = None
        self._written = io.BytesIO()

    def start(self, names: Sequence[str]) -> Encoder:
        precision = self._precision
        return lambda block, _: arrow_table(block, names, precision)

    def write(self, encoded: Any, /) -> None:
        self._pending.append(encoded)
        self._pending_bytes += encoded.nbytes
        if self._pending_bytes >= max(_ROW_GROUP_BYTES, _LEAST_COLUMN_BYTES * encoded.num_columns):
            self._flush()

    def finish(self) -> None:
        self._flush()
        self._writer.close()
        self._pass_on()

    def _flush(self) -> None:
        tables, self._pending, self._pending_bytes = self._pending, [], 0
        if not tables:
            return
        if self._writer is None:
            self._schema = _common_schema([table.schema for table in tables if len(table)] or [tables[0].schema])
            self._writer = open_writer(self._written, self._format, self._schema)
        self._writer.write_table(pa.concat_tables(map(self._in_schema, tables)))
        self._pass_on()

    def _in_schema(self, table: Any) -> Any:
        """Convert to the file's types. A kept column can have another type in a later input, or late in JSON Lines."""
        if table.schema.equals(self._schema):
            return table
        return pa.Table.from_arrays(list(map(self._in_type, self._schema, table.columns)), schema=self._schema)

    def _in_type(self, field: Any, column: Any) -> Any:
        if column.type == field.type:
            return column
        if column.null_count == len(column):
            return pa.nulls(len(column), field.type)
        with suppress(pa.ArrowException):
            converted = column.cast(field.type)
            if converted.cast(column.type).equals(column):  # else something was lost, such as the zeros of 007
                return converted
        raise PcaError(
            f"Can't write {self._target.name}: the column {quoted(field.name)} starts as {field.type} "
            f"and goes on as {column.type}.\nWrite a .csv or .jsonl file, in which a column's type can change."
        )

    def _pass_on(self) -> None:
        # Arrow counts its own position, so the buffer can be emptied under it.
        self._target.write(self._written.getvalue())
        self._written.seek(0)
        self._written.truncate()


def _common_schema(schemas: Sequence[Any]) -> Any:
    try:
        return pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException:
        return schemas[0]
