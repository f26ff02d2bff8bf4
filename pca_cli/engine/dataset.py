"""A dataset: where its blocks come from, the steps that are run on each, and its cache."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pca_cli.core.rows import Rows
from pca_cli.engine.ledger import Ledger
from pca_cli.engine.pool import Pool
from pca_cli.engine.spill import Spill
from pca_cli.table import sizes
from pca_cli.table.block import Block, Result
from pca_cli.table.columns import Columns
from pca_cli.table.source import Runner

Loader = Callable[[], Block]


class Engine(NamedTuple):
    """What the datasets of one run share."""

    pool: Pool
    ledger: Ledger
    files: ExitStack  # temporary files last as long as this does


class Dataset:
    """Steps are run together on each block, when a pass is made. A pass reads the input once."""

    def __init__(
        self,
        engine: Engine,
        columns: Columns,
        loaders: Iterable[Loader],
        *,
        can_reload: bool = False,  # a loader can be run again at little cost
        cluster: Runner | None = None,
        after_first_pass: Callable[[], None] | None = None,
    ) -> None:
        self.engine = engine
        self.columns = columns
        self._loaders = loaders
        self._can_reload = can_reload or cluster is not None
        self._cluster = cluster
        self._after_first_pass = after_first_pass
        self._steps: tuple[Callable[[Block], Block], ...] = ()
        self._has_costly_step = False
        self._caches = False
        self._is_stored = False  # every loader gives a block that is held in memory, or has been spilled

    @classmethod
    def of_blocks(cls, engine: Engine, columns: Columns, blocks: Iterable[Block]) -> "Dataset":
        return cls(engine, columns, [partial(_itself, block) for block in blocks], can_reload=True)

    def then(self, apply: Callable[[Block], Block], columns: Columns, is_costly: bool) -> "Dataset":
        longer = copy.copy(self)
        longer.columns, longer._steps = columns, (*self._steps, apply)
        longer._has_costly_step = self._has_costly_step or is_costly
        return longer

    def cached(self) -> "Dataset":
        """The dataset, and any made from it, can be passed over many times. Nothing is read until the first pass."""
        repeatable = copy.copy(self)
        repeatable._caches = True
        return repeatable

    def in_order(self, rework: Callable[[Iterator[Block]], Iterator[Block]]) -> "Dataset":
        """For a step that needs to see the blocks one after another, as --diff does."""
        once = copy.copy(self)
        once._caches = False
        blocks = rework(once.map(_itself))
        reworked = Dataset(self.engine, self.columns, (partial(_itself, block) for block in blocks))
        return reworked.cached() if self._caches else reworked

    def in_smaller_blocks(self, width: int) -> "Dataset":
        """For work that widens each row to `width` columns, so that its result stays the size of a block."""
        step = sizes.rows_per_block(width)

        def cut(blocks: Iterator[Block]) -> Iterator[Block]:
            for block in blocks:
                for start in range(0, max(block.rows, 1), step):
                    yield block if block.rows <= step else block.take(np.arange(start, min(start + step, block.rows)))

        return self.in_order(cut)

    def warn(self, text: str) -> None:
        self.engine.ledger.warnings.append(text)

    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        """One pass. Read it to its end, since only then does a cached dataset become ready for the next."""
        ledger, steps, counted = self.engine.ledger, self._steps, frozenset(self.engine.ledger.tallies)
        store, stored_loaders, reloaders = self._storer(), list[Loader | None](), list[Loader]()

        def numbered() -> Iterator[tuple[int, Loader]]:
            for number, load in enumerate(self._loaders):
                load = partial(_load, load, steps) if steps else load
                if self._caches and self._can_reload:
                    reloaders.append(load)
                yield number, load

        def run(item: tuple[int, Loader]) -> tuple[Any, Result, Loader | None]:
            block = item[1]()
            # A tally is added up in the first pass that meets it, so no row is counted twice.
            tallies = {
                name: each() if callable(each) else each for name, each in block.tallies.items() if name not in counted
            }
            block = block._replace(number=item[0], tallies={})
            return tallies, work(block), store(block)

        for tallies, result, stored in (self._cluster or self.engine.pool).map(run, numbered()):
            ledger.add(tallies)
            if self._caches:
                stored_loaders.append(stored)
            yield result
        if self._after_first_pass is not None:
            self._after_first_pass()
        self._loaders = [stored or reloaders[at] for at, stored in enumerate(stored_loaders)]
        self._is_stored = all(stored_loaders) or (self._is_stored and not steps)
        self._steps, self._has_costly_step, self._can_reload, self._after_first_pass = (), False, True, None

    def stored(self) -> "Dataset":
        """The rows on this machine, with every step done, so that loading a block costs next to nothing."""
        if self._is_stored and not self._steps:
            return self
        stored = self.then(_without_other_columns, self.columns, is_costly=True)
        stored = stored.in_order(_itself) if self._cluster is not None else stored
        for _ in stored.map(lambda block: None):
            pass
        return stored

    def blocks(self) -> Iterator[Block]:
        """Each block of a stored dataset in turn, in this thread."""
        return (load() for load in self._loaders)

    def _storer(self) -> Callable[[Block], Loader | None]:
        """What to do with each block for the next pass. None means that it will be loaded again."""
        if not self._caches or self._cluster is not None:
            return lambda block: None
        is_worth_spilling = self._has_costly_step or not self._can_reload
        is_in_memory, spill = self._can_reload and not self._is_stored, Spill(self.engine.files)

        def store(block: Block) -> Loader | None:
            if is_in_memory and not block.values.flags.writeable:  # a view of the source, so holding it is free
                return partial(_itself, block)
            return spill.put(block) if is_worth_spilling else None

        return store

    def training_rows(self) -> "TrainingRows":
        return TrainingRows(self)


class TrainingRows:
    """A cached dataset's rows to fit, in the form that the mathematics takes."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._local: TrainingRows | None = None

    def map(self, work: Callable[[Rows], Result]) -> Iterator[Result]:
        def run(block: Block) -> list[Result]:
            rows = Rows(*block.training_rows())
            return [work(rows)] if len(rows.values) else []

        return (result for results in self._dataset.map(run) for result in results)

    def local(self) -> "TrainingRows":
        if self._local is None:
            self._local = TrainingRows(self._dataset.stored())
        return self._local

    def blocks(self, columns: slice = slice(None)) -> Iterator[Rows]:
        for block in self._dataset.blocks():
            rows = Rows(*block._replace(values=block.values[:, columns]).training_rows())
            if len(rows.values):
                yield rows


def _itself(item: Result) -> Result:
    return item


def _without_other_columns(block: Block) -> Block:
    return block._replace(texts={}, numbers={}, coded={})


def _load(load: Loader, steps: Iterable[Callable[[Block], Block]]) -> Block:
    block = load()
    for step in steps:
        block = step(block)
    return block
