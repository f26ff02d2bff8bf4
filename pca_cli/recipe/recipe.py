"""A recipe: how the input is read, and the steps that turn it into the table that is fitted."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar, cast

import msgspec

from pca_cli.engine.dataset import Dataset
from pca_cli.errors import PcaError
from pca_cli.options import Detected, JoinOptions, Options, PrepareOptions, ReadOptions
from pca_cli.recipe.expr.filters import Filter
from pca_cli.recipe.expr.terms import Term
from pca_cli.recipe.query import OpenTable
from pca_cli.recipe.reader import Reader, Reading
from pca_cli.recipe.steps.derive import Derive
from pca_cli.recipe.steps.diff import Diff
from pca_cli.recipe.steps.filter import Filters
from pca_cli.recipe.steps.group.step import Group
from pca_cli.recipe.steps.join import Join
from pca_cli.recipe.steps.missing import Missing
from pca_cli.recipe.steps.order import PREPARING_STEPS
from pca_cli.recipe.steps.select.choose import (
    EXCLUDED,
    JOINED,
    Choice,
    choose,
    require_something_to_fit,
    require_spectrum_alone,
)
from pca_cli.recipe.steps.select.roles import PassThrough
from pca_cli.recipe.steps.select.step import Select, as_spelled
from pca_cli.recipe.steps.step import PreparingStep, Step

SomeStep = TypeVar("SomeStep", bound=Step)
Observer = Callable[[Dataset], Dataset]  # adds tallies of the chosen columns, before any step changes their values


class Recipe(NamedTuple):
    read: ReadOptions  # those that were given
    detected: Detected
    steps: tuple[Step, ...]  # in order; there is always a Select and a Missing

    @classmethod
    def of_steps(cls, steps: Sequence[Step]) -> "Recipe":
        return cls(ReadOptions(), Detected(), tuple(steps))

    def find(self, kind: type[SomeStep]) -> SomeStep | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)

    @property
    def select(self) -> Select:
        return cast(Select, self.find(Select))

    @property
    def missing(self) -> Missing:
        return cast(Missing, self.find(Missing))

    @property
    def preparing(self) -> list[PreparingStep]:
        return [step for step in self.steps if isinstance(step, PreparingStep)]

    def with_step(self, new: Step) -> "Recipe":
        """Replace the step of the same kind."""
        return self._replace(steps=tuple(new if type(step) is type(new) else step for step in self.steps))

    def for_new_rows(self, options: Options) -> "Recipe":
        """A saved recipe, with what this run's options change."""
        read, changes = self.read, options.read.given()
        if "decimal" in changes or "thousands" in changes:  # a new mark might contradict the saved pair
            read = read.replace(decimal=None, thousands=None)
        changes["na"] = read.na + options.read.na  # dropping a saved mark would turn it back into a number
        saved = (None if options.shape.no_filter else self.find(Filters)) or Filters()
        filters = Filters((*saved.conditions, *options.shape.filter), (*saved.drop_times, *options.shape.drop_time))
        steps = [step for step in self.steps if not isinstance(step, Filters)]
        if filters.conditions or filters.drop_times:
            steps.insert(sum(isinstance(step, Join | Derive) for step in steps), filters)
        recipe = Recipe(read.replace(**changes), self.detected, tuple(steps))
        if options.columns.time is not None:
            recipe = recipe.with_step(msgspec.structs.replace(self.select, time=options.columns.time))
        return recipe if options.prepare.missing is None else recipe.with_step(Missing(options.prepare.missing))

    def reading(self, given: JoinOptions) -> Reading:
        """How to read new rows for this recipe."""
        if (join := self.find(Join)) is not None and given.metadata is not None and given.on is None:
            given = given.replace(on=join.on)
        return Reading(self.read, self.detected, given)


def new_reading(options: Options) -> Reading:
    return Reading(options.read, None, options.join, options.columns.exclude)


def open_table(reader: Reader, options: Options) -> tuple[list[Step], OpenTable, Choice]:
    """The first steps of a new recipe, which read no rows: derive, filter and choose the columns."""
    shape = options.shape
    derive = Derive(shape.derive) if shape.derive else None
    filters = Filters(shape.filter, shape.drop_time) if shape.filter or shape.drop_time else None
    table = reader.table(derive, filters)
    choice = choose(table, options, reader.inputs.unused_exclude, reader.inputs.joined)
    return [step for step in (derive, filters) if step is not None], table, choice


