"""The scored rows that the plots draw."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from pca_cli.analysis.finding import Finding
from pca_cli.arrays import Floats, Mask
from pca_cli.values.numbers import NumberFormat

Timestamps = NDArray[np.datetime64]  # dates or timestamps; NaT if missing
Durations = NDArray[np.timedelta64]  # times of day, since midnight; NaT if missing

MOST_PANELS = 4  # in a plot that has one for each component
EXTREMES = 30  # the rows that a sample keeps at each end of each drawn component, and by T², Q and weight
OUTLIER, CLUSTER = "outlier", "cluster"  # the added columns that the plots show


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


class Points(Finding, frozen=True):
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
    weights: Floats | None = None  # (n,) from --weights; None if they are all equal
    is_outlier: Mask | None = None  # (n,) only from `check`
    are_new: bool = False  # they were scored with a saved model
    number_format: NumberFormat = NumberFormat()  # of the input's cells

    @property
    def row_names(self) -> list[str] | None:
        """What to call a row that has to be named, with or without --annotate."""
        return self.keys if self.names is None else self.names


def first_components(axes: Sequence[int], k: int, most: int) -> list[int]:
    """Choose the components for a plot with a panel for each: those of --axes, and then the first components."""
    return sorted(list(dict.fromkeys([*axes, *range(min(k, most))]))[:most])
