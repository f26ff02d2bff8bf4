"""Running the work on a Dask cluster. Workers read their own blocks from storage that they share."""

import io
import logging
import os
import pickle
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import MethodType, SimpleNamespace
from typing import Any

from pca_cli.engine.pool import Item, Outcome, results_in_order
from pca_cli.errors import PcaError, UsageError
from pca_cli.options import ReadOptions
from pca_cli.read.formats.text.ranges import can_be_cut
from pca_cli.read.sources import Input, can_be_split
from pca_cli.version import __version__
from pca_cli.wording import path_text, quoted

_CONNECT_SECONDS = 5
_NO_WORKER_SECONDS = 30
_POLL_SECONDS = 2


def connect(address: str, inputs: Sequence[Input], options: ReadOptions, files: ExitStack) -> "DaskCluster":
    if not all(map(can_be_split, inputs)):
        raise UsageError("--scheduler needs files that workers can read from the middle: plain text, or Parquet.")
    if options.transpose:
        raise UsageError("--transpose holds the whole table on one machine, so it can't be used with --scheduler.")
    if not can_be_cut(options.encoding):
        raise UsageError("--scheduler needs UTF-8, or a one-byte encoding such as latin-1.")
    try:
        import distributed
    except ImportError as error:
        raise PcaError(
            "--scheduler needs Dask.\nInstall pca with its cluster extra: pip install '.[cluster]'."
        ) from error
    for library in ("distributed", "tornado"):  # they log a traceback for each connection that is lost
        logging.getLogger(library).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="distributed")
    try:
        client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise PcaError(f"Can't reach a Dask scheduler at {quoted(address)}: {error}") from error
    cluster = DaskCluster(client, f"The scheduler at {quoted(address)}")
    files.callback(cluster.close)
    cluster.require_ready()
    cluster.require_visible(list(map(str, inputs)))
    return cluster


class DaskCluster:
    def __init__(self, client: Any, name: str) -> None:
        self._client = client
        self._name = name

    def map(self, work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        pickled = _pickled(work)  # once, rather than for each task

        def submit(item: Item) -> SimpleNamespace:
            # As a partial, the item is opaque to Dask, which would otherwise rebuild any tuple in it.
            with self._connected():
                future = self._client.submit(partial(_attempt, pickled, item), key=f"pca-{os.urandom(12).hex()}")
            return SimpleNamespace(result=partial(self._wait_for, future))

        with self._connected():
            threads = sum(self._client.nthreads().values())
        return results_in_order(submit, items, 3 * max(1, threads))

    def require_ready(self) -> None:
        """Require a worker, and this version of pca on the scheduler, which unpacks each task to pass it on."""
        with self._connected():
            try:
                version = self._client.run_on_scheduler(_look, [])[0]
            except ImportError:
                version = None
            if version != __version__:
                raise PcaError(
                    f"{self._name} doesn't have pca {__version__}.\nInstall it there, as well as on each worker."
                )
            try:
                self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            except TimeoutError as error:
                raise PcaError(f"{self._name} has no workers.\nStart one with dask worker.") from error

    def require_visible(self, paths: Sequence[str]) -> None:
        """Require that each worker has this version of pca, and sees the same files at `paths`."""
        paths = [os.path.abspath(path) for path in paths]
        with self._connected():
            answers = self._client.run(_look, paths, on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, OSError):
                continue  # it has just gone, and the scheduler will give its work to others
            if isinstance(answer, Exception) or answer[0] != __version__:
                raise PcaError(f"The worker at {worker} doesn't have pca {__version__}.\nInstall it on each worker.")
            for path, theirs, ours in zip(paths, answer[1], _look(paths)[1], strict=True):
                if theirs != ours:
                    raise PcaError(
                        f"The worker at {worker} doesn't see {path_text(path)} as this machine does.\n"
                        "Use storage that every worker has at the same path."
                    )

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may have gone
            self._client.close(timeout=_CONNECT_SECONDS)

    def _wait_for(self, future: Any) -> Any:
        last_worker_seen = time.monotonic()
        while time.monotonic() - last_worker_seen < _NO_WORKER_SECONDS:
            with self._connected():
                try:
                    result, error = future.result(timeout=_POLL_SECONDS)
                except TimeoutError:
                    last_worker_seen = time.monotonic() if self._client.nthreads() else last_worker_seen
                    continue
            if error is not None:
                raise error
            return result
        raise PcaError(f"The cluster has had no workers for {_NO_WORKER_SECONDS} seconds.\nStart one with dask worker.")

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """Turn a lost scheduler or worker into a PcaError. Dask raises many kinds, even a plain Exception."""
        import distributed

        try:
            yield
        except distributed.KilledWorker as error:
            raise PcaError(
                "Several workers died on the same block, perhaps for lack of memory.\nSee the workers' logs."
            ) from error
        except PcaError:
            raise
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | distributed.CancelledError):
                raise
            raise PcaError(f"{self._name} has stopped answering.\nStart it again, and repeat the run.") from error


def _pickled(work: object) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # cloudpickle would copy a class method's code, and fail if it has a decorator such as np.errstate.
            if isinstance(value, MethodType) and isinstance(value.__self__, type):
                return getattr, (value.__self__, value.__name__)
            return super().reducer_override(value)

    Pickler(file := io.BytesIO()).dump(work)
    return file.getvalue()


def _attempt(pickled_work: bytes, item: object) -> tuple[Any, Exception | None]:
    """Do the work on an item. Its failure is returned, so that it can't be taken for a failure of the cluster."""
    try:
        return pickle.loads(pickled_work)(item), None
    except (PcaError, OSError, MemoryError) as error:
        return None, error


def _look(paths: Sequence[str]) -> tuple[str, list[int | None]]:
    """Return this installation's version, and each path's size: -1 for a folder, and None if it can't be read."""
    return __version__, [
        None if not os.access(path, os.R_OK) else -1 if os.path.isdir(path) else os.path.getsize(path) for path in paths
    ]
