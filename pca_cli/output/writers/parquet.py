"""Writing Parquet, a row group at a time."""

import io
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pca_cli.output.files import Target
from pca_cli.output.writers.base import Encoder, TableWriter

_ROW_GROUP_CELLS = 2_000_000


class ParquetWriter(TableWriter):
    def __init__(self, target: Target, precision: int | None) -> None:
        self._target = target
        self._precision = precision
        self._names: list[str] = []
        self._pending: list[Any] = []
        self._writer: Any = None
        self._written = io.BytesIO()

    def start(self, names: Sequence[str]) -> Encoder:
        self._names, precision = list(names), self._precision
        return lambda lines, _: lines.frame(precision).to_arrow()

    def write(self, chunk: Any) -> None:
        self._pending.append(chunk.rename_columns(self._names))
        if sum(len(table) for table in self._pending) * len(self._names) >= _ROW_GROUP_CELLS:
            self._flush()

    def finish(self) -> None:
        self._flush()
        self._writer.close()
        self._pass_on()

    def _flush(self) -> None:
        if self._pending:
            table, self._pending = pa.concat_tables(self._pending), []
            if self._writer is None:
                repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
                self._writer = pq.ParquetWriter(self._written, table.schema, use_dictionary=repeating)
            self._writer.write_table(table)
            self._pass_on()

    def _pass_on(self) -> None:
        # Arrow counts its own position, so the buffer can be emptied under it.
        self._target.write(self._written.getvalue())
        self._written.seek(0)
        self._written.truncate()
