"""Compiling --derive, --filter, --fit-on and --drop-time into terms, for the columns of one table."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import polars as pl

from pca_cli.arrays import Floats, Mask
from pca_cli.errors import PcaError, UsageError
from pca_cli.options import Detected
from pca_cli.recipe.expr import functions
from pca_cli.recipe.expr.comparisons import Comparer, all_of, any_of, negation
from pca_cli.recipe.expr.conversions import DateReader, are_truths, clock_of, number_of
from pca_cli.recipe.expr.filters import Filter
from pca_cli.recipe.expr.keys import KeyColumn
from pca_cli.recipe.expr.syntax import Node, parse, parse_assignment
from pca_cli.recipe.expr.terms import CONDITION, Derivations, Scope, Term, column_term, combine, literal_term
from pca_cli.table.coded import CodedText
from pca_cli.table.names import Names, fold
from pca_cli.table.sample import EMPTY, NUMBER, TEXT
from pca_cli.table.source import Source
from pca_cli.values import clocks
from pca_cli.values.numbers import NumberFormat, floats
from pca_cli.values.text import as_text
from pca_cli.wording import quoted


class Compiler:
    """A table's columns, to which derived ones are added.

    The source's first rows give each column's kind and date format, unless `detected` has them from a saved model.
    """

    def __init__(self, source: Source, detected: Detected) -> None:
        # The texts that the reader makes null. One in lower case stands for any case.
        marks = NumberFormat(na=source.sample.options.na).missing_in_text
        if detected.bare_na or source.sample.uses_na:
            marks.append("NA")
        self.columns = source.columns
        self.head = _first_rows(source, marks)
        self.dates = DateReader(self.head, detected.date_formats)
        self.derived: dict[str, Term] = {}
        self.kinds_used: dict[str, str] = {}  # to be saved in the model
        self._source = source
        self._saved_kinds = {fold(name): kind for name, kind in detected.kinds.items()}
        self._derivations = Derivations()
        self._filter_comparer = Comparer(self.head, self.dates, source.declares, marks, keeps_missing=False)
        self._derive_comparer = Comparer(self.head, self.dates, source.declares, marks, keeps_missing=True)

    def term(self, name: str, error_prefix: str) -> Term:
        position = self.columns.position(name, error_prefix)
        if (name := self.columns.all[position]) in self.derived:
            return self.derived[name]
        kind = self._saved_kinds.get(fold(name)) or self._source.sample.kinds[position]
        if kind != EMPTY:
            self.kinds_used[name] = kind
        term = column_term(name, kind)
        if kind == NUMBER and position in self._source.single_precision:
            return combine(NUMBER, name, _as_printed, term)._replace(column=name)
        return term._replace(holds_truths=kind == TEXT and are_truths(self.head.coded(name).decoded()))

    def key_column(self, name: str) -> KeyColumn:
        """Describe how the cells of a column become the keys of groups, or the levels of a category."""
        term = self.term(name, "")
        first_keys = as_text(term.coded(self.head).values).drop_nulls()
        return KeyColumn(term.kind == NUMBER, term.column in self._source.declares.texts, self._source.name, first_keys)

    def derive(self, assignment: str) -> None:
        name, node = parse_assignment(assignment)
        with _naming("--derive", assignment):
            term = self._compile(node, self._derive_comparer)
        if name not in self.columns.all:
            self.columns = Names([*self.columns.all, name], self.columns.table)
        self.derived[name] = term if term.column is not None else self._derivations.add(name, term)

    def filter(self, expression: str, option: str = "--filter") -> Filter:
        nodes, tests, comparer = [parse(expression, option)], [], self._filter_comparer
        with _naming(option, expression):
            while nodes:
                if (node := nodes.pop()).kind == "and":
                    nodes += reversed(node.children)
                else:
                    tests.append(comparer.condition_of(self._compile(node, comparer)))
        return Filter(f"{option} {quoted(expression)}", tests)

    def drop_time(self, window: str) -> Filter:
        name, _, span = window.rpartition("=")
        ends = [clocks.clock_literal(end.strip()) for end in re.split("[-–—]", span)]
        if not name or len(ends) != 2 or ends[0] is None or ends[1] is None or ends[0] == ends[1]:
            raise UsageError(f"--drop-time {quoted(window)}: write it as COLUMN=00:30-04:30, with two different times.")
        start, stop = ends[0], ends[1]

        def is_outside(minutes: Floats) -> Mask:
            minutes = minutes % clocks.MINUTES_A_DAY
            return ~((minutes >= start) & (minutes < stop) if start < stop else (minutes >= start) | (minutes < stop))

        clock = clock_of(self.term(name.strip().strip("`"), "--drop-time"))
        return Filter(f"--drop-time {quoted(window)}", [combine(CONDITION, window, is_outside, clock)])

    def _compile(self, node: Node, comparer: Comparer) -> Term:
        if node.kind == "literal":
            return literal_term(node.value, node.text)
        if node.kind == "name":
            return self.term(node.value, "")
        if node.kind == "compare":
            pairs = zip(node.children, node.value, node.children[1:], strict=False)
            return all_of([self._compare(*pair, node.text, comparer) for pair in pairs], node.text)
        if node.kind == "list":
            raise UsageError(f"The list {quoted(node.text)} can only follow `in` or `not in`.")
        if node.kind == "call":
            functions.require_function(node.value)
        terms = [self._compile(child, comparer) for child in node.children]
        if node.kind == "call":
            return functions.call(node.value, terms, node.text, self.dates, comparer)
        if node.kind == "arithmetic":
            return functions.arithmetic(node.value, terms, node.text)
        if node.kind in ("negate", "plus"):
            sign, term = -1.0 if node.kind == "negate" else 1.0, number_of(terms[0])
            if term.literal is not None:
                return literal_term(sign * term.literal, node.text)
            return combine(NUMBER, node.text, lambda values: sign * values, term)
        tests = list(map(comparer.condition_of, terms))
        if node.kind == "not":
            return negation(tests[0])
        return all_of(tests, node.text) if node.kind == "and" else any_of(tests, node.text)

    def _compare(self, left: Node, symbol: str, right: Node, text: str, comparer: Comparer) -> Term:
        is_membership, term = symbol in ("in", "not in"), self._compile(left, comparer)
        if right.kind != "list" and not is_membership:
            if term.kind == TEXT and right.kind == "name" and self.columns.find(right.value) is None:
                raise PcaError(f"There is no column {quoted(right.value)}.\nIf it is text, put it in quotes.")
            return comparer.compare(term, symbol, self._compile(right, comparer), text)
        if right.kind not in ("list", "literal") or not (is_membership or symbol in ("==", "!=")):
            raise UsageError("`in` takes a list, as in x in [1, 2]. To search text, use contains(name, 'x').")
        items = [self._compile(item, comparer) for item in (right.children if right.kind == "list" else [right])]
        found = comparer.among(term, items, text)
        return negation(found) if symbol in ("not in", "!=") else found


def _first_rows(source: Source, missing_marks: Sequence[str]) -> Scope:
    sample, columns = source.sample, source.columns

    @cache
    def coded(name: str) -> CodedText:
        cells = sample.column(columns.position(name, ""))
        return CodedText.of(cells.set(cells.is_in(["", *missing_marks]), None), missing_marks)

    return Scope(sample.rows, lambda name: sample.values[:, columns.position(name, "")], coded)


def _as_printed(values: Floats) -> Floats:
    """Widen 32-bit floats to the decimals that they print as, so that a stored 0.1 equals the 0.1 of an expression."""
    return floats(pl.Series(values).cast(pl.Float32).cast(pl.String).cast(pl.Float64))


@contextmanager
def _naming(option: str, expression: str) -> Iterator[None]:
    """Start the message of any error with the option and its expression."""
    try:
        yield
    except PcaError as error:
        raise type(error)(f"{option} {quoted(expression)}: {str(error).removeprefix(': ')}") from error
