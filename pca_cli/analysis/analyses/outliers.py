"""How the rows stand against the limits of T² and Q, and what an alarm has to say."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Finding, Section
from pca_cli.arrays import Floats
from pca_cli.rounding import digits
from pca_cli.wording import listing, printable

OFF_THE_SCALE = "off the scale"  # a distance whose square overflowed
_MOST_LISTED = 3


class UnusualRow(Struct, frozen=True):
    place: str  # such as "line 12"; empty for a group, whose name says which it is
    name: str  # from --annotate, the row's keys or the first kept column; may be empty
    t2: float  # NaN for a row with no values
    q: float | None
    outlier: bool
    cause: str


class Onset(Struct, frozen=True):
    """The row at which trouble began."""

    row: int  # its place among all the rows, from 1
    file: str
    line: int
    place: str  # such as "line 12", or a group's name
    time: str | None  # as it was written

    def __str__(self) -> str:
        return self.place if self.time is None else f"{printable(self.time, 60)} ({self.place})"


class Alarm(Struct, frozen=True):
    reasons: Sequence[str]  # sentences: the rule that raised it, and then anything else that was found
    onset: Onset
    columns: Sequence[str]  # the most responsible first
    shares: Mapping[int, float]  # of the blame around the onset, by the columns' positions in the fit
    frozen: Sequence[str] = ()  # the columns with which the trouble began, if they froze. No distance need show them
    is_of_whole_batch: bool = False  # no row marks the start of the trouble, so `onset` is the batch's first row

    @property
    def opening(self) -> str:
        """The words that lead up to the onset."""
        return "The batch starts at" if self.is_of_whole_batch else "The trouble began at"

    def __str__(self) -> str:
        subject = "column most responsible is" if len(self.columns) == 1 else "columns most responsible are"
        story = f"{self.opening} {self.onset}, and the {subject} {listing(self.columns, _MOST_LISTED)}."
        return f"{self.onset.file}: {' '.join((self.reasons[0], story, *self.reasons[1:]))}"


class Causes(Struct, frozen=True):
    """What each fitted column adds to the distances of some outliers. Each array has an entry for each column."""

    rows: int
    shares: Floats  # summed over the rows. One row's shares add up to 1
    # The value less what the components predict, in the column's own units.
    residual_sum: Floats
    residual_low: Floats
    residual_high: Floats

    def __add__(self, later: "Causes") -> "Causes":
        return Causes(
            self.rows + later.rows,
            self.shares + later.shares,
            self.residual_sum + later.residual_sum,
            np.minimum(self.residual_low, later.residual_low),
            np.maximum(self.residual_high, later.residual_high),
        )


class Outliers(Finding, frozen=True):
    confidence: float
    t2_limit: float
    q_limit: float | None
    rows: int  # those that were scored, and in `check` the incomplete ones too
    count: int  # outliers among them
    unusual: Sequence[UnusualRow]  # the worst first
    checked: bool  # new rows, judged by `check`, rather than the rows that were fitted
    alarm: Alarm | None = None
    causes: Causes | None = None  # only from `check`
    first_live_alarm: Alarm | None = None  # one that was announced while the rows were still arriving
    consecutive: int = 1  # a row is an outlier only if it ends a streak of this many beyond the limits
    widening: str = ""  # a sentence, if calibration has made a limit much wider than the textbook's

    @property
    def expected(self) -> float:
        """The most outliers that normal rows would give on average."""
        limits = 1 if self.q_limit is None else 2
        return self.rows * min(limits * (1 - self.confidence), 1)

    @property
    def are_too_many(self) -> bool:
        """Whether there are over three times the expected outliers, and more than chance would explain."""
        # The root of a Poisson count has a deviation of a half.
        return self.count > max(3 * self.expected, (self.expected**0.5 + 1.5) ** 2)

    def summary(self, components: Components) -> dict[str, Any]:
        if not self.checked:
            return {}
        alarm = self.alarm
        onset = alarm and alarm.onset
        return {
            "outliers": self.count,
            "t2_limit": self.t2_limit,
            "q_limit": self.q_limit,
            "alarm": alarm is not None,
            "alarm_reason": alarm and str(alarm),
            "alarm_onset": onset and (onset.line if onset.time is None else onset.time),
            "alarm_file": onset and onset.file,
            "alarm_line": onset and onset.line,
            "alarm_columns": [] if alarm is None else list(alarm.columns),
        }

    def sections(self, components: Components) -> list[Section]:
        if not self.checked:
            return []
        limits = f"T² {self.t2_limit:.6g}"
        if self.q_limit is not None:
            limits += f", Q {self.q_limit:.6g}"
        heading = f"Outliers: {self.count:,} of {self.rows:,} rows (limits at {self.confidence * 100:g}%: {limits})"
        rows = [
            (
                f"{printable(row.name, 24)}  {row.place}".strip(),
                digits(row.t2),
                digits(row.q),
                printable(row.cause, 100),
            )
            for row in self.unusual[:5]
            if row.outlier
        ]
        sentences = []
        if self.alarm is None and self.are_too_many:
            sentences.append(
                "That is far more than chance would give: the rows have changed, or the limits don't suit them."
            )
        return [Section(heading, sentences, rows, ("the worst", "T²", "Q", "cause"), "<>><")]
