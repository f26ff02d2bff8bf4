"""Judging rows against the limits: which are outliers, and why."""

from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from msgspec import Struct

from pca_cli.analysis.analyses.outliers import Outliers, UnusualRow
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.scoring import ScoredBlock, row_names
from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core import causes, limits
from pca_cli.core.fit import Fit
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns

_UNUSUAL_ROWS = 15
_BARELY_BEYOND = np.nextafter(1, 2)


class Suspects(NamedTuple):
    """A few rows, with what it takes to say why they are unusual."""

    centred: Floats
    t2: Floats
    q: Floats
    gaps: Mask | None  # the cells that are missing
    is_incomplete: Mask  # the rows that count as outliers for their gaps


class Blame(NamedTuple):
    """The columns to blame for some rows. Each array has a row for each suspect."""

    weights: Floats  # for every column
    leading: Indices  # the heaviest columns, with -1 for none
    is_missing: Mask  # for each of those

    def where(self, chosen: Mask) -> "Blame":
        return self if chosen.all() else Blame(self.weights[chosen], self.leading[chosen], self.is_missing[chosen])


class _Unusual(NamedTuple):
    """The most unusual rows of one block. A row is put into words only if it is still the worst at the end."""

    block: Block
    suspects: Suspects
    is_outlier: Mask


class Verdicts(Struct, frozen=True):
    """What the rows judged so far come to."""

    rows: int
    outliers: int
    worst: list[tuple[float, _Unusual, int]]  # each row's excess, and where to find it

    def __add__(self, later: "Verdicts") -> "Verdicts":
        worst = sorted(self.worst + later.worst, key=lambda each: -each[0])[:_UNUSUAL_ROWS]
        return Verdicts(self.rows + later.rows, self.outliers + later.outliers, worst)


