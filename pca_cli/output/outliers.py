"""How the rows stand against the limits of T² and Q."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class UnusualRow:
    place: str  # 'line 12', or a group's key
    name: str  # from --annotate or the first text column; may be empty
    t2: float  # NaN for an incomplete row
    q: float | None
    outlier: bool
    cause: str


@dataclass(frozen=True)
class Outliers:
    """How the rows stand against the limits."""

    confidence: float
    t2_limit: float
    q_limit: float | None
    rows: int  # all that were judged, incomplete ones too
    count: int  # outliers among them
    unusual: Sequence[UnusualRow]  # the worst first
    checked: bool  # new rows, judged by `check`, rather than the rows that were fitted
    alarm: str | None  # why the alarm went off, as a sentence
