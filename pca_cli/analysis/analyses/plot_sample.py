"""The rows that get drawn: a seeded sample that keeps the extremes, in memory that doesn't grow."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from pca_cli.analysis.analyses import plot_columns
from pca_cli.analysis.analyses.points import EXTREMES, MOST_PANELS, Points, first_components
from pca_cli.analysis.components import chosen_axes
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.fit import Fit
from pca_cli.core.rows import take_rows
from pca_cli.table.columns import Columns
from pca_cli.values.numbers import NumberFormat
from pca_cli.values.text import compact

SAMPLE_ROWS = 10_000
_STRETCHES = 1024  # a series is cut into at most this many, which is about one for each pixel
_FARTHEST = 1e140  # a wild new value is drawn here, since its square would overflow
# The rows of `Candidates.numbers`. After the k scores come the first two fitted values, and the count of gaps.
_RANDOM_KEY, _PLACE, _IS_PEAK, _T2, _Q, _SCORES = range(6)


class Selection:
    """Which rows to keep, as masks. Each method takes the rows' numbers in the order of `Candidates.numbers`.

    A row is in the sample if it is among the smallest by any measure: a random key, or one of the ways to be extreme.
    """

    def __init__(self, axes: Sequence[int], series: Sequence[int]) -> None:
        self.axes = axes
        self.series = series  # the components that are drawn over time; none if the rows have no time
        extremes = [EXTREMES] * (2 + 2 * len(axes))
        self._counts = [SAMPLE_ROWS - sum(extremes), *extremes]
        self._cutoffs = [np.inf] * len(self._counts)

    def random(self, numbers: Sequence[Floats]) -> Mask:
        return _smallest(numbers[_RANDOM_KEY], self._counts[0])

    def sample(self, numbers: Sequence[Floats]) -> Mask:
        """The random rows, and the extremes."""
        return np.asarray(np.any(list(map(_smallest, self._measures(numbers), self._counts)), axis=0))

    def contenders(self, numbers: Sequence[Floats]) -> Mask:
        """The rows of a new block that could enter the sample. In a long table, they soon become few."""
        may_enter = np.asarray(np.any(list(map(np.less, self._measures(numbers), self._cutoffs)), axis=0))
        return self.sample(numbers) if np.count_nonzero(may_enter) > SAMPLE_ROWS else may_enter

    def learn_cutoffs(self, earlier: Sequence[Floats]) -> None:
        """Record the value that a later row must beat, by each measure. `earlier` has enough rows to fill a sample."""
        self._cutoffs = list(map(_nth_smallest, self._measures(earlier), self._counts))

    def peaks(self, numbers: Sequence[Floats], rows: int) -> Mask:
        """The extremes of each stretch of a series of so many rows, so that a line through them hides no peak."""
        is_peak = np.zeros(len(numbers[_PLACE]), np.bool_)
        if not self.series or not len(among := np.flatnonzero(numbers[_IS_PEAK])):
            return is_peak
        # A stretch's length is a power of two, so that stretches merge whole as more rows arrive.
        stretches = numbers[_PLACE][among].astype(np.int64) >> ((rows - 1) // _STRETCHES).bit_length()
        starts = np.flatnonzero(np.diff(stretches, prepend=-1))
        lengths = np.diff(starts, append=len(among))
        for measure in _extremity([each[among] for each in numbers], self.series):
            peaks = np.flatnonzero(measure == np.repeat(np.fmin.reduceat(measure, starts), lengths))
            is_peak[among[peaks[np.diff(stretches[peaks], prepend=-1) > 0]]] = True
        return is_peak

    def _measures(self, numbers: Sequence[Floats]) -> list[Floats]:
        return [numbers[_RANDOM_KEY], *_extremity(numbers, self.axes)]


class Candidates(Struct, frozen=True):
    selection: Selection
    rows: int  # in the blocks that they were drawn from
    scored: int
    numbers: Floats  # a column for each candidate
    cells: dict[str, pl.Series]  # of the columns that colour, shape, name and date the points
    number_format: NumberFormat
    room: int = 2 * SAMPLE_ROWS  # past this many candidates, it is time to prune them

    def __add__(self, later: "Candidates") -> "Candidates":
        numbers = np.concatenate((self.numbers, later.numbers), axis=1)
        numbers[_PLACE, self.numbers.shape[1] :] += self.rows
        cells = {name: _joined(each, later.cells[name]) for name, each in self.cells.items()}
        both = replace(
            self, rows=self.rows + later.rows, scored=self.scored + later.scored, numbers=numbers, cells=cells
        )
        return both.pruned() if numbers.shape[1] > self.room else both

    def pruned(self) -> "Candidates":
        """Only the sample and the peaks. There must be more scored rows than a sample holds."""
        numbers, selection = list(self.numbers), self.selection
        selection.learn_cutoffs(numbers)
        kept = self.where(selection.sample(numbers) | selection.peaks(numbers, self.rows))
        return replace(kept, room=kept.numbers.shape[1] + SAMPLE_ROWS // 2)

    def where(self, is_chosen: Mask) -> "Candidates":
        chosen = np.flatnonzero(is_chosen)
        cells = {name: compact(each[chosen]) for name, each in self.cells.items()}
        return replace(self, numbers=self.numbers.take(chosen, axis=1), cells=cells)


class Sampler:
    def __init__(self, fit: Fit, axes: Sequence[int], columns: Columns) -> None:
        self.fit, self.columns = fit, columns
        self._selection = Selection(axes, first_components(axes, fit.k, MOST_PANELS) if columns.time else [])

    def gather(self, result: ScoredBlock, among: Mask | None = None) -> Candidates:
        block, scores, (t2, q) = result.block, result.scored.scores, result.scored.distances[:2]
        selection, scored = self._selection, np.flatnonzero(~np.isnan(t2) if among is None else among)
        numbers = [_random_keys(block.lines, t2), np.arange(block.rows, dtype=np.float64), np.ones(block.rows), t2, q]
        numbers += list(scores.T[: 1 + max([*selection.axes, *selection.series])])
        if len(scored) < block.rows:
            numbers = [each[scored] for each in numbers]
        numbers[_IS_PEAK] *= (is_peak := selection.peaks(numbers, block.rows))
        kept = np.flatnonzero(selection.contenders(numbers) | is_peak)
        rows, cells = scored[kept], {}
        for name in plot_columns.needed(self.columns):
            if name in block.coded:
                cells[name] = block.coded[name].take(rows).decoded()
            elif name in block.texts:
                cells[name] = compact(block.texts[name][rows])
        rest = take_rows(scores, rows).T, result.scored.centred_cells(rows, slice(2)).T
        gaps = np.zeros(len(rows)) if block.gaps is None else block.gaps[rows].sum(axis=1)
        of_kept = np.vstack([*(each[kept] for each in numbers[:_SCORES]), *rest, gaps])
        return Candidates(selection, block.rows, len(scored), of_kept, cells, block.origin.number_format)

    def points(self, candidates: Candidates) -> Points:
        if candidates.scored <= SAMPLE_ROWS:
            return self._as_points(candidates)
        candidates = candidates.pruned()
        numbers, selection = list(candidates.numbers), self._selection
        is_sampled = selection.sample(numbers)
        is_random = selection.random(numbers)[is_sampled]
        series = self._as_points(candidates) if selection.series else None
        return replace(self._as_points(candidates.where(is_sampled)), is_random=is_random, series=series)

    def _as_points(self, sample: Candidates) -> Points:
        fit, numbers = self.fit, sample.numbers
        scores, centred = np.hsplit(numbers[_SCORES:-1].T.clip(-_FARTHEST, _FARTHEST), [fit.k])
        shown = plot_columns.Shown(self.columns, sample.cells, sample.number_format)
        return Points(
            total=sample.scored,
            rows=numbers[_PLACE].astype(np.int64) + 1,
            scores=scores,
            t2=numbers[_T2],
            q=numbers[_Q] if fit.discards else None,
            original=centred + fit.scaling.origin[:2],
            scaled=centred / fit.scaling.scale[:2],
            reconstructed=fit.reconstruct(scores, slice(2)),
            colour=shown.colour(),
            names=shown.names(),
            shape=shown.shape(),
            times=shown.times(),
            keys=shown.keys(),
            filled=numbers[-1].astype(np.int64),
            cells=len(self.columns.fitted) - len(self.columns.indicators) + len(self.columns.categorical),
            hints=shown.hints(),
        )


class PlotSampleAnalysis(Analysis, frozen=True):
    sampler: Sampler

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        run, fit = prepared.run, prepared.model.fit
        return cls(Sampler(fit, chosen_axes(run.options.plots, fit.k), prepared.columns)) if run.wanted.plots else None

    def gather(self, scored: ScoredBlock) -> Candidates:
        return self.sampler.gather(scored)

    def conclude(self, total: Candidates, prepared: Prepared) -> Points:
        return self.sampler.points(total)


def _random_keys(lines: Indices, t2: Floats) -> Floats:
    """A hash of each row, so that the sample doesn't depend on where the blocks end.

    T² tells apart the rows that share a line number in several files. Its last digits vary, and so are dropped.
    """
    with np.errstate(over="ignore"):
        bits = lines.astype(np.uint64) << np.uint64(32) ^ t2.astype(np.float32).view(np.uint32)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64's mixing function
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return np.asarray((bits >> np.uint64(11)).view(np.int64), np.float64)


def _extremity(numbers: Sequence[Floats], components: Sequence[int]) -> list[Floats]:
    """Measures, each of which is smallest for the rows that are extreme in one way."""
    scores = [numbers[_SCORES + index] for index in components]
    return [-numbers[_T2], -numbers[_Q], *scores, *(-each for each in scores)]


def _nth_smallest(values: Floats, count: int) -> float:
    return float(np.partition(values, count - 1)[count - 1])


def _smallest(values: Floats, count: int) -> Mask:
    """Of equal values, the earliest are taken."""
    chosen = values < (last := _nth_smallest(values, count))
    chosen[np.flatnonzero(values == last)[: count - np.count_nonzero(chosen)]] = True
    return chosen


def _joined(first: pl.Series, second: pl.Series) -> pl.Series:
    """Two files may give one column different types."""
    if first.dtype == second.dtype:
        return pl.concat([first, second])
    return pl.concat([first.to_frame("cells"), second.to_frame("cells")], how="vertical_relaxed").to_series()
