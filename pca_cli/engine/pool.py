"""Running work on blocks, several at a time, with the results in order and a bound on those under way."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import Any, TypeVar

import polars as pl

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Each thread holds a block in its several forms. Polars spreads each block over any further cores.
MAX_THREADS = 8


class Pool:
    """Threads, not processes: Polars and numpy release the GIL, and Polars can deadlock after a fork."""

    def __init__(self, jobs: int | None, in_this_thread: bool = False) -> None:
        """Use at most `jobs` cores, or no other thread at all for an input so small that threads would cost time."""
        # Polars already heeds the CPU affinity and a container's quota.
        self.cores = min(jobs or pl.thread_pool_size(), pl.thread_pool_size())
        self._in_this_thread = in_this_thread

    def map(self, work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        if self._in_this_thread or self.cores == 1:
            with self.blas_threads(1):
                yield from map(work, items)
            return
        threads = min(self.cores, MAX_THREADS)
        # Every thread has a block of its own, so BLAS's threads would only get in their way.
        with self.blas_threads(1):
            executor = ThreadPoolExecutor(threads)
            try:
                yield from results_in_order(lambda item: executor.submit(work, item), items, threads + 1)
            finally:
                executor.shutdown(cancel_futures=True)

    def blas_threads(self, count: int) -> AbstractContextManager[Any]:
        return nullcontext() if self._in_this_thread else _BLAS.limited(count)


class _Blas:
    """BLAS has one thread count for the process, and Python calls in several threads may end in any order."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # an abandoned pass may be collected, and so ended, while the lock is held
        self._counts: list[int] = []  # of the limits in force, newest first
        self._first_limit: Any = None

    @cached_property
    def _libraries(self) -> Any:
        """Finding them takes milliseconds, so it is done once. Only numpy's matters, and that is loaded already."""
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    @contextmanager
    def limited(self, count: int) -> Iterator[None]:
        with self._lock:
            limit = self._libraries.limit(limits=count)
            if not self._counts:
                self._first_limit = limit
            self._counts.insert(0, count)
        try:
            yield
        finally:
            with self._lock:
                self._counts.remove(count)
                if self._counts:
                    self._libraries.limit(limits=self._counts[0])
                else:
                    self._first_limit.restore_original_limits()


_BLAS = _Blas()


def results_in_order(submit: Callable[[Item], Any], items: Iterable[Item], under_way: int) -> Iterator[Any]:
    """Submit each item, with at most so many under way, and yield the results in the items' order.

    Another thread draws the items, so that results are handed on while a slow pipe is still being read.
    """
    futures: queue.SimpleQueue[Any] = queue.SimpleQueue()
    room, stopped = threading.Semaphore(under_way - 1), threading.Event()

    def feed() -> None:
        try:
            for item in items:
                if stopped.is_set():
                    return
                futures.put(submit(item))
                room.acquire()  # before the next item is drawn, since that may read a block
                if stopped.is_set():
                    return
            futures.put(None)
        except BaseException as error:  # raised in its turn, after the results of the items before it
            failed: Future[None] = Future()
            failed.set_exception(error)
            futures.put(failed)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while (future := futures.get()) is not None:
            yield future.result()
            room.release()
    finally:
        stopped.set()
        room.release()
