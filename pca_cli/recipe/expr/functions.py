"""The functions and the arithmetic of expressions. Nothing that isn't listed here can be computed."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Mask
from pca_cli.errors import UsageError
from pca_cli.recipe.expr.comparisons import Comparer, negation
from pca_cli.recipe.expr.conversions import DateReader, Remembered, cells_of, clock_of, number_of, on_one_clock, text_of
from pca_cli.recipe.expr.terms import (
    CLOCK,
    CONDITION,
    DATE,
    Scope,
    Term,
    Value,
    apply,
    combine,
    computed_from,
    is_missing,
)
from pca_cli.table.sample import EMPTY, NUMBER, TEXT
from pca_cli.values import dates, strptime
from pca_cli.values.numbers import composed, floats
from pca_cli.values.text import as_text
from pca_cli.wording import listing, quoted

_ARITHMETIC: dict[str, Callable[[Floats, Floats], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.mod,
    "**": lambda base, power: np.where(np.isnan(base + power), np.nan, base**power),  # numpy's NaN ** 0 is 1
}
_MATHS: dict[str, np.ufunc] = {
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "floor": np.floor,
}
_DATE_FIELDS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "year": lambda stamps: stamps.dt.year(),
    "month": lambda stamps: stamps.dt.month(),
    "day": lambda stamps: stamps.dt.day(),
    "weekday": lambda stamps: stamps.dt.weekday() - 1,  # Monday is 0, as in pandas
}
_SEARCHES: dict[str, Callable[[pl.Series, str], pl.Series]] = {
    "contains": lambda texts, sought: texts.str.contains(sought, literal=True),
    "startswith": lambda texts, sought: texts.str.starts_with(sought),
    "endswith": lambda texts, sought: texts.str.ends_with(sought),
}
# Each function, with the type of its second argument (always a literal) and whether that must be given.
_FUNCTIONS: dict[str, tuple[type | None, bool]] = {
    **dict.fromkeys(("minutes", "hour", "isna", "notna", "lower", *_MATHS, *_DATE_FIELDS), (None, False)),
    **dict.fromkeys(_SEARCHES, (str, True)),
    "date": (str, False),
    "round": (float, False),
}


def arithmetic(symbols: Sequence[str], terms: Sequence[Term], text: str) -> Term:
    """Apply a run of operators of one precedence, from the left."""
    kinds = {term.kind for term in terms}
    has_text = any(term.kind == TEXT and not term.holds_truths for term in terms)
    if set(symbols) == {"+"} and has_text and kinds <= {TEXT, EMPTY}:
        return combine(TEXT, text, lambda first, *rest: sum(rest, first), *map(text_of, terms))
    if tuple(symbols) == ("-",) and kinds == {DATE}:
        return combine(NUMBER, text, lambda late, early: (late - early) / dates.DAY, *on_one_clock(*terms))
    numbers = list(map(number_of, terms))

    def compute(scope: Scope) -> Value:  # one operand at a time, so that a long sum holds only two arrays
        result = numbers[0].compute(scope)
        for symbol, term in zip(symbols, numbers[1:], strict=True):
            result = apply(partial(_finite, _ARITHMETIC[symbol]), result, term.compute(scope))
        return result

    return computed_from(numbers, NUMBER, text, compute)


def require_function(name: str) -> None:
    if name not in _FUNCTIONS:
        raise UsageError(
            f"There is no function {quoted(name)}. If it is part of a column's name, put the name in "
            f"backticks.\nThe functions are {listing(sorted(_FUNCTIONS), 30)}."
        )


def call(name: str, arguments: Sequence[Term], text: str, date_reader: DateReader, comparer: Comparer) -> Term:
    second = _second_argument(name, arguments)
    term = arguments[0]
    if name in _MATHS:
        return combine(NUMBER, text, partial(_finite, _MATHS[name]), number_of(term))
    if name == "round":
        places = int(np.clip(second or 0, -300, 300))
        return combine(NUMBER, text, lambda values: _finite(np.round, values, places), number_of(term))
    if name == "minutes":
        return combine(CLOCK, text, np.floor, clock_of(term))
    if name == "hour":
        return combine(NUMBER, text, lambda minutes: minutes // 60, clock_of(term))
    if name == "date":
        stamps = date_reader.date_of(term, second)
        if strptime.has_time(second or ""):
            return stamps._replace(text=text)
        return combine(DATE, text, lambda values: values // dates.DAY * dates.DAY, stamps)
    if name in _DATE_FIELDS:
        field, stamps = _DATE_FIELDS[name], date_reader.date_of(term)
        return combine(NUMBER, text, lambda values: floats(field(dates.as_timestamps(values)).cast(float)), stamps)
    if name == "lower":
        return combine(TEXT, text, lambda texts: texts.str.to_lowercase(), text_of(term))
    if name in _SEARCHES:
        search, sought = _SEARCHES[name], composed(pl.Series([second]))[0]

        def is_found(cells: pl.Series) -> Mask:
            return search(composed(as_text(cells)), sought).fill_null(False).to_numpy()

        return comparer.test(text, Remembered(is_found), cells_of(term))
    missing = combine(CONDITION, text, is_missing, term)
    return missing if name == "isna" else negation(missing)


def _second_argument(name: str, arguments: Sequence[Term]) -> Any:
    kind, is_required = _FUNCTIONS[name]
    if len(arguments) == 2 and type(arguments[1].literal) is kind:
        return arguments[1].literal
    if len(arguments) != 1 or is_required:
        second = "" if kind is None else ", 'text'" if kind is str else ", places"
        raise UsageError(f"Write it as {name}(column{second}).")
    return None


def _finite(function: Callable[..., Floats], *arguments: Any) -> Floats:
    """Call the function, and make its infinite results missing."""
    results = function(*arguments)
    results[np.isinf(results)] = np.nan
    return results
