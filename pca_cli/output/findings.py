"""What a run found, in the form that the terminal, the plots and the report show it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Components:
    """A fit of p columns that keeps k components, of m that were computed."""

    columns: Sequence[str]  # (p,)
    prefix: str  # component i is called f"{prefix}{i + 1}"
    eigenvalues: Floats  # (m,)
    shares: Floats  # (m,) of the total variance; their sum is under 1 when not all were computed
    loadings: Floats  # (k, p) unit vectors
    scale: str  # standard, none or pareto

    @property
    def names(self) -> list[str]:
        """Of the kept components."""
        return self.computed_names[: len(self.loadings)]

    @property
    def computed_names(self) -> list[str]:
        return [f"{self.prefix}{number}" for number in range(1, len(self.eigenvalues) + 1)]


@dataclass(frozen=True)
class Colour:
    """The column that colours the points: amounts (NaN if missing), or classes ("" if missing)."""

    column: str
    values: Floats | list[str]


@dataclass(frozen=True)
class Points:
    """The n complete rows to draw, in the input's order: all of them, or a sample with the extremes."""

    total: int  # complete rows that they stand for
    rows: NDArray[np.int64]  # (n,) place among all the scored rows, from 1
    scores: Floats  # (n, k)
    t2: Floats  # (n,)
    q: Floats | None  # (n,); None when no component was discarded
    # Each (n, 2), or (n, 1) for a fit of one column: the first columns that were fitted.
    original: Floats
    scaled: Floats
    reconstructed: Floats  # in the units of `original`
    colour: Colour | None
    names: list[str] | None  # (n,) from --annotate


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


@dataclass(frozen=True)
class Evaluation:
    label: str
    classes: Sequence[str]
    confusion: NDArray[np.int64]  # (classes, classes); rows are the true classes
    accuracy: float
    accuracy_all_columns: float
    accuracy_commonest: float
    sweep: Sequence[float]  # accuracy at k = 1, 2, …; empty without --sweep
    # For each of `Findings.points`:
    truth: NDArray[np.int64]  # (n,) positions in `classes`
    is_test: NDArray[np.bool_]  # (n,)
    # The predicted class is the largest of scores @ weights.T + intercepts.
    weights: Floats  # (classes, k)
    intercepts: Floats  # (classes,)


@dataclass(frozen=True)
class Findings:
    command: str  # as it was typed
    reading: Sequence[str]  # how the input was read and the columns were chosen, a line each
    ledger: Sequence[tuple[str, int]]  # what became of the rows, such as ("read", 4226)
    warnings: Sequence[str]
    components: Components
    points: Points
    axes: tuple[int, ...]  # the components to draw, from 0: two, or one when k is 1
    outliers: Outliers | None  # None for `evaluate`
    evaluation: Evaluation | None
