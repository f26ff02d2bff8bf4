"""The rows that get drawn: a seeded sample that keeps the extremes, in memory that doesn't grow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.column_text import compact
from pca_cli.commands.common.plotting import plot_columns
from pca_cli.commands.common.scoring import ScoredBlock
from pca_cli.core.fit import Fit
from pca_cli.output.findings import EXTREMES, Points
from pca_cli.output.loadings import MOST_PANELS, first_components
from pca_cli.table.dataset import Columns, take_rows
from pca_cli.table.numbers import Floats, Indices, Mask, NumberFormat

SAMPLE_ROWS = 10_000
_STRETCHES = 1024  # a series is cut into at most this many, which is about one for each pixel
_FARTHEST = 1e140  # a wild new value is drawn here, since its square would overflow
_RANDOM_KEY, _PLACE, _T2, _Q, _SCORES = range(5)


class Selection(NamedTuple):
    """Which rows to keep, as masks. Each method takes the rows' numbers in the order of `Candidates.numbers`."""

    axes: Sequence[int]
    series: Sequence[int]  # the components that are drawn over time; none if the rows have no time

    def random(self, numbers: Sequence[Floats]) -> Mask:
        """The rows with the smallest random keys, leaving room for the extremes."""
        return _smallest(numbers[_RANDOM_KEY], SAMPLE_ROWS - EXTREMES * (2 + 2 * len(self.axes)))

    def sample(self, numbers: Sequence[Floats]) -> Mask:
        """The random rows, and the extremes."""
        chosen = self.random(numbers)
        for measure in _measures(numbers, self.axes):
            chosen |= _smallest(measure, EXTREMES)
        return chosen

    def worth_keeping(self, numbers: Sequence[Floats]) -> Mask:
        """The sample, and the extremes of each stretch of a series, so that a line through them hides no peak."""
        if len(numbers[_PLACE]) <= SAMPLE_ROWS:
            return np.ones(len(numbers[_PLACE]), np.bool_)
        chosen = self.sample(numbers)
        if self.series:
            # A stretch's length is a power of two, so that stretches merge whole as more rows arrive.
            places = numbers[_PLACE].astype(np.int64)
            stretches = places >> int(places[-1] // _STRETCHES).bit_length()
            starts = np.flatnonzero(np.diff(stretches, prepend=-1))
            lengths = np.diff(starts, append=len(places))
            for measure in _measures(numbers, self.series):
                peaks = np.flatnonzero(measure == np.repeat(np.fmin.reduceat(measure, starts), lengths))
                chosen[peaks[np.diff(stretches[peaks], prepend=-1) > 0]] = True
        return chosen


@dataclass(frozen=True)
class Candidates:
    selection: Selection
    rows: int  # in the blocks that they were drawn from
    scored: int
    numbers: Floats  # a row for each of: a random key, the place, T², Q, the k scores, the first two columns, the gaps
    cells: dict[str, pl.Series]  # of the columns that colour, shape, name and date the points
    number_format: NumberFormat

    def __add__(self, later: "Candidates") -> "Candidates":
        numbers = np.concatenate((self.numbers, later.numbers), axis=1)
        numbers[_PLACE, self.numbers.shape[1] :] += self.rows
        cells = {name: _joined(each, later.cells[name]) for name, each in self.cells.items()}
        both = replace(
            self, rows=self.rows + later.rows, scored=self.scored + later.scored, numbers=numbers, cells=cells
        )
        return both.where(self.selection.worth_keeping(list(numbers)))

    def where(self, is_chosen: Mask) -> "Candidates":
        chosen = np.flatnonzero(is_chosen)
        cells = {name: compact(each.gather(chosen)) for name, each in self.cells.items()}
        return replace(self, numbers=self.numbers.take(chosen, axis=1), cells=cells)


class Sampler(NamedTuple):
    fit: Fit
    axes: Sequence[int]
    columns: Columns

    def gather(self, result: ScoredBlock, among: Mask | None = None) -> Candidates:
        block, scores, (t2, q, _) = result.block, result.scored.scores, result.scored.distances
        series = first_components(self.axes, self.fit.k, MOST_PANELS) if self.columns.time else []
        selection = Selection(self.axes, series)
        scored = np.flatnonzero(~np.isnan(t2) if among is None else among)
        numbers = [_random_keys(block.lines, t2), np.arange(block.rows, dtype=np.float64), t2, q]
        numbers += list(scores.T[: 1 + max([*self.axes, *series])])
        of_scored = numbers if len(scored) == block.rows else [each[scored] for each in numbers]
        chosen: Indices = scored[selection.worth_keeping(of_scored)]

        rest = take_rows(scores, chosen).T, take_rows(result.scored.centred[:, :2], chosen).T
        cells = {}
        for name in plot_columns.needed(self.columns):
            if name in block.coded:
                cells[name] = block.coded[name].take(chosen).decoded()
            elif name in block.texts:
                cells[name] = compact(block.texts[name].gather(chosen))
        gaps = np.zeros(len(chosen)) if block.gaps is None else block.gaps[chosen].sum(axis=1)
        kept = np.vstack([*(each[chosen] for each in numbers[:_SCORES]), *rest, gaps])
        return Candidates(selection, block.rows, len(scored), kept, cells, block.origin.number_format)

    def points(self, candidates: Candidates) -> Points:
        numbers, selection = list(candidates.numbers), candidates.selection
        if candidates.scored <= SAMPLE_ROWS:
            return self._as_points(candidates)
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


def _random_keys(lines: Indices, t2: Floats) -> Floats:
    """A hash of each row, so that the sample doesn't depend on where the blocks end.

    T² tells apart the rows that share a line number in several files. Its last digits vary, and so are dropped.
    """
    with np.errstate(over="ignore"):
        bits = lines.astype(np.uint64) << np.uint64(32) ^ t2.astype(np.float32).view(np.uint32)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64's mixing function
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return np.asarray((bits >> np.uint64(11)).view(np.int64), np.float64)


def _measures(numbers: Sequence[Floats], components: Sequence[int]) -> list[Floats]:
    """Each is smallest for the rows that are extreme in one way."""
    scores = [numbers[_SCORES + index] for index in components]
    return [-numbers[_T2], -numbers[_Q], *scores, *(-each for each in scores)]


def _smallest(values: Floats, count: int) -> Mask:
    chosen = np.zeros(len(values), np.bool_)
    chosen[np.argpartition(values, count - 1)[:count]] = True
    return chosen


def _joined(first: pl.Series, second: pl.Series) -> pl.Series:
    """Two files may give one column different types."""
    return pl.concat([first.to_frame("cells"), second.to_frame("cells")], how="vertical_relaxed").to_series()
