"""The columns that aren't fitted: which of them a run needs, and in which form."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.options import PlotOptions
from pca_cli.read.layout.identifiers import DATES, YEARS, is_named_like_a_time, judge_columns
from pca_cli.recipe.expr.terms import CLOCK
from pca_cli.recipe.query import Loaded, OpenTable
from pca_cli.recipe.selection.choose import Choice, nameless_columns, selected
from pca_cli.recipe.selection.default import holds_only_labelled_codes
from pca_cli.recipe.selection.time_column import FILE_ORDER, first_time_column, refuse_countdown, time_column
from pca_cli.table.columns import Columns, TimeColumn
from pca_cli.table.sample import EMPTY, NUMBER, TEXT, Form
from pca_cli.values.dates import resemble_dates

_MOST_CLASSES = 16  # a label with more numbers than this is an amount


class PassThrough(NamedTuple):
    """What a command needs besides the fitted columns."""

    keep: Sequence[str] | None = ()  # as --keep gives them; None keeps nothing at all
    plots: PlotOptions = PlotOptions()
    draws: bool = False
    names_rows: bool = False  # by their keys and their time
    needs_index: bool = False  # a DataFrame's, though it isn't kept
    needs_time: bool = False  # even if the rows are not named
    orders_rows: bool = False  # for a new --diff, which must not overlook a column of times
    interprets: bool = False  # with the supplementary columns
    is_fitting: bool = False  # so that --weights and --fit-on apply, and the label gives each row's class
    passes_bad_cells: bool = False  # as gaps, for `check` to flag
    covariates: Mapping[str, bool] = {}  # the columns of --adjust-for, and whether each holds numbers

    @property
    def named(self) -> list[str]:
        """The columns that are asked for by name."""
        shown = [name for name in (self.plots.color, self.plots.shape, self.plots.annotate) if name is not None]
        return [*shown, *(each for each in self.keep or () if each not in ("all", "none"))]


def loaded_for(table: OpenTable, columns: Columns, passing: PassThrough) -> Loaded:
    """List the columns that the run will use, in the forms it needs. Every further column would cost time."""
    texts: list[str | None] = [*columns.kept, *columns.index_levels, columns.time and columns.time.name]
    levels: list[str | None] = [*columns.categorical, *columns.supplementary_categories]
    numbers = list(columns.amounts)
    for name, is_number in passing.covariates.items():
        if is_number:
            numbers.append(table.names.spelling(name, "The model's --adjust-for"))
        else:
            levels.append(table.names.spelling(name, "The model's --adjust-for"))
    if passing.names_rows:
        texts += [*columns.keys, columns.annotate]
    if passing.is_fitting and columns.label not in columns.amounts:
        levels.append(columns.label)
    stay_codes = {*columns.fitted, *columns.categorical, *table.compiler.derived, columns.time and columns.time.name}
    if passing.draws:
        for shown in filter(None, [columns.color or columns.label, columns.shape]):
            holds_numbers = table.compiler.term(shown, "").kind in (NUMBER, CLOCK)
            if holds_numbers and not holds_only_labelled_codes(table.source, shown):
                texts.append(shown)
                stay_codes.add(shown)
            else:
                levels.append(shown)
    labelled = [name for name in table.source.declares.value_labels if name not in stay_codes]
    return Loaded(columns.fitted, _distinct(texts), _distinct(numbers), _distinct(levels), labelled=labelled)


def kept_columns(table: OpenTable, choice: Choice, keep: Sequence[str] | None, hidden: Collection[str]) -> list[str]:
    names, index = table.names, table.source.index_columns
    if keep is None:
        return []
    if list(keep) in (["all"], ["none"]) and names.find(keep[0]) is None:
        chosen = [name for name in names.all if name not in index] if keep[0] == "all" else []
    elif keep:
        chosen = selected(table, keep, "--keep")
    else:
        unwanted = {*choice.fitted, *nameless_columns(table), *hidden, *index}
        chosen = [name for name in names.all if name not in unwanted]
    return _with_whole_vectors(table, _distinct([*choice.keys, *chosen]))


def find_time(
    table: OpenTable, choice: Choice, named: str | None, categorical: Collection[str], orders_rows: bool
) -> TimeColumn | None:
    """Return the rows' time: the `named` column if the table has it, or else the first unfitted column of dates."""
    compiler, kinds = table.compiler, table.source.sample.kinds
    if named is not None and (name := compiler.columns.find_spelling(named)) is not None:
        return time_column(compiler, name)
    if named == FILE_ORDER:
        return None
    fitted = {*choice.fitted, *categorical}
    hidden = set() if orders_rows else table.source.personal_columns  # such as dates of birth, which plots would show
    # Among number columns, only these can be dates, written like 20240115.
    compact_dates = {name for name, reason in choice.left_out.items() if reason == DATES} | set(choice.keys)
    candidates = (
        name
        for at, name in enumerate(compiler.columns.all)
        if name not in fitted and name not in hidden
        if name in compiler.derived or kinds[at] == TEXT or name in compact_dates
    )
    index = table.source.index_columns
    found = first_time_column(compiler, sorted(candidates, key=lambda name: name not in index), compact_dates)
    return _likely_time(table, fitted) if found is None and orders_rows else found


