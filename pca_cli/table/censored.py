"""Counting the cells such as <0.4 and >90, which --below-limit reads."""

from collections.abc import Sequence

import numpy as np
from msgspec import field

from pca_cli.arrays import Mask
from pca_cli.table.counts import Count
from pca_cli.table.source import SourceBlock


class Censored(Count, frozen=True):
    """How many cells of each column gave only a limit, among the rows that passed the filters."""

    rows: int = 0
    cells: dict[str, int] = field(default_factory=dict)  # only for the columns that have any

    @classmethod
    def of(cls, read: SourceBlock, passing: Mask, names: Sequence[str]) -> "Censored":
        """Count a block's cells. `names` are the leading columns of `read.numbers`; any others are passed over."""
        counts = read.count_censored(passing)[: len(names)]
        cells = {names[at]: int(counts[at]) for at in np.flatnonzero(counts).tolist()}
        return cls(int(np.count_nonzero(passing)), cells)

    def __add__(self, later: "Censored") -> "Censored":
        sums = {name: self.cells.get(name, 0) + count for name, count in later.cells.items()}
        return Censored(self.rows + later.rows, self.cells | sums)
