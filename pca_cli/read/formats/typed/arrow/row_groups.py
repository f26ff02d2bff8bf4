"""Decoding a Parquet file's row groups into record batches, in little memory.

pyarrow holds up to 4 MB of pages for each column that it has open. So the columns are decoded a few at a time, and
those of a long row group wait for each other in temporary files.
"""

import math
from collections.abc import Callable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from itertools import islice
from typing import IO, Any, NamedTuple

import pyarrow as pa

from pca_cli.system import temporary
from pca_cli.table import sizes

_MOST_PAGE_BYTES = 4 << 20  # for one open column
_PAGE_BYTES_PER_ROW = 24  # a dictionary, and a page both before and after it is decompressed
_MOST_OPEN_COLUMNS = 250
_FEW_COLUMNS_BYTES = 16 << 20  # columns whose pages take no more are all decoded together
_ROWS_FOR_THREADS = 10_000  # in shorter columns, threads mostly wait for each other to allocate memory
_MOST_THREADS = 8
_DECODED_ROWS = 1 << 16  # Number columns are decoded so many rows at a time, on their way into a file.
_MOST_NUMBER_BYTES = 16  # for one stored number, with its share of a dictionary
_WRITTEN_BYTES = 1 << 17
_STORED = "a row group of the Parquet file"


class RowGroups(NamedTuple):
    """Some columns of an open Parquet file."""

    file: Any
    open_again: Callable[[], AbstractContextManager[Any]]  # for another thread
    group_rows: Sequence[int]
    names: Sequence[str]
    non_numbers: Set[str]  # columns whose cells may be long, such as text and lists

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
            else:
                even_rows = rows if is_head else math.ceil(length / math.ceil(length / rows))
                yield from self._through_files(groups, shares, even_rows, is_head)
                if is_head:
                    return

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
        self, groups: list[int], shares: Sequence[Sequence[str]], rows: int, is_head: bool
    ) -> Iterator[Any]:
        """Decode each share of the columns into a temporary file, and then yield their batches side by side."""
        is_long = self.group_rows[groups[0]] >= _ROWS_FOR_THREADS
        threads = min(pa.cpu_count(), _MOST_THREADS, len(shares)) if is_long else 1
        rows_for_numbers, most_batches = (rows, 1) if is_head else (rows * max(1, _DECODED_ROWS // rows), None)
        with ExitStack() as opened:
            with temporary.needing_room(_STORED):
                stores = [opened.enter_context(temporary.unnamed_file(is_buffered=True)) for _ in range(threads)]

            def store(thread: int) -> list[tuple[int, int]]:
                with self.open_again() as file:
                    by_share = (
                        decoded(file, groups, some, rows_for_numbers if self.non_numbers.isdisjoint(some) else rows)
                        for some in shares[thread::threads]
                    )
                    return [_append(stores[thread], islice(batches, most_batches), rows) for batches in by_share]

            with ThreadPoolExecutor(threads) as executor:
                spans = list(executor.map(store, range(threads)))
            files = [pa.PythonFile(each, "r") for each in stores]
            parts = (files[at % threads].get_stream(*spans[at % threads][at // threads]) for at in range(len(shares)))
            yield from map(self._joined, zip(*map(pa.ipc.open_stream, parts), strict=True))

    def _joined(self, batches: Sequence[Any]) -> Any:
        return pa.RecordBatch.from_arrays([column for batch in batches for column in batch.columns], self.names)


def decoded(file: Any, groups: Sequence[int] | None, names: Sequence[str], rows: int) -> Iterator[Any]:
    """Decode the columns together, from these row groups or from all."""
    for batch in file.iter_batches(rows, groups, names, use_threads=False):
        yield batch.select(names)  # A name with a dot can bring in a nested column too.


def rough_text_bytes(metadata: Any) -> float:
    """Return the bytes in a row beyond what numbers could take. This is quick, since it looks at no single column."""
    return _bytes_per_row(
        metadata, lambda group: group.total_byte_size - _MOST_NUMBER_BYTES * group.num_columns * group.num_rows
    )


def stored_bytes(file: Any, names: Set[str]) -> float:
    """Return the bytes that a row stores in these columns. Repeated text takes more once it is decoded."""
    leaves = [at for at, path in enumerate(file.reader.column_paths) if path[0] in names]
    return _bytes_per_row(file.metadata, lambda group: sum(group.column(at).total_uncompressed_size for at in leaves))


def _bytes_per_row(metadata: Any, bytes_in: Callable[[Any], int]) -> float:
    """Return the file's mean, or the highest mean of any row group that is larger than a block."""
    groups = [(bytes_in(group), group.num_rows) for group in map(metadata.row_group, range(metadata.num_row_groups))]
    whole_file = sum(size for size, _ in groups), metadata.num_rows
    large_groups = [(size, rows) for size, rows in groups if size > sizes.BLOCK_BYTES]
    return float(max(max(0, size) / max(1, rows) for size, rows in [whole_file, *large_groups]))


def _columns_within(page_bytes: int, rows: int) -> int:
    """Return how many columns of so many rows can be open at once."""
    return min(_MOST_OPEN_COLUMNS, page_bytes // min(_MOST_PAGE_BYTES, _PAGE_BYTES_PER_ROW * rows + 1))


def _append(store: IO[bytes], batches: Iterator[Any], rows: int) -> tuple[int, int]:
    """Append batches to a file, cut to `rows` rows. Return where they start, and how many bytes they take."""
    # Unbuffered, pyarrow would call into Python several times for each batch.
    start, writer, buffered = store.tell(), None, pa.BufferedOutputStream(pa.PythonFile(store, "w"), _WRITTEN_BYTES)
    for batch in batches:
        with temporary.needing_room(_STORED):
            writer = writer or pa.ipc.new_stream(buffered, batch.schema)
            writer.write_table(pa.Table.from_batches([batch]), max_chunksize=rows)
    with temporary.needing_room(_STORED):
        buffered.detach()
        store.flush()
    return start, store.tell() - start
