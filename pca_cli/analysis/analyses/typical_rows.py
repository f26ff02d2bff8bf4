"""Finding and naming the rows nearest to each cluster's centre."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats, Indices
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.values.text import as_text

_FOR_EACH_CLUSTER = 3
_MOST_TRIED = 5  # kept columns that may name the rows
_DISTINCT = 0.9  # the share of a column's cells that must differ, for it to name the rows
_ROWS_COMPARED = 200  # of each block, to tell whether a column's cells repeat


class _Row(NamedTuple):
    squared_distance: float
    place: str
    names: list[str]  # by each way of naming rows


class TypicalRows(Struct, frozen=True):
    """Blocks are added with +."""

    by_cluster: list[list[_Row]]
    repeating: frozenset[int]  # the ways of naming that give one name to several rows

    @classmethod
    def of(
        cls, block: Block, namings: Sequence[Sequence[str]], clusters: Indices, squares: Floats, count: int
    ) -> "TypicalRows":
        """Find a block's nearest rows. `squares` are the rows' squared distances from their clusters' centres."""
        nearest = [_nearest_among(np.flatnonzero(clusters == cluster), squares) for cluster in range(count)]
        rows = np.union1d(np.concatenate(nearest), np.arange(min(block.rows, _ROWS_COMPARED)))
        names = [dict(zip(rows.tolist(), _names(block, naming, rows), strict=True)) for naming in namings]

        def described(row: int) -> _Row:
            return _Row(squares[row], block.origin.within(int(block.lines[row])), [each[row] for each in names])

        repeating = frozenset(at for at, each in enumerate(names) if len(set(each.values())) < _DISTINCT * len(rows))
        return cls([list(map(described, each.tolist())) for each in nearest], repeating)

    def __add__(self, later: "TypicalRows") -> "TypicalRows":
        by_cluster = [
            sorted(first + second, key=lambda row: row.squared_distance)[:_FOR_EACH_CLUSTER]
            for first, second in zip(self.by_cluster, later.by_cluster, strict=True)
        ]
        return TypicalRows(by_cluster, self.repeating | later.repeating)

    def names(self, cluster: int) -> list[str]:
        """Name a cluster's typical rows in the first way that tells rows apart, or else by their places."""
        return [
            next((name for at, name in enumerate(row.names) if name and at not in self.repeating), row.place)
            for row in self.by_cluster[cluster]
        ]


def ways_of_naming(columns: Columns, weights: str | None, draws: bool, index: Sequence[str]) -> list[list[str]]:
    """List the sets of columns that may name a row: kept ones, a DataFrame's `index`, or a drawn --annotate."""
    if columns.annotate is not None and (draws or columns.annotate in columns.kept):
        return [[columns.annotate]]
    measures = {*columns.fitted, *columns.amounts, weights}
    single = [[name] for name in columns.kept if name not in measures][:_MOST_TRIED]
    keys = columns.keys if set(columns.keys) <= set(columns.kept) else ()
    return [list(naming) for naming in (index, keys, *single) if naming]


def _nearest_among(members: Indices, squares: Floats) -> Indices:
    """Return the few nearest of a cluster's rows, in order. Of rows that are equally near, the earliest are taken."""
    if len(members) > _FOR_EACH_CLUSTER:
        limit = np.partition(squares[members], _FOR_EACH_CLUSTER)[_FOR_EACH_CLUSTER]
        members = members[squares[members] <= limit]
    return members[np.argsort(squares[members], kind="stable")[:_FOR_EACH_CLUSTER]]


def _names(block: Block, naming: Sequence[str], rows: Indices) -> list[str]:
    cells = [as_text(block.column(name)[rows]).fill_null("") for name in naming]
    return [", ".join(row) for row in zip(*cells, strict=True)]
