"""The columns of --adjust-for, as terms of a regression: a number has one column, and a category one for each level."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.adjusting import Design
from pca_cli.core.moments import Moments
from pca_cli.core.rows import Rows
from pca_cli.core.scaling import CONSTANT
from pca_cli.engine.dataset import Dataset
from pca_cli.errors import PcaError
from pca_cli.recipe.expr.keys import UNSEEN, places_among
from pca_cli.recipe.levels import MAX_LEVELS, count_levels, sorted_levels
from pca_cli.table.block import Block
from pca_cli.table.coded import CodedText
from pca_cli.table.sample import Sample
from pca_cli.values.numbers import NumberFormat, to_numbers
from pca_cli.values.text import as_text
from pca_cli.wording import argument, listing, quoted

_MOST_CODES = 20


class Covariate(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    levels: Sequence[str] = ()  # none for a number
    origin: float = 0.0  # a number's mean and deviation in the training rows
    deviation: float = 1.0

    @property
    def width(self) -> int:
        return len(self.levels) or 1


def are_numbers(covariates: Sequence[Covariate]) -> dict[str, bool]:
    """Say of each covariate whether it is loaded as numbers, or else as categories."""
    return {each.name: not each.levels for each in covariates}


def design_of(covariates: Sequence[Covariate], block: Block) -> tuple[Design, Mask]:
    """Return a block's design, and which of its rows lack a covariate. An unseen level stops the run."""
    terms: list[tuple[Indices | int, Floats | float, int]] = []
    is_lacking = np.zeros(block.rows, np.bool_)
    for covariate in covariates:
        if covariate.levels:
            places = _places(covariate, block)
            is_lacking |= places < 0
            terms.append((np.maximum(places, 0), 1.0, covariate.width))
        else:
            standardised = (block.numbers[covariate.name] - covariate.origin) / covariate.deviation
            is_lacking |= np.isnan(standardised)
            terms.append((0, standardised, 1))
    return Design.of(block.rows, terms), is_lacking


def with_covariates_from_text(covariates: Sequence[Covariate], block: Block, number_format: NumberFormat) -> Block:
    """Read the covariates from the columns that passed through as text, beside some scores."""
    numbers, coded = dict(block.numbers), dict(block.coded)
    for covariate in covariates:
        column, name = block.texts[covariate.name], covariate.name
        cells = as_text(column).str.strip_chars()
        if covariate.levels:
            coded[name] = CodedText.of(cells, ["", *number_format.missing_in_text])
            continue
        # The scores' own decimal mark replaces that of a number column that had a type.
        decimal = "." if column.dtype.is_numeric() else Sample.of(cells, 1).proven_decimal() or number_format.decimal
        own_format = number_format if decimal == number_format.decimal else NumberFormat(decimal, na=number_format.na)
        numbers[name], bad = to_numbers(cells, own_format)
        for row in bad[:1].tolist():
            raise PcaError(
                f"{block.origin.place(int(block.lines[row]), name)}: {quoted(cells[row])} is not a number, so the "
                "effect that --adjust-for removed can't be added back.\nFix the cell, or give --keep none."
            )
    return block._replace(numbers=numbers, coded=coded)


def _places(covariate: Covariate, block: Block) -> Indices:
    """Return each row's place among the levels, which is negative if its level is missing."""
    column = block.coded[covariate.name]
    is_present = column.values.is_not_null().to_numpy()
    places = np.full(len(column.values), UNSEEN, np.intp)
    places[is_present] = places_among(column.values.drop_nulls().to_list(), covariate.levels)
    for row in np.flatnonzero((is_present & (places == UNSEEN))[column.codes]).tolist():
        if not np.isnan(block.values[row]).all():
            raise PcaError(
                f"{block.origin.place(int(block.lines[row]), covariate.name)}: no fitted row had "
                f"{quoted(column.values[int(column.codes[row])])}, so --adjust-for doesn't know its effect. The fit "
                f"had {listing(covariate.levels, 8)}.\nFit again with rows of this level, or drop them with --filter."
            )
    return places[column.codes]


class _Seen(NamedTuple):
    """What one covariate holds in the training rows of some blocks."""

    counts: Counter[str]  # of a category's levels, or of a number's values while they are few
    moments: Moments | None = None


def learn_covariates(dataset: Dataset, kinds: Mapping[str, bool]) -> list[Covariate]:
    """Take one pass to find each category's levels, and each number's mean and deviation. See `are_numbers`."""
    totals = {name: _Seen(Counter()) for name in kinds}
    for found in dataset.map(partial(_look_at, kinds)):
        for name, (counts, moments) in found.items():
            total = totals[name]
            if len(total.counts) <= MAX_LEVELS:
                total.counts.update(counts)
            if moments is not None:
                totals[name] = total._replace(
                    moments=moments if total.moments is None else total.moments.merge(moments)
                )
    return [_covariate(name, seen, dataset) for name, seen in totals.items()]


def rows_to_learn_from(kinds: Mapping[str, bool], block: Block) -> Block:
    """Keep the training rows that have a value in each of these columns."""
    is_used = np.ones(block.rows, np.bool_) if block.fitted is None else block.fitted.copy()
    for name, is_number in kinds.items():
        is_used &= ~np.isnan(block.numbers[name]) if is_number else _has_level(block.coded[name])
    return block if is_used.all() else block._replace(texts={}).take(is_used)


def _look_at(kinds: Mapping[str, bool], block: Block) -> dict[str, _Seen]:
    block, found = rows_to_learn_from(kinds, block), {}
    for name, is_number in kinds.items():
        if is_number:
            values = block.numbers[name]
            few = Counter(f"{value:.15g}" for value in np.unique(values)[: _MOST_CODES + 1])
            found[name] = _Seen(few, Moments.of(Rows(values[:, None])))
        else:
            found[name] = _Seen(count_levels(block.coded[name]))
    return found


def _has_level(column: CodedText) -> Mask:
    return np.asarray(column.values.is_not_null().to_numpy()[column.codes])


def _covariate(name: str, seen: _Seen, dataset: Dataset) -> Covariate:
    if not seen.counts:
        raise PcaError("No row to fit has a value in every column of --adjust-for.\nTake the empty column out of it.")
    if seen.moments is None:
        if len(seen.counts) > MAX_LEVELS:
            raise PcaError(
                f"--adjust-for {quoted(name)} has over {MAX_LEVELS:,} levels, which is the limit.\n"
                "Take it out, or make a coarser column with --derive."
            )
        return Covariate(name, sorted_levels(seen.counts))
    count, moments = len(seen.counts), seen.moments
    are_codes = any(seen.counts.keys() == set(map(str, range(first, first + count))) for first in (0, 1))
    if are_codes and 3 <= count <= min(_MOST_CODES, moments.rows // 2):
        dataset.warn(
            f"--adjust-for removes a straight line in {quoted(name)}, whose values are {count} consecutive whole "
            f"numbers. If they are the codes of batches or groups, add --categorical {argument(name)}."
        )
    mean = float(moments.origin[0] + moments.offset[0])
    deviation = float(np.sqrt(max(moments.squares[0], 0) / moments.rows))
    return Covariate(name, origin=mean, deviation=deviation if deviation > CONSTANT * abs(mean) else max(abs(mean), 1))
