"""Which of the input's columns go into the fit, and why the others don't."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from pca_cli import sequences
from pca_cli.errors import PcaError
from pca_cli.options import Options
from pca_cli.read.layout.hints import left_out_warnings
from pca_cli.read.layout.identifiers import NO_VALUES
from pca_cli.recipe.doubts import marked_columns, repeated_name_doubts, warnings_of
from pca_cli.recipe.query import OpenTable
from pca_cli.recipe.selection.default import unsuitable_columns
from pca_cli.table.sample import EMPTY, TEXT, Form
from pca_cli.table.source import Source
from pca_cli.wording import argument, by_reason, listing, quoted

EXCLUDED, JOINED = "excluded", "from --metadata, so supplementary"
NO_WEIGHTS = "none"  # as the value of --weights
_MOST_RATINGS = 11
_FEWEST_ITEMS = 4  # fewer columns that share their words are common in ordinary tables
_MOST_SCALES = 20  # the sets of words that are tried
_PERSONAL = "from --metadata, and may name individuals"
_DECLARED_WEIGHTS = f"the weights that the file declares, which --weights {NO_WEIGHTS} turns off"


class Choice(NamedTuple):
    fitted: list[str]  # or aggregated, and then fitted
    left_out: dict[str, str] = {}  # the reason for each
    keys: Sequence[str] = ()
    pivot: str | None = None
    exclude_later: Sequence[str] = ()  # the --exclude terms that can only name the columns that --pivot makes
    warnings: Sequence[str] = ()
    # The columns that are left out because they are empty of numbers at the start. The later rows are watched.
    empty: Sequence[str] = ()
    weights: str | None = None
    supplementary_categories: Sequence[str] = ()  # --categorical names them, but they aren't fitted


def choose(table: OpenTable, options: Options, exclude: Sequence[str], joined: Sequence[str]) -> Choice:
    """Choose the columns to fit, from the options, from what the file declares, and from its first rows."""
    names, source, given = table.names, table.source, options.columns
    keys = names.select(options.shape.group_by, "--group-by")
    pivot = None if options.shape.pivot is None else names.spelling(options.shape.pivot, "--pivot")
    if pivot is not None and pivot in keys:
        raise PcaError(f"{quoted(pivot)} is both the --pivot and in --group-by.\nTake it out of one.")
    if pivot is None:
        excluded, later = names.select(exclude, "--exclude"), list[str]()
    else:
        excluded, later = names.select_known(exclude, "--exclude")

    weights, warnings = _weights(table, options)
    by_options = _with_other_roles(table, options) | dict.fromkeys(excluded, EXCLUDED)
    if pivot is not None:
        by_options[pivot] = "the pivot"
    # With --max-missing, it is for that step to judge a column that starts out empty.
    empty = _empty_columns(table) if options.prepare.max_missing is None else nameless_columns(table)
    unwanted = dict.fromkeys(empty, NO_VALUES)
    if (declared := source.declares.weights) is not None:
        unwanted[declared] = _DECLARED_WEIGHTS if weights == declared else "the file's weights, which aren't used"

    as_text: list[int] = []
    marked: list[int] = []
    if given.cols:
        candidates: Sequence[str] = selected(table, given.cols, "--cols")
        in_passing = unwanted.keys() & set(candidates) - names.named_singly(given.cols)
        left_out = {name: unwanted[name] for name in in_passing} | by_options
        if declared is not None and declared == weights and declared not in candidates:
            left_out.setdefault(declared, _DECLARED_WEIGHTS)
    else:
        candidates, unsuitable = names.all, unsuitable_columns(table, bool(options.read.transpose))
        unwanted |= {name: _PERSONAL if name in source.personal_columns else JOINED for name in joined}
        settled = unwanted | dict.fromkeys(keys, "group key") | by_options
        left_out = unsuitable.left_out | settled
        as_text = [at for at, name in enumerate(source.columns.all) if left_out.get(name) == "text"]
        warnings += left_out_warnings(source.columns.all, source.sample, as_text) + unsuitable.warnings(settled)
        marked = marked_columns(source.sample, as_text) if as_text else []

    fitted = [name for name in candidates if name not in left_out]
    warnings += _ratings_warnings(source, as_text, len(fitted))
    if options.output.save_model is not None:
        warnings += warnings_of(repeated_name_doubts(source, fitted))
    left_out = {name: left_out[name] for name in names.all if name in left_out and name not in source.index_columns}
    watched = [name for name, reason in left_out.items() if reason == NO_VALUES]
    watched += [source.columns.all[at] for at in marked if source.columns.all[at] not in table.compiler.derived]
    return Choice(fitted, left_out, keys, pivot, later, warnings, watched, weights, _in_both_roles(table, options))


def selected(table: OpenTable, selectors: Sequence[str], option: str) -> list[str]:
    """Return the columns that an option selects. A range or a pattern passes over a DataFrame's index."""
    names = table.names
    chosen, index = names.select(selectors, option), table.source.index_columns
    unwanted = set(index) - names.named_singly(selectors) if index else set()
    return [name for name in chosen if name not in unwanted]


def require_something_to_fit(table: OpenTable, choice: Choice, options: Options) -> None:
    if choice.fitted:
        return
    if set(selected(table, options.columns.categorical, "--categorical")) - set(choice.supplementary_categories):
        return
    if not table.source.sample.rows:
        raise PcaError(f"{table.source.name} has a header, but no rows.")
    fix = "Name the columns with --cols, or see how the file is read with pca peek."
    texts = [at for at, kind in enumerate(table.source.sample.kinds) if kind == TEXT]
    if words := _ratings_in_words(table.source, texts)[1]:
        fix = _levels_fix(words)
    raise PcaError(
        f"{table.source.name} has no number column to fit: {by_reason(choice.left_out)}.\n"
        + " ".join([*table.source.warnings, *choice.warnings, fix])
    )


