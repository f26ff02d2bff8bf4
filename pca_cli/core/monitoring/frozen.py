"""Runs of one value in a column, which is how a frozen sensor shows. A gap neither ends a run nor lengthens it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pca_cli.arrays import Floats, Mask

Counts = NDArray[np.intp]

# A run for each column is a (3, columns) array: its number of readings, and its first and last rows, from 0.
LENGTH, START, END = range(3)
_SHORTEST_FROZEN = 12
_CHANCE = 0.01  # of a longer run than expected anywhere in a batch, if the changes of value were independent
_MARGIN = 3  # because they aren't: dry spells and idle periods cluster


class Runs(NamedTuple):
    """The runs in each column of some consecutive rows."""

    rows: int
    counts: Counts  # how many runs; 0 for a column with no readings
    longest: Counts  # the earliest, if several are equally long
    # The runs at the two ends may go on in the neighbouring blocks.
    first: Counts
    last: Counts
    first_value: Floats
    last_value: Floats

    @classmethod
    def of(cls, values: Floats, only_long: bool = False) -> "Runs":
        """Measure a block's runs. `only_long` is quicker, but may overlook inner runs too short to be frozen."""
        rows, columns = values.shape
        if not rows:
            return _measure(values.T, has_gaps=True)
        # These hold for a column in which no value repeats and none is missing.
        first, last = (np.repeat([[1], [row], [row]], columns, axis=1) for row in (0, rows - 1))
        runs = cls(rows, np.full(columns, rows), first.copy(), first, last, values[0].copy(), values[-1].copy())
        has_gaps = np.isnan(values.max(axis=0))
        repeats = _may_be_frozen(values) if only_long and rows > 1 else (values[1:] == values[:-1]).any(axis=0)
        if len(others := np.flatnonzero(has_gaps | repeats)):
            measured = _measure(values.T if len(others) == columns else values.T[others], bool(has_gaps.any()))
            for every_column, these_columns in zip(runs[1:], measured[1:], strict=True):
                every_column[..., others] = these_columns
        return runs

    def merge(self, later: "Runs") -> "Runs":
        shift = np.array([[0], [self.rows], [self.rows]])
        longest, first, last = later.longest + shift, later.first + shift, later.last + shift
        joins = self.last_value == later.first_value
        joined = np.stack((self.last[LENGTH] + first[LENGTH], self.last[START], first[END]))
        longest = np.where(joins & (joined[LENGTH] >= longest[LENGTH]), joined, longest)
        return Runs(
            self.rows + later.rows,
            self.counts + later.counts - joins,
            np.where(self.longest[LENGTH] >= longest[LENGTH], self.longest, longest),
            np.where(self.counts == 0, first, np.where(joins & (self.counts == 1), joined, self.first)),
            np.where(later.counts == 0, self.last, np.where(joins & (later.counts == 1), joined, last)),
            np.where(self.counts == 0, later.first_value, self.first_value),
            np.where(later.counts == 0, self.last_value, later.last_value),
        )


def longest_allowed(longest: Counts, counts: Counts, training_rows: int, rows: int) -> Floats:
    """Give the longest run that each column may have in `rows` new rows, from its runs in the training rows.

    The longest of m runs grows as log m, so a long batch is allowed longer runs, and so is a column that seldom
    changed in training. A column that never changed has no limit.
    """
    expected_runs = counts * max(rows / max(training_rows, 1), 1)
    with np.errstate(all="ignore"):
        allowed = _MARGIN * longest * np.log(expected_runs * len(longest) / _CHANCE) / np.log(counts)
    return np.where(counts > 1, np.maximum(allowed, _SHORTEST_FROZEN - 1), np.inf)


def _may_be_frozen(values: Floats) -> Mask:
    """Mark the columns that may have a long run, or that have a run at either end, which may go on elsewhere."""
    sample = values[:: _SHORTEST_FROZEN // 3]  # a long run holds three successive rows of this
    is_same = sample[1:] == sample[:-1]
    return np.asarray((is_same[1:] & is_same[:-1]).any(axis=0) | (values[0] == values[1]) | (values[-1] == values[-2]))


def _measure(by_column: Floats, has_gaps: bool) -> Runs:
    """Lay the columns' readings end to end, and find every run at once."""
    columns, rows = by_column.shape
    readings, cells, places = np.full(columns, rows), by_column.ravel(), None
    if has_gaps:
        places = np.flatnonzero(~np.isnan(cells))
        readings, cells = np.diff(np.searchsorted(places, np.arange(columns + 1) * rows)), cells[places]
    column_stops = np.cumsum(readings)
    column_starts, is_read = column_stops - readings, readings > 0
    repeats = np.zeros(len(cells) + 1, np.bool_)  # whether each cell equals the one before it
    np.equal(cells[1:], cells[:-1], out=repeats[1:-1])
    repeats[column_starts] = False
    # Only the runs of two or more are listed, since in most columns they are few.
    edges = np.flatnonzero(repeats[1:] != repeats[:-1])
    starts, lengths = edges[::2], edges[1::2] - edges[::2] + 1
    low, high = np.searchsorted(starts, column_starts), np.searchsorted(starts, column_stops)

    counts, longest_start = readings.copy(), column_starts.copy()
    longest, first, last = np.ones((3, columns), np.intp)
    if len(listed := np.flatnonzero(high > low)):
        low, high = low[listed], high[listed] - 1
        counts[listed] -= np.add.reduceat(lengths, low) - (high + 1 - low)
        # One number ranks the runs by their length, and equal ones by how early they start.
        ranks = np.maximum.reduceat(lengths * len(repeats) + (len(cells) - starts), low)
        longest[listed], longest_start[listed] = ranks // len(repeats), len(cells) - ranks % len(repeats)
        first[listed] = np.where(starts[low] == column_starts[listed], lengths[low], 1)
        last[listed] = np.where(starts[high] + lengths[high] == column_stops[listed], lengths[high], 1)

    def run(length: Counts, start: Counts) -> Counts:
        found, ends = np.zeros((3, columns), np.intp), np.stack((start, start + length - 1))[:, is_read]
        found[:, is_read] = np.vstack((length[is_read], (ends if places is None else places[ends]) % max(rows, 1)))
        return found

    end_values = np.full((2, columns), np.nan)
    end_values[:, is_read] = cells[np.stack((column_starts, column_stops - 1))[:, is_read]]
    runs = run(longest, longest_start), run(first, column_starts), run(last, column_stops - last)
    return Runs(rows, counts, *runs, end_values[0], end_values[1])
