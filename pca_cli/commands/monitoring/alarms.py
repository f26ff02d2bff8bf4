"""Judging a batch as a whole, since some normal rows are always outliers."""

from typing import NamedTuple

import numpy as np

from pca_cli.commands.monitoring.places import Place, bare_rows, places_of, runs_backwards
from pca_cli.commands.monitoring.runs import RunTally
from pca_cli.core import causes, limits
from pca_cli.core.calibration import Calibration
from pca_cli.core.monitoring.episodes import Episode, Episodes, Flagged, Measure
from pca_cli.core.monitoring.frozen import END, LENGTH, START, longest_allowed
from pca_cli.errors import counted, listing
from pca_cli.model.model import Model
from pca_cli.options import CheckOptions
from pca_cli.output.outliers import Alarm, Onset
from pca_cli.steps.missing import cell_names
from pca_cli.table.dataset import Block, Columns

_CROWD_SHARE, _CROWD_ROWS = 0.25, 20


class Evidence(NamedTuple):
    """What one block adds to the case for an alarm."""

    judged: int
    flagged: Flagged
    rows: Block  # the flagged ones, as `bare_rows` gives them
    moved: list[int]  # the constant columns that its outliers move


class Frozen(NamedTuple):
    sentence: str
    onset: Onset
    columns: list[str]  # the earliest first
    starts: list[int]  # the row at which each froze, from 1
    is_backwards: bool  # the newest row comes first


class Monitor:
    """Takes the blocks in order. `first_row` is the number of rows that came before the first of them."""

    def __init__(
        self,
        model: Model,
        calibration: Calibration | None,
        options: CheckOptions,
        columns: Columns,
        inputs: str,
        first_row: int = 0,
    ) -> None:
        self._model, self._calibration, self._options, self._columns = model, calibration, options, columns
        self._inputs, self._first_row = inputs, first_row
        self.episodes = Episodes()
        self._places: dict[int, Place] = {}
        self._moved: dict[str, None] = {}
        self._judged = self._outliers = 0
        self._far_limits = limits.Limits(0, 0)  # as last computed; they only grow with the batch

    def add(self, evidence: Evidence) -> None:
        flagged, offset = evidence.flagged, self.episodes.rows
        self._judged += evidence.judged
        self._outliers += int(np.count_nonzero(flagged.is_outlier))
        self._moved |= dict.fromkeys(self._columns.fitted[at] for at in evidence.moved)
        self.episodes.add(flagged)
        needed = {row for episode in self.episodes.kept for row in (episode.start, episode.end)}
        self._places = {row: self._places[row] for row in needed if row < offset}
        if new := sorted(needed - self._places.keys()):
            rows = bare_rows(evidence.rows, self._columns, np.searchsorted(flagged.rows, np.array(new) - offset))
            self._places |= zip(new, places_of(rows, self._columns), strict=True)

    def alarm(self, tally: RunTally | None, fewest_rows: int = 1) -> Alarm | None:
        """`fewest_rows` is the least size to assume for the batch, for when more rows are to come."""
        trouble = self._trouble(max(self._judged, fewest_rows))
        frozen = self.frozen(tally) if self._options.max_outliers is None else None
        if trouble is None:
            return None if frozen is None else Alarm([frozen.sentence], frozen.onset, frozen.columns, {})
        reason, episode = trouble
        is_backwards = runs_backwards(self._places[episode.start], self._places[episode.end], self._columns)
        row, blame = episode.end if is_backwards else episode.start, episode.blame(at_end=is_backwards)
        onset, names = self._places[row].as_onset(self._first_row + row, self._inputs), cell_names(self._columns)
        columns = [names[at] for at, share in blame[: causes.MOST] if share >= causes.NOTABLE * blame[0][1]]
        reasons = [reason]
        if frozen is not None:
            direction = -1 if frozen.is_backwards else 1
            early = [
                name
                for name, at in zip(frozen.columns, frozen.starts, strict=True)
                if (at - onset.row) * direction <= 0
            ]
            if early:  # a sensor that froze first is the likely cause of the outliers
                onset, columns, reasons = frozen.onset, early + columns, [frozen.sentence, reason]
            else:
                reasons.append(f"Later, from {frozen.onset}, {listing(frozen.columns, causes.MOST)} froze.")
                columns += frozen.columns * (len(frozen.columns) <= causes.MOST)  # many are an effect, not a cause
        return Alarm(reasons, onset, list(dict.fromkeys(columns)), dict(blame))

    def moved(self) -> str | None:
        return (
            f"Columns that were constant in training have moved: {listing(list(self._moved))}." if self._moved else None
        )

    def frozen(self, tally: RunTally | None, only_now: bool = False) -> Frozen | None:
        """The columns that held one value for too long. With `only_now`, those that still hold it."""
        seen, names = self._model.runs, self._model.recipe.select.fitted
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
            + f" {counted(others, 'other column')} froze too."
            * bool(others)
        )
        onset = tally.places[starts[first]].as_onset(int(starts[first]), self._inputs)
        return Frozen(sentence, onset, [names[at] for at in found], (starts[found] + 1).tolist(), is_backwards)

    def _trouble(self, batch_rows: int) -> tuple[str, Episode] | None:
        """The first rule that the outliers break, and the episode in which they began to."""
        if not self._outliers:
            return None
        verb = "is an outlier" if self._outliers == 1 else "are outliers"
        counts = f"{self._outliers:,} of {counted(self._judged, 'row')} {verb}"
        allowed = self._options.outliers_allowed(batch_rows)
        if allowed is not None and self._outliers <= allowed:
            return None
        found: tuple[str, Episode] | None
        if self._judged >= _CROWD_ROWS and self._outliers > _CROWD_SHARE * self._judged:
            found = f"{counts}, which is over a quarter.", self.episodes.main()
        elif moved := self.moved():
            found = moved, self.episodes.first_reaching(Measure.MOVED, 1)
        else:
            found = self._far_row(batch_rows, counts)
        if allowed is None:
            return found
        episode = self.episodes.main() if found is None else found[1]
        return f"{counts}, which is over --max-outliers {self._options.max_outliers}.", episode

    def _far_row(self, batch_rows: int, counts: str) -> tuple[str, Episode] | None:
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
        measure, limit = max(broken, key=lambda each: peaks[each[0]] / each[1])
        reason = (
            f"A row has {'T²' if measure is Measure.T2 else 'Q'} = {peaks[measure]:.4g}, where a normal batch of this "
            f"size stays under {limit:.4g}; {counts}."
        )
        return reason, min((self.episodes.first_reaching(*each) for each in broken), key=lambda each: each.start)
