"""A recipe: how the input is read, and the steps that turn it into the table that is fitted."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar, cast

import msgspec

from pca_cli.engine.stream import Stream, itself
from pca_cli.options import Detected, Options, ReadOptions
from pca_cli.recipe.covariates import are_numbers
from pca_cli.recipe.expr.filters import Filter
from pca_cli.recipe.expr.terms import Term
from pca_cli.recipe.reader import Reader, Reading
from pca_cli.recipe.selection.roles import PassThrough
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.adjust import Adjust
from pca_cli.recipe.steps.diff import Diff
from pca_cli.recipe.steps.filter import Filters
from pca_cli.recipe.steps.group.step import Group
from pca_cli.recipe.steps.join import Join
from pca_cli.recipe.steps.missing import Missing
from pca_cli.recipe.steps.order import STEPS
from pca_cli.recipe.steps.select import Select
from pca_cli.recipe.steps.step import PreparingStep, Step

SomeStep = TypeVar("SomeStep", bound=Step)


class Recipe(NamedTuple):
    """How to read a table, and the steps to run on it."""

    read: ReadOptions  # those that were given
    detected: Detected
    steps: tuple[Step, ...]  # in order; there is always a Select and a Missing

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
        """Return this saved recipe with the changes that a later run's options ask for."""
        read, changes = self.read, options.read.given()
        if "decimal" in changes or "thousands" in changes:  # a new mark might contradict the saved pair
            read = read.replace(decimal=None, thousands=None)
        changes["na"] = read.na + options.read.na  # dropping a saved mark would turn it back into a number
        saved = (None if options.shape.no_filter else self.find(Filters)) or Filters()
        filters = Filters((*saved.conditions, *options.shape.filter), (*saved.drop_times, *options.shape.drop_time))
        steps = [step for step in self.steps if not isinstance(step, Filters)]
        if filters.conditions or filters.drop_times:
            steps = sorted([*steps, filters], key=lambda step: STEPS.index(type(step)))
        recipe = Recipe(read.replace(**changes), self.detected, tuple(steps))
        if options.columns.time is not None:
            recipe = recipe.with_step(msgspec.structs.replace(self.select, time=options.columns.time))
        return recipe if options.prepare.missing is None else recipe.with_step(Missing(options.prepare.missing))

    def reading(self, options: Options) -> Reading:
        """Say how to read new rows for this saved recipe, with what a later run's options change."""
        given = options.join
        if (join := self.find(Join)) is not None and given.metadata is not None and given.on is None:
            given = given.replace(on=join.on)
        filters = None if options.shape.no_filter else self.find(Filters)
        saved_filters = [] if filters is None else filters.describe()
        return Reading(self.for_new_rows(options).read, self.detected, given, saved_filters=saved_filters)


def new_reading(options: Options) -> Reading:
    """Say how to read the table that a new recipe is fitted on."""
    return Reading(options.read, None, options.join, options.columns.exclude)


def fit_steps(kinds: Sequence[type[Step]], stage: Stage, options: Options) -> tuple[list[Step], Stage]:
    """Fit each step that the options ask for, on what the steps before it give."""
    steps = []
    for kind in kinds:
        step, stage = kind.fit_to(stage, options)
        if step is not None:
            steps.append(step)
    return steps, stage


def apply_recipe(
    reader: Reader, recipe: Recipe, passing: PassThrough, observe: Callable[[Stream], Stream] = itself
) -> Stream:
    """Run a saved recipe on new rows. `observe` sees the chosen columns before any step changes their values."""
    if (adjust := recipe.find(Adjust)) is not None:
        passing = passing._replace(covariates=are_numbers(adjust.covariates))
    stage = Stage.start(reader, passing._replace(needs_time=any(step.needs_time for step in recipe.steps)))
    for step in recipe.steps:
        stage = step.apply_to(stage)
        if step is recipe.select:
            stage = stage.with_rows(observe(stage.rows))
    return stage.rows


def new_recipe(reader: Reader, steps: Sequence[Step]) -> Recipe:
    """Return the recipe that a model saves. Call this once the input has been read."""
    read = reader.reading.options
    detected = reader.detected if read.skip_footer is None else reader.detected.replace(footer_rows=read.skip_footer)
    recipe = Recipe(read.for_later_files(), detected, tuple(steps))
    if (join := recipe.find(Join)) is None:
        return recipe
    used = _columns_used(reader, recipe)
    return recipe.with_step(Join(join.on, [name for name in reader.inputs.joined if name in used]))


def _columns_used(reader: Reader, recipe: Recipe) -> set[str]:
    """Return the input's columns without which new rows can't be scored."""
    used = {*recipe.select.fitted, *recipe.select.categorical}
    if (diff := recipe.find(Diff)) is not None and diff.time is not None:
        used.add(diff.time)
    if (adjust := recipe.find(Adjust)) is not None:
        used.update(adjust.names)
    if (group := recipe.find(Group)) is not None:
        used |= {*group.keys, *group.columns, group.pivot or ""}
    expressions: list[Term | Filter] = list(reader.compiler.derived.values())
    if (filters := recipe.find(Filters)) is not None:
        expressions += filters.compiled(reader.compiler)
    return used | {name for expression in expressions for name, _ in expression.needs}
