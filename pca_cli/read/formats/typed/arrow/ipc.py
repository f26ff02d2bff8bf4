"""Arrow and Feather files, a record batch at a time."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from pca_cli.errors import PcaError
from pca_cli.formats import Format
from pca_cli.read.formats.typed.arrow.columns import range_array
from pca_cli.read.formats.typed.arrow.pandas_notes import PandasNotes
from pca_cli.read.formats.typed.arrow.table import ArrowColumns, reading
from pca_cli.read.formats.typed.table import FileState, TypedBlock, TypedTable, rows_for_columnar

_FILE_MAGIC = b"ARROW1"  # without it the file is an Arrow stream, as Hugging Face's datasets are
_FEATHER_1_MAGIC = b"FEA1"
_STREAM_MAGIC = b"\xff\xff\xff\xff"  # every message starts with it, since Arrow 0.15
_END_OF_STREAM = _STREAM_MAGIC + b"\0\0\0\0"


class IpcTable(TypedTable):
    def __init__(self, state: FileState) -> None:
        self._state = state
        with reading(state, Format.ARROW), pa.OSFile(os.fsencode(state.path)) as file:
            start = file.read_at(len(_FILE_MAGIC), 0)
            if start.startswith(_FEATHER_1_MAGIC):
                raise PcaError(
                    f"{state.name} is in version 1 of Feather, which pca doesn't read.\n"
                    "Read it and save it again, with pandas' to_feather or the write_feather of R's arrow package."
                )
            reader = _open(file, [])
            if isinstance(reader, pa.ipc.RecordBatchFileReader):
                self.rows = reader.count_rows() if hasattr(reader, "count_rows") else None
            elif start.startswith(_STREAM_MAGIC) and not _has_end_marker(file):
                self.warnings = [
                    f"{state.name} lacks the end marker of an Arrow stream, so it may have been cut short. "
                    "Check the number of rows."
                ]
            schema = reader.schema
            notes = PandasNotes.of(schema, self.rows)
            self._stored_width, self._index = len(schema), range(0)
            if (index := notes.range_index) is not None and not index.only_counts and index.name not in schema.names:
                self._index = index.labels
                schema = schema.append(pa.field(index.name, pa.int64()))
                notes = notes._replace(index_columns={index.name})
            self._columns = ArrowColumns.of(schema, state.name, notes)
        self.names, self.types, declares = self._columns.names, self._columns.types, self._columns.declares
        self.declares = declares._replace(orders={**declares.orders, **self._orders_of_numbers(schema)})

    def _orders_of_numbers(self, schema: Any) -> dict[str, list[float]]:
        """Read the levels of each ordered category of numbers. They come with the first batch."""
        positions = [
            position
            for position, kind in enumerate(schema.types)
            if isinstance(kind, pa.DictionaryType) and kind.ordered and position in self.types.numbers
        ]
        if not positions or (batch := next(self._batches(positions), None)) is None:
            return {}
        return {
            self.names[position].strip(): [float(level) for level in column.dictionary.to_pylist() if level is not None]
            for position, column in zip(positions, batch.columns, strict=True)
        }

    def blocks(self, positions: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        first_row, stored = 1, [position for position in positions if position < self._stored_width]
        if not self.types.lists:
            rows = rows_for_columnar(rows)
        for batch in self._batches(stored or [0]):
            for start in range(0, batch.num_rows, rows):
                block = batch.slice(start, rows) if stored else batch.slice(start, rows).select([])
                if len(stored) < len(positions):
                    block = block.append_column("", range_array(self._index[first_row - 1 :][: block.num_rows]))
                yield self._columns.block(block, positions, first_row)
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


def _has_end_marker(file: Any) -> bool:
    return bool(file.read_at(len(_END_OF_STREAM), max(0, file.size() - len(_END_OF_STREAM))) == _END_OF_STREAM)


def _open(file: Any, columns: list[int]) -> Any:
    is_file = file.read_at(len(_FILE_MAGIC), 0) == _FILE_MAGIC
    file.seek(0)
    options = pa.ipc.IpcReadOptions(included_fields=columns, use_threads=False)
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(file, options=options)
