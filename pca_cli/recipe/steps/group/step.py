"""--group-by and --pivot as a step of the recipe."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import msgspec

from pca_cli.errors import PcaError
from pca_cli.options import Options
from pca_cli.options.shaping import AGGREGATES, Aggregation
from pca_cli.recipe.expr.syntax import parse
from pca_cli.recipe.expr.terms import CLOCK, CONDITION
from pca_cli.recipe.query import Loaded, OpenTable
from pca_cli.recipe.steps.select.choose import Choice
from pca_cli.recipe.steps.select.roles import PassThrough
from pca_cli.recipe.steps.select.step import as_spelled
from pca_cli.recipe.steps.step import Step
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.table.sample import EMPTY, NUMBER
from pca_cli.wording import argument, counted, listing, quoted

if TYPE_CHECKING:
    from pca_cli.recipe.steps.group.source import GroupedSource


class Group(Step, frozen=True, tag="group"):
    keys: Sequence[str]
    columns: Sequence[str]  # aggregated, and then fitted
    aggregations: Sequence[Aggregation] = ()
    others: Sequence[str] = ()  # columns with other roles, such as weights, which are aggregated if the input has them
    pivot: str | None = None
    pivot_values: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.keys or any(function not in AGGREGATES for _, function in self.aggregations):
            raise ValueError("a grouping needs keys, and functions that pca knows")

    @classmethod
    def of(cls, table: OpenTable, choice: Choice, options: Options, passing: PassThrough) -> Self:
        names, given = table.names, options.columns
        for option, selectors in (
            ("--label", [given.label] if given.label else []),
            ("--categorical", given.categorical),
        ):
            for name in names.select(selectors, option):
                if name not in choice.keys:
                    raise PcaError(f"{option} {quoted(name)} would be lost in the grouping.\nAdd it to --group-by.")
        roles = [*given.supplementary, *(name for name in (given.weights, given.time) if name is not None)]
        if given.fit_on is not None:
            roles += filter(None, map(names.find_spelling, parse(given.fit_on, "--fit-on").names()))
        others = _aggregated(table, choice.keys, roles)
        aggregated = {*choice.fitted, *others, *_aggregated(table, choice.keys, passing.named), *choice.keys}
        aggregations = []
        for column, function in options.shape.aggregations:
            if column is not None and (column := names.spelling(column, "--agg")) not in aggregated:
                raise PcaError(
                    f"--agg names {quoted(column)}, a column that isn't chosen.\nAdd it to --cols or --keep."
                )
            aggregations.append(Aggregation(column, function))
        return cls(choice.keys, choice.fitted, aggregations, others, choice.pivot)

    def run(self, table: OpenTable, passing: PassThrough, empty: Sequence[str] = ()) -> tuple[Self, "GroupedSource"]:
        """Read the whole input. Returns the step, which now knows the pivot's values, and the groups."""
        from pca_cli.recipe.steps.group.grouping import Grouping, Partial
        from pca_cli.recipe.steps.group.groups import Groups
        from pca_cli.recipe.steps.group.source import GroupedSource

        names, compiler = table.names, table.compiler
        keys, fitted = as_spelled(names, self.keys), as_spelled(names, self.columns)
        pivot = None if self.pivot is None else names.spelling(self.pivot, "The model")
        by = keys if pivot is None else [*keys, pivot]
        kept = [*filter(None, map(names.find_spelling, self.others)), *_aggregated(table, by, passing.named)]
        chosen = {*fitted, *kept, *keys}
        aggregations = [
            each for each in self.aggregations if not each.column or names.find_spelling(each.column) in chosen
        ]
        numeric = [compiler.term(name, "--group-by").kind == NUMBER for name in by]
        grouping = Grouping.of(keys, pivot, numeric, fitted, kept, aggregations, names)

        def aggregate(block: Block) -> Partial:
            return grouping.partial([block.coded[name] for name in by], block.values, block.origin.number_format)

        loaded = Loaded(grouping.columns, keys=by, counted=grouping.only_counted, empty=empty)
        dataset, groups = table.scan(loaded, Columns(names, fitted)), Groups(grouping)
        for partial in dataset.map(aggregate):
            groups.add(partial)
        grouped = groups.finish(self.pivot_values)
        for warning in grouped.warnings:
            dataset.warn(warning)
        learned = msgspec.structs.replace(self, pivot_values=grouped.pivot_values)
        return learned, GroupedSource(grouped, groups.number_format)

    @property
    def summary_names(self) -> list[str]:
        return ["group"] if self.pivot is None else ["group", "pivot"]

    def describe_weights(self, name: str | None) -> list[str]:
        """How a column of weights was aggregated. One with several functions has them in its new names."""
        if name is None or name not in (*self.others, *self.columns):
            return []
        functions = dict[str | None, str](self.aggregations)
        function = functions.get(name) or functions.get(None, "sum")
        fix = "" if function == "sum" else f"; for its total, add --agg {argument(f'{name}=sum')}"
        return [f"--weights: a group's weight is the {function} of its rows' {name}{fix}"]

    def describe(self) -> list[str]:
        functions = [
            function if column is None else f"{function} of {column}" for column, function in self.aggregations
        ]
        functions += [] if any(column is None for column, _ in self.aggregations) else ["sum"]
        lines = [f"--group-by {listing(self.keys)}: one row for each group ({listing(functions)})"]
        if self.pivot is not None:
            lines.append(f"--pivot {self.pivot}: a column for each of {counted(len(self.pivot_values), 'value')}")
        return lines


def _aggregated(table: OpenTable, keys: Sequence[str], selectors: Sequence[str]) -> list[str]:
    """The number columns among `selectors`. Names that only the grouped table will have are passed over."""
    names = [name for name in table.names.select_known(selectors, "--keep")[0] if name not in keys]
    for name in names:
        term = table.compiler.term(name, "")
        if term.kind not in (NUMBER, CLOCK, CONDITION, EMPTY) and not term.holds_truths:
            raise PcaError(f"{quoted(name)} is text, so it is lost in the grouping.\nAdd it to --group-by.")
    return names
