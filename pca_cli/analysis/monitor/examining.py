"""What `check` does with each block: the rows to write, and what the alarm and the plots need."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.analysis.analyses.judging import Blame, Judge, Suspects, Verdicts
from pca_cli.analysis.analyses.outliers import Causes
from pca_cli.analysis.analyses.points import OUTLIER
from pca_cli.analysis.interface import Analysis
from pca_cli.analysis.monitor.alarms import Evidence
from pca_cli.analysis.monitor.blanks import BlockGaps
from pca_cli.analysis.monitor.places import bare_rows
from pca_cli.analysis.monitor.shifts import BatchLevel
from pca_cli.analysis.monitor.unreadable import Unreadable, unreadable_causes
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.arrays import Mask
from pca_cli.core import causes
from pca_cli.core.fit import Fit
from pca_cli.core.monitoring.episodes import Flagged, streaks
from pca_cli.core.monitoring.shift import ShiftTest
from pca_cli.engine.stream import Stream
from pca_cli.options import CheckOptions
from pca_cli.table.block import Block
from pca_cli.write.writers.tables import OutputBlock


class Examined(NamedTuple):
    """What one block gave, besides its output."""

    verdicts: Verdicts
    evidence: Evidence
    unreadable: Unreadable
    gaps: BlockGaps | None  # if they are followed
    causes: Causes | None  # for the plots
    parts: list[Any]  # one for each of the examiner's analyses


class Examiner(NamedTuple):
    judge: Judge
    shift_tests: Sequence[ShiftTest]
    options: CheckOptions
    lists_worst: bool
    follows_gaps: bool
    analyses: Sequence[Analysis]  # for the plots and the report; none if the run has neither

    def with_streaks(self, rows: Stream) -> Stream:
        """Tell each block how many flagged rows lead up to it, as far back as --consecutive looks."""
        reach = self.options.consecutive - 1

        def count(blocks: Iterator[Block]) -> Iterator[Block]:
            before = 0
            for block in blocks:
                yield block._replace(flagged_before=before)
                if block.rows:
                    ending = block.take(np.arange(max(block.rows - reach, 0), block.rows))
                    calm = np.flatnonzero(~(self.judge.excess(self._score(ending)) > 1))
                    before = ending.rows - 1 - int(calm[-1]) if len(calm) else before + ending.rows

        return rows.in_order(count) if reach else rows

    def examine(self, block: Block) -> tuple[OutputBlock, Examined]:
        """Judge each row of a block, and return the rows to write with all that was found."""
        judge, result = self.judge, self._score(block)
        excess = judge.excess(result)
        is_outlier = excess > 1
        rows = np.flatnonzero(is_outlier)
        is_outlier[rows] = streaks(rows, block.flagged_before) >= self.options.consecutive
        suspects, counts = judge.suspects(result, rows), is_outlier[rows]
        blame = judge.blame(suspects)

        verdicts = judge.verdicts(result, excess, is_outlier, self.lists_worst)
        moved = causes.moved_constants(judge.fit, suspects.centred)
        measures = np.fmax(np.column_stack((suspects.t2, suspects.q, moved.any(axis=1))), 0)
        blamed = np.stack(
            (blame.leading, np.take_along_axis(blame.weights, blame.leading, axis=1)), 2, dtype=np.float64
        )
        evidence = Evidence(
            verdicts.rows,
            Flagged(block.rows, rows, counts, measures, blamed),
            bare_rows(block, judge.columns, rows),
            np.flatnonzero(~judge.fit.scaling.varies)[moved[counts].any(axis=0)].tolist(),
            BatchLevel.of(self.shift_tests, judge, result),
        )
        gaps = BlockGaps.of(block, judge.columns) if self.follows_gaps else None
        columns = self._verdict_columns(block, is_outlier, blame.where(counts))
        parts = [analysis.gather(result._replace(added=columns)) for analysis in self.analyses]
        causes_found = _causes(judge.fit, suspects, blame, counts) if self.analyses else None
        examined = Examined(verdicts, evidence, Unreadable.of(block), gaps, causes_found, parts)
        return self._output(result, is_outlier, list(columns.values())), examined

    def _score(self, block: Block) -> ScoredBlock:
        """Score each row from the cells that it has, whatever the rule for missing values."""
        return ScoredBlock(block, self.judge.fit.score(block.values, "impute"), None)

    def _verdict_columns(self, block: Block, is_outlier: Mask, blame: Blame) -> dict[str, pl.Series]:
        words, of_outliers = self.judge.in_words(blame)
        texts, places = [None, *words], np.zeros(block.rows, np.uint32)
        places[is_outlier] = of_outliers + 1
        for row, text in unreadable_causes(block).items():
            if is_outlier[row]:
                places[row] = len(texts)
                texts.append(text)
        cause = pl.Series(texts, dtype=pl.String)[pl.Series(places)]  # quicker than gather
        return {OUTLIER: pl.Series(is_outlier), "cause": cause}

    def _output(self, result: ScoredBlock, is_outlier: Mask, verdicts: list[pl.Series]) -> OutputBlock:
        block, distances = result.block, np.vstack(result.scored.distances[:2]).T
        kept = [block.texts[name] for name in self.judge.columns.kept]
        if not self.options.only_outliers:
            return OutputBlock(kept, distances, verdicts, block.lines)
        rows = np.flatnonzero(is_outlier)
        kept, verdicts = ([column.gather(rows) for column in columns] for columns in (kept, verdicts))
        return OutputBlock(kept, distances[rows], verdicts, block.lines[rows])


@np.errstate(all="ignore")
def _causes(fit: Fit, suspects: Suspects, blame: Blame, is_outlier: Mask) -> Causes:
    weights, centred = blame.weights[is_outlier], causes.tamed(fit, suspects.centred[is_outlier])
    residuals = fit.residuals(centred, fit.project(centred)) * fit.scaling.scale
    return Causes(
        len(weights),
        np.nansum(weights / weights.sum(axis=1, keepdims=True), axis=0),
        residuals.sum(axis=0),
        residuals.min(axis=0, initial=np.inf),
        residuals.max(axis=0, initial=-np.inf),
    )
