"""What the explorer shows, of n rows, p fitted columns and k components.

It holds a fitted column's values only if that column is also a field. The page estimates the others from the scores.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from msgspec import Struct
from numpy.typing import NDArray

from pca_cli.analysis.analyses.explored_rows import Blamed
from pca_cli.arrays import Floats


class FittedValues(Struct, frozen=True, eq=False):
    """The numbers of a field that is also a fitted column."""

    column: int  # its position among the fitted columns
    values: Floats  # (n,) NaN where a cell is missing


class Field(Struct, frozen=True, eq=False):
    """A column that the reader can see, colour by and download. It has text, amounts, or both."""

    name: str
    cells: pl.Series | None = None  # (n,) as the scores file has them
    amounts: NDArray[Any] | None = None  # (n,) numbers, dates or times of day, if it is coloured on a scale
    levels: pl.Series | None = None  # (n,) the classes, if they may be spelled otherwise than the cells
    colours: Mapping[str, str] = {}  # of the classes that already have one in the printed plots
    fitted: FittedValues | None = None


class ColumnMap(Struct, frozen=True, eq=False):
    """The fitted columns, and after them the supplementary columns that hold numbers."""

    names: Sequence[str]
    correlations: Floats  # (k, columns)
    fitted: int  # p


class ControlChart(Struct, frozen=True, eq=False):
    """The rows of a check, against their limits. The names are those of fields."""

    limits: Mapping[str, float]  # of T², and of Q if there is one
    time: str | None  # None puts the rows in the input's order
    onset: int | None  # the number of the row at which trouble began
    blamed: Blamed


class Exploration(Struct, frozen=True, eq=False):
    total: int  # the scored rows that these n stand for
    rows: NDArray[np.int64]  # (n,) places among all the rows, from 1
    components: Sequence[str]  # (k,) names
    shares: Floats  # (k,) of the total variance
    scores: Floats  # (n, k)
    score_covariance: Floats  # (k, k) among the fitted rows
    axes: tuple[int, ...]  # the components to show first
    columns: ColumnMap
    kept: Sequence[Field] = ()  # the columns that come before the scores
    added: Sequence[Field] = ()  # those that come after the scores, such as T2 and cluster
    naming: Sequence[str] = ()  # the fields whose cells make up a row's name
    colour: str | None = None  # the field that colours the points at first
    weights: Floats | None = None  # (n,)
    control_chart: ControlChart | None = None
    keeps_formulas: bool = False
    notes: Sequence[str] = ()  # sentences about what was left out
