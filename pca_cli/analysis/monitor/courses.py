"""Every fitted column's course along the rows. Which columns are to blame is known only at the end of a check."""

from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from pca_cli.analysis.analyses.sampling import FARTHEST, stretch_starts
from pca_cli.analysis.finding import Finding
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.arrays import Floats

_MOST_STRETCHES, _FEWEST_STRETCHES, _MOST_CELLS = 2048, 64, 1_000_000


class Courses(Finding, frozen=True):
    """The values of the fitted columns along the rows. A long table's rows are taken in short stretches."""

    starts: NDArray[np.int64]  # (stretches,) the first row of each, from 1
    low: Floats  # (stretches, columns); NaN for a gap
    high: Floats
    mean: Floats  # (columns,) in the training rows
    deviation: Floats
    rows: int


class Envelopes(Struct, frozen=True):
    """The lowest and the highest value of each column, in each stretch of rows. A gap is NaN."""

    rows: int
    starts: NDArray[np.int64]  # each stretch's first row, from 0
    low: Floats  # (stretches, columns)
    high: Floats

    def __add__(self, later: "Envelopes") -> "Envelopes":
        starts = np.concatenate((self.starts, later.starts + self.rows))
        low, high = np.concatenate((self.low, later.low)), np.concatenate((self.high, later.high))
        return Envelopes(self.rows + later.rows, starts, low, high).merged()

    def merged(self) -> "Envelopes":
        """Join neighbouring stretches, if there are too many."""
        most = int(np.clip(_MOST_CELLS // self.low.shape[1], _FEWEST_STRETCHES, _MOST_STRETCHES))
        if len(self.starts) <= most:
            return self
        firsts = stretch_starts(self.starts, self.rows, most)
        low, high = np.fmin.reduceat(self.low, firsts), np.fmax.reduceat(self.high, firsts)
        return Envelopes(self.rows, self.starts[firsts], low, high)


class CourseAnalysis(Analysis, frozen=True):
    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        return cls() if prepared.run.wanted.plots else None

    def gather(self, scored: ScoredBlock) -> Envelopes:
        block = scored.block
        return Envelopes(block.rows, np.arange(block.rows, dtype=np.int64), block.values, block.values).merged()

    def conclude(self, total: Envelopes, prepared: Prepared) -> Courses:
        low, high = (each.clip(-FARTHEST, FARTHEST) for each in (total.low, total.high))
        scaling = prepared.model.fit.scaling
        return Courses(total.starts + 1, low, high, scaling.mean, scaling.deviation, total.rows)