def shape_table(
    reader: Reader, table: OpenTable, choice: Choice, options: Options, passing: PassThrough
) -> tuple[list[Step], Dataset]:
    """Group the rows if the options ask for it, and give the columns their roles."""
    require_something_to_fit(table, choice, options)
    require_spectrum_alone(table, choice, options)
    reader.engine.ledger.warnings += choice.warnings
    passing = passing._replace(needs_time=passing.needs_time or options.prepare.diff, orders_rows=options.prepare.diff)
    steps: list[Step] = []
    hidden: Sequence[str] = ()
    if choice.keys:
        group, source = Group.of(table, choice, options, passing).run(table, passing, choice.empty)
        steps.append(group)
        table, hidden = reader.table_in_memory(source), source.table.fitted
        excluded = table.names.select(choice.exclude_later, "--exclude")
        others = {*excluded, *table.names.select(options.columns.supplementary, "--supplementary")}
        fitted = [name for name in source.table.fitted if name not in others]
        if not fitted and not options.columns.categorical:
            raise PcaError("--exclude leaves no column to fit.")
        lost = [name for name, reason in choice.left_out.items() if reason == JOINED and name not in table.names.all]
        left_out = choice.left_out | dict.fromkeys(lost, "from --metadata, and not aggregated")
        choice = choice._replace(fitted=fitted, left_out=left_out | dict.fromkeys(excluded, EXCLUDED))
    select = Select.of(table, choice, options.columns)
    dataset = cast(Dataset, select.open(table, choice, passing, hidden))
    time = dataset.columns.time
    # An index of dates is found again, so its name isn't saved: a later frame may use that for an index of text.
    if time is not None and not (time.kind == "date" and time.name in table.source.index_columns):
        select = msgspec.structs.replace(select, time=time.name)
    return [*steps, select], dataset


def prepare(dataset: Dataset, options: PrepareOptions) -> tuple[list[Step], Dataset]:
    """Fit each step on what the steps before it give. A step that learns nothing costs no pass."""
    steps: list[Step] = []
    dataset = dataset.cached()
    for kind in PREPARING_STEPS:
        if (step := kind.fit(dataset, options)) is not None:
            steps.append(step)
            dataset = cast(Dataset, step.attach(dataset))
    return steps, dataset


def fit_recipe(
    reader: Reader, options: Options, passing: PassThrough, observe: Observer | None = None
) -> tuple[list[Step], Dataset]:
    first, table, choice = open_table(reader, options)
    shaping, dataset = shape_table(reader, table, choice, options, passing)
    preparing, dataset = prepare(observe(dataset) if observe else dataset, options.prepare)
    return [*first, *shaping, *preparing], dataset


def new_recipe(reader: Reader, options: Options, steps: Sequence[Step]) -> Recipe:
    """What a model saves. Call this once the input has been read."""
    read = options.read.for_later_files()
    recipe = Recipe(read, reader.detected.replace(footer_rows=options.read.skip_footer or 0), tuple(steps))
    if options.join.metadata is None:
        return recipe
    used = _columns_used(reader, recipe)
    return recipe._replace(
        steps=(Join(options.join.on, [name for name in reader.inputs.joined if name in used]), *steps)
    )


def apply_recipe(reader: Reader, recipe: Recipe, passing: PassThrough, observe: Observer | None = None) -> Dataset:
    """Run a saved recipe on new rows. Nothing is learned, so the dataset is read once and isn't cached."""
    if (join := recipe.find(Join)) is not None:
        join.require_columns(reader.source.columns)
    table, select = reader.table(recipe.find(Derive), recipe.find(Filters)), recipe.select
    keys: Sequence[str] = ()
    hidden: Sequence[str] = ()
    if (group := recipe.find(Group)) is not None:
        keys, (_, source) = as_spelled(table.names, group.keys), group.run(table, passing)
        table, hidden = reader.table_in_memory(source), source.table.fitted
    passing = passing._replace(needs_time=recipe.find(Diff) is not None)
    dataset = select.open(table, Choice(select.fitted_in(table), keys=keys), passing, hidden)
    dataset = observe(cast(Dataset, dataset)) if observe else dataset
    for step in recipe.preparing:
        dataset = step.attach(dataset)
    return cast(Dataset, dataset)


def _columns_used(reader: Reader, recipe: Recipe) -> set[str]:
    """The input's columns without which new rows can't be scored."""
    group, filters, diff = recipe.find(Group), recipe.find(Filters), recipe.find(Diff)
    used = {*recipe.select.fitted, *recipe.select.categorical, *([diff.time] if diff and diff.time else [])}
    used |= set() if group is None else {*group.keys, *group.columns, group.pivot or ""}
    expressions: list[Term | Filter] = [
        *reader.compiler.derived.values(),
        *(filters.compiled(reader.compiler) if filters else []),
    ]
    return used | {name for expression in expressions for name, _ in expression.needs}