class Judge(NamedTuple):
    fit: Fit
    columns: Columns
    confidence: float
    t2_limit: float
    q_limit: float | None
    names_files: bool
    is_check: bool = False  # the rows are new, and one that has no score because of its gaps is an outlier

    @np.errstate(all="ignore")
    def excess(self, result: ScoredBlock) -> Floats:
        """Give each row's larger distance as a multiple of its limit: over 1 if flagged, and NaN if it has none."""
        excess = self._over_limits(*result.scored.distances[:2])
        if not self.fit.scaling.varies.all():
            excess[causes.moved_constants(self.fit, result.scored.centred).any(axis=1)] = np.inf
        if (is_incomplete := self._incomplete(result.block)) is not None:
            excess[is_incomplete] = np.fmax(excess[is_incomplete], _BARELY_BEYOND)
        return excess

    def verdicts(self, result: ScoredBlock, excess: Floats, is_outlier: Mask, lists_worst: bool = True) -> Verdicts:
        is_judged, worst = ~np.isnan(excess), []
        if lists_worst:
            # Under --consecutive, a row may be far out and yet not be an outlier.
            ranking = np.where(is_outlier, excess, np.minimum(excess, 1))
            rows = np.flatnonzero(is_outlier if np.count_nonzero(is_outlier) >= _UNUSUAL_ROWS else is_judged)
            if len(rows) > _UNUSUAL_ROWS:
                rows = rows[ranking[rows] >= np.partition(ranking[rows], -_UNUSUAL_ROWS)[-_UNUSUAL_ROWS]]
            rows = rows[np.argsort(-ranking[rows], kind="stable")[:_UNUSUAL_ROWS]]
            block = result.block
            naming = Block(block.origin, block.lines, block.values[:, :0], self._naming_texts(block)).take(rows)
            unusual = _Unusual(naming, self.suspects(result, rows), is_outlier[rows])
            worst = [(each, unusual, at) for at, each in enumerate(ranking[rows].tolist())]
        return Verdicts(int(np.count_nonzero(is_judged)), int(np.count_nonzero(is_outlier)), worst)

    def suspects(self, result: ScoredBlock, rows: Indices) -> Suspects:
        (t2, q, _), gaps, is_incomplete = result.scored.distances, result.block.gaps, self._incomplete(result.block)
        return Suspects(
            result.scored.centred_cells(rows),
            t2[rows],
            q[rows],
            None if gaps is None else gaps[rows],
            np.zeros(len(rows), np.bool_) if is_incomplete is None else is_incomplete[rows],
        )

    @np.errstate(all="ignore")
    def blame(self, suspects: Suspects) -> Blame:
        """Weigh each column's part in each row. Moved constants, and gaps that make a row an outlier, come first."""
        fit, gaps = self.fit, suspects.gaps
        weights = causes.blame(fit, suspects.centred, self.t2_limit, self.q_limit)
        is_plain = np.zeros(weights.shape, np.bool_)
        is_plain[:, ~fit.scaling.varies] = causes.moved_constants(fit, suspects.centred)
        has_moved = is_plain.any(axis=1)
        if gaps is not None:
            weights[gaps] = 0  # the value that was filled in is nobody's fault
            is_plain |= gaps & suspects.is_incomplete[:, None]
        if len(plain := np.flatnonzero(has_moved | suspects.is_incomplete)):
            is_far = (self._over_limits(suspects.t2, suspects.q) > 1) & ~has_moved
            others = np.where(is_far[plain, None], weights[plain], 0)
            weights[plain] = np.where(is_plain[plain], 1.5 * np.maximum(others.max(axis=1, keepdims=True), 1), others)
        leading = causes.leading(weights)
        is_missing = np.zeros(leading.shape, np.bool_) if gaps is None else np.take_along_axis(gaps, leading, axis=1)
        return Blame(weights, leading, is_missing)

    def in_words(self, blame: Blame) -> tuple[list[str], Indices]:
        """List the distinct texts for `cause`, and give the place of each row's text among them."""
        fitted, categories = self.columns.fitted, self.columns.indicators
        cells = np.where(blame.leading < 0, 0, 1 + 2 * blame.leading + blame.is_missing)
        one_number = cells @ (1 + 2 * len(fitted)) ** np.arange(causes.MOST)
        _, firsts, places = np.unique(one_number, return_index=True, return_inverse=True)
        rows, words = cells[firsts].tolist(), {}
        for cell in set(chain.from_iterable(rows)) - {0}:
            name = fitted[(cell - 1) // 2]
            words[cell] = name if cell % 2 else f"{categories.get(name, name)} (missing)"
        return ["; ".join([words[cell] for cell in row if cell]) for row in rows], places

    def outliers(self, found: Verdicts) -> Outliers:
        blocks = {id(unusual): unusual for _, unusual, _ in found.worst}
        described = {key: self._described(unusual) for key, unusual in blocks.items()}
        rows = [described[id(unusual)][at] for _, unusual, at in found.worst]
        return Outliers(self.confidence, self.t2_limit, self.q_limit, found.rows, found.outliers, rows, self.is_check)

    def _over_limits(self, t2: Floats, q: Floats) -> Floats:
        return t2 / self.t2_limit if self.q_limit is None else np.fmax(t2 / self.t2_limit, q / self.q_limit)

    def _incomplete(self, block: Block) -> Mask | None:
        """Mark the rows that are outliers for what they lack: a score, or a number in an unreadable cell."""
        is_unreadable = None if block.unreadable is None else np.isin(block.lines, block.unreadable.lines)
        if not self.is_check or block.gaps is None or block.scored is None:
            return is_unreadable
        is_unscored: Mask = block.gaps.any(axis=1) & ~block.scored
        return is_unscored if is_unreadable is None else is_unscored | is_unreadable

    def _naming_texts(self, block: Block) -> dict[str, pl.Series]:
        names = {self.columns.annotate, *self.columns.keys, *self.columns.kept[:1]}
        return {name: block.texts[name] for name in block.texts if name in names}

    def _described(self, unusual: _Unusual) -> list[UnusualRow]:
        block, suspects, is_outlier = unusual
        place = block.origin.place if self.names_files else block.origin.within
        names, (words, places) = row_names(block, self.columns), self.in_words(self.blame(suspects))
        return [
            UnusualRow(
                "" if is_group(block) and names[at] else place(line),
                names[at],
                float(suspects.t2[at]),
                None if self.q_limit is None else float(suspects.q[at]),
                bool(is_outlier[at]),
                words[places[at]],
            )
            for at, line in enumerate(block.lines.tolist())
        ]


def is_group(block: Block) -> bool:
    return block.origin.unit == "group"


class OutlierAnalysis(Analysis, frozen=True):
    """Judges the training rows, for the plots and the report."""

    judge: Judge

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        run, fit = prepared.run, prepared.model.fit
        if prepared.fitted is None or not run.wanted.plots:
            return None
        confidence = run.options.check.confidence
        t2_limit, q_limit = limits.for_training_rows(fit, 1 - confidence)
        return cls(Judge(fit, prepared.columns, confidence, t2_limit, q_limit, run.reader.inputs.are_several))

    def gather(self, scored: ScoredBlock) -> Verdicts:
        excess = self.judge.excess(scored)
        return self.judge.verdicts(scored, excess, excess > 1)

    def conclude(self, total: Verdicts, prepared: Prepared) -> Outliers:
        return self.judge.outliers(total)
