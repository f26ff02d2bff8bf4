"""Comparing terms: as numbers, dates, clock times or text, by what the two sides are."""

import operator
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from pca_cli.errors import PcaError, quoted
from pca_cli.expr import times
from pca_cli.expr.terms import (
    CLOCK,
    CONDITION,
    DATE,
    DateReader,
    Scope,
    Term,
    clock_of,
    combine,
    literal_term,
    number_of,
    text_of,
    truth_of,
)
from pca_cli.table.numbers import Mask, composed
from pca_cli.table.sample import EMPTY, NUMBER, TEXT

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def negation(term: Term) -> Term:
    return combine(CONDITION, term.text, np.logical_not, term)


def joined(how: np.ufunc, text: str, terms: Sequence[Term]) -> Term:
    return combine(CONDITION, text, lambda *truths: reduce(how, truths, np.bool_(how.identity)), *terms)


class Comparer:
    def __init__(self, head: Scope, dates: DateReader) -> None:
        self._head = head
        self._dates = dates

    def compare(self, left: Term, symbol: str, right: Term, text: str) -> Term:
        if symbol == "!=":  # so that a missing value, which fails ==, passes
            return negation(self.compare(left, "==", right, text))
        test, ordering = _OPERATORS[symbol], symbol != "=="
        if not ordering and left.column is not None and _is_long_id(right):
            return _among_texts(text_of(left), [right.text], text)
        if right.literal is not None or left.literal is None:
            left, right = self._alike(left, right, ordering)
        else:
            right, left = self._alike(right, left, ordering)
        if left.kind != TEXT:
            return combine(CONDITION, text, test, left, right)
        if not ordering and right.literal is not None:
            return _among_texts(left, [right.literal], text)

        def compare_texts(first: pl.Series, second: pl.Series) -> Any:
            return test(composed(first), composed(second)).fill_null(False).to_numpy()

        return combine(CONDITION, text, compare_texts, left, right)

    def among(self, term: Term, items: Sequence[Term], text: str) -> Term:
        literals = [item.literal for item in items]
        if items and all(isinstance(literal, float) for literal in literals) and not any(map(_is_long_id, items)):
            return combine(CONDITION, text, lambda values: np.isin(values, literals), number_of(term))
        are_texts = all(isinstance(literal, str) for literal in literals)
        if items and are_texts and self._alike(term, items[0], ordering=False)[0].kind == TEXT:
            return _among_texts(text_of(term), literals, text)
        return joined(np.logical_or, text, [self.compare(term, "==", item, text) for item in items])

    def _alike(self, term: Term, other: Term, ordering: bool) -> tuple[Term, Term]:
        """The two as one kind. If either is a literal, it is `other`."""
        kinds = {term.kind, other.kind}
        if isinstance(other.literal, str):
            return self._against_text(term, other, ordering)
        if DATE in kinds:
            return self._dates.date_of(term), self._dates.date_of(other)
        if isinstance(other.literal, bool) and term.kind in (TEXT, EMPTY):
            return truth_of(term), number_of(other)
        if not kinds <= {TEXT, EMPTY} or (kinds == {EMPTY} and ordering):
            return number_of(term), number_of(other)
        if ordering and self._dates.candidates(term) and self._dates.candidates(other):
            return self._dates.date_of(term), self._dates.date_of(other)
        if ordering and self._holds_clocks(term) and self._holds_clocks(other):
            return clock_of(term), clock_of(other)
        return text_of(term), text_of(other)

    def _against_text(self, term: Term, other: Term, ordering: bool) -> tuple[Term, Term]:
        literal = other.literal
        if (ordering or term.kind == CLOCK) and (minutes := times.clock_literal(literal)) is not None:
            return clock_of(term), literal_term(minutes, other.text)
        # A date in ISO form means that day, however the column spells it.
        is_day = re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", literal) and self._dates.candidates(term)
        if ordering or is_day or term.kind == DATE:
            if (date := times.date_literal(literal)) is not None:
                return self._dates.date_of(term), literal_term(date, other.text)
            if term.kind == DATE or re.match(r"[0-9]+[-/.][0-9]+[-/.][0-9]|[0-9]+:[0-9]{2}", literal):
                raise PcaError(f"{quoted(literal)} is no clear date or time.\nWrite it like '2024-03-01' or '04:30'.")
        if term.kind in (NUMBER, CLOCK) and ordering:
            raise PcaError(f"{quoted(term.text)} holds numbers, but {quoted(literal)} is text.\nDrop the quotes.")
        if ordering and self._dates.candidates(term):
            raise PcaError(f"{quoted(term.text)} holds dates, but {quoted(literal)} is none.\nWrite '2024-03-01'.")
        return text_of(term), other

    def _holds_clocks(self, term: Term) -> bool:
        texts = text_of(term).values(self._head).drop_nulls()
        return bool(np.count_nonzero(~np.isnan(times.clock_minutes(texts))) * 2 > len(texts))


def _is_long_id(term: Term) -> bool:
    """A whole number with more digits than a float keeps, which must be compared as text."""
    return isinstance(term.literal, float) and term.text.isdecimal() and term.literal >= 2**53


def _among_texts(term: Term, literals: Sequence[str], text: str) -> Term:
    # Composing every cell would cost more than trying each way to write the few literals.
    spellings = sorted(
        {
            spelling
            for literal in literals
            for form in (
                literal,
                unicodedata.normalize("NFC", literal),
                unicodedata.normalize("NFD", literal),
            )
            for spelling in (form, form.replace(" ", "\u00a0"), form.replace("'", "’"))
        }
    )

    def test(texts: pl.Series) -> Mask:
        found = texts == spellings[0] if len(spellings) == 1 else texts.is_in(spellings)
        truths: Mask = found.fill_null("" in spellings).to_numpy()
        return truths

    return combine(CONDITION, text, test, term)
