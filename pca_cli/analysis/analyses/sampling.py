"""A seeded sample of the scored rows that keeps the extremes, in memory that doesn't grow."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from pca_cli.analysis.analyses.points import EXTREMES
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.values.numbers import NumberFormat
from pca_cli.values.text import as_text, compact

FARTHEST = 1e140  # a wild new value is drawn here, since its square would overflow
_STRETCHES = 1024  # a series is cut into at most this many, which is about one for each pixel
# The rows of `SampledRows.numbers`. The scores of the drawn components come last.
_RANDOM_KEY, _PLACE, _IS_PEAK, _T2, _Q, _WEIGHT, _SCORES = range(7)


class Details(NamedTuple):
    """What a sample's user wants to know of each row."""

    arrays: Mapping[str, NDArray[Any]]
    cells: dict[str, pl.Series]  # of columns, as they were written
    levels: dict[str, pl.Series]  # of columns that are loaded as categories
    added: dict[str, pl.Series]  # columns that the run adds to the output

    def take(self, rows: Indices) -> "Details":
        return Details(
            {name: array.take(rows, axis=0) for name, array in self.arrays.items()},
            _picked(self.cells, rows),
            _picked(self.levels, rows),
            _picked(self.added, rows),
        )


class SampledRows(Struct, frozen=True):
    """Some rows, in the input's order."""

    numbers: Floats  # a column for each row
    details: Details
    number_format: NumberFormat

    def __len__(self) -> int:
        return int(self.numbers.shape[1])

    @property
    def places(self) -> NDArray[np.int64]:
        """Each row's place among all the rows, from 1."""
        return np.asarray(self.numbers[_PLACE] + 1, np.int64)

    @property
    def t2(self) -> Floats:
        return np.asarray(self.numbers[_T2])

    @property
    def q(self) -> Floats:
        return np.asarray(self.numbers[_Q])

    @property
    def weights(self) -> Floats | None:
        """The rows' weights, unless they are all equal."""
        weights = np.asarray(self.numbers[_WEIGHT])
        return weights if len(weights) and np.ptp(weights) else None

    def where(self, is_chosen: Mask) -> "SampledRows":
        rows = np.flatnonzero(is_chosen)
        return SampledRows(self.numbers.take(rows, axis=1), self.details.take(rows), self.number_format)


class RowSample(NamedTuple):
    total: int  # the scored rows that it stands for
    rows: SampledRows
    is_random: Mask | None = None  # False for a row that is there only for being extreme. None if every row is there
    with_peaks: SampledRows | None = None  # for a series that was sampled: the same rows, and the peaks between them


class SampleRule:
    """Which rows to keep. A row is in the sample if it is among the smallest by any measure.

    The measures are a random key, and each of the ways to be extreme.
    """

    def __init__(self, size: int, axes: Sequence[int], series: Sequence[int] = ()) -> None:
        """Plan the sample. `series` has the components that are drawn over time, whose peaks are kept too."""
        self.size = size
        self._components = sorted({*axes, *series})
        self._axes, self._series = ([self._components.index(index) for index in each] for each in (axes, series))
        extremes = [EXTREMES] * (3 + 2 * len(axes))
        self._counts = [size - sum(extremes), *extremes]
        self._cutoffs = [np.inf] * len(self._counts)

    def gather(
        self, scored: ScoredBlock, details: Callable[[Indices], Details], among: Mask | None = None
    ) -> "Candidates":
        """Pick the rows of a block that could enter the sample. In a long table, they soon become few."""
        block, (t2, q) = scored.block, scored.scored.distances[:2]
        places, ones = np.flatnonzero(~np.isnan(t2) if among is None else among), np.ones(block.rows)
        numbers = [_random_keys(block.lines, t2), np.arange(block.rows, dtype=np.float64), ones, t2, q]
        numbers.append(ones if block.weights is None else block.weights)
        numbers += [scored.scored.scores[:, index] for index in self._components]
        if len(places) < block.rows:
            numbers = [each[places] for each in numbers]
        is_peak = self._peaks(numbers, block.rows)
        numbers[_IS_PEAK] = is_peak.astype(np.float64)
        may_enter = np.asarray(np.any(list(map(np.less, self._measures(numbers), self._cutoffs)), axis=0))
        if np.count_nonzero(may_enter) > self.size:
            may_enter = self._sampled(numbers)
        kept = np.flatnonzero(may_enter | is_peak)
        rows = SampledRows(
            np.vstack([each[kept] for each in numbers]), details(places[kept]), block.origin.number_format
        )
        return Candidates(self, block.rows, len(places), ((0, rows),), len(kept))

    def pruned(self, candidates: "Candidates") -> SampledRows:
        """Keep only the sample and the peaks, and record the values that a later row must beat."""
        rows = candidates.joined()
        numbers = list(rows.numbers)
        self._cutoffs = list(map(_nth_smallest, self._measures(numbers), self._counts))
        return rows.where(self._sampled(numbers) | self._peaks(numbers, candidates.rows))

    def conclude(self, candidates: "Candidates") -> RowSample:
        if candidates.scored <= self.size:
            return RowSample(candidates.scored, candidates.joined())
        rows = self.pruned(candidates)
        is_random = _smallest(rows.numbers[_RANDOM_KEY], self._counts[0])
        if not self._series:
            return RowSample(candidates.scored, rows, is_random)
        is_sampled = self._sampled(list(rows.numbers))
        return RowSample(candidates.scored, rows.where(is_sampled), is_random[is_sampled], rows)

    def _sampled(self, numbers: Sequence[Floats]) -> Mask:
        return np.asarray(np.any(list(map(_smallest, self._measures(numbers), self._counts)), axis=0))

    def _measures(self, numbers: Sequence[Floats]) -> list[Floats]:
        return [numbers[_RANDOM_KEY], -numbers[_WEIGHT], *_extremity(numbers, self._axes)]

    def _peaks(self, numbers: Sequence[Floats], rows: int) -> Mask:
        """Mark the extremes of each stretch of a series of so many rows, so that a line through them hides no peak."""
        is_peak = np.zeros(len(numbers[_PLACE]), np.bool_)
        if not self._series or not len(among := np.flatnonzero(numbers[_IS_PEAK])):
            return is_peak
        starts = stretch_starts(numbers[_PLACE][among].astype(np.int64), rows, _STRETCHES)
        lengths = np.diff(starts, append=len(among))
        stretches = np.repeat(np.arange(len(starts)), lengths)
        for measure in _extremity([each[among] for each in numbers], self._series):
            peaks = np.flatnonzero(measure == np.repeat(np.fmin.reduceat(measure, starts), lengths))
            is_peak[among[peaks[np.diff(stretches[peaks], prepend=-1) > 0]]] = True
        return is_peak


