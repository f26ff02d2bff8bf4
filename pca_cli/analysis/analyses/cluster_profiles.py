"""Describing each cluster in the table's own columns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from pca_cli.analysis.finding import Table, table_with_test, with_none
from pca_cli.core.clustering.profiles import ColumnSums, LevelCounts, Members, Profile
from pca_cli.core.quantiles import chi2_quantile
from pca_cli.recipe.levels import MAX_LEVELS, sorted_levels
from pca_cli.recipe.recipe import Recipe
from pca_cli.recipe.steps.categorical import Categorical
from pca_cli.recipe.steps.log import Log
from pca_cli.recipe.steps.missing import Missing
from pca_cli.recipe.steps.step import ColumnSubset
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.wording import printable, quoted

_MOST_FITTED, _MOST_SUPPLEMENTARY = 5, 2  # in a cluster's description
_CHANCE = 0.05
_UNREMARKABLE = "no single column sets it clearly apart"


class ColumnProfile(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Every cluster on one number column, or on one level of a category. A model file holds these fields."""

    column: str
    overall: float
    means: list[float | None]  # None where a cluster has no value
    v_tests: list[float | None]
    level: str | None = None
    is_supplementary: bool = False


class ProfileSums(Struct, frozen=True):
    fitted: ColumnSums
    amounts: ColumnSums  # of the supplementary number columns
    categories: dict[str, LevelCounts]  # for each of the other supplementary columns

    def __add__(self, later: "ProfileSums") -> "ProfileSums":
        added = {name: counts + later.categories[name] for name, counts in self.categories.items()}
        return ProfileSums(self.fitted + later.fitted, self.amounts + later.amounts, added)


class Profiler(NamedTuple):
    columns: Columns
    log: Log | None  # it is undone, so that a mean is in a column's own units
    remaining: Sequence[str]  # the options of the other steps that changed the values

    @classmethod
    def of(cls, recipe: Recipe, columns: Columns) -> "Profiler":
        changing = [step for step in recipe.preparing if not isinstance(step, ColumnSubset | Categorical | Missing)]
        if changing and isinstance(last := changing[-1], Log):
            return cls(columns, last, [step.option for step in changing[:-1]])
        return cls(columns, None, [step.option for step in changing])

    def gather(self, block: Block, members: Members) -> ProfileSums:
        """Sum a block that holds only fitted rows."""
        values = block.values
        if self.log is not None:
            values = np.where(self.columns.is_indicator, values, self.log.invert(block).values)
        categories = {}
        for name in self.columns.supplementary_categories:
            codes, levels = block.coded[name]
            categories[name] = LevelCounts.of(members, codes, levels.to_list(), MAX_LEVELS)
        names = self.columns.amounts
        amounts = np.reshape([block.numbers[name] for name in names], (len(names), block.rows)).T
        return ProfileSums(ColumnSums.of(members, values), ColumnSums.of(members, amounts), categories)

    def profiles(self, sums: ProfileSums) -> list[ColumnProfile]:
        """Profile the fitted columns, and then the supplementary columns."""
        categories = self.columns.indicators
        names = [
            (categories[name], name.removeprefix(f"{categories[name]}=")) if name in categories else (name, None)
            for name in self.columns.fitted
        ]
        found = _by_column(sums.fitted.profile(self.columns.is_indicator), names, is_supplementary=False)
        amounts = [(name, None) for name in self.columns.amounts]
        others = _by_column(sums.amounts.profile(np.zeros(len(amounts), np.bool_)), amounts, is_supplementary=True)
        for name, each in sums.categories.items():
            if _classes_rows(each):
                levels = sorted_levels(each.levels or {})
                others += _by_column(each.profile(levels), [(name, level) for level in levels], is_supplementary=True)
        place = {name: at for at, name in enumerate(self.columns.supplementary)}
        return found + sorted(others, key=lambda each: place[each.column])


