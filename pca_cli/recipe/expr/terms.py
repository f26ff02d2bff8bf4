"""Terms, which are compiled expressions, and the values that they compute on a block.

Numbers, dates and clock times are float arrays, with NaN where a value is missing. Text is a Polars series.
A condition is a boolean array or, where it can be missing, a float array of 1, 0 and NaN.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices
from pca_cli.table.coded import CodedText, Codes
from pca_cli.table.sample import NUMBER, TEXT
from pca_cli.values import dates

CONDITION, DATE, CLOCK = "condition", "date", "clock"  # kinds, beside the sample's; a clock is a number of minutes
CODED = "coded"  # a column is loaded as NUMBER, as CODED, or both ways
FEW_VALUES = 2_000

Needs = frozenset[tuple[str, str]]


class Fault(NamedTuple):
    """Cells that could not be read. They are an error, unless a filter on valid cells drops their rows."""

    rows: Indices
    columns: frozenset[str]
    describe: Callable[[int], str]  # takes a row


class Value(NamedTuple):
    """What a term computes on a block.

    With codes, row i holds `cells[codes[i]]`. Without, there is a cell for each row, or one cell for all the rows.
    """

    cells: Any
    codes: Codes | None = None

    @property
    def is_constant(self) -> bool:
        return self.codes is None and len(self.cells) == 1

    def decoded(self) -> Any:
        if self.codes is None:
            return self.cells
        return self.cells.gather(self.codes) if isinstance(self.cells, pl.Series) else self.cells.take(self.codes)


class Scope:
    """The rows that terms are computed on. `number` and `coded` look up a column by its name."""

    def __init__(self, rows: int, number: Callable[[str], Floats], coded: Callable[[str], CodedText]) -> None:
        self.rows = rows
        self.number = number
        self.coded = coded
        self.faults: list[Fault] = []  # grows as terms are computed
        self.results: dict[Hashable, Value] = {}  # those that several terms may share


class Term(NamedTuple):
    kind: str
    compute: Callable[[Scope], Value]
    text: str  # as the user wrote it
    needs: Needs = frozenset()  # the columns that `values` reads, each with NUMBER or CODED
    parsed_columns: frozenset[str] = frozenset()  # those in which a cell can be unreadable
    derivations: frozenset[int] = frozenset()  # the derived columns that it refers to directly
    column: str | None = None  # set for a bare column, which can be read either way
    literal: Any = None
    holds_truths: bool = False  # a text column of yes and no, or of true and false
    offsets: "Term | None" = None  # for dates, which are on their local clock: how far that is ahead of UTC

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(column for column, _ in self.needs)

    @property
    def coded_needs(self) -> Needs:
        """The columns that `coded` and `series` read. A bare column is read as written, even if it holds numbers."""
        return self.needs if self.column is None else frozenset({(self.column, CODED)})

    def values(self, scope: Scope) -> Any:
        """Compute one value for each row."""
        cells = self._evaluate(scope).decoded()
        if len(cells) == scope.rows:
            return cells
        if isinstance(cells, pl.Series):
            return cells.new_from_index(0, scope.rows)
        return np.broadcast_to(cells, scope.rows)

    def series(self, scope: Scope) -> pl.Series:
        """Compute the term as a column of the output."""
        if self.column is not None:
            return scope.coded(self.column).decoded()
        return self.as_series(self.values(scope))

    def coded(self, scope: Scope) -> CodedText:
        """Compute the term as a key, a label or a category."""
        if self.column is not None:
            return scope.coded(self.column)
        value = self._evaluate(scope)
        cells = self.as_series(value.cells)
        if value.codes is not None and len(cells) <= FEW_VALUES:  # merging a few repeats would cost more than it saves
            return CodedText(value.codes, cells)
        codes, cells = CodedText.of(cells)
        return CodedText(np.broadcast_to(codes, scope.rows) if value.codes is None else codes.take(value.codes), cells)

    def as_series(self, cells: Any) -> pl.Series:
        if isinstance(cells, pl.Series):
            return cells
        if self.kind == DATE:
            return dates.date_text(cells)
        numbers = pl.Series(cells + 0.0, nan_to_null=True)  # adding 0 turns -0.0 into 0.0
        return numbers.cast(pl.Boolean) if self.kind == CONDITION else numbers

    def _evaluate(self, scope: Scope) -> Value:
        with np.errstate(all="ignore"):
            return self.compute(scope)


class Derivations:
    """The derived columns of a table. Each is computed only when a term asks for it."""

    def __init__(self) -> None:
        self._terms: list[Term] = []

    def add(self, name: str, term: Term) -> Term:
        number = len(self._terms)
        self._terms.append(term)
        return term._replace(
            compute=lambda scope: self._value(number, scope), text=name, derivations=frozenset({number}), literal=None
        )

    def _value(self, number: int, scope: Scope) -> Value:
        """Compute a derived column and those that it needs. Recursion would overflow on a long chain of them."""
        pending, stack = set[int](), [number]
        while stack:
            if (each := stack.pop()) not in pending and (self, each) not in scope.results:
                pending.add(each)
                stack += self._terms[each].derivations
        last_user = {used: user for user in sorted(pending) for used in self._terms[user].derivations}
        for user in sorted(pending):
            scope.results[self, user] = self._terms[user].compute(scope)
            for used in self._terms[user].derivations & pending:
                if last_user[used] == user:
                    del scope.results[self, used]
        return scope.results[self, number]


def apply(function: Callable[..., Any], *values: Value) -> Value:
    """Apply a function to values. If only one coded column varies, it runs once for each distinct value."""
    varying = [value.codes for value in values if not value.is_constant]
    if varying and all(codes is varying[0] for codes in varying):
        return Value(function(*[value.cells for value in values]), varying[0])
    return Value(function(*[value.decoded() for value in values]))


def computed_from(operands: Sequence[Term], kind: str, text: str, compute: Callable[[Scope], Value]) -> Term:
    return Term(
        kind,
        compute,
        text,
        frozenset().union(*(operand.needs for operand in operands)),
        frozenset().union(*(operand.parsed_columns for operand in operands)),
        frozenset().union(*(operand.derivations for operand in operands)),
    )


def combine(kind: str, text: str, function: Callable[..., Any], *operands: Term) -> Term:
    """Make a term that applies `function` to its operands, cell by cell."""
    return computed_from(operands, kind, text, lambda scope: apply(function, *[t.compute(scope) for t in operands]))


def column_term(name: str, kind: str) -> Term:
    """Make the term of a bare column. Unless it is read as numbers, a typed column keeps its type."""
    if kind == NUMBER:
        needs = frozenset({(name, NUMBER)})
        return Term(kind, lambda scope: Value(scope.number(name)), name, needs, frozenset({name}), column=name)

    def compute(scope: Scope) -> Value:
        codes, cells = scope.coded(name)
        return Value(cells, codes)

    return Term(kind, compute, name, frozenset({(name, CODED)}), column=name)


def literal_term(literal: Any, text: str) -> Term:
    kind = TEXT if isinstance(literal, str) else CONDITION if isinstance(literal, bool) else NUMBER
    value = Value(pl.Series([literal]) if kind == TEXT else np.array([literal]))
    return Term(kind, lambda _: value, text, literal=literal)


def is_missing(cells: Any) -> Any:
    return cells.is_null().to_numpy() if isinstance(cells, pl.Series) else np.isnan(cells)
