"""The work on one part, decided once from the start of the input: derive, filter, choose and aggregate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.column_text import as_text
from pca_cli.errors import PcaError, argument, quoted
from pca_cli.expr.compiler import Compiler, Filter
from pca_cli.expr.terms import Fault, Scope, Term, combine, number_of, text_of, truth_of
from pca_cli.steps.choice import Choice
from pca_cli.steps.group.aggregates import Partial
from pca_cli.steps.group.grouping import Grouping
from pca_cli.table.blocks import BlockLoader, ColumnRequest, SourceBlock, table_of
from pca_cli.table.names import Names
from pca_cli.table.numbers import Floats, Indices, Mask, NumberFormat, not_a_number, to_numbers
from pca_cli.table.rows import Rows, ShapeSpec, filter_all, finish, rows_of
from pca_cli.table.sample import NUMBER, TEXT
from pca_cli.table.sentinels import Sentinels
from pca_cli.table.suspects import Ending, has_total_label


class Tally(NamedTuple):
    """What became of one part's rows."""

    file: int  # which of the inputs it came from
    number_format: NumberFormat
    read: int
    blank: int
    dropped: list[int]  # by each filter, of the rows that passed those before it
    ending: Ending | None
    sentinels: Sentinels


class Gaps(NamedTuple):
    rows: int
    incomplete: int
    by_column: Indices | None


