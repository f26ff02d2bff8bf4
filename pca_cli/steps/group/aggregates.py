"""Sums, means and the rest, group by group: computed on each block, and merged in the blocks' order.

The arithmetic is numpy's. Polars only finds the groups, because it adds floats in an order that varies.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli import memory
from pca_cli.table.numbers import Floats, Indices

# What is kept for each function, besides the count of the values present.
_PARTS = {
    "sum": ("sum",),
    "mean": ("sum",),
    "count": (),
    "min": ("min",),
    "max": ("max",),
    "std": ("origin", "sum_shifted", "squares"),
    "median": (),
}
_NO_VALUES = {"min": np.nan, "max": np.nan}


class Aggregates(NamedTuple):
    keys: list[pl.Series]  # one entry a group
    sizes: Indices
    parts: dict[str, Floats]  # each (groups, columns); "gaps" counts the missing cells, if there are any
    values: Floats | None  # every row, group after group, for medians


def partial(keys: Sequence[pl.Series], values: Floats, functions: Sequence[str]) -> Aggregates:
    frame = pl.DataFrame({str(place): key for place, key in enumerate(keys)})
    found = frame.with_row_index("rows").group_by(frame.columns, maintain_order=True).agg("rows")
    members = found["rows"]
    sizes = members.list.len().to_numpy().astype(np.intp)
    if len(sizes) < len(values):
        values = values[members.explode().to_numpy()]
    parts = _summarise(values, sizes, {part for function in functions for part in _PARTS[function]})
    return Aggregates(
        found.get_columns()[:-1],
        sizes,
        parts,
        values if "median" in functions else None,
    )


def _summarise(values: Floats, sizes: Indices, wanted: set[str]) -> dict[str, Floats]:
    starts = np.cumsum(sizes) - sizes

    def per_group(how: np.ufunc, cells: Floats) -> Floats:
        return how.reduceat(cells, starts, axis=0) if len(sizes) < len(cells) else cells

    missing = np.isnan(values)
    parts = {"gaps": per_group(np.add, missing.astype(np.float64))} if missing.any() else {}

    def total(cells: Floats) -> Floats:
        return per_group(np.add, np.where(missing, 0.0, cells) if "gaps" in parts else cells)

    if "sum" in wanted:
        parts["sum"] = total(values)
    parts |= {name: per_group(how, values) for name, how in (("min", np.fmin), ("max", np.fmax)) if name in wanted}
    if "squares" in wanted:
        # About one of the group's own values, so that a large offset never enters a square.
        parts["origin"] = np.nan_to_num(per_group(np.fmin, values))
        shifted = values - np.repeat(parts["origin"], sizes, axis=0)
        parts["sum_shifted"] = total(shifted)
        mean = parts["sum_shifted"] / np.maximum(1, sizes[:, None] - parts.get("gaps", 0))
        parts["squares"] = total((shifted - np.repeat(mean, sizes, axis=0)) ** 2)
    return parts


class Totals:
    """The running aggregates, a row for each group in the order in which groups were first seen."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.count = 0
        self.sizes: Indices = np.zeros(0, np.intp)
        self._parts: dict[str, Floats] = {}
        self._held: list[tuple[Indices, Floats]] = []

    def add(self, groups: Indices, block: Aggregates) -> None:
        """`groups` gives the number of each of the block's groups. None may occur twice."""
        self._make_room(int(groups.max(initial=-1)) + 1, block)
        parts = self._parts
        if "squares" in block.parts:
            self._merge_spread(groups, block)
        self.sizes[groups] += block.sizes
        for name, how in (("gaps", np.add), ("sum", np.add), ("min", np.fmin), ("max", np.fmax)):
            if name in block.parts:
                parts[name][groups] = how(parts[name].take(groups, axis=0), block.parts[name])
        if block.values is not None:
            memory.require(block.values.nbytes * 8 * (len(self._held) // 8 + 1), "--agg median", "Use --agg mean.")
            self._held.append((np.repeat(groups, block.sizes), block.values))

    def result(self, function: str, columns: Sequence[int]) -> Floats:
        """(groups, columns); NaN where a group has no value."""
        whole = list(columns) == list(range(self.width))
        parts = {name: part[: self.count, slice(None) if whole else columns] for name, part in self._parts.items()}
        present = self.sizes[: self.count, None] - parts.get("gaps", np.zeros(1))
        if function == "count":
            return np.broadcast_to(present, (self.count, len(columns)))
        if function == "median":
            return np.column_stack([self._median(column) for column in columns])
        if function in ("min", "max"):
            return parts[function]
        with np.errstate(all="ignore"):
            if function == "std":
                return np.where(present > 1, np.sqrt(parts["squares"] / (present - 1)), np.nan)
            if function == "mean":
                return np.asarray(parts["sum"] / present)
        return np.where(present > 0, parts["sum"], np.nan) if "gaps" in parts else parts["sum"]

    def _make_room(self, count: int, block: Aggregates) -> None:
        self.count = max(self.count, count)
        if self.count > len(self.sizes):
            room = max(self.count, len(self.sizes) * 3 // 2)
            needed = room * self.width * 8 * max(1, len(block.parts))
            memory.require(needed, f"Holding {self.count:,} groups", "Group by fewer keys, or choose fewer columns.")
            self.sizes = np.concatenate((self.sizes, np.zeros(room - len(self.sizes), np.intp)))
        for name in (*self._parts, *block.parts):
            part = self._parts.setdefault(name, np.empty((0, self.width)))
            if (known := len(part)) < len(self.sizes):
                part.resize((len(self.sizes), self.width), refcheck=False)  # in place, where the system can
                if name in _NO_VALUES:
                    part[known:] = _NO_VALUES[name]

    def _merge_spread(self, groups: Indices, block: Aggregates) -> None:
        """The update of Chan, Golub and LeVeque."""
        parts = self._parts
        before = self.sizes[groups, None] - (parts["gaps"][groups] if "gaps" in parts else 0)
        added = block.sizes[:, None] - block.parts.get("gaps", 0)
        origin = np.where(before > 0, parts["origin"][groups], block.parts["origin"])
        added_sum = block.parts["sum_shifted"] + added * (block.parts["origin"] - origin)
        gap = added_sum / np.maximum(added, 1) - parts["sum_shifted"][groups] / np.maximum(before, 1)
        parts["squares"][groups] += block.parts["squares"] + gap**2 * before * added / np.maximum(before + added, 1)
        parts["sum_shifted"][groups] += added_sum
        parts["origin"][groups] = origin

    def _median(self, column: int) -> Floats:
        groups = np.concatenate([groups for groups, _ in self._held])
        values = pl.Series(np.concatenate([values[:, column] for _, values in self._held]), nan_to_null=True)
        found = pl.DataFrame({"group": groups, "value": values}).group_by("group").median().sort("group")
        return found["value"].to_numpy()
