"""--group-by and --pivot as a step of the recipe."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import msgspec

from pca_cli.errors import PcaError
from pca_cli.options import Options
from pca_cli.options.shaping import AGGREGATES, Aggregation
from pca_cli.recipe.expr.syntax import parse
from pca_cli.recipe.expr.terms import CLOCK, CONDITION
from pca_cli.recipe.query import Loaded, OpenTable
from pca_cli.recipe.selection.choose import EXCLUDED, JOINED, Choice
from pca_cli.recipe.selection.roles import PassThrough
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.select import as_spelled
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
    not_counts: Sequence[int] = ()  # see PivotPlan
    keeps_zeros: bool = False  # 1.10 and 1.1 are two keys, which they weren't in models of format 1 or 2

    def __post_init__(self) -> None:
        if not self.keys or any(function not in AGGREGATES for _, function in self.aggregations):
            raise ValueError("a grouping needs keys, and functions that pca knows")

    @classmethod
    def fit_to(cls, stage: Stage, options: Options) -> tuple[Self | None, Stage]:
        if not options.shape.group_by:
            return None, stage
        choice = stage.chosen(options)
        step, source = cls._asked_for(stage.table, choice, options, stage.passing)._run(
            stage.table, stage.passing, choice.empty
        )
        table = stage.reader.table_in_memory(source)
        choice = _choice_among_groups(choice, table, source.table.fitted, options)
        return step, stage._replace(table=table, choice=choice, hidden=source.table.fitted)

    def apply_to(self, stage: Stage) -> Stage:
        choice = Choice([], keys=as_spelled(stage.table.names, self.keys))
        _, source = self._run(stage.table, stage.passing)
        return stage._replace(table=stage.reader.table_in_memory(source), choice=choice, hidden=source.table.fitted)

    @classmethod
    def _asked_for(cls, table: OpenTable, choice: Choice, options: Options, passing: PassThrough) -> Self:
        names, given = table.names, options.columns
        for option, selectors in (
            ("--label", [given.label] if given.label else []),
            ("--categorical", given.categorical),
        ):
            for name in names.select(selectors, option):
                if name not in choice.keys:
                    raise PcaError(f"{option} {quoted(name)} would be lost in the grouping.\nAdd it to --group-by.")
        roles = [*given.supplementary, *options.prepare.adjust_for]
        roles += [name for name in (choice.weights, given.time) if name is not None]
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
        return cls(choice.keys, choice.fitted, aggregations, others, choice.pivot, keeps_zeros=True)

    def _run(self, table: OpenTable, passing: PassThrough, empty: Sequence[str] = ()) -> tuple[Self, "GroupedSource"]:
        """Read the whole input. Return the step, which now knows the pivot's values, and the groups."""
        from pca_cli.recipe.steps.group.grouping import Grouping, Partial
        from pca_cli.recipe.steps.group.groups import Groups
        from pca_cli.recipe.steps.group.pivot import PivotPlan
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
        key_columns = [compiler.key_column(name)._replace(keeps_zeros=self.keeps_zeros) for name in by]
        grouping = Grouping.of(keys, pivot, key_columns, fitted, kept, aggregations, names)

        def aggregate(block: Block) -> Partial:
            return grouping.partial([block.coded[name] for name in by], block.values, block.origin)

        loaded = Loaded(grouping.columns, keys=by, counted=grouping.only_counted, empty=empty)
        rows, groups = table.scan(loaded, Columns(names, fitted)), Groups(grouping)
        for partial in rows.map(aggregate):
            groups.add(partial)
        grouped = groups.finish(PivotPlan(self.pivot_values, self.not_counts) if self.pivot_values else None)
        for note in grouped.notes:
            rows.note(note)
        for warning in grouped.warnings:
            rows.warn(warning)
        learned = msgspec.structs.replace(self, pivot_values=grouped.pivot.values, not_counts=grouped.pivot.not_counts)
        return learned, GroupedSource(grouped, groups.number_format, table.source.declares)

    @property
    def summary_names(self) -> list[str]:
        return ["group"] if self.pivot is None else ["group", "pivot"]

    def describe_weights(self, name: str | None) -> list[str]:
        """Say how the column of weights was aggregated, unless its new name says so."""
        if name is None or name not in (*self.others, *self.columns):
            return []
        functions = dict[str | None, str](self.aggregations)
        function = functions.get(name) or functions.get(None, "sum")
        fix = "" if function == "sum" else f"; for its total, add --agg {argument(f'{name}=sum')}"
        return [f"--weights: a group's weight is the {function} of its rows' {name}{fix}"]

    def keywords(self) -> dict[str, Any]:
        functions = [function if column is None else f"{column}={function}" for column, function in self.aggregations]
        return {"group_by": self.keys, "cols": self.columns, "agg": functions, "pivot": self.pivot}

    def describe(self) -> list[str]:
        functions = [
            function if column is None else f"{function} of {column}" for column, function in self.aggregations
        ]
        if all(column is not None for column, _ in self.aggregations):
            functions.append("sum")
        lines = [f"--group-by {listing(self.keys)}: one row for each group ({listing(functions)})"]
        if self.pivot is not None:
            lines.append(f"--pivot {self.pivot}: a column for each of {counted(len(self.pivot_values), 'value')}")
        return lines


def _choice_among_groups(choice: Choice, table: OpenTable, aggregated: Sequence[str], options: Options) -> Choice:
    """Choose the columns to fit from those that grouping made."""
    excluded = table.names.select(choice.exclude_later, "--exclude")
    others = {*excluded, *table.names.select(options.columns.supplementary, "--supplementary")}
    others.update(table.names.select(options.prepare.adjust_for, "--adjust-for"))
    fitted = [name for name in aggregated if name not in others]
    if not fitted and not options.columns.categorical:
        raise PcaError("--exclude leaves no column to fit.")
    lost = [name for name, reason in choice.left_out.items() if reason == JOINED and name not in table.names.all]
    left_out = choice.left_out | dict.fromkeys(lost, "from --metadata, and not aggregated")
    return choice._replace(fitted=fitted, left_out=left_out | dict.fromkeys(excluded, EXCLUDED))


def _aggregated(table: OpenTable, keys: Sequence[str], selectors: Sequence[str]) -> list[str]:
    """Return the number columns among `selectors`. Names that only the grouped table will have are passed over."""
    names = [name for name in table.names.select_known(selectors, "--keep")[0] if name not in keys]
    for name in names:
        term = table.compiler.term(name, "")
        if term.kind not in (NUMBER, CLOCK, CONDITION, EMPTY) and not term.holds_truths:
            raise PcaError(f"{quoted(name)} is text, so it is lost in the grouping.\nAdd it to --group-by.")
    return names
