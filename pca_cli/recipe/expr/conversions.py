"""Reading a term of one kind as another: as a number, text, a truth value, a clock time or a date."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError
from pca_cli.read.layout.identifiers import TRUTH_VALUES
from pca_cli.recipe.expr.terms import (
    CLOCK,
    CONDITION,
    DATE,
    FEW_VALUES,
    Fault,
    Scope,
    Term,
    Value,
    column_term,
    combine,
    computed_from,
    is_missing,
    literal_term,
)
from pca_cli.table.sample import EMPTY, NUMBER, TEXT
from pca_cli.values import clocks, dates, offsets, strptime
from pca_cli.values.numbers import floats
from pca_cli.values.text import as_text
from pca_cli.wording import listing, quoted

_KIND_WORDS = {NUMBER: "a number", CLOCK: "a number", TEXT: "text", CONDITION: "true or false", DATE: "a date"}


class Remembered:
    """A function of cells that keeps its results, since each block mostly repeats the values of the one before."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._known: dict[Any, Any] = {}
        self._dtype: np.dtype[Any] = np.dtype(np.float64)

    def __call__(self, cells: pl.Series, *arguments: Any) -> Any:
        if cells.dtype not in (pl.String, pl.Int64, pl.Float64) or not 0 < len(cells) <= FEW_VALUES:
            return self._function(cells, *arguments)
        keys, known = cells.to_list(), self._known
        try:
            return np.fromiter(map(known.__getitem__, keys), self._dtype, len(keys))
        except KeyError:
            results = self._function(cells, *arguments)
            self._dtype = results.dtype
            # The dictionary is replaced and never changed, because threads share it.
            self._known = (known if len(known) < FEW_VALUES else {}) | dict(zip(keys, results.tolist(), strict=True))
            return results


def mismatch(term: Term, needed: str, fix: str = "") -> PcaError:
    found = _KIND_WORDS.get(term.kind, "empty")
    return PcaError(f"{quoted(term.text)} is {found}, where {needed} is needed." + (f"\n{fix}" if fix else ""))


def number_of(term: Term) -> Term:
    if term.kind in (NUMBER, CLOCK):
        return term
    if term.kind == CONDITION:
        return combine(NUMBER, term.text, lambda truths: truths.astype(np.float64), term)
    if term.holds_truths:
        return truth_of(term)
    if term.kind == EMPTY and term.column is not None:
        return column_term(term.column, NUMBER)
    if term.kind == TEXT:
        raise mismatch(term, "a number", "To compare it with text, put the text in quotes.")
    raise mismatch(term, "a number")


def presence_of(term: Term) -> Term:
    """Make a term that is 1 where this term has a value and NaN elsewhere, so that text can be counted."""
    return combine(NUMBER, term.text, lambda cells: np.where(is_missing(cells), np.nan, 1.0), term)


def cells_of(term: Term) -> Term:
    """Read the term as a series of text. A column of a typed source keeps its own type."""
    if term.column is not None:
        return column_term(term.column, TEXT)
    return term if term.kind == TEXT else combine(TEXT, term.text, lambda cells: as_text(term.as_series(cells)), term)


def text_of(term: Term) -> Term:
    return combine(TEXT, term.text, as_text, cells_of(term))


def are_truths(cells: pl.Series) -> bool:
    """Say whether most of the values are yes, no, true or false. Any other value is then reported as a bad cell."""
    words = as_text(cells).drop_nulls().str.to_lowercase()
    return words.is_in(list(TRUTH_VALUES)).sum() * 2 > len(words) or words.is_empty()


def truth_of(term: Term) -> Term:
    """Read a column of true and false, or of yes and no, as 1 and 0."""

    def read(cells: pl.Series) -> Floats:
        words = as_text(cells).str.to_lowercase()
        return floats(words.replace_strict(TRUTH_VALUES | {"1": 1.0, "0": 0.0}, default=None, return_dtype=pl.Float64))

    problem = "is not true or false, nor yes or no.\nFix the cell, or compare the column with something."
    return parsed(term, NUMBER, "truth", read, problem)


def clock_of(term: Term) -> Term:
    if term.kind == DATE:
        return combine(CLOCK, term.text, lambda stamps: stamps % dates.DAY / dates.MINUTE, term)
    if term.kind == CLOCK:
        return term
    problem = "holds no clock time, such as 05:30 or 5:30 PM.\nFix the cell, or drop its row with --filter."
    return parsed(term, CLOCK, "clock", clocks.read_minutes, problem)