class Plan:
    """It holds nothing but names and functions, so it can be sent to another machine."""

    def __init__(
        self,
        compiler: Compiler,
        filters: list[Filter],
        choice: Choice,
        carried: Sequence[str],
        grouping: Grouping | None,
        spec: ShapeSpec,
        has_many_files: bool,
        can_exclude: bool,
    ) -> None:
        self.filters = filters
        self.grouping = grouping
        self.spec = spec
        self.inputs = choice.inputs if grouping is None else grouping.columns
        self._has_many_files = has_many_files
        self._can_exclude = can_exclude
        self._steps = compiler.steps
        self._watched = choice.watched
        self._dropped = set() if grouping else set(choice.ignored) - set(carried)  # any value in these would be lost
        self._computed = {name: number_of(compiler.derived[name]) for name in self.inputs if name in compiler.derived}
        for name in set(self.inputs).intersection(compiler.truth_columns) - set(compiler.derived):
            self._computed[name] = truth_of(compiler.term(name, "--cols"))
        for name in _only_counted(grouping):
            if (term := compiler.term(name, "--cols")).kind == TEXT:
                present = combine(NUMBER, name, lambda texts: np.where(texts.is_null(), np.nan, 1.0), text_of(term))
                self._computed[name] = present
        self._carried: list[Term | str] = [compiler.derived.get(name, name) for name in carried]

        terms = [*self._steps, *self._computed.values(), *(test for each in filters for test in each.tests)]
        needs = sorted(need for term in terms for need in term.needs)
        numbers = [name for name in self.inputs if name not in self._computed]
        numbers += [name for name, kind in needs if kind == NUMBER]
        texts = [each if isinstance(each, str) else each.column for each in self._carried]
        texts += [*self._watched, *(name for name, kind in needs if kind == TEXT)]
        self.numbers = {name: place for place, name in enumerate(dict.fromkeys(numbers))}
        self._texts = {name: place for place, name in enumerate(dict.fromkeys(filter(None, texts)))}

    def wanted(self, columns: Names) -> ColumnRequest:
        error_prefix = "Each file needs the columns of the first"
        numbers, texts = (
            [columns.position(name, error_prefix) for name in names] for names in (self.numbers, self._texts)
        )
        return ColumnRequest(numbers, texts)

    def rows(self, part: BlockLoader, file: int) -> tuple[Tally, Rows]:
        """The rows that pass the filters. For a grouping, `carried` holds the keys."""
        block = part.load()
        if self._has_many_files:  # which may disagree on a column's type
            block = block._replace(texts=list(map(as_text, block.texts)))
        scope = Scope(
            len(block.lines),
            lambda name: block.numbers[:, self.numbers[name]],
            lambda name: block.texts[self._texts[name]],
        )
        for step in self._steps:
            step.values(scope)
        outcomes = [[(test, test.values(scope)) for test in each.tests] for each in self.filters]
        values = self._values(block, scope)
        carried = [scope.text(each) if isinstance(each, str) else each.series(scope) for each in self._carried]
        if faults := [*self._bad_cells(block), *self._late_values(block, scope), *scope.faults]:
            _refuse_faults(block, faults, [outcome for tests in outcomes for outcome in tests])

        passing, dropped = np.ones(scope.rows, np.bool_), list[int]()
        for tests in outcomes:
            for _, passed in tests:
                passing &= passed
            dropped.append(scope.rows - sum(dropped) - int(np.count_nonzero(passing)))
        rows = Rows(values, carried, None, block.lines, block.origin)
        if sum(dropped):
            rows = Rows(
                rows_of(values, passing),
                filter_all(carried, passing),
                None,
                block.lines[passing],
                block.origin,
            )
        ending = Ending.of(block, passing)
        marks = block.origin.number_format
        return Tally(file, marks, scope.rows, block.blank_rows, dropped, ending, Sentinels.of(rows.values)), rows

    def partial(self, part: BlockLoader, file: int) -> tuple[Tally, Partial]:
        assert self.grouping is not None
        tally, rows = self.rows(part, file)
        return tally, self.grouping.partial(rows.carried, rows.values, tally.number_format)

    def finish(self, rows: Rows, columns: list[str]) -> tuple[Gaps, Rows]:
        rows, by_column = finish(rows, self.spec, columns)
        return Gaps(len(rows.lines), rows.count_incomplete, by_column), rows

    def _values(self, block: SourceBlock, scope: Scope) -> Floats:
        if not self._computed:
            return block.numbers[:, : len(self.inputs)]
        values = table_of(np.empty((len(self.inputs), scope.rows)).T)
        read = [place for place, name in enumerate(self.inputs) if name not in self._computed]
        values[:, read] = block.numbers[:, : len(read)]
        for name, term in self._computed.items():
            values[:, self.inputs.index(name)] = term.values(scope)
        return values

    def _bad_cells(self, block: SourceBlock) -> list[Fault]:
        if (bad := block.bad) is None:
            return []
        names = list(self.numbers)

        def fault(column: int, cells: Indices) -> Fault:
            def describe(row: int) -> str:
                text = bad.texts[int(cells[bad.rows[cells] == row][0])]
                problem = not_a_number(text, names[column] if self._can_exclude else None, block.origin.number_format)
                is_wordy = not text.lstrip("(-+").rstrip(")-")[:1].isdigit()
                if is_wordy and np.count_nonzero(bad.rows == row) * 2 > max(2, len(names)):
                    is_first = block.lines[row] == block.origin.first_row
                    kind = "units, or more of the header" if is_first else "a note or a repeated header"
                    problem += f"\nMost of this row is text. If it is {kind}, remove it or drop it with --filter"
                    problem += "." if is_first else ", or with --skip-footer at the end of the file."
                return problem

            return Fault(bad.rows[cells], frozenset({names[column]}), describe)

        order = np.argsort(bad.columns, kind="stable")
        columns, starts = np.unique(bad.columns[order], return_index=True)
        return list(map(fault, columns.tolist(), np.split(order, starts[1:])))

    def _late_values(self, block: SourceBlock, scope: Scope) -> list[Fault]:
        def fault(name: str, texts: pl.Series) -> Fault:
            values, words = to_numbers(texts, block.origin.number_format)
            rows = np.union1d(np.flatnonzero(~np.isnan(values)), words if name in self._dropped else words[:0])
            problem = (
                "is in a column that was left out because it is empty at the start of the file.\n"
                f"Fit it by naming it in --cols, or leave it out with --exclude {argument(name)}."
            )
            return Fault(rows, frozenset({name}), lambda row: f"{quoted(texts[row])} {problem}")

        cells = ((name, scope.text(name)) for name in self._watched)
        return [fault(name, as_text(texts)) for name, texts in cells if texts.null_count() < len(texts)]


def _only_counted(grouping: Grouping | None) -> list[str]:
    """Columns whose cells are only counted, which text can be too."""
    if grouping is None:
        return []
    otherwise = {measure.column for measure in grouping.measures if measure.function != "count"}
    return [name for place, name in enumerate(grouping.columns) if place not in otherwise]


def _refuse_faults(block: SourceBlock, faults: list[Fault], outcomes: list[tuple[Term, Mask]]) -> None:
    """Raise the first fault in a row that no filter drops on the strength of its sound cells."""
    dropped = np.zeros(len(block.lines), np.bool_)
    for test, passed in outcomes:
        fails, columns = ~passed, test.columns
        for fault in faults:
            if fault.columns & columns:
                fails[fault.rows] = False
        dropped |= fails
    standing = [(int(rows.min()), fault) for fault in faults if len(rows := fault.rows[~dropped[fault.rows]])]
    if standing:
        row, fault = min(standing, key=lambda each: each[0])
        place = block.origin.place(int(block.lines[row]), min(fault.columns, default=None))
        is_total = row == len(block.lines) - 1 and has_total_label(block, row)
        hint = "\nIf this is a totals row at the end, leave it out with --skip-footer 1." if is_total else ""
        raise PcaError(f"{place}: {fault.describe(row)}{hint}")
