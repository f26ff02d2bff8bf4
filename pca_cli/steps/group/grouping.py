"""--group-by and --pivot: from the keys of each block's groups to one sorted table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli import memory
from pca_cli.column_text import as_text, compact
from pca_cli.errors import PcaError, counted, listing, quoted
from pca_cli.expr.keys import identity, one_spelling, sort_order
from pca_cli.steps.group.aggregates import Partial, Totals, partial
from pca_cli.table import sizes
from pca_cli.table.blocks import Origin, table_of
from pca_cli.table.names import Names, fold, unique
from pca_cli.table.numbers import Floats, Indices, NumberFormat
from pca_cli.table.rows import Rows
from pca_cli.table.sizes import refuse_many_columns

EMPTY_VALUE = "(empty)"


class Measure(NamedTuple):
    name: str
    column: int  # among the aggregated columns
    function: str
    is_key: bool  # fitted as it is


class Grouping(NamedTuple):
    keys: list[str]
    pivot: str | None
    numeric: list[bool]  # for the keys, then the pivot: whether the column is one of numbers written as text
    columns: list[str]  # the aggregated ones
    measures: list[Measure]

    def partial(self, keys: list[pl.Series], values: Floats, marks: NumberFormat) -> Partial:
        """Aggregate a block, taking keys that differ only in spelling as one."""
        functions = [measure.function for measure in self.measures]
        found = partial(keys, values, functions)
        # Respelling the few keys that were found is far cheaper than respelling every row.
        for place, (key, numeric) in enumerate(zip(found.keys, self.numeric, strict=True)):
            if not (respelled := one_spelling(key, numeric, marks)).equals(key):
                if respelled.n_unique() < key.n_unique():
                    respell = zip(keys, self.numeric, strict=True)
                    return partial([one_spelling(*each, marks) for each in respell], values, functions)
                found.keys[place] = respelled
        return found


def measures_for(columns: list[str], keys: list[str], names: Names, choices: Sequence[str]) -> list[Measure]:
    """A measure for each column and function. A column with several functions gets one measure for each."""
    general: list[str] = []
    particular: dict[str, list[str]] = {}
    for choice in choices:
        name, _, function = choice.rpartition("=")
        if name and (name := names.spelling(name.strip(), "--agg")) in keys:
            raise PcaError(f"--agg {quoted(choice)}: {quoted(name)} is a group key, which is never aggregated.")
        (particular.setdefault(name, []) if name else general).append(function.strip().lower())
    measures = []
    for place, column in enumerate(columns):
        functions = ["min"] if column in keys else list(dict.fromkeys(particular.get(column) or general or ["sum"]))
        for function in functions:
            name = column if len(functions) == 1 else f"{column}_{function}"
            measures.append(Measure(name, place, function, column in keys))
    return measures


class GroupedTable(NamedTuple):
    names: Names  # the keys, then the columns of numbers that aren't keys
    keys: list[pl.Series]
    columns: list[str]  # of `values`
    sources: list[int]  # for each, its place among the aggregated columns
    values: Floats
    order: Indices  # of the rows of `keys` and `values`, when sorted
    pivot_values: tuple[str, ...]
    warnings: list[str]

    def parts(self, fitted: Sequence[str], carried: Sequence[str]) -> Iterator["GroupedPart"]:
        place = {name: position for position, name in enumerate(self.columns)}
        numbers = [place[name] for name in fitted]
        keys = dict(zip(self.names.all, self.keys, strict=False))
        passed = [keys[name] if name in keys else place[name] for name in carried]
        step = sizes.rows_per_block(len(self.columns))
        for start in range(0, len(self.order), step):
            yield GroupedPart(self.values, self.order[start : start + step], numbers, passed, start)


class GroupedPart(NamedTuple):
    values: Floats
    groups: Indices
    fitted: list[int]
    carried: list[pl.Series | int]  # a key, or the place of a column of numbers
    start: int

    def rows(self) -> Rows:
        values = self.values.take(self.groups, axis=0)
        carried = [
            pl.Series(values[:, each], nan_to_null=True) if isinstance(each, int) else each.gather(self.groups)
            for each in self.carried
        ]
        lines = np.arange(len(values)) + self.start + 1
        return Rows(table_of(values[:, self.fitted]), carried, None, lines, Origin("the grouped table", "group"))


class Groups:
    def __init__(self, grouping: Grouping) -> None:
        self._grouping = grouping
        self._totals = Totals(len(grouping.columns))
        self._keys: list[list[pl.Series]] = []
        # Polars numbers the strings of one Categories in a table that lasts as long as this series does.
        self._numbering = pl.Series(dtype=pl.Categorical(pl.Categories.random()))
        self._group_of_code = np.zeros(0, np.intp)

    def add(self, block: Partial) -> None:
        codes = identity(block.keys).cast(self._numbering.dtype).to_physical().to_numpy()
        if (short := int(codes.max(initial=0)) + 1 - len(self._group_of_code)) > 0:
            self._group_of_code = np.pad(self._group_of_code, (0, short + len(self._group_of_code)), constant_values=-1)
        groups = self._group_of_code[codes]
        if len(new := np.flatnonzero(groups < 0)):
            groups[new] = self._group_of_code[codes[new]] = np.arange(len(new)) + self._totals.count
            self._keys.append([compact(key.gather(new)) for key in block.keys])
        self._totals.add(groups, block)

    def finish(self, marks: NumberFormat, pivot_values: Sequence[str]) -> GroupedTable:
        grouping = self._grouping
        keys = [pl.concat(pieces, rechunk=True) for pieces in zip(*self._keys, strict=True)]
        values, measures = self._values(), grouping.measures
        if np.isinf(values).any():
            raise PcaError(
                "A group's total is too large for a floating-point number.\nRescale the column with --derive."
            )
        columns, sources = [measure.name for measure in measures], [measure.column for measure in measures]
        warnings: list[str] = []
        if grouping.pivot is not None:
            pivot = _Pivot(grouping, keys.pop(), marks, pivot_values)
            warnings = pivot.warnings(self._totals.sizes[: len(values)])
            keys, columns, sources, values = pivot.spread(keys, values)
            pivot_values = pivot.values
        are_keys = [grouping.columns[source] in grouping.keys for source in sources]
        others = [name for name, is_key in zip(columns, are_keys, strict=True) if not is_key]
        names = unique([*grouping.keys, *others])[0]
        renamed = iter(names[len(keys) :])
        columns = [name if is_key else next(renamed) for name, is_key in zip(columns, are_keys, strict=True)]
        table = Names(names, "the grouped table")
        return GroupedTable(
            table, keys, columns, sources, values, sort_order(keys, marks), tuple(pivot_values), warnings
        )

    def _values(self) -> Floats:
        measures = self._grouping.measures
        places: dict[str, list[int]] = {}
        for place, measure in enumerate(measures):
            places.setdefault(measure.function, []).append(place)
        results = {
            function: self._totals.result(function, [measures[place].column for place in chosen])
            for function, chosen in places.items()
        }
        if len(results) == 1:
            return results.popitem()[1]
        values = np.empty((self._totals.count, len(measures)))
        for function, chosen in places.items():
            values[:, chosen] = results[function]
        return values


class _Pivot:
    def __init__(self, grouping: Grouping, cells: pl.Series, marks: NumberFormat, saved: Sequence[str]) -> None:
        self._grouping = grouping
        found = cells.unique()
        found = as_text(found.gather(sort_order([found], marks))).fill_null(EMPTY_VALUE).unique(maintain_order=True)
        cells = as_text(cells).fill_null(EMPTY_VALUE)
        refuse_many_columns(len(found) * sum(not m.is_key for m in grouping.measures), "The pivoted table")
        self.values: Sequence[str] = saved or found.to_list()
        exact = {value: place for place, value in enumerate(self.values)}
        # Another letter case is the same value, unless the file has the model's spelling too.
        loose = {fold(value): exact[value] for value in sorted(set(saved) - set(found))}
        places = {value: exact[value] if value in exact else loose.pop(fold(value), -1) for value in found}
        self._new = [value for value, place in places.items() if place < 0]
        self._places = cells.replace_strict(places, return_dtype=pl.Int64).to_numpy()

    def warnings(self, group_sizes: Indices) -> list[str]:
        name, warnings = quoted(self._grouping.pivot or ""), []
        if self._new:
            rows = counted(int(group_sizes[self._places < 0].sum()), "row")
            warnings.append(
                f"{name} has values that the model never saw; their {rows} went unused: {listing(self._new)}."
            )
        if absent := [self.values[place] for place in np.setdiff1d(np.arange(len(self.values)), self._places)]:
            warnings.append(
                f"{name} lacks values that the model has, whose sums and counts are 0 and whose other "
                f"aggregates are missing: {listing(absent)}."
            )
        return warnings

    def spread(self, keys: list[pl.Series], values: Floats) -> tuple[list[pl.Series], list[str], list[int], Floats]:
        codes = identity(keys).rank("dense").to_numpy()
        _, firsts, rows = np.unique(codes, return_index=True, return_inverse=True)
        measures, known = self._grouping.measures, self._places >= 0
        is_single = sum(not measure.is_key for measure in measures) == 1
        width = sum(1 if measure.is_key else len(self.values) for measure in measures)
        memory.require(len(firsts) * width * 8, f"A pivot of {len(firsts):,} × {width:,}", "Pivot on fewer values.")
        table = np.zeros((len(firsts), width))
        columns: list[str] = []
        sources: list[int] = []
        for place, measure in enumerate(measures):
            if measure.is_key:
                table[:, len(columns)], names = values[firsts, place], [measure.name]
            else:
                cells = table[:, len(columns) : len(columns) + len(self.values)]
                if measure.function not in ("sum", "count"):
                    cells[:] = np.nan
                cells[rows[known], self._places[known]] = values[known, place]
                names = [value if is_single else f"{measure.name}_{value}" for value in self.values]
            columns += names
            sources += [measure.column] * len(names)
        return [key.gather(firsts) for key in keys], columns, sources, table
