"""Running the work on parts on a Dask cluster. Workers read their own parts from storage that they share."""

import logging
import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

from pca_cli.engine.pool import Item, Result, in_order
from pca_cli.errors import PcaError, UsageError, quoted
from pca_cli.options import ReadOptions
from pca_cli.read.sources import WORKBOOKS, Input
from pca_cli.read.text.ranges import can_be_cut
from pca_cli.read.text.source import TextSource
from pca_cli.read.text.stream import (
    display_name,
    is_compressed,
    suffix,
)
from pca_cli.read.typed.source import TypedLoader, TypedSource
from pca_cli.table.blocks import BlockLoader, ColumnRequest, Origin, Source, SourceBlock
from pca_cli.version import __version__

_CONNECT_SECONDS = 5
_NO_WORKER_SECONDS = 30


def connect(address: str, inputs: Sequence[Input], read: ReadOptions, files: ExitStack) -> "Cluster":
    paths = [given for given in inputs if isinstance(given, str) and os.path.isfile(given) and given != "-"]
    if len(paths) < len(inputs) or any(is_compressed(path) or suffix(path) in WORKBOOKS for path in paths):
        raise UsageError("--scheduler needs files that workers can read from the middle: plain text, or Parquet.")
    if read.transpose or not can_be_cut(read.encoding):
        raise UsageError("--scheduler takes UTF-8 or a one-byte encoding such as latin-1, and no --transpose.")
    try:
        import distributed
    except ImportError as error:
        raise PcaError(
            "--scheduler needs Dask.\nInstall pca with its cluster extra: pip install '.[cluster]'."
        ) from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="distributed")
    try:
        client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise PcaError(f"Can't reach a Dask scheduler at {quoted(address)}: {error}") from error
    files.callback(client.close, timeout=_CONNECT_SECONDS)
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError as error:
        raise PcaError(f"The scheduler at {quoted(address)} has no workers.\nStart one with dask worker.") from error
    cluster = Cluster(client)
    cluster.require_visible(paths)
    return cluster


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        # As a partial, the item is opaque to Dask, which would otherwise rebuild any tuple in it.
        def submit(item: Item) -> _Task:
            return _Task(self._client.submit(partial(work, item), key=f"pca-{os.urandom(12).hex()}"), self._client)

        return in_order(submit, items, 3 * max(1, sum(self._client.nthreads().values())))

    def require_visible(self, paths: Sequence[str]) -> None:
        paths = [os.path.abspath(path) for path in paths]
        try:
            answers = self._client.run(_look, paths, on_error="return")
        except Exception as error:  # a worker without the package can't even unpack the question
            raise PcaError(f"The workers can't run pca: {error}\nInstall pca {__version__} on each.") from error
        for worker, answer in answers.items():
            if isinstance(answer, OSError):
                continue  # it has just gone, and the scheduler will give its work to others
            if isinstance(answer, Exception) or answer[0] != __version__:
                raise PcaError(f"The worker at {worker} doesn't have pca {__version__}.\nInstall it on each worker.")
            for path, theirs, ours in zip(paths, answer[1], _look(paths)[1], strict=True):
                if theirs != ours:
                    raise PcaError(
                        f"The worker at {worker} doesn't see {display_name(path)} as this machine does.\n"
                        "Use storage that every worker has at the same path."
                    )

    def parts(self, path: str, source: Source, wanted: ColumnRequest) -> Iterator[BlockLoader]:
        path = os.path.abspath(path)
        if isinstance(source, TextSource):
            return source.remote_loaders(path, wanted, self)
        assert isinstance(source, TypedSource)
        return _row_groups(path, source.origin(wanted), wanted, source.rows)


class _Task(NamedTuple):
    future: Any
    client: Any

    def result(self) -> Any:
        import distributed

        seen = time.monotonic()
        while True:
            try:
                try:
                    return self.future.result(timeout=2)
                except TimeoutError:
                    seen = time.monotonic() if self.client.nthreads() else seen
            except (
                distributed.KilledWorker,
                distributed.CancelledError,
                distributed.comm.CommClosedError,
            ) as error:
                raise PcaError(f"The cluster lost a part of the work: {error}") from error
            if time.monotonic() - seen > _NO_WORKER_SECONDS:
                raise PcaError(f"The cluster has had no workers for {_NO_WORKER_SECONDS} seconds.")


class _RowGroup(NamedTuple):
    path: str
    origin: Origin
    wanted: ColumnRequest
    group: int
    first_row: int
    rows: int

    def load(self) -> SourceBlock:
        from pca_cli.read.typed.parquet import ParquetTable

        with open(self.path, "rb") as file:
            table = ParquetTable(file, self.origin.name)
            slab = next(table.slabs(sorted({*self.wanted.numbers, *self.wanted.texts}), self.rows, [self.group]))
        return TypedLoader(self.origin, self.wanted, table.types, slab.first(self.rows), self.first_row).load()


def _row_groups(path: str, origin: Origin, wanted: ColumnRequest, last_row: int) -> Iterator[BlockLoader]:
    import pyarrow.parquet as pq

    with open(path, "rb") as file:
        metadata, first_row = pq.read_metadata(file), 1
    for group in range(metadata.num_row_groups):
        if rows := min(metadata.row_group(group).num_rows, last_row - first_row + 1):
            yield _RowGroup(path, origin, wanted, group, first_row, rows)
        first_row += rows


def _look(paths: Sequence[str]) -> tuple[str, list[int | None]]:
    """This installation's version, and each path's size: -1 for a folder, None for one that can't be read."""
    return __version__, [
        None if not os.access(path, os.R_OK) else -1 if os.path.isdir(path) else os.path.getsize(path) for path in paths
    ]
