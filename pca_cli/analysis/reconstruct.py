"""Turning scores back into the original units."""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.analysis.account import account_for_rows, describe_input
from pca_cli.analysis.analyse import DIAGNOSTICS
from pca_cli.analysis.analyses.filling import FILLED
from pca_cli.analysis.analyses.set_aside import SET_ASIDE
from pca_cli.analysis.model import Model
from pca_cli.analysis.result import Result
from pca_cli.analysis.run import Run
from pca_cli.analysis.writing import write_rows
from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.options import Detected, Options, OutputOptions
from pca_cli.recipe.covariates import Covariate, with_covariates_from_text
from pca_cli.recipe.reader import Reading
from pca_cli.recipe.recipe import Recipe, apply_recipe
from pca_cli.recipe.steps.adjust import Adjust
from pca_cli.recipe.steps.categorical import Categorical
from pca_cli.recipe.steps.missing import Missing
from pca_cli.recipe.steps.select import Select
from pca_cli.recipe.steps.step import PreparingStep
from pca_cli.recipe.steps.top import Top
from pca_cli.table.block import Block
from pca_cli.table.names import Names
from pca_cli.table.source import Source
from pca_cli.values.numbers import NumberFormat, blank_out, floats, to_numbers
from pca_cli.values.text import as_text, number_text
from pca_cli.wording import listing, quoted
from pca_cli.write.writers.tables import OutputBlock, TableWriter


def reading_of_scores(options: Options) -> Reading:
    """Say how to read scores. They have no totals row and no thousands marks, and an empty row is an unscored one."""
    read = options.read.replace(skip_footer=options.read.skip_footer or 0, thousands=options.read.thousands or "")
    return Reading(read, Detected(".", header=True), empty_rows="all")


def reconstruct(run: Run, model: Model, writers: Sequence[TableWriter] = ()) -> Result:
    """Rebuild the fitted columns from their scores, undoing each step that can be undone."""
    model.require_means()
    names = _score_columns(run.reader.source, model, run.options.output)
    recipe = Recipe(run.reader.reading.options, Detected(), (Select(names, ()), Missing("skip")))
    scores = apply_recipe(run.reader, recipe, run.pass_through())
    inverses, losses = _inverses(model.recipe)
    inverses, covariates = _with_usable_adjustment(run, model, inverses, scores.columns.kept)
    layout = _ColumnOrder.of(model, scores.columns.kept)
    fills_gaps = model.recipe.missing.rule == "impute" and all(step.is_reversible for step in model.recipe.preparing)
    rebuilder = _Rebuilder(model, inverses, covariates, layout, fills_gaps)
    # A few scores become many columns, so the blocks are cut to the size of the result.
    written = write_rows(run, scores.in_smaller_blocks(len(model.columns)), writers, layout.names, rebuilder.run)

    describe_input(run, recipe.steps, scores.columns)
    if undone := [step.option for step in inverses if step.has_inverse]:
        run.journal.note("Undone", ", ".join(undone))
    if layout.passed_on_names:
        filled = ", with their gaps filled in" if fills_gaps else ""
        run.journal.note("Kept", f"fitted columns that came with the scores are passed on{filled}, not rebuilt")
    for loss in losses:
        run.journal.warn(loss)
    columns = scores.columns._replace(kept=layout.kept, changed=layout.passed_on_names if fills_gaps else [])
    account = account_for_rows(run, recipe, [], written)
    return Result(model.recipe, columns, model.components, account, [], run.options.plots)


