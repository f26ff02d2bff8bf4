"""Rows that are held in memory, so that the steps can learn from some of them and be tried on the others."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Mask
from pca_cli.engine.dataset import Dataset
from pca_cli.engine.ledger import Ledger
from pca_cli.engine.stream import Engine, itself
from pca_cli.options import Options
from pca_cli.recipe.recipe import fit_steps
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.order import PREPARING_STEPS
from pca_cli.recipe.steps.step import Step
from pca_cli.system import memory
from pca_cli.table.block import Block


class HeldRows(NamedTuple):
    stage: Stage  # after the shaping steps
    blocks: list[Block]
    options: Options

    @classmethod
    def read(cls, stage: Stage, options: Options, check: Callable[[Block], None] = lambda block: None) -> "HeldRows":
        """Read every block into memory, as long as there is room. `check` may refuse a block."""
        blocks, size = [], 0
        for block in stage.rows.map(itself):
            check(block)
            size += block.values.nbytes
            memory.require(
                4 * size, "evaluate, which holds the rows,", "Use fewer rows, with --filter, or fewer columns."
            )
            blocks.append(block)
        if options.prepare.missing == "drop":  # Rows are chosen by position, so incomplete ones must stay in place.
            options = options._replace(prepare=options.prepare.replace(missing="skip"))
        return cls(stage, blocks, options)

    def prepared(self, is_training: Mask | None = None) -> tuple[list[Step], Dataset]:
        """Fit the preparing steps on the training rows, and run them on every row."""
        return self._prepared(self.stage.reader.engine, is_training)

    @contextmanager
    def trial(self, is_training: Mask | None = None) -> Iterator[Dataset]:
        """Give the prepared rows for a while. Their counts, warnings and temporary files are not kept."""
        with ExitStack() as files:
            yield self._prepared(self.stage.reader.engine._replace(ledger=Ledger(), files=files), is_training)[1]

    def _prepared(self, engine: Engine, is_training: Mask | None) -> tuple[list[Step], Dataset]:
        rows = Dataset.of_blocks(engine, self.stage.rows.columns, self.blocks)
        if is_training is not None:
            masks = np.split(is_training, np.cumsum([block.rows for block in self.blocks])[:-1])
            rows = rows.where(lambda block: masks[block.number])
        steps, stage = fit_steps(PREPARING_STEPS, self.stage.with_rows(rows), self.options)
        return steps, Dataset.of(stage.rows)


def scored_rows(block: Block) -> Mask:
    return np.ones(block.rows, np.bool_) if block.scored is None else block.scored
