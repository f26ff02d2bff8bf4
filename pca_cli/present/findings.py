"""What a run found, in the form that the terminal, the plots and the report show it."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from pca_cli.arrays import Floats, Mask
from pca_cli.options import PlotOptions
from pca_cli.present.interpretation import Interpretation
from pca_cli.present.outliers import Outliers

Timestamps = NDArray[np.datetime64]  # dates or timestamps; NaT if missing
Durations = NDArray[np.timedelta64]  # times of day, since midnight; NaT if missing

EXTREMES = 30  # the rows that a sample keeps at each end of each drawn component, and of T² and Q


class Rotated(Struct, frozen=True, eq=False):
    """The k kept components after a rotation."""

    method: str  # varimax or promax
    variances: Floats  # (k,)
    shares: Floats  # (k,) of the total variance
    correlations: Floats | None = None  # (k, k) between the components; None when they are uncorrelated


class Components(Struct, frozen=True, eq=False):
    """A fit of p columns that keeps k components, of m that were computed."""

    columns: Sequence[str]  # (p,)
    prefix: str  # the scores are called f"{prefix}1", f"{prefix}2", …
    eigenvalues: Floats  # (m,) before any rotation
    shares: Floats  # (m,) of the total variance; their sum is under 1 when not all were computed
    loadings: Floats  # (k, p) unit eigenvectors, before any rotation
    scale: str  # standard, none or pareto
    # (k, p) between each component and each column. After a rotation these are the rotated loadings.
    correlations: Floats | None = None
    rotated: Rotated | None = None
    indicators: Mask | None = None  # (p,) the columns that stand for one level of a category
    chosen_by: str = ""  # how k was chosen, to follow "chosen by", such as "parallel analysis"; empty for -k N
    parallel: Floats | None = None  # the eigenvalues that noise would reach, from the first on, under -k auto
    convention: str = "sklearn"

    @property
    def k(self) -> int:
        return len(self.loadings)

    @property
    def names(self) -> list[str]:
        """The names of the kept components, as the scores have them."""
        return [f"{self.prefix}{number}" for number in range(1, self.k + 1)]

    @property
    def computed_names(self) -> list[str]:
        """The names that go with `eigenvalues`."""
        prefix = self.prefix if self.rotated is None else "PC"
        return [f"{prefix}{number}" for number in range(1, len(self.eigenvalues) + 1)]

    @property
    def weights(self) -> Floats:
        """(k, p) the loadings that describe the scores: the eigenvectors, or else the rotated loadings."""
        return self.loadings if self.rotated is None or self.correlations is None else self.correlations

    @property
    def loadings_title(self) -> str:
        """What `weights` are, for a heading."""
        if self.rotated is None:
            return "loadings (unit eigenvectors)"
        meaning = "correlations with the components" if self.rotated.correlations is None else "the pattern"
        return f"rotated loadings ({meaning})"

    @property
    def arrows(self) -> Floats:
        """(k, p) a biplot's arrows: each eigenvector times the root of its eigenvalue, or else the rotated loadings."""
        return self.loadings * np.sqrt(self.eigenvalues[: self.k, None]) if self.rotated is None else self.weights

    @property
    def structure(self) -> Floats:
        """(k, p) true correlations with the columns. After promax, `correlations` holds regression weights instead."""
        assert self.correlations is not None
        among = None if self.rotated is None else self.rotated.correlations
        return self.correlations if among is None else among @ self.correlations

    @property
    def kept_shares(self) -> Floats:
        """The shares of the variance that go with `names`."""
        return self.shares[: self.k] if self.rotated is None else self.rotated.shares


class Colour(Struct, frozen=True, eq=False):
    """The column that colours the points: amounts (NaN if missing), times, or classes ("" if missing)."""

    column: str
    values: Floats | Timestamps | Durations | list[str]


class Shape(Struct, frozen=True, eq=False):
    """The column whose classes ("" if missing) choose the points' markers."""

    column: str
    values: list[str]


class Times(Struct, frozen=True, eq=False):
    """The column that holds the rows' time. It may hold plain numbers, such as years."""

    column: str
    values: Floats | Timestamps | Durations


class Points(Struct, frozen=True, eq=False):
    """The n scored rows to draw, in the input's order: all of them, or a sample with the extremes."""

    total: int  # scored rows that they stand for
    rows: NDArray[np.int64]  # (n,) place among all the rows, from 1
    scores: Floats  # (n, k) as they are written, so after any rotation
    t2: Floats  # (n,)
    q: Floats | None  # (n,); None when no component was discarded
    # Each (n, 2), or (n, 1) for a fit of one column: the first columns that were fitted.
    original: Floats
    scaled: Floats
    reconstructed: Floats  # in the units of `original`
    colour: Colour | None = None
    names: list[str] | None = None  # (n,) from --annotate
    shape: Shape | None = None
    times: Times | None = None
    keys: list[str] | None = None  # (n,) what identifies each row: its group keys, its row name or a text column
    filled: NDArray[np.int64] | None = None  # (n,) cells that were missing, and were filled in
    cells: int = 0  # in a complete row; a category counts as one
    is_random: Mask | None = None  # (n,) False for a row that is in the sample only for being extreme
    series: "Points | None" = None  # if these are a sample of rows with a time: the same rows, and the peaks between
    hints: Sequence[str] = ()  # for stderr, about a column that can't be drawn

    @property
    def row_names(self) -> list[str] | None:
        """What to call a row that has to be named, with or without --annotate."""
        return self.keys if self.names is None else self.names


class Evaluation(Struct, frozen=True, eq=False):
    label: str
    classes: Sequence[str]
    confusion: NDArray[np.int64]  # (classes, classes); rows are the true classes
    accuracy: float
    accuracy_all_columns: float
    accuracy_commonest: float
    sweep: Sequence[float]  # accuracy at k = 1, 2, …; empty without --sweep
    # For each of `Findings.points`:
    truth: NDArray[np.int64]  # (n,) positions in `classes`
    is_test: Mask  # (n,)
    # The predicted class is the largest of scores @ weights.T + intercepts.
    weights: Floats  # (classes, k)
    intercepts: Floats  # (classes,)


class Findings(Struct, frozen=True, eq=False):
    command: str  # as it was typed
    reading: Sequence[str]  # how the input was read and the columns were chosen, a line each
    ledger: Sequence[tuple[str, int]]  # what became of the rows, such as ("read", 4226)
    warnings: Sequence[str]
    components: Components
    points: Points
    axes: tuple[int, ...]  # the components to draw, from 0: two, or one when k is 1
    outliers: Outliers | None  # None for `evaluate` and `transform`
    evaluation: Evaluation | None
    name: str = ""  # of the data, such as "wine.csv"
    steps: Sequence[str] = ()  # what each step that changed the numbers did, a line each
    interpretation: Interpretation = field(default_factory=Interpretation)
    options: PlotOptions = field(default_factory=PlotOptions)
    fitted_rows: int | None = None  # the rows that the fit learned from; None if they are `points.total`
    filled_rows: int = 0  # incomplete, and scored with their gaps filled in
    unscored_rows: int = 0  # incomplete, and not scored

    @property
    def series(self) -> Points:
        """The rows to draw along a time axis."""
        return self.points.series or self.points
