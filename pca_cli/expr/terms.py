"""The values that expressions compute, and how one kind of value is read as another.

Numbers, dates and conditions are numpy arrays, where NaN already compares as a missing value should.
Text is a Polars series.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.column_text import as_text, number_text
from pca_cli.errors import PcaError, listing, quoted
from pca_cli.expr import times
from pca_cli.table.numbers import Floats, Indices
from pca_cli.table.sample import EMPTY, NUMBER, TEXT

CONDITION, DATE, CLOCK = "condition", "date", "clock"  # a clock is a number of minutes
_KIND_WORDS = {
    NUMBER: "a number",
    CLOCK: "a number",
    TEXT: "text",
    CONDITION: "true or false",
    DATE: "a date",
}
_TRUTHS = {"true": 1.0, "yes": 1.0, "1": 1.0, "false": 0.0, "no": 0.0, "0": 0.0}


class Fault(NamedTuple):
    """Cells that couldn't be read. They are an error unless a filter drops their rows on other grounds."""

    rows: Indices
    columns: frozenset[str]
    describe: Callable[[int], str]


class Scope:
    """The rows that expressions are being computed on."""

    def __init__(self, rows: int, number: Callable[[str], Floats], text: Callable[[str], pl.Series]) -> None:
        self.rows = rows
        self.number = number
        self.text = text
        self.faults: list[Fault] = []
        self._results: dict[Hashable, Any] = {}

    def once(self, key: Hashable, compute: Callable[["Scope"], Any]) -> Any:
        if key not in self._results:
            self._results[key] = compute(self)
        return self._results[key]


class Term(NamedTuple):
    kind: str
    compute: Callable[[Scope], Any]
    needs: frozenset[tuple[str, str]]  # the columns that it reads, each with NUMBER or TEXT
    text: str
    column: str | None = None  # for a bare column, which can be read as either
    literal: Any = None

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(column for column, _ in self.needs)

    def values(self, scope: Scope) -> Any:
        """One value a row."""
        with np.errstate(all="ignore"):
            values = self.compute(scope)
        return values if isinstance(values, pl.Series) else np.broadcast_to(values, scope.rows)

    def series(self, scope: Scope) -> pl.Series:
        """As an output column."""
        if self.column is not None:
            return scope.text(self.column)
        values = self.values(scope)
        if self.kind == DATE:
            return times.date_text(values)
        if self.kind in (TEXT, CONDITION):
            return pl.Series(values)
        return pl.Series(values + 0.0, nan_to_null=True)  # adding 0 turns -0.0 into 0.0


def combine(kind: str, text: str, function: Callable[..., Any], *operands: Term) -> Term:
    needs = frozenset().union(*(operand.needs for operand in operands))
    return Term(kind, lambda scope: function(*[operand.values(scope) for operand in operands]), needs, text)


def column_term(name: str, kind: str) -> Term:
    if kind == NUMBER:
        return Term(kind, lambda scope: scope.number(name), frozenset({(name, NUMBER)}), name, name)
    return Term(kind, lambda scope: as_text(scope.text(name)), frozenset({(name, TEXT)}), name, name)


def literal_term(value: Any, text: str) -> Term:
    if isinstance(value, str):
        return Term(TEXT, lambda scope: pl.repeat(value, scope.rows, eager=True), frozenset(), text, None, value)
    return Term(CONDITION if isinstance(value, bool) else NUMBER, lambda _: value, frozenset(), text, None, value)


def mismatch(term: Term, wanted: str, fix: str = "") -> PcaError:
    found = _KIND_WORDS.get(term.kind, "empty")
    return PcaError(f"{quoted(term.text)} is {found}, where {wanted} is needed." + (f"\n{fix}" if fix else ""))


def number_of(term: Term) -> Term:
    if term.kind in (NUMBER, CLOCK):
        return term
    if term.kind == CONDITION:
        return combine(NUMBER, term.text, lambda truths: truths.astype(np.float64), term)
    if term.kind == EMPTY and term.column is not None:
        return column_term(term.column, NUMBER)
    raise mismatch(term, "a number", "To compare it with text, put the text in quotes." * (term.kind == TEXT))


