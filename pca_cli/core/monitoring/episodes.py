"""Episodes: stretches of rows in which flagged ones are too frequent, found by Page's cumulative sum (CUSUM).

The sum rises by 3 at a flagged row and falls by 1 at any other, so it climbs where over a quarter are flagged. An
episode starts when the sum leaves zero. The arithmetic is in whole numbers, so the blocks' sizes make no difference.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core import causes

_RISE = 3
_BLAMED_ROWS = 60  # later in an episode, a controlled plant has passed the fault on to other columns
_FIRST_ROWS = 4  # before a controller has reacted, and its valve has taken over the blame
_FEWEST_CALM_ROWS, _MOST_CALM_ROWS = 10, 30
_NO_BLAME = np.empty((0, causes.MOST, 2))
_RECORD = 1.02  # an episode is remembered if it beats all earlier ones by this factor, which bounds their number


class Measure(IntEnum):
    T2 = 0
    Q = 1
    MOVED = 2  # 1 if a column that was constant has moved
    STRENGTH = 3  # the cumulative sum


class Flagged(NamedTuple):
    """The m rows of a block that are beyond the limits, or are suspect for another reason."""

    block_rows: int
    rows: Indices  # (m,) places in the block
    is_outlier: Mask  # (m,) under --consecutive, not all of them count
    measures: Floats  # (m, 3): T2, Q and MOVED
    blamed: Floats  # (m, causes.MOST, 2): the position of each column to blame (-1 for none), and its blame


class FarRow(NamedTuple):
    row: int  # from 0
    columns: list[int]  # those to blame, the most responsible first


class Episode(Struct):
    start: int  # a row number, from 0
    end: int  # the row at which the sum was highest
    flagged: int = 0
    peaks: Floats = field(default_factory=lambda: np.zeros(len(Measure)))  # among its outliers
    farthest: dict[Measure, FarRow] = field(default_factory=dict)  # the rows at the peaks of T2 and Q
    # `Flagged.blamed` for its first rows, and for those up to `end`, where it begins if the newest row comes first.
    blamed_at_start: Floats = field(default_factory=_NO_BLAME.copy)
    blamed_at_end: Floats = field(default_factory=_NO_BLAME.copy)

    def blame(self, at_end: bool = False) -> list[tuple[int, float]]:
        """List each column's share of the blame at one end of the episode, the largest first."""
        return _shares(self.blamed_at_end if at_end else self.blamed_at_start)

    def culprits(self, at_end: bool = False) -> list[int]:
        """List the columns most to blame at one end, and any that holds most of the blame in the very first rows."""
        blame = self.blame(at_end)
        columns = [column for column, share in blame[: causes.MOST] if share >= causes.NOTABLE * blame[0][1]]
        first_rows = self.blamed_at_end[-_FIRST_ROWS:] if at_end else self.blamed_at_start[:_FIRST_ROWS]
        early = [column for column, share in _shares(first_rows) if share > 0.5 and column not in columns]
        return columns[: causes.MOST - len(early)] + early


def _shares(blamed: Floats) -> list[tuple[int, float]]:
    columns, blame = blamed.reshape(-1, 2).T
    columns, places = np.unique(columns[is_used := columns >= 0], return_inverse=True)
    totals = np.bincount(places, blame[is_used])
    return [(int(columns[at]), float(totals[at] / totals.sum())) for at in np.argsort(-totals, kind="stable")]


