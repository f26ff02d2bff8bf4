"""Judging a batch as a whole, since some normal rows are always outliers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.analysis.analyses.calibration import training_limits
from pca_cli.analysis.analyses.judging import Judge
from pca_cli.analysis.analyses.outliers import OFF_THE_SCALE, Alarm, Onset
from pca_cli.analysis.model import Model
from pca_cli.analysis.monitor.places import Place, bare_rows, places_of, runs_backwards
from pca_cli.analysis.monitor.runs import PlacedRuns
from pca_cli.analysis.monitor.shifts import BatchLevel
from pca_cli.core import causes, limits
from pca_cli.core.calibration import Calibration
from pca_cli.core.monitoring.episodes import Episode, Episodes, Flagged, Measure
from pca_cli.core.monitoring.frozen import END, LENGTH, START, longest_allowed
from pca_cli.core.monitoring.shift import ShiftTest
from pca_cli.options import CheckOptions
from pca_cli.recipe.steps.missing import cell_names
from pca_cli.table.block import Block
from pca_cli.wording import counted, listing

_CROWD_SHARE, _CROWD_ROWS = 0.25, 20


class Evidence(NamedTuple):
    """What one block adds to the case for an alarm."""

    judged: int
    flagged: Flagged
    rows: Block  # the flagged ones, as `bare_rows` gives them
    moved: list[int]  # the constant columns that its outliers move
    level: BatchLevel


class Frozen(NamedTuple):
    sentence: str
    onset: Onset
    columns: list[str]  # the earliest first
    starts: list[int]  # the row at which each froze, from 1
    is_backwards: bool  # the newest row comes first


class _Trouble(NamedTuple):
    reason: str
    episode: Episode
    worst_row: str | None = None  # a sentence, if the reason and the episode's columns don't account for that row


class Monitor:
    """Decides on the alarm, from the blocks in their order. `first_row` counts the rows before the first block."""

    def __init__(
        self,
        model: Model,
        calibration: Calibration | None,
        options: CheckOptions,
        judge: Judge,
        shift_tests: Sequence[ShiftTest],
        inputs: str,
        first_row: int = 0,
    ) -> None:
        self._model, self._calibration, self._options, self._columns = model, calibration, options, judge.columns
        self._judge, self._shift_tests, self._level = judge, shift_tests, BatchLevel(None, {})
        self._inputs, self._first_row = inputs, first_row
        self.episodes = Episodes()
        self._places: dict[int, Place] = {}
        self._moved: dict[str, None] = {}
        self._judged = self._outliers = 0
        self._far_limits = limits.Limits(0, 0)  # as last computed; they only grow with the batch

    def add(self, evidence: Evidence) -> None:
        flagged, offset = evidence.flagged, self.episodes.rows
        self._judged += evidence.judged
        self._level += evidence.level
        self._outliers += int(np.count_nonzero(flagged.is_outlier))
        self._moved |= dict.fromkeys(self._columns.fitted[at] for at in evidence.moved)
        self.episodes.add(flagged)
        kept = self.episodes.kept
        needed = {row for episode in kept for row in (episode.start, episode.end)}
        needed |= {far.row for episode in kept for far in episode.farthest.values()}
        self._places = {row: self._places[row] for row in needed if row < offset}
        if new := sorted(needed - self._places.keys()):
            rows = bare_rows(evidence.rows, self._columns, np.searchsorted(flagged.rows, np.array(new) - offset))
            self._places |= zip(new, places_of(rows, self._columns), strict=True)

    def alarm(self, tally: PlacedRuns | None, fewest_rows: int = 1) -> Alarm | None:
        """Give the alarm, if there is one. `fewest_rows` is the least size to assume, when more rows are to come."""
        trouble = self._trouble(max(self._judged, fewest_rows))
        frozen = self.frozen(tally) if self._options.max_outliers is None else None
        if trouble is None:
            if frozen is not None:
                return Alarm([frozen.sentence], frozen.onset, frozen.columns, {}, frozen.columns)
            return self.shift(fewest_rows) if self._options.max_outliers is None else None
        reason, episode, worst_row = trouble
        is_backwards, names = self._is_backwards(episode), cell_names(self._columns)
        onset = self._onset(episode.end if is_backwards else episode.start)
        columns = [names[at] for at in episode.culprits(at_end=is_backwards)]
        reasons, early = [reason, *([worst_row] if worst_row else [])], []
        if frozen is not None:
            direction = -1 if frozen.is_backwards else 1
            early = [
                name
                for name, at in zip(frozen.columns, frozen.starts, strict=True)
                if (at - onset.row) * direction <= 0
            ]
            if early:  # a sensor that froze first is the likely cause of the outliers
                outliers = f"The outliers began at {onset}, mostly because of {listing(list(dict.fromkeys(columns)))}."
                onset, columns, reasons = frozen.onset, early, [frozen.sentence, reason, outliers, *reasons[1:]]
            else:
                reasons.append(f"Later, from {frozen.onset}, {listing(frozen.columns, causes.MOST)} froze.")
        return Alarm(reasons, onset, list(dict.fromkeys(columns)), dict(episode.blame(is_backwards)), early)

    def shift(self, looks: int = 1) -> Alarm | None:
        """Give the alarm for a batch that has moved as a whole. The chance of a false one is shared among `looks`."""
        chance = (1 - self._options.confidence) / looks
        return self._level.alarm(self._shift_tests, self._judge, chance, self._first_row, self._inputs)

    @property
    def is_calm(self) -> bool:
        """Whether the latest rows are normal, both one by one and as a whole."""
        return self.episodes.is_calm and self._level.is_calm(self._shift_tests)

    def moved(self) -> str | None:
        """Name the constant columns that have moved, in a sentence."""
        if not self._moved:
            return None
        return f"Columns that were constant in training have moved: {listing(list(self._moved))}."

    def frozen(self, tally: PlacedRuns | None, only_now: bool = False) -> Frozen | None:
        """Find the columns that held one value for too long. With `only_now`, find those that still hold it."""
        seen, names = training_limits(self._model).runs, self._model.recipe.select.fitted
        if tally is None or seen is None:
            return None
        runs, in_use = tally.runs, set(self._model.columns)
        is_earlier = (runs.longest[END] < self._first_row) | only_now
        held = np.where(is_earlier, runs.last, runs.longest)
        allowed = longest_allowed(np.array(seen.longest), np.array(seen.counts), seen.rows, runs.rows)
        if not (found := [at for at in np.flatnonzero(held[LENGTH] > allowed).tolist() if names[at] in in_use]):
            return None
        start, end = held[START:, found[0]]
        is_backwards = runs_backwards(tally.places[start], tally.places[end], self._columns)
        starts = held[END if is_backwards else START]
        found.sort(key=lambda at: -starts[at] if is_backwards else starts[at])
        first, others = found[0], len(found) - 1
        sentence = (
            f"{listing([names[first]])} is frozen: it held one value for {held[LENGTH, first]:,} readings, and for at "
            f"most {seen.longest[first]:,} in training."
        )
        if others:
            sentence += f" {counted(others, 'other column')} froze too."
        onset = tally.places[starts[first]].as_onset(int(starts[first]), self._inputs)
        return Frozen(sentence, onset, [names[at] for at in found], (starts[found] + 1).tolist(), is_backwards)

    def _is_backwards(self, episode: Episode) -> bool:
        return runs_backwards(self._places[episode.start], self._places[episode.end], self._columns)

    def _onset(self, row: int) -> Onset:
        return self._places[row].as_onset(self._first_row + row, self._inputs)

    def _trouble(self, batch_rows: int) -> _Trouble | None:
        """Find the first rule that the outliers break, and the episode in which that began."""
        if not self._outliers:
            return None
        verb = "is an outlier" if self._outliers == 1 else "are outliers"
        counts = f"{self._outliers:,} of {counted(self._judged, 'row')} {verb}"
        allowed = self._options.outliers_allowed(batch_rows)
        if allowed is not None and self._outliers <= allowed:
            return None
        found: _Trouble | None
        if self._judged >= _CROWD_ROWS and self._outliers > _CROWD_SHARE * self._judged:
            found = _Trouble(f"{counts}, which is over a quarter.", self.episodes.main())
        elif moved := self.moved():
            found = _Trouble(moved, self.episodes.first_reaching(Measure.MOVED, 1))
        else:
            found = self._far_row(batch_rows, counts)
        if allowed is None:
            return found
        episode = self.episodes.main() if found is None else found.episode
        return _Trouble(f"{counts}, which is over --max-outliers {self._options.max_outliers}.", episode)

    def _far_row(self, batch_rows: int, counts: str) -> _Trouble | None:
        peaks = self.episodes.peaks

        def too_far() -> list[tuple[Measure, float]]:
            pairs = zip((Measure.T2, Measure.Q), self._far_limits, strict=True)
            return [(measure, limit) for measure, limit in pairs if limit is not None and peaks[measure] > limit]

        if too_far():
            # The chance of a false alarm is shared among the rows, and between the two distances.
            tail = (1 - self._options.confidence) / (2 * batch_rows)
            self._far_limits = limits.for_farthest_row(self._model.fit, self._calibration, tail)
        if not (broken := too_far()):
            return None
        # The reason is about the first episode that goes too far, since the onset and the columns are that episode's.
        episode = min((self.episodes.first_beyond(*each) for each in broken), key=lambda each: each.start)
        measure, limit = max(broken, key=lambda each: episode.peaks[each[0]] / each[1])
        reason = (
            f"{self._peak(episode, measure, episode)}, where a normal batch of this size stays under {limit:.4g}; "
            f"{counts}."
        )
        worst_measure, _ = max(broken, key=lambda each: peaks[each[0]] / each[1])
        worst = self.episodes.worst[worst_measure]
        far, culprits = worst.farthest[worst_measure], episode.culprits(self._is_backwards(episode))
        if far == episode.farthest[measure] and set(far.columns[:1]) <= set(culprits):
            return _Trouble(reason, episode)
        names = cell_names(self._columns)
        blamed = listing(list(dict.fromkeys(names[at] for at in far.columns)))
        peak = self._peak(worst, worst_measure, episode)
        return _Trouble(reason, episode, f"In the worst row, {peak}, mostly because of {blamed}.")

    def _peak(self, episode: Episode, measure: Measure, first: Episode) -> str:
        """Describe an episode's largest distance and its place. The alarm has named the `first` episode's file."""
        value, place = episode.peaks[measure], self._onset(episode.farthest[measure].row)
        size = f"{value:.4g}" if np.isfinite(value) else OFF_THE_SCALE
        file = "" if place.file == self._onset(first.start).file else f" of {place.file}"
        return f"{'T²' if measure is Measure.T2 else 'Q'} is {size} at {place}{file}"