def on_one_clock(first: Term, second: Term) -> tuple[Term, Term]:
    """Move two terms of dates to UTC if both have offsets. Otherwise each stays on its local clock."""
    if first.offsets is None or second.offsets is None:
        return first, second
    return (
        combine(DATE, first.text, np.subtract, first, first.offsets),
        combine(DATE, second.text, np.subtract, second, second.offsets),
    )


class DateReader:
    """Settles each column's date format once, from the first rows."""

    def __init__(self, head: Scope, saved_formats: dict[str, str]) -> None:
        self._head = head
        self._saved_formats = {text.lower(): form for text, form in saved_formats.items()}
        self.formats: dict[str, str] = {}  # by the term's text, to be saved in the model

    def candidates(self, term: Term) -> list[str]:
        found = dates.date_formats(cells_of(term).values(self._head))
        saved = self._saved_formats.get(term.text.lower())
        return [saved] if saved is not None and (not found or saved in found) else found

    def date_of(self, term: Term, form: str | None = None) -> Term:
        if term.kind == DATE:
            return term
        if form is None:
            form = self.formats[term.text] = self._only_format(term)
        if not strptime.is_format(form):
            raise PcaError(f"{quoted(form)} is not a date format.\nWrite it like '%d/%m/%Y'.")
        problem = f"is not a date of the form {quoted(form)}.\nFix the cell, or give the format to date()."
        local = parsed(term, DATE, form, lambda cells: dates.read_dates(cells, form), problem)
        if not offsets.has_offsets(cells_of(term).values(self._head)):
            return local
        problem = "has no offset from UTC, as the times above it have.\nFix the cell."
        return local._replace(offsets=parsed(term, NUMBER, "offsets", offsets.read_offsets, problem))

    def literal_beside(self, term: Term, literal: Term) -> Term | None:
        """Read quoted text as a date to compare with `term`. Return None if the text is no clear date."""
        if (date := dates.date_literal(literal.literal, self.candidates(term))) is None:
            return None
        found, offset = literal_term(date, literal.text), offsets.read_offsets(pl.Series([literal.literal]))[0]
        return found if np.isnan(offset) else found._replace(offsets=literal_term(offset, literal.text))

    def _only_format(self, term: Term) -> str:
        formats = self.candidates(term)
        values = text_of(term).values(self._head).drop_nulls().unique(maintain_order=True).head(3).to_list()
        if len(formats) == 1 or not values:
            return formats[0] if formats else dates.ISO
        if not formats and all(len(value.split(".")[0]) == 5 and value[:5].isdigit() for value in values):
            raise PcaError(
                f"The values of {quoted(term.text)} ({listing(values)}) look like a spreadsheet's serial day numbers."
                "\nFormat the column as dates and save it again, or compare it with numbers."
            )
        name = term.text if term.text.isidentifier() or term.column is None else f"`{term.text}`"
        calls = " or ".join(f"date({name}, '{form}')" for form in formats or ["%d/%m/%Y"])
        problem = "could be read in more than one way" if formats else "are not dates in any spelling that pca knows"
        raise PcaError(f"The values of {quoted(term.text)} ({listing(values)}) {problem}.\nGive the format: {calls}.")


def parsed(term: Term, kind: str, purpose: str, read: Callable[[pl.Series], Floats], problem: str) -> Term:
    """Read the term's text as numbers. A cell that `read` turns into NaN is a fault."""
    source, read = cells_of(term), Remembered(read)
    # Results are kept by column, so that `minutes(slot)` and `--drop-time slot=…` share one reading.
    key = (purpose, term.column)

    def compute(scope: Scope) -> Value:
        if key in scope.results:
            return scope.results[key]
        given = source.compute(scope)
        value = Value(read(given.cells), given.codes)
        if np.count_nonzero(unread := np.isnan(value.cells)) > given.cells.null_count():
            is_bad = Value(unread & ~is_missing(given.cells), given.codes).decoded()
            rows, texts = np.flatnonzero(np.broadcast_to(is_bad, scope.rows)), as_text(source.values(scope))
            scope.faults.append(Fault(rows, source.columns, lambda row: f"{quoted(texts[row])} {problem}"))
        if term.column is not None:
            scope.results[key] = value
        return value

    return computed_from([source], kind, term.text, compute)._replace(parsed_columns=source.columns)
