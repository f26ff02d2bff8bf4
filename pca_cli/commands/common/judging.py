"""Judging rows against the limits: which are outliers, and why."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.commands.common.run import Run
from pca_cli.commands.common.scoring import ScoredBlock, row_names
from pca_cli.core import causes, limits
from pca_cli.core.fit import Fit
from pca_cli.output.outliers import Outliers, UnusualRow
from pca_cli.steps.missing import cell_names
from pca_cli.table.dataset import Columns, take_rows
from pca_cli.table.numbers import Indices, Mask

_UNUSUAL_ROWS = 15


@dataclass(frozen=True)
class Verdicts:
    """What the rows judged so far come to."""

    rows: int
    outliers: int
    largest_t2: float
    largest_q: float
    moved: frozenset[str]  # columns that were constant in training, and now aren't
    unusual: tuple[tuple[float, UnusualRow], ...]  # each with how bad it is

    def __add__(self, later: "Verdicts") -> "Verdicts":
        return Verdicts(
            self.rows + later.rows,
            self.outliers + later.outliers,
            max(self.largest_t2, later.largest_t2),
            max(self.largest_q, later.largest_q),
            self.moved | later.moved,
            tuple(sorted(self.unusual + later.unusual, key=lambda each: -each[0])[:_UNUSUAL_ROWS]),
        )


class Judge(NamedTuple):
    fit: Fit
    columns: Columns
    confidence: float
    t2_limit: float
    q_limit: float | None
    is_check: bool  # new rows, of which an incomplete one is an outlier, and each outlier gets its cause
    names_files: bool

    def gather(self, result: ScoredBlock) -> Verdicts:
        return self.judge(result)[2]

    @np.errstate(all="ignore")
    def judge(self, result: ScoredBlock) -> tuple[Mask, pl.Series, Verdicts]:
        """Which rows are outliers, their causes (for `check`; null for the others), and the block's account."""
        block, (t2, q, _) = result.block, result.scored.distances
        badness = t2 / self.t2_limit if self.q_limit is None else np.fmax(t2 / self.t2_limit, q / self.q_limit)
        moved = causes.moved_constants(self.fit, result.scored.centred)
        badness[moved.any(axis=1)] = np.inf
        if block.gaps is not None and self.is_check:  # an outlier, though of the mildest kind
            incomplete = block.gaps.any(axis=1)
            badness[incomplete] = np.fmax(badness[incomplete], np.nextafter(1, 2))
        outlier = badness > 1

        worst = np.flatnonzero(~np.isnan(badness))
        judged = len(worst)
        if len(worst) > _UNUSUAL_ROWS:
            worst = np.sort(worst[np.argpartition(-badness[worst], _UNUSUAL_ROWS)[:_UNUSUAL_ROWS]])
        cause = pl.Series(dtype=pl.String).extend_constant(None, len(outlier))
        if self.is_check and outlier.any():
            places = pl.Series(np.cumsum(outlier) - 1).set(pl.Series(~outlier), None)
            cause = self._causes(result, moved, np.flatnonzero(outlier)).gather(places)

        unusual, names = [], row_names(block.take(worst), self.columns)
        for row, name, text in zip(worst, names, self._causes(result, moved, worst), strict=True):
            line = int(block.lines[row])
            where = block.origin.place(line) if self.names_files else block.origin.within(line)
            row_q = None if self.q_limit is None else float(q[row])
            unusual.append(
                (float(badness[row]), UnusualRow(where, name, float(t2[row]), row_q, bool(outlier[row]), text))
            )
        constants = np.flatnonzero(~self.fit.scaling.varies)[moved.any(axis=0)]
        largest_t2, largest_q = (float(np.fmax.reduce(each, initial=0)) for each in (t2, q))
        count, moved_names = int(np.count_nonzero(outlier)), frozenset(self.columns.fitted[at] for at in constants)
        return outlier, cause, Verdicts(judged, count, largest_t2, largest_q, moved_names, tuple(unusual))

    def outliers(self, found: Verdicts, alarm: str | None = None) -> Outliers:
        unusual = [row for _, row in sorted(found.unusual, key=lambda each: -each[0])]
        return Outliers(
            self.confidence, self.t2_limit, self.q_limit, found.rows, found.outliers, unusual, self.is_check, alarm
        )

    def _causes(self, result: ScoredBlock, moved: Mask, chosen: Indices) -> pl.Series:
        """Moved constants and missing cells speak for themselves; otherwise, the columns most to blame."""
        if not len(chosen):
            return pl.Series(dtype=pl.String)
        filled, gaps = np.nan_to_num(take_rows(result.scored.centred, chosen)), result.block.gaps
        weights = np.nan_to_num(causes.blame(self.fit, filled, self.t2_limit, self.q_limit))
        missing = gaps[chosen] if gaps is not None and self.is_check else np.zeros(filled.shape, np.bool_)
        plain = missing.copy()
        plain[:, ~self.fit.scaling.varies] |= moved[chosen]
        leading = causes.leading(np.where(plain.any(axis=1, keepdims=True), plain, weights))
        is_missing = np.take_along_axis(missing, leading, axis=1)
        used, codes = np.unique(np.where(leading < 0, -1, 2 * leading + is_missing), return_inverse=True)
        names = self.columns.fitted, cell_names(self.columns)
        words = [None if code < 0 else names[code % 2][code // 2] + " (missing)" * (code % 2) for code in used.tolist()]
        return pl.Series(words, dtype=pl.String).gather(codes.ravel()).reshape((-1, causes.MOST)).arr.join("; ")


def training_judge(run: Run, fit: Fit, columns: Columns) -> Judge:
    confidence = run.options.check.confidence
    t2_limit, q_limit = limits.for_training_rows(fit, 1 - confidence)
    return Judge(fit, columns, confidence, t2_limit, q_limit, False, len(run.call.inputs) > 1)
