"""Compiling --derive, --filter and --drop-time into terms. Only what is listed here can be computed."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.errors import PcaError, UsageError, listing, quoted
from pca_cli.expr import times
from pca_cli.expr.comparisons import Comparer, joined, negation
from pca_cli.expr.syntax import Node, parse, parse_assignment
from pca_cli.expr.terms import (
    CLOCK,
    CONDITION,
    DATE,
    DateReader,
    Scope,
    Term,
    clock_of,
    column_term,
    combine,
    condition_of,
    literal_term,
    number_of,
    text_of,
)
from pca_cli.options import Detected
from pca_cli.table.blocks import Source
from pca_cli.table.names import Names, fold
from pca_cli.table.numbers import Floats, composed, floats
from pca_cli.table.sample import EMPTY, NUMBER, TEXT

_ARITHMETIC = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.mod,
    "**": np.power,
}
_MATHS: dict[str, np.ufunc] = {
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "floor": np.floor,
}
_DATE_PARTS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "year": lambda stamps: stamps.dt.year(),
    "month": lambda stamps: stamps.dt.month(),
    "day": lambda stamps: stamps.dt.day(),
    "weekday": lambda stamps: stamps.dt.weekday() - 1,  # Monday is 0, as in pandas
}
_SEARCHES: dict[str, Callable[[pl.Series, str], pl.Series]] = {
    "contains": lambda texts, part: texts.str.contains(part, literal=True),
    "startswith": lambda texts, part: texts.str.starts_with(part),
    "endswith": lambda texts, part: texts.str.ends_with(part),
}
# Each function, with the type of its second argument (always a literal) and whether that must be given.
_FUNCTIONS: dict[str, tuple[type | None, bool]] = {
    **dict.fromkeys(("minutes", "hour", "isna", "notna", "lower", *_MATHS, *_DATE_PARTS), (None, False)),
    **dict.fromkeys(_SEARCHES, (str, True)),
    "date": (str, False),
    "round": (float, False),
}


class Filter(NamedTuple):
    label: str  # as the user gave it
    # A row must pass each. They stand apart so that one can drop a row whose cell for another is bad.
    tests: list[Term]


class Compiler:
    """The table's columns, to which derived ones are added."""

    def __init__(self, source: Source, detected: Detected) -> None:
        sample, self._source = source.sample, source
        self.columns = source.columns
        self.derived: dict[str, Term] = {}
        self.steps: list[Term] = []  # every derivation in order, those of replaced columns too
        self.kinds_used: dict[str, str] = {}
        self._learned_kinds = {fold(name): kind for name, kind in detected.kinds.items()}

        def texts(name: str) -> pl.Series:
            cells = sample.column(source.columns.position(name, ""))
            return cells.set(cells == "", None)

        self.head = Scope(sample.rows, lambda name: sample.values[:, source.columns.position(name, "")], texts)
        self.dates = DateReader(self.head, detected.date_formats)
        self._comparer = Comparer(self.head, self.dates)

    def term(self, name: str, error_prefix: str) -> Term:
        name = self.columns.spelling(name, error_prefix)
        if name in self.derived:
            return self.derived[name]
        kind = (
            self._learned_kinds.get(fold(name)) or self._source.sample.kinds[self.columns.position(name, error_prefix)]
        )
        if kind != EMPTY:
            self.kinds_used[name] = kind
        term = column_term(name, kind)
        if kind == NUMBER and self.columns.position(name, error_prefix) in self._source.single_precision:
            return combine(NUMBER, name, _as_written, term)._replace(column=name)
        return term

    @property
    def truth_columns(self) -> list[str]:
        """Columns of true and false, which can be fitted as 1 and 0."""
        sample, names = self._source.sample, self._source.columns.all
        texts = (at for at, kind in enumerate(sample.kinds) if kind == TEXT)
        return [names[at] for at in texts if sample.column(at).str.to_lowercase().is_in(["true", "false", ""]).all()]

    def derive(self, assignment: str) -> None:
        name, node = parse_assignment(assignment)
        with _blamed("--derive", assignment):
            term = self._compile(node)
        if term.column is None:
            compute, key = term.compute, len(self.steps)
            term = term._replace(compute=lambda scope: scope.once(key, compute), text=name, literal=None)
            self.steps.append(term)
            term.values(self.head)  # now, so that a long chain of derivations never recurses
        if name not in self.columns.all:
            self.columns = Names([*self.columns.all, name], self.columns.table)
        self.derived[name] = term

    def filter(self, expression: str) -> Filter:
        nodes, tests = [parse(expression, "--filter")], []
        with _blamed("--filter", expression):
            while nodes:
                if (node := nodes.pop()).kind == "and":
                    nodes += reversed(node.children)
                else:
                    tests.append(condition_of(self._compile(node)))
        return Filter(f"--filter {quoted(expression)}", tests)

    def drop_time(self, window: str) -> Filter:
        name, _, span = window.rpartition("=")
        ends = [times.clock_literal(end.strip()) for end in re.split("[-–—]", span)]
        if not name or len(ends) != 2 or ends[0] is None or ends[1] is None or ends[0] == ends[1]:
            raise UsageError(f"--drop-time {quoted(window)}: write it as COLUMN=00:30-04:30, with two different times.")
        start, stop = ends[0], ends[1]

        def is_outside(minutes: Floats) -> Any:
            minutes = np.where(minutes == 1440, 0, minutes)
            return ~((minutes >= start) & (minutes < stop) if start < stop else (minutes >= start) | (minutes < stop))

        clock = clock_of(self.term(name.strip().strip("`"), "--drop-time"))
        return Filter(f"--drop-time {quoted(window)}", [combine(CONDITION, window, is_outside, clock)])

    def _compile(self, node: Node) -> Term:
        if node.kind == "literal":
            return literal_term(node.value, node.text)
        if node.kind == "name":
            return self.term(node.value, "")
        if node.kind == "call":
            return self._call(node)
        if node.kind == "compare":
            pairs = zip(node.children, node.value, node.children[1:], strict=False)
            return joined(np.logical_and, node.text, [self._compare(*pair, node.text) for pair in pairs])
        if node.kind == "list":
            raise UsageError(f"The list {quoted(node.text)} can only follow `in` or `not in`.")
        terms = list(map(self._compile, node.children))
        if node.kind == "arithmetic":
            return self._arithmetic(node, terms)
        if node.kind in ("negate", "plus"):
            sign, term = -1.0 if node.kind == "negate" else 1.0, number_of(terms[0])
            if term.literal is not None:
                return literal_term(sign * term.literal, node.text)
            return combine(NUMBER, node.text, lambda values: sign * values, term)
        tests = list(map(condition_of, terms))
        if node.kind == "not":
            return negation(tests[0])
        return joined(np.logical_and if node.kind == "and" else np.logical_or, node.text, tests)

    def _compare(self, left: Node, symbol: str, right: Node, text: str) -> Term:
        is_membership = symbol in ("in", "not in")
        if right.kind != "list" and not is_membership:
            term = self._compile(left)
            if term.kind == TEXT and right.kind == "name" and self.columns.find(right.value) is None:
                raise PcaError(f"There is no column {quoted(right.value)}.\nIf it is text, put it in quotes.")
            return self._comparer.compare(term, symbol, self._compile(right), text)
        if right.kind not in ("list", "literal") or not (is_membership or symbol in ("==", "!=")):
            raise UsageError("`in` takes a list, as in x in [1, 2]. To search text, use contains(name, 'x').")
        items = list(map(self._compile, right.children if right.kind == "list" else [right]))
        found = self._comparer.among(self._compile(left), items, text)
        return negation(found) if symbol in ("not in", "!=") else found

    def _arithmetic(self, node: Node, terms: list[Term]) -> Term:
        kinds = {term.kind for term in terms}
        if set(node.value) == {"+"} and TEXT in kinds and kinds <= {TEXT, EMPTY}:
            return combine(TEXT, node.text, lambda first, *rest: sum(rest, first), *map(text_of, terms))
        if node.value == ("-",) and kinds == {DATE}:
            return combine(NUMBER, node.text, lambda late, early: (late - early) / times.DAY, *terms)
        first, *rest = map(number_of, terms)

        def compute(scope: Scope) -> Floats:  # one operand at a time, so that a long sum holds two arrays
            result = first.values(scope)
            for symbol, term in zip(node.value, rest, strict=True):
                operand = term.values(scope)
                missing = np.isnan(result) | np.isnan(operand) if symbol == "**" else False  # NaN ** 0 is 1
                result = _finite(np.where(missing, np.nan, _ARITHMETIC[symbol](result, operand)))
            return np.asarray(result)

        return Term(NUMBER, compute, first.needs.union(*(term.needs for term in rest)), node.text)

    def _call(self, node: Node) -> Term:
        name, text = node.value, node.text
        if name not in _FUNCTIONS:
            raise UsageError(
                f"There is no function {quoted(name)}; if it is part of a column's name, put the name in "
                f"backticks.\nThe functions are {listing(sorted(_FUNCTIONS), 30)}."
            )
        kind, required = _FUNCTIONS[name]
        terms = list(map(self._compile, node.children))
        extra = terms[1].literal if len(terms) > 1 else None
        if not (len(terms) == 1 and not required) and not (len(terms) == 2 and type(extra) is kind):
            second = "" if kind is None else ", 'text'" if kind is str else ", places"
            raise UsageError(f"Write it as {name}(column{second}).")
        term = terms[0]
        if name in _MATHS:
            return combine(NUMBER, text, lambda values: _finite(_MATHS[name](values)), number_of(term))
        if name == "round":
            places = int(np.clip(extra or 0, -300, 300))
            return combine(NUMBER, text, lambda values: _finite(np.round(values, places)), number_of(term))
        if name == "minutes":
            return combine(CLOCK, text, np.floor, clock_of(term))
        if name == "hour":
            return combine(NUMBER, text, lambda minutes: minutes // 60, clock_of(term))
        if name == "date":
            dates, keeps_time = self.dates.date_of(term, extra), times.has_time(extra or "")
            return combine(DATE, text, lambda days: days if keeps_time else days // times.DAY * times.DAY, dates)
        if name in _DATE_PARTS:
            part, dates = _DATE_PARTS[name], self.dates.date_of(term)
            return combine(NUMBER, text, lambda days: floats(part(times.as_timestamps(days)).cast(float)), dates)
        if name == "lower":
            return combine(TEXT, text, lambda texts: texts.str.to_lowercase(), text_of(term))
        if name in _SEARCHES:
            search, sought = _SEARCHES[name], composed(pl.Series([extra]))[0]

            def found(texts: pl.Series) -> Any:
                return search(composed(texts), sought).fill_null(False).to_numpy()

            return combine(CONDITION, text, found, text_of(term))
        missing = combine(CONDITION, text, _is_missing, term)
        return missing if name == "isna" else negation(missing)


def _as_written(values: Floats) -> Floats:
    """32-bit floats as the decimals that they print as, so that a stored 0.1 equals a typed one."""
    return floats(pl.Series(values).cast(pl.Float32).cast(pl.String).cast(pl.Float64))


def _finite(values: Any) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


def _is_missing(values: Any) -> Any:
    return values.is_null().to_numpy() if isinstance(values, pl.Series) else np.isnan(values)


@contextmanager
def _blamed(option: str, expression: str) -> Iterator[None]:
    try:
        yield
    except PcaError as error:
        raise type(error)(f"{option} {quoted(expression)}: {str(error).removeprefix(': ')}") from error
