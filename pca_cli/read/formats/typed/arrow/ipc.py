"""Arrow and Feather files, a record batch at a time."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from pca_cli.formats import Format
from pca_cli.read.formats.typed.arrow.table import ArrowColumns, reading
from pca_cli.read.formats.typed.table import FileState, TypedBlock, TypedTable, rows_for_columnar

_FILE_MAGIC = b"ARROW1"  # without it the file is an Arrow stream, as Hugging Face's datasets are


class IpcTable(TypedTable):
    def __init__(self, state: FileState) -> None:
        self._state = state
        with reading(state, Format.ARROW), pa.OSFile(os.fsencode(state.path)) as file:
            reader = _open(file, [])
            if isinstance(reader, pa.ipc.RecordBatchFileReader):
                self.rows = reader.count_rows() if hasattr(reader, "count_rows") else None
            self._columns = ArrowColumns.of(reader.schema, state.name, self.rows)
        self.names, self.types = self._columns.names, self._columns.types

    def blocks(self, positions: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        first_row, stored = 1, self._columns.stored(positions)
        rows = rows_for_columnar(rows) if not self.types.lists else rows
        for batch in self._batches(stored or [0]):
            for start in range(0, batch.num_rows, rows):
                block = batch.slice(start, rows)
                yield self._columns.block(block if stored else block.select([]), positions, first_row)
                first_row += block.num_rows

    def _batches(self, columns: list[int]) -> Iterator[Any]:
        # Not a memory map: that would count as memory in use, and crash if the file were truncated.
        with reading(self._state, Format.ARROW), pa.OSFile(os.fsencode(self._state.path)) as file:
            reader = _open(file, columns)
            is_file = isinstance(reader, pa.ipc.RecordBatchFileReader)
            for batch in map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader:
                self._state.require_unchanged()
                batch.validate(full=True)  # the reader trusts the offsets in the file
                yield batch


def _open(file: Any, columns: list[int]) -> Any:
    is_file = file.read_at(len(_FILE_MAGIC), 0) == _FILE_MAGIC
    file.seek(0)
    options = pa.ipc.IpcReadOptions(included_fields=columns, use_threads=False)
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(file, options=options)
