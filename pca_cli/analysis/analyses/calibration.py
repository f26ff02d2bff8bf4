"""What `check` must know of the training rows: how large their distances were, and how long a value lasted."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Self

import msgspec

from pca_cli.analysis.finding import Deferred, Finding
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.model import Model
from pca_cli.analysis.run import Run
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.core.calibration import Calibration, TrainingDistances, cross_validation, needs_cross_validation
from pca_cli.core.fit import Fit
from pca_cli.core.monitoring.frozen import LENGTH, Runs
from pca_cli.core.rows import take_rows
from pca_cli.engine.stream import Stream
from pca_cli.table.block import Block
from pca_cli.table.counts import Count

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]


class TrainingRuns(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The runs of one value in each chosen column, from which `check` tells that a sensor has frozen."""

    rows: _Count
    longest: list[_Count]
    counts: list[_Count]


class TrainingLimits(Finding, frozen=True):
    is_saved = True
    is_shown = False

    calibration: Calibration
    runs: TrainingRuns | None  # None in a model that was saved in format 1

    def save_into(self, content: dict[str, Any]) -> None:
        content |= {"calibration": self.calibration._asdict(), "runs": self.runs}


class _RunCounts(Count, frozen=True):
    runs: Runs

    @classmethod
    def of(cls, block: Block) -> "_RunCounts":
        return cls(Runs.of(block.values if block.may_fit is None else take_rows(block.values, block.may_fit)))

    def __add__(self, later: "_RunCounts") -> "_RunCounts":
        return _RunCounts(self.runs.merge(later.runs))


class CalibrationAnalysis(Analysis, frozen=True):
    fit: Fit

    @classmethod
    def observe(cls, rows: Stream, run: Run) -> Stream:
        return rows.then(_counting_runs, takes_float32=True) if run.wanted.model else rows

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        return cls(prepared.model.fit) if prepared.run.wanted.model and prepared.fitted is not None else None

    def gather(self, scored: ScoredBlock) -> TrainingDistances | None:
        if needs_cross_validation(self.fit):
            return None
        block = scored.block
        return TrainingDistances.of(
            self.fit, block.values, scored.scored, scored.fitted, has_gaps=block.gaps is not None
        )

    def conclude(self, total: TrainingDistances | None, prepared: Prepared) -> Deferred:
        """Take what is needed of the rows now. Cross-validation takes several fits, so it waits to be asked for."""
        counts = prepared.run.ledger.find(_RunCounts)
        assert prepared.fitted is not None and counts is not None
        runs = TrainingRuns(counts.runs.rows, counts.runs.longest[LENGTH].tolist(), counts.runs.counts.tolist())
        calibrate = cross_validation(prepared.fitted) if total is None else partial(total.calibration, self.fit)
        return Deferred(TrainingLimits, partial(_training_limits, calibrate, runs))


def _counting_runs(block: Block) -> Block:
    return block.counting_later(_RunCounts, partial(_RunCounts.of, block))


def _training_limits(calibrate: Callable[[], Calibration], runs: TrainingRuns) -> TrainingLimits:
    return TrainingLimits(calibrate(), runs)


def training_limits(model: Model) -> TrainingLimits:
    """Return what a model knows of its training rows. Every model that can be saved has this."""
    found = model.find(TrainingLimits)
    assert found is not None
    return found