def _likely_time(table: OpenTable, fitted: Collection[str]) -> TimeColumn | None:
    """Guess the time for --diff: numbers that stand for dates or years, or else what is named or spelled like one."""
    names, sample = table.source.columns.all, table.source.sample
    unfitted = [at for at, name in enumerate(names) if name not in fitted and sample.kinds[at] != EMPTY]
    judged = judge_columns(names, sample)
    reasons = judged.by_values_alone | judged.left_out
    likely = [at for reason in (DATES, YEARS) for at in unfitted if reasons.get(at) == reason]
    likely += [at for at in unfitted if is_named_like_a_time(names[at])]
    likely += [at for at in unfitted if sample.kinds[at] == TEXT and resemble_dates(sample.column(at))]
    if not likely:
        refuse_countdown(names, sample)
        return None
    return time_column(table.compiler, names[likely[0]], "--diff needs the rows' order, but")


def naming_columns(table: OpenTable, choice: Choice, label: str | None, time: TimeColumn | None) -> list[str]:
    """Return the column that names the rows: the row names, or else the first text column in which no value repeats."""
    source, sample = table.source, table.source.sample
    others = {*choice.fitted, *source.personal_columns, label, time and time.name}
    if row_names := [name for at in sorted(source.row_names) if (name := source.columns.all[at]) not in others]:
        return row_names
    for at, name in enumerate(source.columns.all):
        if sample.kinds[at] == TEXT and name not in others and sample.column(at).n_unique() == sample.rows:
            return [name]
    return []


def holds_amounts(table: OpenTable, name: str, is_label: bool, is_named: bool) -> bool:
    """Say whether a supplementary column is related to the components as numbers, rather than as categories."""
    term, source = table.compiler.term(name, "--supplementary"), table.source
    if term.kind not in (NUMBER, CLOCK):
        return False
    if term.column is not None:
        sample, at = source.sample, source.columns.position(term.column, "")
        if sample.is_category[at] or holds_only_labelled_codes(source, term.column):
            return False
        # A column that the user didn't ask for must not stop the run.
        if not is_named and ((sample.forms[:, at] == Form.TEXT).any() or sample.zero_padded[at]):
            return False
    if not is_label:
        return True
    values = term.values(table.compiler.head)
    distinct = np.unique(values[~np.isnan(values)])
    return len(distinct) > _MOST_CLASSES or (len(distinct) * 2 > len(values) and bool((distinct % 1).any()))


def _with_whole_vectors(table: OpenTable, kept: list[str]) -> list[str]:
    """Replace a vector's elements by the one column that they came from, if all of them are kept."""
    for name, span in table.source.vectors.items():
        elements = [table.source.columns.all[at] for at in span]
        if set(elements) <= set(kept) and name not in table.names.all and not table.compiler.derived.keys() & elements:
            renamed = dict.fromkeys(elements, name)
            kept = list(dict.fromkeys(renamed.get(each, each) for each in kept))
    return kept


def _distinct(names: Iterable[str | None]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name is not None]
