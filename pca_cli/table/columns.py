"""The role that each column plays in a run."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from pca_cli.arrays import Mask
from pca_cli.table.names import Names


class TimeColumn(NamedTuple):
    name: str
    kind: Literal["date", "clock", "number"]
    formats: Sequence[str] = ()  # those that fit the first dates; several if day and month are ambiguous
    runs_both_ways: bool = False  # the first dates rise under one of those formats, and fall under another
    has_offsets: bool = False  # the times say how far they are from UTC, so they compare as instants


class Columns(NamedTuple):
    """The role of each column."""

    table: Names  # every column, after any grouping
    fitted: Sequence[str]  # those of `Block.values`
    kept: Sequence[str] = ()  # written beside the scores
    keys: Sequence[str] = ()  # they name a row: the group keys, or else the row names or a text column
    index_levels: Sequence[str] = ()  # a DataFrame's index, if it is loaded to name the typical rows of clusters
    label: str | None = None
    categorical: Sequence[str] = ()
    supplementary: Sequence[str] = ()
    amounts: Sequence[str] = ()  # the supplementary columns that hold numbers; the others hold categories
    time: TimeColumn | None = None
    color: str | None = None
    shape: str | None = None
    annotate: str | None = None
    # For each indicator among the fitted columns, the categorical column that it stands for.
    indicators: Mapping[str, str] = {}
    left_out: Mapping[str, str] = {}  # the reason for each
    changed: Sequence[str] = ()  # those that no longer hold the input's own cells, such as derived ones

    @property
    def is_indicator(self) -> Mask:
        """Mark the fitted columns that are indicators. They come last."""
        return np.arange(len(self.fitted)) >= len(self.fitted) - len(self.indicators)

    @property
    def supplementary_categories(self) -> list[str]:
        """The supplementary columns that are not amounts."""
        amounts = set(self.amounts)
        return [name for name in self.supplementary if name not in amounts]
