"""The statistics that help to interpret a fit, as the terminal, the tables and the report show them."""

from collections.abc import Sequence
from typing import NamedTuple

from pca_cli.arrays import Floats
from pca_cli.core.adequacy import Adequacy
from pca_cli.core.associations import Supplementary


class ColumnStatistics(NamedTuple):
    """What is known of the fitted columns. Each array has one entry for each fitted column."""

    rows: Floats  # with a value in this column
    missing: Floats
    mean: Floats
    deviation: Floats
    communality: Floats  # the share of the column's variance that the kept components explain
    kmo: Floats  # NaN where it can't be computed
    censored: Floats | None = None  # cells that --below-limit read


class Interpretation(NamedTuple):
    columns: ColumnStatistics | None = None
    adequacy: Adequacy | None = None
    associations: Sequence[Supplementary] = ()
