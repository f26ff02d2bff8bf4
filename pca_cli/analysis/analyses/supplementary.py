"""Relating the supplementary columns to the components."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec import Struct

from pca_cli.analysis.analyses.links import MOST_DESCRIBED, links, phrase_for
from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Finding, Section, Table, table_with_test
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.analysis.writing import added_up
from pca_cli.arrays import Floats
from pca_cli.core.associations import LevelSums, NumberSums, Supplementary, p_values_of
from pca_cli.core.fit import Fit
from pca_cli.errors import PcaError
from pca_cli.recipe.levels import MAX_LEVELS, sorted_levels
from pca_cli.wording import quoted

_CONSTANT = "only one value among the fitted rows"


class Associations(Finding, frozen=True):
    """How each supplementary column goes with each component."""

    is_saved = True

    columns: Sequence[Supplementary]

    def tables(self, components: Components) -> dict[str, Table]:
        tables = {}
        if self.columns:
            tables["supplementary"] = _supplementary_table(self.columns, components.names)
        if any(each.levels for each in self.columns):
            tables["centroids"] = _centroids_table(self.columns, components.names)
        return tables

    def sections(self, components: Components) -> list[Section]:
        if not self.columns:
            return []
        names = components.names[:MOST_DESCRIBED]
        phrases = ["   ".join(map(phrase_for, each)) or "none" for each in links(self.columns, len(names))]
        return [
            Section("Supplementary columns that go with each component", rows=list(zip(names, phrases, strict=True)))
        ]

    def is_sound_for(self, fit: Fit) -> bool:
        by_component: list[Floats | None] = []
        for each in self.columns:
            by_component += [each.r2, each.r, each.weighted_p]
            by_component += [array for level in each.levels for array in (level.mean, level.v_test)]
        return all(array is None or array.shape == (fit.k,) for array in by_component)

    def save_into(self, content: dict[str, Any]) -> None:
        if self.columns:
            content["statistics"]["supplementary"] = self.columns


class _Sums(Struct, frozen=True):
    numbers: NumberSums | None  # of all the number columns
    levels: dict[str, LevelSums]

    def __add__(self, later: "_Sums") -> "_Sums":
        levels = {name: sums + later.levels[name] for name, sums in self.levels.items()}
        return _Sums(added_up(self.numbers, later.numbers), levels)


class SupplementaryAnalysis(Analysis, frozen=True):
    amounts: Sequence[str]  # the supplementary columns that hold numbers
    categories: Sequence[str]  # the others
    mean_weight: float

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        columns = prepared.columns
        if prepared.fitted is None or not columns.supplementary:
            return None
        categories = columns.supplementary_categories
        return cls(columns.amounts, categories, prepared.fitted.moments.mean_weight)

    def gather(self, scored: ScoredBlock) -> _Sums:
        numbers = number_sums(self.amounts, self.mean_weight, scored) if self.amounts else None
        return _Sums(numbers, {name: _level_sums(name, self.mean_weight, scored) for name in self.categories})

    def conclude(self, total: _Sums, prepared: Prepared) -> Associations:
        """Pass over a label or a joined column that says nothing. A column that the user named gets a message."""
        named, results = set(prepared.model.recipe.select.supplementary), []
        spent = 0 if prepared.fitted is None else prepared.fitted.moments.spent_freedom
        found = {name: _of_levels(name, sums, spent) for name, sums in total.levels.items()}
        if total.numbers is not None:
            for name, each in zip(self.amounts, total.numbers.results(self.amounts, spent), strict=True):
                found[name] = each or _CONSTANT
        for name in prepared.columns.supplementary:
            result = found[name]
            if isinstance(result, Supplementary):
                results.append(result)
            elif name in named and result != _CONSTANT:
                raise PcaError(
                    f"--supplementary {quoted(name)} has {result}, so it names the rows rather than classes them.\n"
                    "Take it out of --supplementary."
                )
            elif name in named:
                prepared.run.journal.warn(f"{quoted(name)} has {result}, so it can't go with any component.")
        return Associations(results)


def number_sums(names: Sequence[str], mean_weight: float, result: ScoredBlock) -> NumberSums:
    """Sum some number columns with the scores of one block's fitted rows."""
    columns = np.array([result.block.numbers[name] for name in names])
    if result.fitted is not None:
        columns = columns[:, result.fitted]
    return NumberSums.of(result.fitted_scores().weighed_in(mean_weight), columns)


def _level_sums(name: str, mean_weight: float, result: ScoredBlock) -> LevelSums:
    (codes, values), fitted = result.block.coded[name], result.fitted
    scores = result.fitted_scores().weighed_in(mean_weight)
    return LevelSums.of(scores, codes if fitted is None else codes[fitted], values.to_list(), MAX_LEVELS)


def _of_levels(name: str, sums: LevelSums, spent: int) -> Supplementary | str:
    """Return the result for a column of categories, or what the column has that rules a result out."""
    if sums.levels is None:
        return f"over {MAX_LEVELS:,} levels"
    if len(order := sorted_levels(sums.levels)) < 2:
        return _CONSTANT
    result = sums.result(name, order, spent)
    return "a different level in every row" if len(result.levels) == result.rows else result


def _supplementary_table(associations: Sequence[Supplementary], names: Sequence[str]) -> Table:
    rows = [
        (
            each.column,
            "category" if each.r is None else "number",
            name,
            np.nan if each.r is None else each.r[at],
            each.r2[at],
            p,
        )
        for each, p_values in zip(associations, p_values_of(associations), strict=True)
        for at, (name, p) in enumerate(zip(names, p_values, strict=True))
    ]
    return _from_rows(["column", "kind", "component"], ["r", "r2", "p"], rows)


def _centroids_table(associations: Sequence[Supplementary], names: Sequence[str]) -> Table:
    rows = [
        (each.column, level.name, level.rows, name, level.mean[at], level.v_test[at])
        for each in associations
        for level in each.levels
        for at, name in enumerate(names)
    ]
    return _from_rows(["column", "level", "rows", "component"], ["mean", "v_test"], rows)


def _from_rows(labels: Sequence[str], measures: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> Table:
    columns = list(zip(*rows, strict=True))
    return table_with_test(dict(zip(labels, columns, strict=False)), measures, np.array(columns[len(labels) :]).T)
