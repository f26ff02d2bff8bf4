"""--levels: read the words of a rating scale as 1, 2, 3 and so on."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import polars as pl

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.options import Options
from pca_cli.options.shaping import rating_words
from pca_cli.recipe.expr.conversions import parsed
from pca_cli.recipe.query import OpenTable
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.step import Step
from pca_cli.table.sample import NUMBER, Form
from pca_cli.values.numbers import MISSING_MARKS, floats
from pca_cli.values.text import as_text
from pca_cli.wording import argument, listing, quoted

_SHOWN_COLUMNS = 4


class RatingWords(Step, frozen=True, tag="levels"):
    scales: dict[str, Sequence[str]]  # for each --levels as it was given, the columns that it applies to

    def __post_init__(self) -> None:
        for scale in self.scales:
            rating_words(scale)

    @classmethod
    def fit_to(cls, stage: Stage, options: Options) -> tuple[Self | None, Stage]:
        if not options.shape.levels:
            return None, stage
        table, scales = stage.table, {scale: list[str]() for scale in options.shape.levels}
        staying, unfitted = _columns_with_other_roles(table, options)
        has_words = (table.source.sample.forms == Form.TEXT).any(axis=0)
        for name, may_be_rated in zip(table.source.columns.all, has_words, strict=True):
            if may_be_rated and name not in staying:
                cells = _folded(table.compiler.head.coded(name).decoded()).drop_nulls()
                scale, warning = _scale_of(name, cells, list(scales), must_fit_whole=name in unfitted)
                if scale is not None:
                    scales[scale].append(name)
                if warning is not None:
                    stage.reader.engine.ledger.warnings.append(warning)
        for scale, names in scales.items():
            if not names:
                raise _unused(scale, table)
        step = cls({**scales})
        return step, step.apply_to(stage)

    def apply_to(self, stage: Stage) -> Stage:
        compiler = stage.table.compiler
        for scale, names in self.scales.items():
            # A later step names any column that a new table lacks, if that column is needed.
            for name in filter(None, map(compiler.columns.find_spelling, names)):
                problem = (
                    f"is not in --levels {argument(scale)}.\nAdd the word to --levels at its place in the order, or "
                    f"read it as missing with --na WORD. If the column is no rating, give --exclude {argument(name)}."
                )
                read = partial(_ratings, _numbers(scale))
                compiler.derived[name] = parsed(compiler.term(name, "--levels"), NUMBER, "levels", read, problem)
        return stage

    def keywords(self) -> dict[str, Any]:
        return {"levels": list(self.scales)}

    def describe(self) -> list[str]:
        return [
            f"--levels: {', '.join(f'{word} is {number}' for number, word in enumerate(rating_words(scale), 1))}, "
            f"in {listing(names, _SHOWN_COLUMNS)}"
            for scale, names in self.scales.items()
        ]


def _columns_with_other_roles(table: OpenTable, options: Options) -> tuple[set[str], set[str]]:
    """Return the columns whose words the options say to keep, and those that --cols passes over."""
    given, names = options.columns, table.source.columns
    selectors = [*given.exclude, *given.categorical, *options.shape.group_by]
    selectors += filter(None, [given.label, options.shape.pivot])
    staying = set(names.select_known(selectors, "--exclude", by_position=True)[0])
    if not given.cols:
        return staying, set()
    return staying, set(names.all) - set(names.select_known(given.cols, "--cols", by_position=True)[0])


def _scale_of(name: str, cells: pl.Series, scales: list[str], must_fit_whole: bool) -> tuple[str | None, str | None]:
    """Choose a column's scale from its first cells, and return it with any warning.

    A column that has only a few other words is given its scale too, so that those words stop the run.
    """
    counts: dict[str, int] = dict(cells.value_counts().iter_rows())
    known = {scale: {word: at for word, at in _numbers(scale).items() if word in counts} for scale in scales}
    others = {scale: counts.keys() - known[scale].keys() - set(MISSING_MARKS) for scale in scales}
    if whole := [scale for scale in scales if known[scale] and not others[scale]]:
        if all(known[scale] == known[whole[0]] for scale in whole):
            return whole[0], None
        return whole[0], f"The words of {quoted(name)} fit more than one --levels. The first is used: {whole[0]}."
    best = max(scales, key=lambda scale: sum(counts[word] for word in known[scale]))
    has_most_cells = sum(counts[word] for word in known[best]) > sum(counts[word] for word in others[best])
    has_most_words = len(known[best]) >= max(2, len(others[best]))
    return best if (has_most_cells or has_most_words) and not must_fit_whole else None, None


def _unused(scale: str, table: OpenTable) -> PcaError:
    """Say that no column holds a scale's words, and show those of the text column that has the fewest."""
    sample, fix = table.source.sample, "Leave it out."
    found = {
        name: sample.column(at).filter(pl.Series(is_word)).unique(maintain_order=True).to_list()
        for at, name in enumerate(table.source.columns.all)
        if (is_word := sample.forms[:, at] == Form.TEXT).any()
    }
    if found:
        name = min(found, key=lambda name: len(found[name]))
        fix = f"Spell them as the file does: {quoted(name)} has {listing(list(map(quoted, found[name])), 7)}."
    return PcaError(f"--levels {argument(scale)}: no column of {table.source.name} holds only these words.\n{fix}")


def _folded(cells: pl.Series) -> pl.Series:
    """Spell the words so that neither letter case nor spacing tells them apart."""
    return as_text(cells).str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def _numbers(scale: str) -> dict[str, float]:
    return {word: float(number) for number, word in enumerate(_folded(pl.Series(rating_words(scale))), 1)}


def _ratings(numbers: dict[str, float], cells: pl.Series) -> Floats:
    return floats(_folded(cells).replace_strict(numbers, default=None, return_dtype=pl.Float64))