class Episodes:
    """Keeps the episodes that could turn out to be an alarm's onset, from the blocks in their order."""

    def __init__(self) -> None:
        self.rows = 0
        self.peaks = np.zeros(len(Measure))  # among all the outliers
        self.worst: dict[Measure, Episode] = {}  # those that hold the peaks of T2 and Q
        self._last_flagged = -1
        self._sum = 0  # as it stood at that row
        self._recent = _NO_BLAME  # for the last flagged rows
        self._open: Episode | None = None
        self._records: list[Episode] = []
        self._record_peaks = np.zeros(len(Measure))

    @property
    def kept(self) -> list[Episode]:
        episodes = *self._records, *self.worst.values(), *([self._open] if self._open else [])
        return sorted(episodes, key=lambda episode: episode.start)

    @property
    def is_calm(self) -> bool:
        """Whether any trouble is over. The sum would take too long to run down after a long episode."""
        return self.rows - 1 - self._last_flagged >= min(max(self._sum, _FEWEST_CALM_ROWS), _MOST_CALM_ROWS)

    def first_reaching(self, measure: Measure, level: float) -> Episode:
        """Find the first episode that comes near the level, which some outlier must have reached."""
        return next(episode for episode in self.kept if episode.peaks[measure] * _RECORD >= level)

    def first_beyond(self, measure: Measure, limit: float) -> Episode:
        """Find the first episode whose T2 or Q is beyond the limit. There must be such an episode."""
        return next(episode for episode in self.kept if episode.peaks[measure] > limit)

    def main(self) -> Episode:
        """Find the first episode that is at least half as strong as the strongest. There must be an outlier."""
        return self.first_reaching(Measure.STRENGTH, self.peaks[Measure.STRENGTH] / 2)

    def add(self, flagged: Flagged) -> None:
        rows = flagged.rows + self.rows
        self.rows += flagged.block_rows
        if not len(rows):
            return
        unbounded = self._sum + (_RISE + 1) * np.arange(len(rows)) - (rows - self._last_flagged - 1)
        sums = unbounded - np.minimum(np.minimum.accumulate(unbounded), 0) + _RISE
        self._sum, self._last_flagged = int(sums[-1]), int(rows[-1])

        starts = np.flatnonzero(np.append(True, sums[1:] == _RISE))
        stops = np.append(starts[1:], len(rows))
        measures = np.where(flagged.is_outlier[:, None], np.column_stack((flagged.measures, sums)), 0)
        peaks = np.maximum.reduceat(measures, starts)
        self.peaks = np.maximum(self.peaks, peaks.max(axis=0))
        # Most episodes are one stray row. Only those at the block's ends, or that set a record in it, can matter.
        best_before = np.maximum.accumulate(np.vstack((self._record_peaks, peaks[:-1])))
        matters = np.asarray((peaks > best_before).any(axis=1))
        matters[[0, -1]] = True
        blamed = np.concatenate((self._recent, flagged.blamed))
        for at in np.flatnonzero(matters):
            start, stop = int(starts[at]), int(stops[at])
            if sums[start] == _RISE:
                self._close()
                self._open = Episode(int(rows[start]), int(rows[start]))
            episode = self._open
            assert episode is not None
            if peaks[at, Measure.STRENGTH] > episode.peaks[Measure.STRENGTH]:
                highest = start + int(measures[start:stop, Measure.STRENGTH].argmax())
                count, after = episode.flagged + highest + 1 - start, len(self._recent) + highest + 1
                episode.end = int(rows[highest])
                episode.blamed_at_end = blamed[after - min(count, _BLAMED_ROWS) : after].copy()
            for measure in (Measure.T2, Measure.Q):
                if peaks[at, measure] > episode.peaks[measure]:
                    far = start + int(measures[start:stop, measure].argmax())
                    columns = [int(column) for column in flagged.blamed[far, :, 0] if column >= 0]
                    episode.farthest[measure] = FarRow(int(rows[far]), columns)
                    if peaks[at, measure] > self.worst.get(measure, episode).peaks[measure]:
                        self.worst[measure] = episode
            episode.peaks = np.maximum(episode.peaks, peaks[at])
            early = flagged.blamed[start:stop][: max(_BLAMED_ROWS - episode.flagged, 0)]
            episode.blamed_at_start = np.concatenate((episode.blamed_at_start, early))
            episode.flagged += stop - start
        self._recent = blamed[-_BLAMED_ROWS:].copy()

    def _close(self) -> None:
        if self._open is not None and (self._open.peaks > _RECORD * self._record_peaks).any():
            self._records.append(self._open)
            self._record_peaks = np.maximum(self._record_peaks, self._open.peaks)


def streaks(flagged: Indices, before: int) -> Indices:
    """Count the consecutive flagged rows up to each flagged row of a block. `before` is the count at its start."""
    steps = np.arange(len(flagged))
    streak_starts = np.where(np.diff(flagged, prepend=-1) > 1, steps, -before)
    return steps + 1 - np.maximum.accumulate(streak_starts)
