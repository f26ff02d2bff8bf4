"""The alarm for a batch that has moved as a whole."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from pca_cli.analysis.analyses.judging import Judge
from pca_cli.analysis.analyses.outliers import Alarm
from pca_cli.analysis.monitor.places import Place, bare_rows, places_of
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.arrays import Floats
from pca_cli.core import causes
from pca_cli.core.monitoring.shift import BatchDistances, Distance, ShiftTest
from pca_cli.recipe.steps.missing import cell_names

_BLAMED_ROWS = 60
_NAMES = {"t2": "T²", "q": "Q"}


class ShiftEvidence(Struct, frozen=True):
    """What some consecutive rows show of a shift in one distance."""

    distances: BatchDistances
    blame: Floats  # (rows, fitted columns), for the first rows that are above the test's floor

    @classmethod
    def of(cls, test: ShiftTest, judge: Judge, result: ScoredBlock) -> "ShiftEvidence":
        distances = getattr(result.scored.distances, test.distance)
        high_rows = np.flatnonzero(distances > test.floor)[:_BLAMED_ROWS]
        return cls(BatchDistances.of(distances), judge.blame(judge.suspects(result, high_rows)).weights)

    def __add__(self, later: "ShiftEvidence") -> "ShiftEvidence":
        blame = self.blame
        if len(blame) < _BLAMED_ROWS:
            blame = np.vstack((blame, later.blame))[:_BLAMED_ROWS]
        return ShiftEvidence(self.distances + later.distances, blame)


class BatchLevel(Struct, frozen=True):
    """How far out some consecutive rows lie as a whole."""

    start: Place | None  # of the first row, if there is one
    evidence: dict[Distance, ShiftEvidence]

    @classmethod
    def of(cls, tests: Sequence[ShiftTest], judge: Judge, result: ScoredBlock) -> "BatchLevel":
        start = None
        if result.block.rows:
            [start] = places_of(bare_rows(result.block, judge.columns, np.zeros(1, np.intp)), judge.columns)
        return cls(start, {test.distance: ShiftEvidence.of(test, judge, result) for test in tests})

    def __add__(self, later: "BatchLevel") -> "BatchLevel":
        if self.start is None:
            return later
        return BatchLevel(self.start, {name: each + later.evidence[name] for name, each in self.evidence.items()})

    def alarm(self, tests: Sequence[ShiftTest], judge: Judge, chance: float, row: int, inputs: str) -> Alarm | None:
        """Give the alarm of the first test that fails. `row` is the number of rows before these."""
        if self.start is None:
            return None
        for test in tests:
            batch, blame = self.evidence[test.distance].distances, self.evidence[test.distance].blame.sum(axis=0)
            if test.has_moved(batch, chance / len(tests)):
                reason = (
                    f"The batch as a whole has moved: the median {_NAMES[test.distance]} of its {batch.rows:,} rows "
                    f"is {batch.median / test.training_median:.3g} times the training rows'."
                )
                names = cell_names(judge.columns)
                blamed = dict.fromkeys(names[at] for at in causes.leading(blame[None])[0] if at >= 0)
                return Alarm([reason], self.start.as_onset(row, inputs), list(blamed), {}, is_of_whole_batch=True)
        return None

    def is_calm(self, tests: Sequence[ShiftTest]) -> bool:
        """Tell whether the latest rows are back near the training rows."""
        return self.start is None or all(test.is_over(self.evidence[test.distance].distances) for test in tests)