def text_of(term: Term) -> Term:
    if term.column is not None:
        return column_term(term.column, TEXT)
    if term.kind in (NUMBER, CLOCK):
        return combine(TEXT, term.text, lambda values: number_text(pl.Series(values)), term)
    return term if term.kind == TEXT else Term(TEXT, lambda scope: as_text(term.series(scope)), term.needs, term.text)


def condition_of(term: Term) -> Term:
    if term.kind == CONDITION:
        return term
    if term.column is None:
        raise mismatch(term, "a condition", "Compare it with something, as in x > 0.")
    return combine(CONDITION, term.text, lambda truths: truths == 1, truth_of(term))


def truth_of(term: Term) -> Term:
    """A column of true and false as 1 and 0."""

    def read(texts: pl.Series) -> Floats:
        return np.array([_TRUTHS.get((text or "").lower(), np.nan) for text in texts])

    return _parsed(term, NUMBER, "truth", read, "is not true or false.\nCompare the column with something.")


def clock_of(term: Term) -> Term:
    if term.kind == DATE:
        return combine(CLOCK, term.text, lambda dates: dates % times.DAY / times.MINUTE, term)
    if term.kind == CLOCK:
        return term
    problem = "holds no clock time, such as 05:30 or 5:30 PM.\nFix the cell, or drop its row with --filter."
    return _parsed(term, CLOCK, "clock", times.clock_minutes, problem)


class DateReader:
    """Settles each column's date format once, from the first rows."""

    def __init__(self, head: Scope, detected: dict[str, str]) -> None:
        self._head = head
        self._learned = detected
        self.formats: dict[str, str] = {}

    def candidates(self, term: Term) -> list[str]:
        found = times.date_formats(text_of(term).values(self._head))
        detected = next((form for text, form in self._learned.items() if text.lower() == term.text.lower()), None)
        return [detected] if detected is not None and (not found or detected in found) else found

    def date_of(self, term: Term, form: str | None = None) -> Term:
        if term.kind == DATE:
            return term
        if form is None:
            form = self.formats[term.text] = self._only_format(term)
        try:
            times.read_dates(pl.Series(["x"]), form)
        except pl.exceptions.PolarsError as error:
            raise PcaError(f"{quoted(form)} is not a date format.\nWrite it like '%d/%m/%Y'.") from error
        problem = f"is not a date of the form {quoted(form)}.\nFix the cell, or give the format to date()."
        return _parsed(term, DATE, form, lambda texts: times.read_dates(texts, form), problem)

    def _only_format(self, term: Term) -> str:
        formats = self.candidates(term)
        values = text_of(term).values(self._head).drop_nulls().unique(maintain_order=True).head(3).to_list()
        if len(formats) == 1 or not values:
            return formats[0] if formats else times.ISO
        if not formats and all(len(value.split(".")[0]) == 5 and value[:5].isdigit() for value in values):
            raise PcaError(
                f"The values of {quoted(term.text)} ({listing(values)}) look like a spreadsheet's serial day numbers."
                "\nFormat the column as dates and save it again, or compare it with numbers."
            )
        name = term.text if term.text.isidentifier() or term.column is None else f"`{term.text}`"
        calls = " or ".join(f"date({name}, '{form}')" for form in formats or ["%d/%m/%Y"])
        problem = "could be read in more than one way" if formats else "are not dates in a spelling that is known"
        raise PcaError(f"The values of {quoted(term.text)} ({listing(values)}) {problem}.\nGive the format: {calls}.")


def _parsed(term: Term, kind: str, purpose: str, read: Callable[[pl.Series], Floats], problem: str) -> Term:
    source, read = text_of(term), times.PerValue(read)

    def compute(scope: Scope) -> Floats:
        texts = source.values(scope)
        values = read(texts)
        if np.count_nonzero(unread := np.isnan(values)) > texts.null_count():
            rows = np.flatnonzero(unread & texts.is_not_null().to_numpy())
            scope.faults.append(Fault(rows, source.columns, lambda row: f"{quoted(texts[row])} {problem}"))
        return values

    # By column, so that `minutes(slot)` and `--drop-time slot=…` share one reading.
    key = (purpose, term.column if term.column is not None else object())
    return Term(kind, lambda scope: scope.once(key, compute), source.needs, term.text)