class Candidates(Struct, frozen=True):
    """The rows of some consecutive blocks that may yet be in the sample."""

    rule: SampleRule
    rows: int  # in those blocks
    scored: int
    parts: tuple[tuple[int, SampledRows], ...]  # each with the number of rows before its block
    unpruned: int

    def __add__(self, later: "Candidates") -> "Candidates":
        parts = (*self.parts, *((self.rows + before, part) for before, part in later.parts if len(part)))
        both = Candidates(
            self.rule, self.rows + later.rows, self.scored + later.scored, parts, self.unpruned + later.unpruned
        )
        if both.unpruned <= self.rule.size:
            return both
        return replace(both, parts=((0, self.rule.pruned(both)),), unpruned=0)

    def joined(self) -> SampledRows:
        offsets, parts = zip(*self.parts, strict=True)
        numbers = np.concatenate([part.numbers for part in parts], axis=1)
        numbers[_PLACE] += np.repeat(offsets, list(map(len, parts)))
        arrays, *of_columns = zip(*(part.details for part in parts), strict=True)
        details = Details(
            {name: np.concatenate([each[name] for each in arrays]) for name in arrays[0]},
            *({name: _joined([each[name] for each in pieces]) for name in pieces[0]} for pieces in of_columns),
        )
        return SampledRows(numbers, details, parts[0].number_format)


def details_of(
    scored: ScoredBlock, rows: Indices, arrays: Mapping[str, NDArray[Any]], names: Iterable[str], added: Iterable[str]
) -> Details:
    """Take some rows of the named columns, in whichever forms the block has them, and of the `added` columns."""
    block, cells, levels = scored.block, {}, {}
    for name in names:
        if name in block.coded:
            levels[name] = block.coded[name].take(rows).decoded()
        if name in block.texts:
            cells[name] = block.texts[name]
        elif name in block.numbers:
            cells[name] = pl.Series(block.numbers[name], nan_to_null=True)
    computed = {name: scored.added[name] for name in added if name in scored.added}
    return Details(arrays, _picked(cells, rows), levels, _picked(computed, rows))


def stretch_starts(places: NDArray[np.int64], rows: int, most: int) -> Indices:
    """Cut `rows` rows into at most `most` equal stretches, and find the first of the rising `places` in each.

    A stretch's length is a power of two, so that stretches merge whole as more rows arrive.
    """
    return np.flatnonzero(np.diff(places >> ((rows - 1) // most).bit_length(), prepend=-1))


def _picked(columns: Mapping[str, pl.Series], rows: Indices) -> dict[str, pl.Series]:
    places = pl.Series(rows.astype(np.uint32))
    return {name: compact(column[places]) for name, column in columns.items()}


def _random_keys(lines: Indices, t2: Floats) -> Floats:
    """Hash each row, so that the sample doesn't depend on where the blocks end.

    T² tells apart the rows that share a line number in several files. Its last digits vary, and so are dropped.
    """
    with np.errstate(over="ignore"):
        bits = lines.astype(np.uint64) << np.uint64(32) ^ t2.astype(np.float32).view(np.uint32)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64's mixing function
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return np.asarray((bits >> np.uint64(11)).view(np.int64), np.float64)


def _extremity(numbers: Sequence[Floats], components: Sequence[int]) -> list[Floats]:
    """List measures, each of which is smallest for the rows that are extreme in one way."""
    scores = [numbers[_SCORES + index] for index in components]
    return [-numbers[_T2], -numbers[_Q], *scores, *(-each for each in scores)]


def _nth_smallest(values: Floats, count: int) -> float:
    return float(np.partition(values, count - 1)[count - 1])


def _smallest(values: Floats, count: int) -> Mask:
    """Mark the `count` smallest values. Of equal values, the earliest are taken."""
    chosen = values < (last := _nth_smallest(values, count))
    chosen[np.flatnonzero(values == last)[: count - np.count_nonzero(chosen)]] = True
    return chosen


def _joined(pieces: Sequence[pl.Series]) -> pl.Series:
    """Join a column's pieces, to which several files may have given different types."""
    if all(piece.dtype == pieces[0].dtype for piece in pieces):
        return pl.concat(pieces, rechunk=True)
    return pl.concat(map(as_text, pieces), rechunk=True)