class _Rebuilder(NamedTuple):
    """What is done with each block of scores."""

    model: Model
    inverses: Sequence[PreparingStep]
    covariates: Sequence[Covariate]  # those of --adjust-for, as the scores spell them
    layout: "_ColumnOrder"
    fills_gaps: bool  # of the fitted columns that came with the scores

    def run(self, block: Block) -> tuple[OutputBlock, None]:
        block = with_covariates_from_text(self.covariates, block, self._number_format)
        if self.fills_gaps and self.layout.passed_on_names:
            block = block._replace(texts={**block.texts, **self._filled_columns(block)})
        return self.layout.output(self._rebuilt(block, as_imputed=False)), None

    @property
    def _number_format(self) -> NumberFormat:
        """The kept cells are as the training file wrote them, so its missing-value marks and decimal mark apply."""
        recipe = self.model.recipe
        return NumberFormat(recipe.detected.decimal or ".", recipe.detected.thousands, recipe.read.na)

    def _rebuilt(self, block: Block, as_imputed: bool) -> Block:
        with np.errstate(all="ignore"):
            rebuilt = block._replace(values=self.model.fit.reconstruct(block.values, as_imputed=as_imputed))
        if block.scored is not None:
            rebuilt.values[~block.scored] = np.nan
        for step in self.inverses:
            rebuilt = step.invert(rebuilt)
        return rebuilt

    def _filled_columns(self, block: Block) -> dict[str, pl.Series]:
        """Return the fitted columns that came with the scores, with the imputed values in their gaps."""
        imputed, recipe = self._rebuilt(block._replace(texts={}), as_imputed=True), self.model.recipe
        number_format = self._number_format
        by_type: dict[pl.DataType, list[str]] = {}
        for name in self.layout.passed_on:
            by_type.setdefault(block.texts[name].dtype, []).append(name)
        filled: dict[str, pl.Series] = {}
        for names in by_type.values():  # end to end, since a call for each of thousands of columns is slow
            estimates = imputed.values[:, [self.layout.passed_on[name] for name in names]].ravel(order="F")
            cells = _filled(pl.concat([block.texts[name] for name in names], rechunk=True), estimates, number_format)
            filled |= {name: cells.slice(at * block.rows, block.rows) for at, name in enumerate(names)}
        if (categorical := recipe.find(Categorical)) is not None:
            for name, fitted in self.layout.passed_on_categories.items():
                levels = categorical.levels[fitted]
                filled[name] = _filled_levels(block.texts[name], imputed.texts[fitted], levels, number_format)
        return filled


def _score_columns(source: Source, model: Model, options: OutputOptions) -> list[str]:
    """Return the columns of scores: PC1, PC2, …; or one column of vectors; or the nameless columns of an array."""
    columns, k = source.columns, model.fit.k
    prefix = model.prefix if options.prefix is None else options.prefix
    numbered = [f"{prefix}{number}" for number in range(1, k + 1)]
    vectors = Names(list(source.vectors), source.name)
    if options.vector is not None:
        if vectors.find(options.vector) is None:
            raise PcaError(
                f"--vector: {source.name} has no column of vectors called {quoted(options.vector)}.\n"
                f"Its columns are {listing([*vectors.all, *columns.all])}."
            )
        span = source.vectors[vectors.spelling(options.vector, "--vector")]
        if len(span) != k:
            raise PcaError(
                f"--vector {options.vector}: its vectors have {len(span):,} numbers, and the model has {k:,}."
            )
        return [columns.all[at] for at in span]
    if columns.find(numbered[0]) is None:
        if len(spans := [span for span in source.vectors.values() if len(span) == k]) == 1:
            return [columns.all[at] for at in spans[0]]
        if list(columns.all) == (nameless := [f"c{number}" for number in range(1, k + 1)]):
            return nameless
    return numbered


def _inverses(recipe: Recipe) -> tuple[list[PreparingStep], list[str]]:
    """Return the steps to undo, last first, and what is lost. A step that can't be undone hides earlier ones."""
    inverses, losses, is_blocked = [], [], False
    for step in reversed(recipe.preparing):
        if is_blocked and step.has_inverse:
            losses.append(f"{step.option} stays applied too, because it came before that step.")
        elif (loss := step.what_is_lost()) and not is_blocked:
            losses.append(loss)
        is_blocked = is_blocked or not step.is_reversible
        if not is_blocked:
            inverses.append(step)
    return inverses, losses


def _with_usable_adjustment(
    run: Run, model: Model, inverses: list[PreparingStep], kept: Sequence[str]
) -> tuple[list[PreparingStep], Sequence[Covariate]]:
    """Suit any --adjust-for to the columns that came with the scores. Return the steps, and its covariates."""
    if (adjust := next((step for step in inverses if isinstance(step, Adjust)), None)) is None:
        return inverses, ()
    came = Names(kept, run.reader.source.name)
    if absent := [name for name in adjust.names if came.find(name) is None]:
        run.journal.warn(
            f"The effects that --adjust-for removed stay removed, because the scores came without {listing(absent)}."
        )
        return [step for step in inverses if step is not adjust], ()
    usable = adjust.as_spelled_in(came)
    if (top := model.recipe.find(Top)) is not None:
        usable = usable.for_columns(top.keep)
    return [usable if step is adjust else step for step in inverses], usable.covariates


