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
from pca_cli.table.blocks import Runner
from pca_cli.table.dataset import Block, Columns, Result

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

    @classmethod
    def of_blocks(cls, engine: Engine, columns: Columns, blocks: Iterable[Block]) -> "Dataset":
        return cls(engine, columns, [partial(_itself, block) for block in blocks], can_reload=True)

    @property
    def is_on_cluster(self) -> bool:
        return self._cluster is not None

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
        is_worth_storing = not self._can_reload or (self._has_costly_step and self._cluster is None)
        spill = Spill(self.engine.files) if self._caches and is_worth_storing else None
        steps, loaders, stored, begun = self._steps, list[Loader](), list[Loader](), set[str]()

        def numbered() -> Iterator[tuple[int, Loader]]:
            for number, load in enumerate(self._loaders):
                if self._caches and spill is None:
                    loaders.append(load)
                yield number, load

        def run(item: tuple[int, Loader]) -> tuple[Any, Result, Loader | None]:
            block = _run_steps(item[1]()._replace(number=item[0]), steps)
            tallies, block = block.tallies, block._replace(tallies={})
            return tallies, work(block), None if spill is None else spill.put(block)

        for tallies, result, load in (self._cluster or self.engine.pool).map(run, numbered()):
            self.engine.ledger.add(tallies, begun)
            if load is not None:
                stored.append(load)
            yield result
        if self._after_first_pass is not None:
            self._after_first_pass()
        self._loaders, self._after_first_pass = loaders, None
        if spill is not None:
            self._loaders, self._steps, self._can_reload, self._has_costly_step = stored, (), True, False

    def blocks(self) -> Iterator[Block]:
        """Each block in turn, in this thread. The dataset must be cached, and a pass must have been made."""
        return (_run_steps(load(), self._steps) for load in self._loaders)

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
        if not self._dataset.is_on_cluster:
            return self
        if self._local is None:
            bare = self._dataset.then(_without_other_columns, self._dataset.columns, is_costly=False)
            self._local = TrainingRows(bare.in_order(_itself))
            for _ in self._local.map(lambda rows: None):
                pass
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


def _run_steps(block: Block, steps: Iterable[Callable[[Block], Block]]) -> Block:
    for step in steps:
        block = step(block)
    return block
