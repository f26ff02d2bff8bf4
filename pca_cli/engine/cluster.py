"""Running the work on parts on a Dask cluster. Workers read their own parts from storage that they share."""

import codecs
import io
import logging
import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from pca_cli.engine.pool import Item, Result, in_order
from pca_cli.errors import PcaError, UsageError, quoted
from pca_cli.options import ReadOptions
from pca_cli.read.sources import WORKBOOKS, Input
from pca_cli.read.text.parsing import Dialect, TextLoader
from pca_cli.read.text.records import after_lines, count_lines, last_record_end
from pca_cli.read.text.source import TextSource
from pca_cli.read.text.stream import (
    TextStream,
    display_name,
    is_compressed,
    record_too_long,
    suffix,
    without_footer,
)
from pca_cli.read.typed.source import TypedLoader, TypedSource
from pca_cli.table import sizes
from pca_cli.table.blocks import BlockLoader, ColumnRequest, Origin, Source, SourceBlock
from pca_cli.version import __version__

_CONNECT_SECONDS = 5
_NO_WORKER_SECONDS = 30
_LOOK_BACK = 1 << 20


def connect(address: str, inputs: Sequence[Input], read: ReadOptions, files: ExitStack) -> "Cluster":
    paths = [given for given in inputs if isinstance(given, str) and os.path.isfile(given) and given != "-"]
    if len(paths) < len(inputs) or any(is_compressed(path) or suffix(path) in WORKBOOKS for path in paths):
        raise UsageError("--scheduler needs files that workers can read from the middle: plain text, or Parquet.")
    if read.transpose or not _can_be_cut(read.encoding or "utf-8"):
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
            return self._text_parts(path, source, source.dialect(wanted))
        assert isinstance(source, TypedSource)
        return _row_groups(path, source.origin(wanted), wanted, source.rows)

    def _text_parts(self, path: str, source: TextSource, dialect: Dialect) -> Iterator[BlockLoader]:
        """Each worker guesses where its first record starts. A guess that doesn't chain on is done again."""
        line, size, spec = source.stream.line, os.path.getsize(path), source.layout.spec
        position = _line_start(path, line)
        cuts = [
            *range(position, max(position + 1, size - sizes.CLUSTER_BLOCK_BYTES), sizes.CLUSTER_BLOCK_BYTES),
            size,
        ]
        footer = spec.skip_footer or 0
        spans = [
            _Span(path, source.sep, start, stop, start == position, stop == size, footer)
            for start, stop in pairwise(cuts)
        ]
        for span, (start, stop, lines) in zip(spans, self.map(_Span.survey, spans), strict=True):
            if start != position:
                ((start, stop, lines),) = self.map(_Span.survey, [span._replace(start=position, is_sure=True)])
            if span.stop - stop > sizes.MAX_RECORD_BYTES:
                raise record_too_long(source.name, line + lines)
            if stop > start:
                yield _FileRange(dialect, path, spec.encoding, start, stop, line)
            elif span.is_last and footer and len(spans) > 1:
                raise PcaError(f"--skip-footer {footer} is more than the last part of {source.name} holds.")
            position, line = stop, line + lines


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


class _Span(NamedTuple):
    path: str
    sep: str
    start: int
    stop: int
    is_sure: bool  # that a record starts at `start`
    is_last: bool
    footer_rows: int

    def survey(self) -> tuple[int, int, int]:
        """Where the records that end in this span start and stop, and how many lines they take."""
        start = self.start
        if not self.is_sure:  # guess that the last line end before the span isn't inside quotes
            back = max(0, start - _LOOK_BACK)
            start = back + last_record_end(_read(self.path, back, start).replace(b'"', b" "), self.sep)
        data = _read(self.path, start, self.stop)
        size = len(data) if self.is_last else last_record_end(data, self.sep)
        if self.is_last and self.footer_rows:
            size = without_footer(data + b"\n", self.sep, self.footer_rows)
        return start, start + size, count_lines(data[:size])


class _FileRange(NamedTuple):
    dialect: Dialect
    path: str
    encoding: str | None
    start: int
    stop: int
    first_line: int

    def load(self) -> SourceBlock:
        raw = _read(self.path, self.start, self.stop)
        stream = TextStream(io.BytesIO(raw).read, self.dialect.origin.name, self.encoding, self.first_line)
        stream.fill(len(raw) + 1)
        return TextLoader(self.dialect, stream.pending, self.first_line).load()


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


def _read(path: str, start: int, stop: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(start)
        data = file.read(stop - start)
    if len(data) < stop - start:
        raise PcaError(f"{display_name(path)} changed while it was being read.")
    return data


def _line_start(path: str, line: int) -> int:
    size, length = os.path.getsize(path), sizes.HEAD_BYTES
    while (position := after_lines(_read(path, 0, min(length, size)), line - 1)) >= length:
        length *= 2
    return position


def _can_be_cut(encoding: str) -> bool:
    """Whether separators, quotes and line ends can be found in the bytes without decoding them."""
    characters = bytes(range(256)).decode(encoding, "replace")
    is_one_byte = len(characters) == 256 and characters[:128] == bytes(range(128)).decode()
    return is_one_byte or codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