class _ColumnOrder(NamedTuple):
    """The rebuilt columns go back where they stood, among the columns that came with the scores."""

    names: list[str]
    kept: list[str]  # the text columns: those that came with the scores, then the rebuilt categories
    rebuilt: list[int]  # the fitted number columns that didn't come with the scores
    passed_on: dict[str, int]  # those that did, such as a group key: they are better than their estimates
    passed_on_categories: dict[str, str]  # the categorical columns that came, each with its name in the model
    order: list[int]
    vectors: list[range]
    single_precision: bool

    @classmethod
    def of(cls, model: Model, given: Sequence[str]) -> "_ColumnOrder":
        select, came = model.recipe.select, Names(given, "")
        position = dict(zip([*select.fitted, *select.categorical], select.positions, strict=True))
        numbers = model.columns[: np.count_nonzero(~model.fit.scaling.is_indicator)]
        passed_on = {
            found: at
            for at, name in enumerate(numbers)
            if (found := came.find_spelling(name)) and (found == name or found not in position)
        }
        rebuilt = sorted(set(range(len(numbers))).difference(passed_on.values()))
        came_categories = {found: name for name in select.categorical if (found := came.find_spelling(name))}
        categories = [name for name in select.categorical if name not in came_categories.values()]

        # The columns to add, each with its position in the training table.
        added = [(numbers[at], position[numbers[at]]) for at in rebuilt]
        vectors = select.vectors if len(rebuilt) == len(select.fitted) else ()
        for vector in reversed(vectors):
            added[vector.start : vector.stop] = [(vector.name, added[vector.start][1])]
        added = [*((name, position[name]) for name in categories), *added]
        present = {*(place for _, place in added), *(position[name] for name in select.categorical)}
        absent = sorted(set(select.positions) - present - {position[numbers[at]] for at in passed_on.values()})

        last = [at for at, name in enumerate(given) if name in (*DIAGNOSTICS, FILLED, SET_ASIDE)]
        order = [at for at in range(len(given)) if at not in last]
        for place, at in sorted((place, at) for at, (_, place) in enumerate(added, len(given))):
            order.insert(place - bisect(absent, place), at)
        names, order = [*given, *(name for name, _ in added)], order + last
        ranges = [range(vector.start, vector.stop) for vector in vectors]
        kept = [*given, *categories]
        names = [names[at] for at in order]
        return cls(names, kept, rebuilt, passed_on, came_categories, order, ranges, select.single_precision)

    @property
    def passed_on_names(self) -> list[str]:
        return [*self.passed_on, *self.passed_on_categories]

    def output(self, block: Block) -> OutputBlock:
        values = block.values[:, self.rebuilt] if self.passed_on else block.values
        kept = [block.texts[name] for name in self.kept]
        return OutputBlock(kept, values, (), block.lines, self.order, self.vectors, self.single_precision)


def _filled(cells: pl.Series, estimates: Floats, number_format: NumberFormat) -> pl.Series:
    if cells.dtype.is_numeric():
        values = floats(cells.cast(float))
        blank_out(values, number_format)
        return pl.Series(np.where(np.isnan(values), estimates, values), nan_to_null=True)
    gaps = _is_gap(cells, number_format).arg_true()
    written = number_text(pl.Series(estimates).gather(gaps))
    return as_text(cells).clone().scatter(gaps, written.str.replace(".", number_format.decimal or ".", literal=True))


def _filled_levels(
    cells: pl.Series, likeliest: pl.Series, levels: Sequence[str], number_format: NumberFormat
) -> pl.Series:
    """Fill the gaps of a categorical column. A level of the fit is never a gap, even if it is spelled "NA"."""
    is_gap = _is_gap(cells, number_format) & ~as_text(cells).is_in(levels).fill_null(False)
    if cells.dtype == pl.Boolean:
        return (likeliest.str.to_lowercase() == "true").zip_with(is_gap, cells)
    if cells.dtype.is_numeric():
        return likeliest.cast(cells.dtype, strict=False).zip_with(is_gap, cells)
    return likeliest.zip_with(is_gap, as_text(cells))


def _is_gap(cells: pl.Series, number_format: NumberFormat) -> pl.Series:
    values, unreadable = to_numbers(as_text(cells), number_format)
    is_gap = np.isnan(values)
    is_gap[unreadable] = False
    return pl.Series(is_gap)
