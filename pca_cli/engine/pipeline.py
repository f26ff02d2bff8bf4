"""The engine: every command gets its rows here.

    source → parts → load → derive, filter → (groups) → row norm, log → the command's own work on the rows

The work on a part is a pure function, run on threads or on a cluster, and its results come back in order.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from pca_cli.engine.ledger import Ledger
from pca_cli.engine.passing import Passing
from pca_cli.engine.plan import Gaps, Plan, Tally
from pca_cli.engine.pool import Pool
from pca_cli.errors import PcaError, listing, quoted
from pca_cli.expr.compiler import Compiler
from pca_cli.options import Detected, ReadOptions, RunOptions, ShapeOptions
from pca_cli.read.inputs import Inputs
from pca_cli.read.sources import Input, require_readable
from pca_cli.steps.choice import as_saved, by_reason, choose
from pca_cli.steps.group.grouping import Grouping
from pca_cli.steps.group.groups import GroupedTable, Groups
from pca_cli.table import sizes
from pca_cli.table.blocks import BlockLoader, ColumnRequest, Origin, Runner, table_of
from pca_cli.table.names import Names
from pca_cli.table.rows import Rows, ShapeSpec
from pca_cli.table.sample import NUMBER

if TYPE_CHECKING:
    from pca_cli.engine.cluster import Cluster

Result = TypeVar("Result")


class Recipe(NamedTuple):
    read: ReadOptions
    shape: ShapeSpec
    detected: Detected
    fitted: Sequence[str] | None = None  # given by a model, whose shape then holds exact names


class GroupedPart(NamedTuple):
    values: Any
    carried: list[pl.Series]
    start: int

    def rows(self) -> Rows:
        lines = np.arange(len(self.values)) + self.start + 1
        return Rows(table_of(self.values), self.carried, None, lines, Origin("the grouped table", "group"))


def _grouped_parts(table: GroupedTable, fitted: Sequence[str], carried: Sequence[str]) -> Iterator[GroupedPart]:
    place = {name: position for position, name in enumerate(table.columns)}
    keys = dict(zip(table.names.all, table.keys, strict=False))
    step = sizes.rows_per_block(len(table.columns))
    for start in range(0, len(table.values), step):
        values = table.values[start : start + step]
        passed = [
            keys[name].slice(start, step) if name in keys else pl.Series(values[:, place[name]], nan_to_null=True)
            for name in carried
        ]
        yield GroupedPart(values[:, [place[name] for name in fitted]], passed, start)


class Piece(NamedTuple):
    """A part, and how to make rows of it. Work is given these, so that it can be repeated."""

    plan: Plan
    part: "BlockLoader | GroupedPart"
    file: int
    columns: list[str]

    def load(self) -> tuple[Tally | None, Gaps, Rows]:
        tally, rows = (
            (None, self.part.rows()) if isinstance(self.part, GroupedPart) else self.plan.rows(self.part, self.file)
        )
        return tally, *self.plan.finish(rows, self.columns)


class Pipeline:
    def __init__(self, inputs: Sequence[Input], recipe: Recipe, run: RunOptions, files: ExitStack) -> None:
        for given in inputs:
            if isinstance(given, str):
                require_readable(given)
        self._recipe = recipe
        self.pool = Pool(run.jobs)
        self.cluster: Cluster | None = None
        if run.scheduler is not None:
            from pca_cli.engine.cluster import connect

            self.cluster = connect(run.scheduler, inputs, recipe.read, files)
        self.inputs = Inputs(inputs, recipe.read, recipe.detected, files, self.pool)
        self.source = source = self.inputs.first
        self.pool.inline = source.whole and not self.inputs.are_several
        self._warnings: list[str] = []
        self.only_the_start = False  # for a look at a big file
        self.keeps_empty_rows = False
        self.progress: Callable[[int], None] = lambda rows: None

        shape, self._compiler = recipe.shape, Compiler.for_source(source, recipe.detected)
        for assignment in shape.derive:
            self._compiler.derive(assignment)
        self._filters = [
            *map(self._compiler.filter, shape.filter),
            *map(self._compiler.drop_time, shape.drop_time),
        ]
        self.ledger = Ledger([each.label for each in self._filters], recipe.read.skip_footer)
        self.table: Names = self._compiler.columns  # as it stands after the shaping
        self.choice = (
            choose(source, self._compiler, shape, bool(recipe.read.transpose))
            if recipe.fitted is None
            else as_saved(source, self.table, shape)
        )
        self.columns = self.choice.inputs  # the fitted ones
        self.kept: list[str] = []  # the columns that go to the output
        self.carried: list[str] = []  # those, then the extras: the columns of `Rows.carried`
        self._grouped: GroupedTable | None = None

    def prepare(self, passing: Passing) -> None:
        """Settle the columns. A grouped table is read here, since only then are its columns known."""
        if not self.choice.inputs and not self.source.sample.rows:
            raise self._no_rows()
        if not self.choice.inputs:
            raise PcaError(
                f"{self.source.name} has no number column to fit: {by_reason(self.choice.left_out)}.\n"
                "Name the columns with --cols, or see how the file is read with pca peek."
            )
        grouping, choice = self._grouping(passing), self.choice
        if grouping is None:
            self.kept, self.carried = passing.settle(self.table, choice, self.columns)
            self._plan = self._plan_for(self.carried, None)
            return
        keys = [*choice.keys, *([] if choice.pivot is None else [choice.pivot])]
        self._plan = plan = self._plan_for(keys, grouping)
        groups = Groups(grouping)
        for tally, partial in self._reader.map(lambda item: plan.partial(*item), self._parts()):
            self._count(tally)
            groups.add(partial)
        self._end_of_input()
        self._grouped = table = groups.finish(self.ledger.number_format, self._recipe.detected.pivot_values)
        self.table, self.ledger.groups = table.names, len(table.values)
        self._warnings += table.warnings
        if self._recipe.fitted is None:
            excluded = set(table.names.select(choice.exclude_later, "--exclude"))
            self.choice.left_out.update(dict.fromkeys(sorted(excluded), "excluded"))
            self.columns = [name for name in table.fitted if name not in excluded]
            if not self.columns:
                raise PcaError("--exclude leaves no column to fit.")
        else:
            self.columns = [table.names.spelling(name, "The model") for name in self._recipe.fitted]
        self.kept, self.carried = passing.settle(self.table, choice, self.columns)

    @property
    def warnings(self) -> list[str]:
        return [*self.inputs.warnings, *self._warnings]

    @property
    def date_formats(self) -> dict[str, str]:
        return self._compiler.dates.formats

    @property
    def derived(self) -> list[str]:
        return list(self._compiler.derived)

    @property
    def rows_are_the_inputs(self) -> bool:
        """Whether each row that comes out is one that went in, from a single input."""
        return self._grouped is None and not self._recipe.read.transpose and not self.inputs.are_several

    def holds_numbers(self, name: str) -> bool:
        return self._compiler.term(name, "").kind == NUMBER

    @property
    def runner(self) -> Runner:
        """Where the work on rows runs. Finished groups are already here."""
        return self.pool if self._grouped is not None else self._reader

    @property
    def can_repeat(self) -> bool:
        """Whether pieces may be kept and loaded again, rather than their rows."""
        in_memory = self.source.in_memory and not self.inputs.are_several
        return in_memory or self._grouped is not None or self.cluster is not None

    def map(self, work: Callable[[Rows, int], Result], seen: list[Piece] | None = None) -> Iterator[Result]:
        """Read the input, once, giving `work` each block of rows and its number."""

        def pieces() -> Iterator[tuple[int, Piece]]:
            parts: Iterable[tuple[Any, int]] = self._parts()
            if self._grouped is not None:
                parts = ((part, 0) for part in _grouped_parts(self._grouped, self.columns, self.carried))
            for number, (part, file) in enumerate(parts):
                piece = Piece(self._plan, part, file, self.columns)
                if seen is not None:
                    seen.append(piece)
                yield number, piece

        def run(item: tuple[int, Piece]) -> tuple[Tally | None, Gaps, Result]:
            tally, gaps, rows = item[1].load()
            return tally, gaps, work(rows, item[0])

        for tally, gaps, result in self.runner.map(run, pieces()):
            if tally is not None:
                self._count(tally)
            self.ledger.add_gaps(gaps)
            yield result
        if self._grouped is None:
            self._end_of_input()

    def saved_recipe(self) -> Recipe:
        choice, (read, shape, _, _) = self.choice, self._recipe
        names = {"cols": tuple(choice.inputs), "group_by": tuple(choice.keys), "pivot": choice.pivot}
        on_inputs = (each for each in shape.agg if self._is_about_inputs(each.rpartition("=")[0].strip()))
        shape = shape.replace(**names, label=choice.label, exclude=(), agg=tuple(on_inputs))
        detected = self.source.detected.replace(
            date_formats=self.date_formats,
            kinds=self._compiler.kinds_used,
            pivot_values=() if self._grouped is None else self._grouped.pivot_values,
        )
        return Recipe(read, shape, detected, self.columns)

    @property
    def _reader(self) -> Runner:
        return self.cluster or self.pool

    def _plan_for(self, carried: list[str], grouping: Grouping | None) -> Plan:
        shape, can_exclude = self._recipe.shape, self._recipe.fitted is None
        return Plan(
            self._compiler, self._filters, self.choice, carried, grouping, shape, self.inputs.are_several, can_exclude
        )

    def _is_about_inputs(self, name: str) -> bool:
        return not name or self._compiler.columns.spelling(name, "--agg") in self.choice.inputs

    def _grouping(self, passing: Passing) -> Grouping | None:
        choice, compiler = self.choice, self._compiler
        if not choice.keys:
            return None
        numeric = [self.holds_numbers(name) for name in (*choice.keys, choice.pivot) if name is not None]
        aggregations = ShapeOptions(group_by=tuple(choice.keys), agg=self._recipe.shape.agg).aggregations
        kept = passing.to_aggregate(compiler, choice)
        return Grouping.of(choice.keys, choice.pivot, numeric, choice.inputs, kept, aggregations, compiler.columns)

    def _parts(self) -> Iterator[tuple[BlockLoader, int]]:
        def wanted_of(columns: Names) -> ColumnRequest:
            return self._plan.wanted(columns)._replace(empty_rows="all" if self.keeps_empty_rows else "none")

        return islice(
            self.inputs.loaders(wanted_of, self.cluster),
            1 if self.only_the_start else None,
        )

    def _count(self, tally: Tally) -> None:
        self.ledger.add(tally)
        self.progress(self.ledger.read)

    def _end_of_input(self) -> None:
        ledger = self.ledger
        if not ledger.read:
            raise self._no_rows()
        if not self.only_the_start or self.source.whole:
            ledger.end_file()
        self._warnings += ledger.sentinel_warnings(self._plan.inputs)
        if ledger.read == ledger.filtered:
            raise self._nothing_left()

    def _no_rows(self) -> PcaError:
        return PcaError(f"{self.source.name} has a header, but no rows.")

    def _nothing_left(self) -> PcaError:
        last = max(at for at, count in enumerate(self.ledger.dropped) if count)
        guilty = self._filters[last]
        lines = [f"{guilty.label} leaves no rows, of the {self.ledger.dropped[last]:,} that reach it."]
        for name in sorted({name for test in guilty.tests for name in test.columns})[:5]:
            values = self._compiler.head.coded(name).values.drop_nulls().unique(maintain_order=True).to_list()
            lines.append(f"{quoted(name)} has values such as {listing(list(map(quoted, values[:8])))}.")
        return PcaError("\n".join(lines))
