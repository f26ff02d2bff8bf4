"""Rows that can be passed over once, as those of a pipe can."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from pca_cli.engine.ledger import Ledger
from pca_cli.engine.pool import Pool
from pca_cli.table import sizes
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.table.counts import Count
from pca_cli.table.source import Runner

Outcome = TypeVar("Outcome")
Loader = Callable[[], Block]
BlockStep = Callable[[Block], Block]


class Engine(NamedTuple):
    """What the streams and datasets of one run share."""

    pool: Pool
    ledger: Ledger
    files: ExitStack  # temporary files last as long as this does


class Supply(Protocol):
    """Where the blocks of a pass come from."""

    @property
    def can_reload(self) -> bool:
        """Whether each loader can be run again at little cost."""

    def loaders(self) -> Iterator[Loader]:
        """Start a pass, and give a loader for each block in order."""

    def counted(self, number: int) -> None:
        """Hear that the ledger has taken this block's counts."""

    def finished(self) -> None:
        """Hear that a pass has reached the end."""


class OneShot:
    """A supply that refuses a second pass, which would otherwise find no rows."""

    def __init__(
        self, loaders: Iterable[Loader], can_reload: bool = False, at_end: Callable[[], None] | None = None
    ) -> None:
        self.can_reload = can_reload
        self._loaders: Iterable[Loader] | None = loaders
        self._at_end = at_end

    def loaders(self) -> Iterator[Loader]:
        if self._loaders is None:
            raise RuntimeError("A Stream can be read only once. For several passes, make a Dataset of it first.")
        loaders, self._loaders = self._loaders, None
        return iter(loaders)

    def counted(self, number: int) -> None:
        pass

    def finished(self) -> None:
        if self._at_end is not None:
            self._at_end()
            self._at_end = None


@dataclass(frozen=True)
class Stream:
    """The columns of a table, its blocks, and the steps to run on each block when it is loaded.

    A stream and those that are made from it share one pass between them. `Dataset.of` makes one repeatable.
    A large table of float32 values stays in that type only as far as each step, and then the work, `takes_float32`.
    """

    engine: Engine
    columns: Columns
    supply: Supply
    cluster: Runner | None = None  # runs the work, in place of this machine's threads
    steps: tuple[BlockStep, ...] = ()
    has_costly_step: bool = False

    def then(
        self, step: BlockStep, columns: Columns | None = None, is_costly: bool = False, takes_float32: bool = False
    ) -> Self:
        """Return these rows with `step` run on each block. This costs no pass."""
        return replace(
            self,
            columns=self.columns if columns is None else columns,
            steps=(*self.steps, step) if takes_float32 else (*self.steps, Block.in_float64, step),
            has_costly_step=self.has_costly_step or is_costly,
        )

    def in_order(self, rework: Callable[[Iterator[Block]], Iterator[Block]]) -> "Stream":
        """Return the blocks that `rework` makes of these, for work that needs a block's neighbours."""
        blocks = rework(self.map(itself))
        return Stream(self.engine, self.columns, OneShot(partial(itself, block) for block in blocks))

    def in_smaller_blocks(self, width: int) -> "Stream":
        """Cut the blocks so that each stays the usual size when its rows are widened to `width` columns."""
        return self.in_order(partial(_cut, sizes.rows_per_block(width)))

    def note(self, text: str) -> None:
        """Record a line for the commentary on the steps."""
        self.engine.ledger.notes.append(text)

    def warn(self, text: str) -> None:
        """Record a warning, which is given when the input is described."""
        self.engine.ledger.warnings.append(text)

    def map(self, work: Callable[[Block], Outcome], takes_float32: bool = False) -> Iterator[Outcome]:
        """Make one pass. `work` runs on several blocks at a time, and its results come back in order."""
        ledger, runner = self.engine.ledger, self.cluster or self.engine.pool
        run = partial(_run, work, ledger.last_counted())
        rows = self if takes_float32 else self.then(Block.in_float64, takes_float32=True)
        for number, (counts, result) in enumerate(runner.map(run, rows.loaders())):
            ledger.add(number, counts)
            self.supply.counted(number)
            yield result
        self.supply.finished()

    def loaders(self) -> Iterator[Loader]:
        """Start a pass, and give the functions that load each block and run the steps on it."""
        return (partial(_load, number, load, self.steps) for number, load in enumerate(self.supply.loaders()))


def itself(item: Outcome) -> Outcome:
    return item


def _load(number: int, load: Loader, steps: Iterable[BlockStep]) -> Block:
    block = load()._replace(number=number)
    for step in steps:
        block = step(block)
    return block


def _run(
    work: Callable[[Block], Outcome], last_counted: dict[type[Any], int], load: Loader
) -> tuple[list[Count], Outcome]:
    """Load a block, and return the counts that no earlier pass took, with the result of the work."""
    block = load()
    new = (count for kind, count in block.counts.items() if block.number > last_counted.get(kind, -1))
    return [count() if callable(count) else count for count in new], work(block._replace(counts={}))


def _cut(most_rows: int, blocks: Iterator[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.rows <= most_rows:
            yield block
            continue
        for start in range(0, block.rows, most_rows):
            yield block.take(np.arange(start, min(start + most_rows, block.rows)))
