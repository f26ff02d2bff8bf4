"""Decoding a Parquet file's row groups into record batches, in little memory.

pyarrow holds up to 4 MB of pages for each column that it has open. So the columns are decoded a few at a time, and
those of a long row group wait for each other in temporary files.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from typing import IO, Any, NamedTuple

import pyarrow as pa

from pca_cli.system import temporary

_MOST_PAGE_BYTES = 4 << 20  # for one open column
_PAGE_BYTES_PER_ROW = 24  # a dictionary, and a page both before and after it is decompressed
_MOST_OPEN_COLUMNS = 250
_FEW_COLUMNS_BYTES = 16 << 20  # columns whose pages take no more are all decoded together
_ROWS_FOR_THREADS = 10_000  # in shorter columns, threads mostly wait for each other to allocate memory
_MOST_THREADS = 8


class RowGroups(NamedTuple):
    """Some columns of an open Parquet file."""

    file: Any
    open_again: Callable[[], AbstractContextManager[Any]]  # for another thread
    group_rows: Sequence[int]
    names: Sequence[str]

    def batches(self, rows: int, is_head: bool = False) -> Iterator[Any]:
        """Yield batches of up to `rows` rows. With `is_head`, stop after the first batch of a long row group."""
        if len(self.names) <= _columns_within(_FEW_COLUMNS_BYTES, max(self.group_rows, default=0)):
            yield from decoded(self.file, None, self.names, rows)
            return
        for groups in self._runs(rows):
            length = sum(self.group_rows[group] for group in groups)
            step = _columns_within(_MOST_PAGE_BYTES, length)
            shares = [self.names[start : start + step] for start in range(0, len(self.names), step)]
            if length <= rows:
                tables = (self.file.read_row_groups(groups, some, use_threads=False).select(some) for some in shares)
                columns = [column for table in tables for column in table.columns]
                yield from pa.Table.from_arrays(columns, self.names).to_batches()
            elif is_head:
                yield self._joined([next(decoded(self.file, groups, some, rows)) for some in shares])
                return
            else:
                yield from self._through_files(groups, shares, -(-length // -(-length // rows)), length)

    def _runs(self, rows: int) -> Iterator[list[int]]:
        """Yield each row group that is longer than `rows` alone, and shorter ones together, up to `rows` rows."""
        run, length = list[int](), 0
        for group, more in enumerate(self.group_rows):
            if run and length + more > rows:
                yield run
                run, length = [], 0
            run.append(group)
            length += more
        if run:
            yield run

    def _through_files(
        self, groups: list[int], shares: Sequence[Sequence[str]], rows: int, length: int
    ) -> Iterator[Any]:
        threads = min(pa.cpu_count(), _MOST_THREADS, len(shares)) if length >= _ROWS_FOR_THREADS else 1
        with ExitStack() as opened:
            with temporary.needing_room("a row group of the Parquet file"):
                stores = [opened.enter_context(temporary.unnamed_file(is_buffered=True)) for _ in range(threads)]

            def store(thread: int) -> list[tuple[int, int]]:
                with self.open_again() as file:
                    return [
                        _stored(decoded(file, groups, some, rows), stores[thread]) for some in shares[thread::threads]
                    ]

            with ThreadPoolExecutor(threads) as executor:
                spans = list(executor.map(store, range(threads)))
            readers = [pa.PythonFile(each, "r") for each in stores]
            parts = (readers[at % threads].get_stream(*spans[at % threads][at // threads]) for at in range(len(shares)))
            streams = list(map(pa.ipc.open_stream, parts))
            yield from map(self._joined, zip(*streams, strict=True))

    def _joined(self, batches: Sequence[Any]) -> Any:
        return pa.RecordBatch.from_arrays([column for batch in batches for column in batch.columns], self.names)


def decoded(file: Any, groups: Sequence[int] | None, names: Sequence[str], rows: int) -> Iterator[Any]:
    """Decode the columns together, from these row groups or from all."""
    for batch in file.iter_batches(rows, groups, names, use_threads=False):
        yield batch.select(names)  # A name with a dot can bring in a nested column too.


def _columns_within(page_bytes: int, rows: int) -> int:
    """Return how many columns of so many rows can be open at once."""
    return min(_MOST_OPEN_COLUMNS, page_bytes // min(_MOST_PAGE_BYTES, _PAGE_BYTES_PER_ROW * rows + 1))


def _stored(batches: Iterator[Any], store: IO[bytes]) -> tuple[int, int]:
    """Append batches to a temporary file, and return where they start and how many bytes they take."""
    start, writer = store.tell(), None
    for batch in batches:
        with temporary.needing_room("a row group of the Parquet file"):
            writer = writer or pa.ipc.new_stream(store, batch.schema)
            writer.write_batch(batch)
            store.flush()
    return start, store.tell() - start
