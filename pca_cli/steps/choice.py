"""Which columns go into the fit, and why the others don't."""

from collections.abc import Sequence
from typing import NamedTuple

from pca_cli.errors import PcaError, listing, quoted
from pca_cli.expr.compiler import Compiler
from pca_cli.expr.terms import CLOCK
from pca_cli.table.blocks import Source
from pca_cli.table.identifiers import not_measurements
from pca_cli.table.names import Names
from pca_cli.table.rows import ShapeSpec
from pca_cli.table.sample import EMPTY, NUMBER, TEXT


class Choice(NamedTuple):
    inputs: list[str]  # what is fitted, or aggregated and then fitted
    keys: list[str]
    pivot: str | None
    label: str | None
    left_out: dict[str, str]  # with the reason for each
    watched: list[str]  # left out as empty, so a value that turns up later must not pass unseen
    ignored: list[str]  # empty and nameless, so not even passed through
    exclude_later: list[str]  # terms for the columns that --pivot makes


def choose(source: Source, compiler: Compiler, spec: ShapeSpec, is_transposed: bool) -> Choice:
    columns = compiler.columns
    keys = columns.select(spec.group_by, "--group-by")
    pivot = None if spec.pivot is None else columns.spelling(spec.pivot, "--pivot")
    label = None if spec.label is None else columns.spelling(spec.label, "--label")
    if pivot in keys:
        raise PcaError(f"{quoted(pivot or '')} is both the --pivot and in --group-by.\nTake it out of one.")
    if keys and label is not None and label not in keys:
        raise PcaError(f"--label {quoted(label)} would be lost in the grouping.\nAdd it to --group-by.")
    if pivot is None:
        excluded, later = columns.select(spec.exclude, "--exclude"), list[str]()
    else:
        excluded, later = columns.select_known(spec.exclude, "--exclude")

    left_out = dict.fromkeys(excluded, "excluded")
    left_out |= {name: role for name, role in ((pivot, "the pivot"), (label, "the label")) if name is not None}
    if spec.cols:
        candidates: Sequence[str] = columns.select(spec.cols, "--cols")
    else:
        candidates = columns.all
        left_out = _not_measurements(source, compiler, is_transposed) | dict.fromkeys(keys, "group key") | left_out
    inputs = [name for name in candidates if name not in left_out]
    left_out = {name: left_out[name] for name in columns.all if name in left_out}
    watched = [name for name, reason in left_out.items() if reason == "no values"]
    return Choice(inputs, keys, pivot, label, left_out, watched, _ignored(source), later)


def as_saved(source: Source, columns: Names, spec: ShapeSpec) -> Choice:
    """A model's recipe holds exact names, which must never be read as ranges, positions or patterns."""
    inputs, keys = ([columns.spelling(name, "The model") for name in names] for names in (spec.cols, spec.group_by))
    pivot = None if spec.pivot is None else columns.spelling(spec.pivot, "The model")
    label = None if spec.label is None else columns.find(spec.label)  # new rows need not have a class
    if len(set(inputs)) < len(inputs):
        lacking = [
            name for name, found in zip(spec.cols, inputs, strict=True) if name != found and inputs.count(found) > 1
        ]
        raise PcaError(f"The model: {columns.table} has no column spelled exactly {listing(lacking)}.")
    return Choice(inputs, keys, pivot, None if label is None else columns.all[label], {}, [], _ignored(source), [])


def by_reason(left_out: dict[str, str]) -> str:
    reasons: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        reasons.setdefault(reason, []).append(name)
    return "; ".join(f"{listing(names)} ({reason})" for reason, names in reasons.items())


def _ignored(source: Source) -> list[str]:
    return [source.columns.all[at] for at in source.nameless if source.sample.kinds[at] == EMPTY]


def _not_measurements(source: Source, compiler: Compiler, is_transposed: bool) -> dict[str, str]:
    names = source.columns.all
    reasons = not_measurements(names, source.sample, source.row_names, is_transposed)
    found = {names[position]: reason for position, reason in reasons.items()}
    for name, term in compiler.derived.items():
        found.pop(name, None)
        if term.kind not in (NUMBER, CLOCK):
            found[name] = "text" if term.kind == TEXT else "not a number"
    return found
