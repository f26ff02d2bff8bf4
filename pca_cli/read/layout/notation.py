"""Settling how a source writes its numbers, once the columns to read are known."""

from collections.abc import Sequence
from typing import NamedTuple

from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.table.sample import Sample
from pca_cli.table.source import Notation
from pca_cli.values.numbers import SPACE_MARKS, NumberFormat
from pca_cli.wording import listing, quoted


class Settled(NamedTuple):
    number_format: NumberFormat
    detected: Detected  # with what this source showed
    description: str  # continues the source's first note
    notes: list[str]
    assumes_points: bool  # it reads 1.234 as a decimal, with no proof


def settle(
    sample: Sample,
    names: Sequence[str],
    columns: Sequence[int],
    options: ReadOptions,
    detected: Detected,
    name: str,
    sep: str = ",",
) -> Settled:
    """`names` has all the source's columns, and `columns` the positions of those that are read as numbers."""
    signs = {} if options.transpose else sample.signs(columns)  # transposing settles the signs row by row
    named_signs = {names[at]: sign for at, sign in sorted(signs.items())}
    for column, sign in named_signs.items():
        if (earlier := detected.signs.get(column, sign)) != sign:
            raise PcaError(
                f"{name}: the numbers of column {quoted(column)} are in {sign}, but the first table's were in "
                f"{earlier}.\nConvert them to one unit."
            )
    number_format = sample.number_format(options, detected, columns, sep)._replace(
        below_limit=options.below_limit,
        ignore_suffix=options.ignore_suffix,
        signs=tuple((place, signs[at]) for place, at in enumerate(columns) if at in signs) if signs else (),
        bare_na=detected.bare_na or sample.uses_na,
    )
    is_unsettled = not (options.decimal or options.thousands or detected.decimal)
    learned = detected.replace(signs=detected.signs | named_signs, bare_na=number_format.bare_na)
    if sample.shows_marks(columns):
        learned = learned.replace(decimal=number_format.decimal, thousands=None)
    if number_format.thousands and number_format.thousands != learned.decimal:
        learned = learned.replace(thousands=number_format.thousands)
    return Settled(
        number_format,
        learned,
        _description(number_format),
        _notes(named_signs, number_format),
        is_unsettled and sample.only_suggests_points(columns),
    )


def with_signs(notation: Notation, sample: Sample, names: Sequence[str], columns: Sequence[int], name: str) -> Notation:
    """Add the currency and percent signs of `columns` to a notation."""
    settled = settle(sample, names, columns, ReadOptions(), notation.detected, name)
    return notation._replace(
        number_format=notation.number_format._replace(signs=settled.number_format.signs),
        detected=notation.detected.replace(signs=settled.detected.signs),
        notes=[*notation.notes, *settled.notes],
    )


def _description(number_format: NumberFormat) -> str:
    description = ", decimal commas" if number_format.decimal == "," else ""
    if mark := number_format.thousands:
        description += f", {'spaces' if mark in SPACE_MARKS else repr(mark)} between thousands"
    return description


def _notes(signs: dict[str, str], number_format: NumberFormat) -> list[str]:
    notes = [
        f"read as the numbers written, without the {sign} sign: {listing([n for n in signs if signs[n] == sign])}"
        for sign in dict.fromkeys(signs.values())
    ]
    if number_format.below_limit == "missing":
        notes.append("cells beyond a limit, such as <0.4 or >90, are missing (--below-limit)")
    elif number_format.below_limit is not None:
        notes.append(f"<x is read as {number_format.below_limit:g} × x, and >x as x (--below-limit)")
    if number_format.ignore_suffix:
        notes.append("text after a number is ignored (--ignore-suffix)")
    return notes
