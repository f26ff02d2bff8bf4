"""Rows that can be passed over any number of times."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from pca_cli.arrays import Mask
from pca_cli.core.rows import Item, Rows
from pca_cli.engine.cache import Cache
from pca_cli.engine.stream import Engine, OneShot, Outcome, Stream, itself
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns


@dataclass(frozen=True)
class Dataset(Stream):
    """A stream that gives the same rows in every pass, as does every dataset that is made from it.

    Making one reads nothing. Its first pass stores the blocks, in memory and then in a temporary file.
    """

    supply: Cache

    @classmethod
    def of(cls, rows: Stream) -> "Dataset":
        """Make the rows repeatable, and have any costly step run only once. This takes over a stream's one pass."""
        if isinstance(rows, Dataset) and not rows.has_costly_step:
            return rows
        return cls(rows.engine, rows.columns, Cache(rows), rows.cluster)

    @classmethod
    def of_blocks(cls, engine: Engine, columns: Columns, blocks: Iterable[Block]) -> "Dataset":
        return cls.of(Stream(engine, columns, OneShot([partial(itself, block) for block in blocks], can_reload=True)))

    @property
    def has_been_read(self) -> bool:
        """Whether a pass has begun, so that the stream that it was made of is used up."""
        return self.supply.is_started

    def where(self, choose: Callable[[Block], Mask]) -> "Dataset":
        """Return all the rows, with only those that `choose` marks allowed to teach the steps and the fit."""
        return self.then(partial(_fitting_only, choose))

    def training_rows(self, takes_float32: bool = False) -> "TrainingRows":
        return TrainingRows(self, takes_float32)


class TrainingRows:
    """A dataset's rows to fit, in the form that the mathematics takes: see `core.rows.RowBlocks`."""

    def __init__(self, dataset: Dataset, takes_float32: bool = False) -> None:
        self._dataset, self._takes_float32 = dataset, takes_float32
        self._local: TrainingRows | None = None

    def map(self, work: Callable[[Rows], Outcome]) -> Iterator[Outcome]:
        by_block = self._dataset.map(partial(_on_training_rows, work), self._takes_float32)
        return (result for results in by_block for result in results)

    def local(self) -> "TrainingRows":
        if self._local is None:
            self._local = TrainingRows(_stored_here(self._dataset))
        return self._local

    def blocks(self, columns: slice = slice(None)) -> Iterator[Rows]:
        for load in self._dataset.loaders():
            block = load()
            rows = Rows(*block._replace(values=block.values[:, columns]).in_float64().training_rows())
            if len(rows.values):
                yield rows

    def in_parallel(self, work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        return self._dataset.engine.pool.map(work, items)


def _stored_here(dataset: Dataset) -> Dataset:
    """Return the numbers alone, on this machine and with every step done, so that a block loads at once."""
    if dataset.supply.holds_every_block and not dataset.steps:
        return dataset
    numbers: Stream = dataset.then(_without_other_columns, is_costly=True, takes_float32=True)
    if dataset.cluster is not None:
        numbers = numbers.in_order(itself)
    stored = Dataset.of(numbers)
    for _ in stored.map(lambda block: None, takes_float32=True):  # so that the blocks are stored in parallel
        pass
    return stored


def _fitting_only(choose: Callable[[Block], Mask], block: Block) -> Block:
    chosen = choose(block)
    return block._replace(may_fit=chosen if block.may_fit is None else chosen & block.may_fit)


def _on_training_rows(work: Callable[[Rows], Outcome], block: Block) -> list[Outcome]:
    rows = Rows(*block.training_rows())
    return [work(rows)] if len(rows.values) else []


def _without_other_columns(block: Block) -> Block:
    return block._replace(texts={}, numbers={}, coded={})
