"""A seeded sample of weighted rows, in memory that doesn't grow.

This is the priority sampling of Duffield, Lund and Thorup. Heavy rows are likelier to be taken, and the sample's
weights are adjusted so that a weighted sum over the sample estimates the same sum over the table.
"""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.rows import Rows, concatenate, take_rows


class PrioritySample:
    """Blocks are added in their order. The sample doesn't depend on where the blocks end."""

    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        self.offered = 0
        self._random = np.random.default_rng(seed)
        self._blocks: list[Rows] = []
        self._priorities: list[Floats] = []
        self._importances: list[Floats] = []
        self._least_priority = 0.0

    def add(self, rows: Rows, emphasis: Floats | float = 1.0) -> None:
        """Offer a block whose weights are all above 0. `emphasis` multiplies each row's chance of being taken."""
        count = len(rows.values)
        weights = np.ones(count) if rows.weights is None else rows.weights
        importances = weights * emphasis
        priorities = importances / (1 - self._random.random(count))
        may_enter = priorities > self._least_priority
        self.offered += count
        self._blocks.append(Rows(rows.values, weights).where(may_enter))
        self._priorities.append(priorities[may_enter])
        self._importances.append(importances[may_enter])
        if sum(map(len, self._priorities)) > 2 * self.size:
            self._prune()

    def rows(self, most: int | None = None) -> Rows:
        """Return the sample, or a smaller sample of `most` rows. The rows always have weights."""
        size = min(self.size, most or self.size)
        (values, weights), priorities = concatenate(self._blocks), np.concatenate(self._priorities)
        assert weights is not None
        if len(values) <= size:
            return Rows(np.asfortranarray(values), weights)
        threshold = np.partition(priorities, -size - 1)[-size - 1]
        taken = priorities > threshold
        chances = np.minimum(np.concatenate(self._importances)[taken] / threshold, 1)
        return Rows(np.asfortranarray(take_rows(values, taken)), weights[taken] / chances)

    def _prune(self) -> None:
        """Keep the sample and the next row, whose priority sets the sample's weights."""
        priorities = np.concatenate(self._priorities)
        self._least_priority = np.partition(priorities, -self.size - 1)[-self.size - 1]
        kept = priorities >= self._least_priority
        self._blocks = [concatenate(self._blocks).where(kept)]
        self._priorities, self._importances = [priorities[kept]], [np.concatenate(self._importances)[kept]]
