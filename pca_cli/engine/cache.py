"""Remembering a stream's blocks as they are first loaded, so that any number of passes can share them."""

import threading
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import count
from typing import Any

from pca_cli.engine.spill import Spill
from pca_cli.engine.stream import Loader, Stream, itself
from pca_cli.table.block import Block
from pca_cli.table.counts import Count


class Cache:
    """A supply that reads its stream no further than a pass has asked for. A later pass goes on from there."""

    can_reload = True

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._spill = Spill(stream.engine.files)
        self._lock = threading.Lock()  # the thread that fed an abandoned pass may still be reading
        self._unread: Iterator[Loader] | None = None
        self._loaders: list[Loader] = []
        self._failure: BaseException | None = None
        self.holds_every_block = stream.cluster is None  # of those read so far, none has to be computed again

    @property
    def is_started(self) -> bool:
        return self._unread is not None

    def loaders(self) -> Iterator[Loader]:
        for number in count():
            with self._lock:
                if number == len(self._loaders) and not self._read_next():
                    return
            yield self._loaders[number]

    def counted(self, number: int) -> None:
        if isinstance(loader := self._loaders[number], _Remembered):
            loader.forget_counts()
        self._stream.supply.counted(number)

    def finished(self) -> None:
        self._stream.supply.finished()

    def _read_next(self) -> bool:
        """Add the stream's next loader, and return whether there was one."""
        if self._failure is not None:  # the stream has ended early, and must not seem to be complete
            raise self._failure
        try:
            if self._unread is None:
                self._unread = self._stream.loaders()
            load = next(self._unread, None)
        except BaseException as error:
            self._failure = error
            raise
        if load is None:
            return False
        # A cluster's workers load their blocks again from the storage that they share.
        self._loaders.append(load if self._stream.cluster is not None else _Remembered(load, self._keep))
        return True

    def _keep(self, block: Block, load: Loader) -> Loader:
        """Return the cheapest way to have a block again: hold it, spill it, or load it anew."""
        stream = self._stream
        if not stream.supply.can_reload:
            return self._spill.put(block)
        is_view_of_input = not block.values.flags.writeable and not isinstance(stream.supply, Cache)
        if is_view_of_input:
            return partial(itself, block)
        if stream.has_costly_step:
            return self._spill.put(block)
        self.holds_every_block = False
        return load


class _Remembered:
    """A loader that does its work once. It holds the block's counts until the ledger has taken them."""

    def __init__(self, load: Loader, keep: Callable[[Block, Loader], Loader]) -> None:
        self._load = load
        self._keep: Callable[[Block, Loader], Loader] | None = keep
        self._lock = threading.Lock()
        self._counts: Mapping[type[Any], Count | Callable[[], Count]] = {}

    def __call__(self) -> Block:
        with self._lock:
            if self._keep is not None:
                block = self._load()
                self._counts = block.counts
                self._load, self._keep = self._keep(block._replace(counts={}), self._load), None
                return block
        return self._load()._replace(counts=self._counts)

    def forget_counts(self) -> None:
        self._counts = {}
