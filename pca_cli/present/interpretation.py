"""The statistics that help to interpret a fit, as the terminal, the tables and the report show them."""

from collections.abc import Sequence
from typing import NamedTuple

from pca_cli.arrays import Floats


class ColumnStatistics(NamedTuple):
    """Each array has one entry for each fitted column."""

    rows: Floats  # with a value in this column
    missing: Floats
    mean: Floats
    deviation: Floats
    communality: Floats  # the share of the column's variance that the kept components explain
    kmo: Floats  # NaN where it can't be computed


class Adequacy(NamedTuple):
    """Whether the columns are correlated enough for a PCA: Kaiser–Meyer–Olkin, and Bartlett's test of sphericity."""

    kmo: float
    chi2: float
    df: int
    p: float


class Centroid(NamedTuple):
    """The rows that share one level of a supplementary column. The arrays have one entry for each component."""

    level: str
    rows: int
    mean: Floats
    v_test: Floats


class Association(NamedTuple):
    """How one supplementary column goes with the components. The arrays have one entry for each component."""

    column: str
    r: Floats | None  # the correlations of a number column; None for categories
    r2: Floats
    p: Floats
    centroids: Sequence[Centroid] = ()


class Interpretation(NamedTuple):
    columns: ColumnStatistics | None = None
    adequacy: Adequacy | None = None
    associations: Sequence[Association] = ()
