"""What --group-by, --agg and --pivot compute, and the share of that work that is done on each block."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.options.shaping import Aggregation
from pca_cli.recipe.expr.keys import KeyColumn
from pca_cli.recipe.steps.group.aggregates import Aggregates, Totals, statistics_for
from pca_cli.table.coded import CodedText
from pca_cli.table.names import Names
from pca_cli.table.source import Origin
from pca_cli.values.numbers import NumberFormat
from pca_cli.wording import quoted

_FEW_KEYS = 100


class AggregatedColumn(NamedTuple):
    """One function of one column."""

    name: str
    column: int  # its position among the aggregated columns
    function: str
    is_fitted: bool
    is_spread: bool  # over the pivot's values
    is_default: bool  # --agg gave the column no function, so it is summed


class Partial(NamedTuple):
    """A block's aggregates, with the keys of each. The same keys may occur more than once."""

    keys: list[CodedText]
    aggregates: Aggregates
    number_format: NumberFormat


class Grouping(NamedTuple):
    keys: list[str]
    pivot: str | None
    key_columns: list[KeyColumn]  # for the keys, then the pivot
    columns: list[str]  # the aggregated ones
    measures: list[AggregatedColumn]
    statistics: frozenset[str]  # what the measures are computed from

    @classmethod
    def of(
        cls,
        keys: list[str],
        pivot: str | None,
        key_columns: list[KeyColumn],
        fitted: Sequence[str],
        kept: Sequence[str],
        aggregations: Sequence[Aggregation],
        names: Names,
    ) -> "Grouping":
        """Plan the aggregates. A kept column, which may be fitted too, is never spread by a pivot."""
        kept = [name for name in dict.fromkeys(kept) if name not in keys]
        if pivot is None:
            kept = sorted(set(kept).difference(fitted), key=lambda name: names.position(name, ""))
        columns = {name: position for position, name in enumerate(dict.fromkeys([*fitted, *kept]))}
        functions: dict[str | None, dict[str, None]] = {}
        for given, function in aggregations:
            name = None if given is None else names.spelling(given, "--agg")
            if name in keys:
                raise PcaError(f"--agg names {quoted(name or '')}, but a group key is never aggregated.")
            functions.setdefault(name, {})[function] = None
        measures = []
        for position, name in enumerate([*fitted, *kept]):
            asked = list(functions.get(name) or functions.get(None, {}))
            chosen = ["min"] if name in keys else asked or ["sum"]
            is_fitted = position < len(fitted)
            is_spread = is_fitted and pivot is not None and name not in keys
            for function in chosen:
                label = name if len(chosen) == 1 else f"{name}_{function}"
                measures.append(AggregatedColumn(label, columns[name], function, is_fitted, is_spread, not asked))
        statistics = statistics_for(measure.function for measure in measures)
        return cls(keys, pivot, key_columns, list(columns), measures, statistics)

    @property
    def only_counted(self) -> list[str]:
        """The columns whose cells are only counted. They may hold text."""
        others = {measure.column for measure in self.measures if measure.function != "count"}
        return [name for position, name in enumerate(self.columns) if position not in others]

    def partial(self, keys: Sequence[CodedText], values: Floats, origin: Origin) -> Partial:
        """Aggregate one block. `keys` has the group keys and then the pivot, and `values` has `columns`."""
        keys = [
            key._replace(values=column.like_first_file(key.values, origin))
            for key, column in zip(keys, self.key_columns, strict=True)
        ]
        rows = Aggregates.of_rows(values, self.statistics)
        shape = [len(key.values) for key in keys]
        if "values" in self.statistics or 2 * math.prod(shape) >= len(values):
            # Medians need every row, and there is little to gain where few rows share their keys.
            return Partial(list(map(_compacted, keys)), rows, origin.number_format)
        groups = keys[0].codes
        for key in keys[1:]:
            groups = groups * len(key.values) + key.codes
        totals = Totals(self.statistics)
        totals.add(groups, rows)
        found = np.flatnonzero(totals.sizes)
        codes = np.array(np.unravel_index(found, shape), np.int32)
        keys = [_compacted(CodedText(each, key.values)) for each, key in zip(codes, keys, strict=True)]
        return Partial(keys, totals.aggregates(found), origin.number_format)


def _compacted(key: CodedText) -> CodedText:
    """Remove the keys that no row uses, to save memory. A few keys are cheaper to keep than to remove."""
    return key if len(key.values) <= _FEW_KEYS else key.compacted()
