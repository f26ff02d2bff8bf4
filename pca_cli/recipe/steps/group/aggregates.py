"""Sums, means and the other aggregates, for groups that already have numbers.

A row is a group of one. So the same merge turns a block's rows into its groups, and the blocks' groups into totals.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices
from pca_cli.core.rows import medians_along_rows
from pca_cli.recipe.steps.group import kernels
from pca_cli.recipe.steps.group.numbering import with_room
from pca_cli.system import memory
from pca_cli.table.coded import Codes

# What each function needs, besides the group's size and its missing cells. Medians need every value.
_STATISTIC = {"sum": "sum", "mean": "sum", "min": "min", "max": "max", "std": "spread", "median": "values"}
_MEDIAN_CELLS = 1 << 18  # sorted at a time


def statistics_for(functions: Iterable[str]) -> frozenset[str]:
    return frozenset(_STATISTIC[function] for function in functions if function != "count")


class Aggregates(NamedTuple):
    """The statistics of some groups, each as an array with a row for each group.

    "size" has one column, and "missing" is there only if some cell is missing.
    """

    statistics: dict[str, Floats]

    @classmethod
    def of_rows(cls, values: Floats, statistics: Collection[str]) -> "Aggregates":
        found = {"size": np.broadcast_to(1.0, (len(values), 1)), **dict.fromkeys(statistics, values)}
        if np.isnan(values.max(initial=0)):  # one NaN makes the maximum NaN
            found["missing"] = np.isnan(values).astype(np.float64)
        if "spread" in found:
            found["spread"] = spread = np.zeros((*values.shape, 4))
            spread[..., 0], spread[..., 1] = 1 - found.get("missing", 0), values
        return cls(found)


class Totals:
    """Running aggregates, with a row for each group's number."""

    def __init__(self, statistics: Collection[str]) -> None:
        self._needed = {"size", "missing", *statistics}
        self._count = 0
        self._totals: dict[str, Floats] = {"size": np.zeros((0, 1))}
        self._held: list[tuple[Codes, Floats]] = []
        self._held_bytes = 0

    @property
    def sizes(self) -> Floats:
        """The count of rows in each group. It is 0 for a number that no row has."""
        return self._totals["size"][: self._count, 0]

    def add(self, groups: Codes, added: Aggregates) -> None:
        """Add rows to their groups, in order, so that the rounding never varies. A group may occur many times."""
        statistics = {name: array for name, array in added.statistics.items() if name in self._needed}
        if (values := statistics.pop("values", None)) is not None:
            self._hold(groups, values)
        self._make_room(int(groups.max(initial=-1)) + 1, statistics)
        for name, array in statistics.items():
            if name == "spread":
                kernels.merge_spreads(groups, array, self._totals[name])
            elif name in ("min", "max"):
                kernels.keep_least(groups, array, self._totals[name], 1 if name == "min" else -1)
            else:
                kernels.add_up(groups, array, self._totals[name])

    def aggregates(self, groups: Indices) -> Aggregates:
        return Aggregates({name: totals.take(groups, axis=0) for name, totals in self._totals.items()})

    def result(self, function: str, groups: Codes, columns: Sequence[int]) -> Floats:
        """Compute a function of the columns for each of `groups`, with NaN where a group has no value."""

        def total(name: str) -> Floats:
            rows = self._totals[name].take(groups, axis=0)
            return rows if name == "size" or list(columns) == list(range(rows.shape[1])) else rows[:, columns]

        if function == "median":
            return self._medians(columns).take(groups, axis=0)
        if function in ("min", "max") or (function == "sum" and "missing" not in self._totals):
            return total(function)
        present = total("size") - (total("missing") if "missing" in self._totals else 0)
        if function == "count":
            return present + np.zeros(len(columns))
        with np.errstate(all="ignore"):
            if function == "std":
                return np.where(present > 1, np.sqrt(total("spread")[..., 3] / (present - 1)), np.nan)
            return np.where(present > 0, total("sum") / (present if function == "mean" else 1), np.nan)

    def _make_room(self, count: int, statistics: dict[str, Floats]) -> None:
        self._count = max(self._count, count)
        for name, array in statistics.items():
            self._totals.setdefault(name, np.zeros((0, *array.shape[1:])))
        if self._count > len(self._totals["size"]):
            needed = 12 * self._count * sum(array[:1].size for array in statistics.values())
            memory.require(needed, f"Holding {self._count:,} groups", "Group by fewer keys, or choose fewer columns.")
        for name, totals in self._totals.items():
            with_room(totals, self._count, np.nan if name in ("min", "max") else 0)

    def _hold(self, groups: Codes, values: Floats) -> None:
        self._held.append((groups, values.copy()))  # a view would keep its whole block alive
        self._held_bytes += values.nbytes + 4 * groups.nbytes
        memory.require(self._held_bytes, "--agg median, which holds every row,", "Use --agg mean.")

    def _medians(self, columns: Sequence[int]) -> Floats:
        """Compute each group's medians. Groups of one size are sorted together, which keeps the loop short."""
        rows = np.argsort(np.concatenate([groups for groups, _ in self._held]))
        values = np.concatenate([values for _, values in self._held])
        sizes = self.sizes.astype(np.intp)
        starts, by_size = np.cumsum(sizes) - sizes, np.argsort(sizes)[np.count_nonzero(sizes == 0) :]
        medians = np.empty((self._count, len(columns)))
        for groups in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1):
            members = rows[starts[groups, None] + np.arange(sizes[groups[0]])]
            step = max(1, _MEDIAN_CELLS // members.size)
            for first in range(0, len(columns), step):
                chosen = np.array(columns[first : first + step])
                medians[groups, first : first + step] = medians_along_rows(values[members[:, None], chosen[:, None]])
        return medians
