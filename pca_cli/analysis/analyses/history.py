"""Warnings about timed rows that would make a poor model of normal ones: a column drifts, or the times have a hole."""

from datetime import timedelta
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.run import Run
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit
from pca_cli.core.monitoring.drift import Drift, TimeBins, find_drifts
from pca_cli.core.rows import take_rows
from pca_cli.recipe.selection.time_column import read_times
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns, TimeColumn
from pca_cli.values.text import as_text
from pca_cli.wording import counted, listing, printable

_MOST_HOLES = 3  # any more are routine, as nights and weekends are
_FEWEST_TIMES = 20
# A hole is this many times as long as the mean of the other intervals, and as the longest routine interval.
_OVER_MEAN, _OVER_ROUTINE = 5, 4.5
_LEAST_SHARE = 0.005  # of the whole span
_SHORTEST_HOLE = timedelta(hours=2)  # a change of the clocks makes one hour


class _Moment(NamedTuple):
    time: float
    text: str  # as it was written


class _Interval(NamedTuple):
    start: _Moment
    end: _Moment

    @property
    def length(self) -> float:
        return self.end.time - self.start.time

    def overlaps(self, other: "_Interval") -> bool:
        return self.start.time < other.end.time and other.start.time < self.end.time


class Coverage(Struct, frozen=True):
    """The span of some rows' times, and the longest intervals in it that have no row."""

    times: int  # how many distinct ones
    span: _Interval | None
    longest: list[_Interval]

    @classmethod
    def of(cls, block: Block, name: str, times: Floats) -> "Coverage":
        rows = np.flatnonzero(np.isfinite(times))
        distinct, firsts = np.unique(times[rows], return_index=True)
        if not len(distinct):
            return cls(0, None, [])

        def moment(at: int) -> _Moment:
            return _Moment(distinct[at], as_text(block.texts[name].slice(int(rows[firsts[at]]), 1)).item())

        longest = np.argsort(-np.diff(distinct), kind="stable")[: _MOST_HOLES + 1].tolist()
        intervals = [_Interval(moment(at), moment(at + 1)) for at in longest]
        return cls(len(distinct), _Interval(moment(0), moment(-1)), intervals)

    def __add__(self, later: "Coverage") -> "Coverage":
        if self.span is None or later.span is None:
            return later if self.span is None else self
        # Where the rows are out of order, an interval counts as empty only if the other rows can't lie in it.
        empty = [each for each in self.longest if not each.overlaps(later.span)]
        empty += [each for each in later.longest if not each.overlaps(self.span)]
        first, second = sorted((self.span, later.span))
        if first.end.time < second.start.time:
            empty.append(_Interval(first.end, second.start))
        empty.sort(key=lambda each: (-each.length, each.start))
        span = _Interval(first.start, max(first.end, second.end))
        return Coverage(self.times + later.times, span, empty[: _MOST_HOLES + 1])

    def holes(self) -> list[_Interval]:
        """List the intervals that are far longer than is routine, the longest first."""
        if self.span is None or self.times < _FEWEST_TIMES or len(self.longest) <= _MOST_HOLES:
            return []
        *longest, routine = self.longest
        mean = (self.span.length - sum(each.length for each in longest)) / (self.times - 1 - len(longest))
        least = max(_OVER_MEAN * mean, _OVER_ROUTINE * routine.length, _LEAST_SHARE * self.span.length)
        return [each for each in longest if each.length >= least]


class History(Struct, frozen=True):
    """The training rows along their time."""

    bins: TimeBins
    coverage: Coverage

    def __add__(self, later: "History") -> "History":
        return History(self.bins + later.bins, self.coverage + later.coverage)


class HistoryAnalysis(Analysis, frozen=True):
    time: TimeColumn

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        time = prepared.columns.time
        # Times of day start again at midnight, and dates that can be read in two ways have no sure order.
        if not prepared.run.wanted.saved_model or time is None or time.kind == "clock" or len(time.formats) > 1:
            return None
        return cls(time)

    def gather(self, scored: ScoredBlock) -> History:
        times = read_times(scored.block, self.time)
        is_used = np.isfinite(times) if (fitted := scored.fitted) is None else np.isfinite(times) & fitted
        bins = TimeBins.of(times[is_used], take_rows(scored.scored.centred, is_used))
        return History(bins, Coverage.of(scored.block, self.time.name, times))

    def conclude(self, total: History, prepared: Prepared) -> None:
        _warn_of_history(prepared.run, prepared.model.fit, prepared.columns, self.time, total)


def _warn_of_history(run: Run, fit: Fit, columns: Columns, time: TimeColumn, history: History) -> None:
    """Warn of drifting columns, and of holes in the times."""
    if drifts := find_drifts(fit, history.bins):
        run.journal.warn(_describe_drifts(drifts, fit, columns))
    options = run.options
    if options.shape.filter or options.shape.drop_time or options.prepare.missing == "drop":
        return  # the user may have made the holes
    holes = history.coverage.holes()
    if time.kind == "date":
        holes = [each for each in holes if timedelta(microseconds=each.length) >= _SHORTEST_HOLE]
    if holes:
        spans = ", or ".join(_describe_hole(each, time) for each in holes)
        run.journal.warn(
            f"The times have {'a hole' if len(holes) == 1 else 'holes'}: there are no rows {spans}. "
            "The model has not seen what is normal then, so pca check may raise false alarms at such times."
        )


def _describe_drifts(drifts: list[Drift], fit: Fit, columns: Columns) -> str:
    first, name = drifts[0], printable(columns.fitted[drifts[0].column], 60)
    direction = "rises" if first.change > 0 else "falls"
    if first.is_relative:
        finding = f"it {direction} steadily against the other columns"
    else:
        finding = f"it {direction} by about {abs(first.change) / fit.scaling.deviation[first.column]:.1f} deviations"
    sentences = [f"{name} drifts through the training rows: {finding}."]
    if others := [columns.fitted[each.column] for each in drifts[1:]]:
        sentences.append(f"So {'does' if len(others) == 1 else 'do'} {listing(others, 5)}.")
    sentences.append(
        "If that goes on, pca check will flag normal rows. Train on a longer or steadier period, fit the changes "
        "with --diff, or leave such columns out with --exclude."
    )
    return " ".join(sentences)


def _describe_hole(hole: _Interval, time: TimeColumn) -> str:
    between = f"between {printable(hole.start.text, 60)} and {printable(hole.end.text, 60)}"
    if time.kind != "date":
        return between
    hours = round(timedelta(microseconds=hole.length) / timedelta(hours=1))
    return f"for {counted(hours, 'hour') if hours < 72 else counted(round(hours / 24), 'day')} {between}"