def _ratings_in_words(source: Source, positions: Iterable[int]) -> tuple[list[str], list[str]]:
    """Find the most columns that share a few words, as the items of a questionnaire do. Return them and the words."""
    sample, words_of = source.sample, dict[str, frozenset[str]]()
    for at in positions:
        words = sample.column(at).filter(pl.Series(sample.forms[:, at] == Form.TEXT)).unique()
        if len(words) <= _MOST_RATINGS:
            words_of[source.columns.all[at]] = frozenset(words)
    # An item may lack an answer that nobody chose, or have one more, such as "Prefer not to say".
    scales = [words for words, _ in Counter(words_of.values()).most_common(_MOST_SCALES) if len(words) > 2]
    groups = [[name for name, own in words_of.items() if 2 * len(own & each) > len(own | each)] for each in scales]
    if len(names := max(groups, key=len, default=[])) < 2:
        return [], []
    return names, sorted({word for name in names for word in words_of[name]})


def _levels_fix(words: Sequence[str]) -> str:
    return (
        f"If {listing(words)} are ratings, give them to --levels from lowest to highest, between commas, and give any "
        "that means no answer to --na."
    )


def _ratings_warnings(source: Source, as_text: Sequence[int], fitted: int) -> list[str]:
    """Warn if several of the columns that are left out as text look like ratings, and outnumber the fitted ones."""
    if not 0 < fitted < len(as_text):
        return []
    names, words = _ratings_in_words(source, as_text)
    if len(names) <= fitted or len(names) < _FEWEST_ITEMS:
        return []
    return [
        f"Left out as text: {len(names):,} columns that share a few words, such as {quoted(names[0])}. "
        f"{_levels_fix(words)} Otherwise, name the columns to fit with --cols."
    ]


def require_spectrum_alone(table: OpenTable, choice: Choice, options: Options) -> None:
    """Refuse a few stray columns beside a spectrum that a step treats as one curve, unless --cols asks for them."""
    prepare, fitted = options.prepare, choice.fitted
    if options.columns.cols or not (prepare.savgol or prepare.row_norm in ("snv", "msc")):
        return
    if not (spectra := sequences.spectra_among_strays(fitted)):
        return
    inside, ranges = {name for each in spectra for name in fitted[each]}, []
    for each in spectra:
        ends = [fitted[each.start], fitted[each.stop - 1]]
        if {",", ":"} & set("".join(ends)):  # such names can't be the ends of a range
            ends = [str(at + 1) for at in table.names.positions(ends, "")]
        ranges.append(":".join(ends))
    raise PcaError(
        f"{'--savgol' if prepare.savgol else f'--row-norm {prepare.row_norm}'} treats each row as one spectrum, and "
        f"would mix in {listing([name for name in fitted if name not in inside])}.\n"
        f"Fit the spectrum alone with --cols {argument(','.join(ranges))}. If the others belong to it, name them too."
    )


def nameless_columns(table: OpenTable) -> list[str]:
    """Return the columns with neither a name nor values, which a separator at the end of each line makes."""
    source = table.source
    return [source.columns.all[at] for at in sorted(source.nameless) if source.sample.kinds[at] == EMPTY]


def _with_other_roles(table: OpenTable, options: Options) -> dict[str, str]:
    """Return the role that the options give to each unfitted column. An unknown name may yet be made by grouping."""
    given, roles = options.columns, dict[str, str]()
    # Under --pivot, a column's total can weight or describe the row that its values are spread over.
    may_be_both = options.shape.pivot is not None and bool(given.cols)
    for role, selectors in (
        ("categorical", given.categorical),
        ("adjusted for", options.prepare.adjust_for),
        ("supplementary", () if may_be_both else given.supplementary),
        ("the weights", () if may_be_both or given.weights is None else [given.weights]),
        ("the time", () if given.time is None else [given.time]),
        ("the label", () if given.label is None else [given.label]),
    ):
        if selectors:
            option = "--adjust-for" if role == "adjusted for" else "--" + role.removeprefix("the ")
            roles |= dict.fromkeys(table.names.select_known(selectors, option, by_position=True)[0], role)
    return roles


def _empty_columns(table: OpenTable) -> list[str]:
    kinds = zip(table.source.columns.all, table.source.sample.kinds, strict=True)
    return [name for name, kind in kinds if kind == EMPTY and name not in table.compiler.derived]


def _weights(table: OpenTable, options: Options) -> tuple[str | None, list[str]]:
    """Return the column that weights the rows, with any warning. Without --weights, it is the one the file declares."""
    given, declared = options.columns.weights, table.source.declares.weights
    if given is not None:
        is_off = given == NO_WEIGHTS and table.names.find(given) is None
        return None if is_off else given, []
    if declared is None or not options.shape.group_by:
        return declared, []
    return None, [
        f"{table.source.name} declares {quoted(declared)} as its weights, but --group-by aggregates the rows "
        f"unweighted. Weight the groups with --weights {argument(declared)}, or give --weights {NO_WEIGHTS}."
    ]


def _in_both_roles(table: OpenTable, options: Options) -> list[str]:
    """Find the columns that --categorical names, and that --supplementary or --adjust-for keeps out of the fit."""
    given = options.columns
    if not given.categorical:
        return []
    unfitted = table.names.select_known(given.supplementary, "--supplementary", by_position=True)[0]
    unfitted += table.names.select_known(options.prepare.adjust_for, "--adjust-for", by_position=True)[0]
    return [name for name in selected(table, given.categorical, "--categorical") if name in unfitted]