def _classes_rows(counts: LevelCounts) -> bool:
    """Tell whether a column has several levels, and yet doesn't name each row."""
    levels = counts.levels or {}
    return len(levels) > 1 and any(each[0].sum() > 1 for each in levels.values())


def _by_column(
    profile: Profile, names: Sequence[tuple[str, str | None]], is_supplementary: bool
) -> list[ColumnProfile]:
    return [
        ColumnProfile(column, float(overall), with_none(means), with_none(v_tests), level, is_supplementary)
        for (column, level), overall, means, v_tests in zip(
            names, profile.overall, profile.means.T, profile.v_tests.T, strict=True
        )
        if np.isfinite(overall)
    ]


def profiles_table(profiles: Sequence[ColumnProfile], clusters: int) -> Table:
    """Build the table, in which each cluster's rows run from its highest v-test to its lowest."""
    rows = [
        (cluster, each)
        for cluster in range(clusters)
        for each in sorted(profiles, key=lambda each: -(each.v_tests[cluster] or 0))
    ]
    labels = {
        "cluster": [cluster + 1 for cluster, _ in rows],
        "column": [each.column for _, each in rows],
        "level": pl.Series([each.level for _, each in rows], dtype=pl.String),
    }
    numbers = np.array([(each.means[cluster], each.overall, each.v_tests[cluster]) for cluster, each in rows], float)
    return table_with_test(labels, ["mean", "overall", "v_test"], numbers)


def description(profiles: Sequence[ColumnProfile], cluster: int, descriptions: Mapping[str, str]) -> str:
    """Name the columns that most set a cluster apart, each with the cluster's mean and the overall mean."""
    fitted = [each for each in profiles if not each.is_supplementary]
    others = [each for each in profiles if each.is_supplementary]
    # A supplementary column is a finding, so its limit allows for the many that are tried.
    tests = max(1, sum(len(each.means) for each in others))
    chosen = _strongest(fitted, cluster, _CHANCE)[:_MOST_FITTED]
    chosen += _strongest(others, cluster, _CHANCE / tests)[:_MOST_SUPPLEMENTARY]
    phrases: dict[str, list[str]] = {"high": [], "low": [], "often": []}
    for each in chosen:
        name = quoted(descriptions[each.column]) if each.column in descriptions else printable(each.column, 60)
        mean = each.means[cluster] or 0
        if each.level is None:
            phrases["high" if mean > each.overall else "low"].append(f"{name} ({_compared(mean, each.overall)})")
        else:
            phrases["often"].append(f"{name} = {printable(each.level, 40)} ({mean:.0%} vs {each.overall:.0%})")
    return "; ".join(f"{word} {', '.join(each)}" for word, each in phrases.items() if each) or _UNREMARKABLE


def _strongest(profiles: Sequence[ColumnProfile], cluster: int, chance: float) -> list[ColumnProfile]:
    """Sort the profiles whose v-test is significant, the largest first. A level counts only where it is common."""

    def strength(each: ColumnProfile) -> float:
        v_test = each.v_tests[cluster] or 0
        return abs(v_test) if each.level is None else v_test

    limit = np.sqrt(chi2_quantile(1, np.array([chance]))[0])
    return sorted((each for each in profiles if strength(each) > limit), key=strength, reverse=True)


def _compared(mean: float, overall: float) -> str:
    """Write two numbers with three digits of the larger, or with as many more as it takes to tell them apart."""
    # A mean such as 7.255 is common, and the last bits of its sum would round it differently on different systems.
    mean, overall = float(f"{mean:.13g}"), float(f"{overall:.13g}")
    size, difference = max(abs(mean), abs(overall)), abs(mean - overall)
    if not (1e-4 < size < 1e12 and difference):
        return f"{mean:.3g} vs {overall:.3g}"
    places = max(0, 2 - int(np.floor(np.log10(size))), -int(np.floor(np.log10(difference))))
    return f"{mean:z,.{places}f} vs {overall:z,.{places}f}"
