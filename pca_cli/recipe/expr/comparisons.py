"""Conditions: comparing terms as numbers, dates, clock times or text, and joining the results.

In a filter, a missing value fails every test, as in pandas. In a derived column, the result is missing too.
"""

import operator
import re
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal, InvalidOperation
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Mask
from pca_cli.errors import PcaError
from pca_cli.recipe.expr.conversions import (
    DateReader,
    Remembered,
    cells_of,
    clock_of,
    mismatch,
    number_of,
    on_one_clock,
    truth_of,
)
from pca_cli.recipe.expr.terms import CLOCK, CONDITION, DATE, Scope, Term, combine, is_missing, literal_term
from pca_cli.table.declarations import Declarations
from pca_cli.table.sample import EMPTY, NUMBER, TEXT
from pca_cli.values import clocks, offsets
from pca_cli.values.numbers import composed, floats
from pca_cli.values.text import as_text
from pca_cli.wording import listing, quoted

Operator = Callable[[Any, Any], Any]

_OPERATORS: dict[str, Operator] = {
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_EXACT_WHOLE_NUMBERS = 2**53  # from here on, a float stands for several whole numbers


def negation(term: Term) -> Term:
    return combine(CONDITION, term.text, lambda truths: ~truths if truths.dtype == np.bool_ else 1 - truths, term)


def all_of(terms: Sequence[Term], text: str) -> Term:
    return combine(CONDITION, text, lambda *truths: reduce(_both, truths), *terms)


def any_of(terms: Sequence[Term], text: str) -> Term:
    return negation(all_of([negation(term) for term in terms or [literal_term(False, text)]], text))


def _both(first: Any, second: Any) -> Any:
    """Join two conditions with `and`. As in SQL and R, false and missing is false."""
    if first.dtype == second.dtype == np.bool_:
        return first & second
    return np.where((first == 0) | (second == 0), 0.0, first * second)


class Comparer:
    """Builds conditions. With `keeps_missing`, a test of a missing value is missing, and otherwise it is false."""

    def __init__(
        self,
        head: Scope,
        date_reader: DateReader,
        declares: Declarations,
        missing_marks: Collection[str],
        keeps_missing: bool,
    ) -> None:
        self._head = head
        self._dates = date_reader
        self._declares = declares
        self._missing_marks = {"", *missing_marks}
        self._keeps_missing = keeps_missing

    def test(self, text: str, function: Callable[..., Mask], *operands: Term) -> Term:
        """Make a condition of a function of the operands. The function must be false where an operand is missing."""

        def keeping_missing(*cells: Any) -> Floats:
            return np.where(reduce(np.logical_or, map(is_missing, cells)), np.nan, function(*cells))

        return combine(CONDITION, text, keeping_missing if self._keeps_missing else function, *operands)

    def condition_of(self, term: Term) -> Term:
        if term.kind != CONDITION and term.column is None:
            raise mismatch(term, "a condition", "Compare it with something, as in x > 0.")
        truths = term if term.kind == CONDITION else truth_of(term)
        return self.test(term.text, lambda cells: cells if cells.dtype == np.bool_ else cells == 1, truths)

    def compare(self, left: Term, symbol: str, right: Term, text: str) -> Term:
        if symbol == "!=":  # so that a missing value, which fails ==, passes
            return negation(self.compare(left, "==", right, text))
        if left.literal is not None and right.literal is None:
            return self.compare(right, symbol.translate(str.maketrans("<>", "><")), left, text)
        test, is_ordering = _OPERATORS[symbol], symbol != "=="
        if codes := self._codes_of(left, right):
            if not is_ordering:
                return self.among(left, [right], text)
            right = codes[0]
        if is_ordering and (ordered := [term for term in (left, right) if term.column in self._declares.orders]):
            return self.test(text, test, *(self._rank(term, ordered[0], text) for term in (left, right)))
        if self._is_long_number(left) or self._is_long_number(right):
            if left.kind == TEXT and right.literal is not None and not is_ordering:
                return self._among_texts(left, [right.text], text)
            if {left.kind, right.kind} <= {NUMBER, EMPTY}:
                operands = number_of(left), number_of(right), _as_written(left), _as_written(right)
                return self.test(text, lambda *cells: _compare_exactly(test, *cells), *operands)
        left, right = self._alike(left, right, is_ordering)
        if left.kind != TEXT:
            return self.test(text, test, left, right)
        if not is_ordering and right.literal is not None:
            return self._among_texts(left, [right.literal], text)
        return self.test(text, lambda *cells: _compare_texts(test, text, *cells), left, right)

    def among(self, term: Term, items: Sequence[Term], text: str) -> Term:
        items = [each for item in items for each in self._codes_of(term, item) or [item]]
        literals = [item.literal for item in items]
        if items and all(isinstance(each, float) and abs(each) < _EXACT_WHOLE_NUMBERS for each in literals):
            return self.test(text, lambda values: np.isin(values, literals), number_of(term))
        are_texts = all(isinstance(literal, str) for literal in literals)
        if items and are_texts and self._alike(term, items[0], is_ordering=False)[0].kind == TEXT:
            return self._among_texts(term, literals, text)
        return any_of([self.compare(term, "==", item, text) for item in items], text)

    def _codes_of(self, term: Term, other: Term) -> list[Term]:
        """Return the codes that `other` stands for, if it is the text of one of the column's value labels."""
        if term.column is None or not isinstance(other.literal, str):
            return []
        return [literal_term(float(code), other.text) for code in self._declares.codes_of(term.column, other.literal)]

    def _rank(self, term: Term, ordered: Term, text: str) -> Term:
        """Replace each value of `term` by its place in the order that the file declares for the column `ordered`."""
        if not (levels := self._declares.orders[ordered.column or ""]):
            raise PcaError(
                f"{quoted(ordered.text)} holds ordered categories, but the file doesn't give their order.\n"
                f"List the ones to keep, as in {ordered.text} in ['a', 'b']."
            )
        spelled = as_text(pl.Series(levels)).to_list()
        return combine(NUMBER, term.text, lambda cells: _ranks(as_text(cells), spelled, text), cells_of(term))

    def _as_dates(self, term: Term, other: Term) -> tuple[Term, Term]:
        return on_one_clock(self._dates.date_of(term), self._dates.date_of(other))

    def _alike(self, term: Term, other: Term, is_ordering: bool) -> tuple[Term, Term]:
        """Convert two terms to one kind. If either is a literal, it is `other`."""
        kinds = {term.kind, other.kind}
        if isinstance(other.literal, str):
            return self._against_text(term, other, is_ordering)
        if DATE in kinds:
            return self._as_dates(term, other)
        if isinstance(other.literal, bool) and term.kind in (TEXT, EMPTY):
            return truth_of(term), number_of(other)
        if not kinds <= {TEXT, EMPTY} or (kinds == {EMPTY} and is_ordering):
            return number_of(term), number_of(other)
        have_offsets = all(offsets.has_offsets(cells_of(each).values(self._head)) for each in (term, other))
        if (is_ordering or have_offsets) and self._dates.candidates(term) and self._dates.candidates(other):
            return self._as_dates(term, other)
        if is_ordering and self._holds_clocks(term) and self._holds_clocks(other):
            return clock_of(term), clock_of(other)
        return cells_of(term), cells_of(other)

    def _against_text(self, term: Term, other: Term, is_ordering: bool) -> tuple[Term, Term]:
        literal = other.literal
        if (is_ordering or term.kind == CLOCK) and (minutes := clocks.minutes_literal(literal)) is not None:
            return clock_of(term), literal_term(minutes, other.text)
        # A date in ISO form means that day, however the column spells it.
        is_day = re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", literal) and self._dates.candidates(term)
        if is_ordering or is_day or term.kind == DATE:
            if (date := self._dates.literal_beside(term, other)) is not None:
                return on_one_clock(self._dates.date_of(term), date)
            if term.kind == DATE or re.match(r"[0-9]+[-/.][0-9]+[-/.][0-9]|[0-9]+:[0-9]{2}", literal):
                raise PcaError(
                    f"{quoted(literal)} is not a clear date, time or duration.\n"
                    "Write it like '2024-03-01', '04:30' or '36:00:00'."
                )
        if is_ordering and term.kind in (NUMBER, CLOCK):
            raise PcaError(f"{quoted(term.text)} holds numbers, but {quoted(literal)} is text.\nDrop the quotes.")
        if is_ordering and self._dates.candidates(term):
            raise PcaError(
                f"{quoted(term.text)} holds dates, but {quoted(literal)} is not one.\nWrite it like '2024-03-01'."
            )
        return cells_of(term), other

    def _among_texts(self, term: Term, literals: Sequence[str], text: str) -> Term:
        # The reader has made marks such as NA null, so a test for one of them is a test for a missing value.
        seeks_missing = not self._missing_marks.isdisjoint([*literals, *map(str.lower, literals)])
        spellings = composed(pl.Series([*literals, *(literal.replace("'", "’") for literal in literals)])).to_list()

        spans = [minutes for minutes in map(clocks.minutes_literal, literals) if minutes is not None]

        def is_among(cells: pl.Series) -> Mask:
            found: Mask = composed(as_text(cells)).is_in(spellings).fill_null(seeks_missing).to_numpy()
            return found | np.isin(clocks.read_durations(cells), spans) if spans else found  # 4:30 is 04:30:00

        if seeks_missing:
            return combine(CONDITION, text, Remembered(is_among), cells_of(term))
        return self.test(text, Remembered(is_among), cells_of(term))

    def _holds_clocks(self, term: Term) -> bool:
        cells = cells_of(term).values(self._head).drop_nulls()
        return bool(np.count_nonzero(~np.isnan(clocks.read_minutes(cells))) * 2 > len(cells))

    def _is_long_number(self, term: Term) -> bool:
        """Say whether the term is a literal, or a column, whose digits a float may not keep."""
        if isinstance(term.literal, float):
            return abs(term.literal) >= _EXACT_WHOLE_NUMBERS
        is_number_column = term.kind == NUMBER and term.column is not None
        return is_number_column and bool((np.abs(term.values(self._head)) >= _EXACT_WHOLE_NUMBERS / 10).any())


def _as_written(term: Term) -> Term:
    return cells_of(term) if term.literal is None else literal_term("".join(term.text.split()), term.text)


def _compare_exactly(test: Operator, left: Floats, right: Floats, *written: pl.Series) -> Mask:
    """Compare long numbers. Rounding to a float keeps their order, so only ties are settled by their digits."""
    truths: Mask = test(left, right)
    if len(ties := np.flatnonzero((left == right) & (np.abs(left) >= _EXACT_WHOLE_NUMBERS))):
        texts = (as_text(cells.gather(ties % len(cells))) for cells in written)  # a literal has one cell
        for row, first, second in zip(ties, *texts, strict=True):
            try:
                truths[row] = test(Decimal(first), Decimal(second))
            except InvalidOperation:  # written with a decimal comma or with thousands marks
                truths[row] = test(*(Decimal(re.sub("[^-0-9]", "", each)) for each in (first, second)))
    return truths


def _compare_texts(test: Operator, expression: str, left: pl.Series, right: pl.Series) -> Mask:
    """Compare ordered categories by their order, and other text by its characters."""
    ordered = next((cells.dtype for cells in (left, right) if isinstance(cells.dtype, pl.Enum)), None)
    left, right = as_text(left), as_text(right)
    if ordered is None or test is operator.eq:
        return np.asarray(test(composed(left), composed(right)).fill_null(False).to_numpy())
    return np.asarray(test(*(_ranks(cells, ordered.categories.to_list(), expression) for cells in (left, right))))


def _ranks(texts: pl.Series, levels: Sequence[str], expression: str) -> Floats:
    """Return each text's place among the ordered levels, or NaN where the text is missing."""
    if unknown := set(texts.drop_nulls().unique()).difference(levels):
        raise PcaError(
            f"{quoted(expression)}: {quoted(min(unknown))} is not one of the column's ordered categories.\n"
            f"They are {listing(levels)}."
        )
    return floats(texts.cast(pl.Enum(levels)).to_physical().cast(pl.Float64))
