"""Which of the input's columns go into the fit, and why the others don't."""

from collections.abc import Sequence
from typing import NamedTuple

from pca_cli import sequences
from pca_cli.errors import PcaError
from pca_cli.options import Options
from pca_cli.read.layout.hints import left_out_warnings
from pca_cli.read.layout.identifiers import NO_VALUES, not_measurements
from pca_cli.recipe.expr.terms import CLOCK
from pca_cli.recipe.query import OpenTable
from pca_cli.table.sample import EMPTY, NUMBER, TEXT
from pca_cli.wording import argument, by_reason, listing, quoted

EXCLUDED, JOINED = "excluded", "from --metadata, so supplementary"


class Choice(NamedTuple):
    fitted: list[str]  # or aggregated, and then fitted
    left_out: dict[str, str] = {}  # the reason for each
    keys: Sequence[str] = ()
    pivot: str | None = None
    exclude_later: Sequence[str] = ()  # the --exclude terms that can only name the columns that --pivot makes
    warnings: Sequence[str] = ()

    @property
    def empty(self) -> list[str]:
        return [name for name, reason in self.left_out.items() if reason == NO_VALUES]


def choose(table: OpenTable, options: Options, exclude: Sequence[str], joined: Sequence[str]) -> Choice:
    names, given = table.names, options.columns
    keys = names.select(options.shape.group_by, "--group-by")
    pivot = None if options.shape.pivot is None else names.spelling(options.shape.pivot, "--pivot")
    if pivot is not None and pivot in keys:
        raise PcaError(f"{quoted(pivot)} is both the --pivot and in --group-by.\nTake it out of one.")
    excluded, later = (
        (names.select(exclude, "--exclude"), []) if pivot is None else names.select_known(exclude, "--exclude")
    )

    left_out = _with_other_roles(table, options) | dict.fromkeys(excluded, EXCLUDED)
    left_out |= {} if pivot is None else {pivot: "the pivot"}
    # With --max-missing, it is for that step to judge a column that starts out empty.
    empty = _empty_columns(table) if options.prepare.max_missing is None else nameless_columns(table)
    warnings: list[str] = []
    if given.cols:
        candidates: Sequence[str] = selected(table, given.cols, "--cols")
        left_out = (
            dict.fromkeys(set(empty).intersection(candidates) - names.named_singly(given.cols), NO_VALUES) | left_out
        )
    else:
        candidates, unsuitable = names.all, _not_measurements(table, bool(options.read.transpose))
        unsuitable = {name: reason for name, reason in unsuitable.items() if reason != NO_VALUES}
        by_default = unsuitable | dict.fromkeys(empty, NO_VALUES) | dict.fromkeys(joined, JOINED)
        left_out = by_default | dict.fromkeys(keys, "group key") | left_out
        source = table.source
        as_text = [at for at, name in enumerate(source.columns.all) if left_out.get(name) == "text"]
        warnings = left_out_warnings(source.columns.all, source.sample, as_text)
    fitted, index = [name for name in candidates if name not in left_out], table.source.index_columns
    left_out = {name: left_out[name] for name in names.all if name in left_out and name not in index}
    return Choice(fitted, left_out, keys, pivot, later, warnings)


def selected(table: OpenTable, selectors: Sequence[str], option: str) -> list[str]:
    """A DataFrame's index is chosen by its name alone, and not by a range or a pattern."""
    names = table.names
    chosen, index = names.select(selectors, option), table.source.index_columns
    unwanted = set(index) - names.named_singly(selectors) if index else set()
    return [name for name in chosen if name not in unwanted]


def require_something_to_fit(table: OpenTable, choice: Choice, options: Options) -> None:
    if choice.fitted or options.columns.categorical:
        return
    if not table.source.sample.rows:
        raise PcaError(f"{table.source.name} has a header, but no rows.")
    fix = "Name the columns with --cols, or see how the file is read with pca peek."
    raise PcaError(
        f"{table.source.name} has no number column to fit: {by_reason(choice.left_out)}.\n"
        + " ".join([*table.source.warnings, *choice.warnings, fix])
    )


def require_spectrum_alone(table: OpenTable, choice: Choice, options: Options) -> None:
    """A step that treats each row as one curve must not take in a few other columns, unless --cols asks for them."""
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
    """The empty ones among them, which a separator at the end of each line makes. They don't even pass through."""
    source = table.source
    return [source.columns.all[at] for at in sorted(source.nameless) if source.sample.kinds[at] == EMPTY]


def _with_other_roles(table: OpenTable, options: Options) -> dict[str, str]:
    """A name that the input lacks is passed over here, since grouping may yet make that column."""
    given, roles = options.columns, dict[str, str]()
    # Under --pivot, a column's total can weight or describe the row that its values are spread over.
    may_be_both = options.shape.pivot is not None and bool(given.cols)
    for role, selectors in (
        ("supplementary", () if may_be_both else given.supplementary),
        ("the weights", () if may_be_both or given.weights is None else [given.weights]),
        ("the time", () if given.time is None else [given.time]),
        ("the label", () if given.label is None else [given.label]),
        ("categorical", given.categorical),
    ):
        if selectors:
            option = "--" + role.removeprefix("the ")
            roles |= dict.fromkeys(table.names.select_known(selectors, option, by_position=True)[0], role)
    return roles


def _empty_columns(table: OpenTable) -> list[str]:
    kinds = zip(table.source.columns.all, table.source.sample.kinds, strict=True)
    return [name for name, kind in kinds if kind == EMPTY and name not in table.compiler.derived]


def _not_measurements(table: OpenTable, is_transposed: bool) -> dict[str, str]:
    source, names = table.source, table.source.columns.all
    found = not_measurements(names, source.sample, source.row_names, is_transposed)
    reasons = {names[position]: reason for position, reason in found.items()}
    for name, term in table.compiler.derived.items():
        reasons.pop(name, None)
        if term.kind not in (NUMBER, CLOCK):
            reasons[name] = "text" if term.kind == TEXT else "not a number"
    return reasons
