"""The work on one part, decided once from the start of the input: derive, filter, choose and aggregate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.column_text import as_text
from pca_cli.errors import PcaError, argument, quoted
from pca_cli.expr.compiler import Compiler
from pca_cli.expr.conversions import number_of, presence_of
from pca_cli.expr.filters import Filter, Filtered
from pca_cli.expr.terms import CODED, Fault, Scope, Term
from pca_cli.steps.choice import Choice
from pca_cli.steps.group.grouping import Grouping, Partial
from pca_cli.table.blocks import BlockLoader, ColumnRequest, SourceBlock, table_of
from pca_cli.table.coded import CodedText
from pca_cli.table.hints import not_a_number
from pca_cli.table.names import Names
from pca_cli.table.numbers import Floats, Indices, NumberFormat, to_numbers
from pca_cli.table.rows import Rows, ShapeSpec, finish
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
        self._watched = choice.watched
        self._dropped = set() if grouping else set(choice.ignored) - set(carried)  # any value in these would be lost
        self._computed = {name: number_of(compiler.derived[name]) for name in self.inputs if name in compiler.derived}
        counted = grouping.only_counted if grouping else []
        for name in self.inputs:
            term = compiler.term(name, "--cols")
            if term.kind == TEXT and (name in counted or term.holds_truths):
                self._computed[name] = presence_of(term) if name in counted else number_of(term)
        self._keys = [compiler.term(name, "--group-by") for name in carried] if grouping else []
        self._carried: list[Term | str] = [] if grouping else [compiler.derived.get(name, name) for name in carried]

        needs = {need for term in (*self._computed.values(), *filters) for need in term.needs}
        needs |= {need for t in (*self._keys, *self._carried) if isinstance(t, Term) for need in t.coded_needs}
        numbers = [name for name in self.inputs if name not in self._computed]
        numbers += sorted(name for name, how in needs if how == NUMBER)
        texts = [*(each for each in self._carried if isinstance(each, str)), *self._watched]
        self.numbers = {name: place for place, name in enumerate(dict.fromkeys(numbers))}
        self._texts = {name: place for place, name in enumerate(dict.fromkeys(texts))}
        self._coded = {name: place for place, name in enumerate(sorted(name for name, how in needs if how == CODED))}

    def wanted(self, columns: Names) -> ColumnRequest:
        error_prefix = "Each file needs the columns of the first"
        numbers, texts, coded = (
            [columns.position(name, error_prefix) for name in names]
            for names in (self.numbers, self._texts, self._coded)
        )
        return ColumnRequest(numbers, texts, coded)

    def rows(self, part: BlockLoader, file: int) -> tuple[Tally, Rows]:
        """The rows that pass the filters. For a grouping, `carried` holds the keys."""
        block = part.load()
        if self._has_many_files:  # which may disagree on a column's type
            coded = [each._replace(values=as_text(each.values)) for each in block.coded]
            block = block._replace(texts=list(map(as_text, block.texts)), coded=coded)
        scope = Scope(
            len(block.lines),
            lambda name: block.numbers[:, self.numbers[name]],
            lambda name: block.coded[self._coded[name]],
        )
        filtered = Filtered(self.filters, scope)
        values = self._values(block, scope)
        carried = [block.texts[self._texts[c]] if isinstance(c, str) else c.series(scope) for c in self._carried]
        carried += [key.coded(scope).decoded() for key in self._keys]
        if found := filtered.first_fault([*self._bad_cells(block), *self._late_values(block), *scope.faults]):
            _refuse_fault(block, *found)
        passing, dropped = filtered.passing, filtered.dropped
        rows = Rows(values, carried, None, block.lines, block.origin).where(passing if sum(dropped) else None)
        ending = Ending.of(block, passing)
        marks = block.origin.number_format
        return Tally(file, marks, scope.rows, block.blank_rows, dropped, ending, Sentinels.of(rows.values)), rows

    def partial(self, part: BlockLoader, file: int) -> tuple[Tally, Partial]:
        assert self.grouping is not None
        tally, rows = self.rows(part, file)
        return tally, self.grouping.partial(list(map(CodedText.of, rows.carried)), rows.values, tally.number_format)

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

    def _late_values(self, block: SourceBlock) -> list[Fault]:
        def fault(name: str, texts: pl.Series) -> Fault:
            values, words = to_numbers(texts, block.origin.number_format)
            rows = np.union1d(np.flatnonzero(~np.isnan(values)), words if name in self._dropped else words[:0])
            problem = (
                "is in a column that was left out because it is empty at the start of the file.\n"
                f"Fit it by naming it in --cols, or leave it out with --exclude {argument(name)}."
            )
            return Fault(rows, frozenset({name}), lambda row: f"{quoted(texts[row])} {problem}")

        cells = ((name, block.texts[self._texts[name]]) for name in self._watched)
        return [fault(name, as_text(texts)) for name, texts in cells if texts.null_count() < len(texts)]


def _refuse_fault(block: SourceBlock, row: int, fault: Fault) -> None:
    place = block.origin.place(int(block.lines[row]), min(fault.columns, default=None))
    is_total = row == len(block.lines) - 1 and has_total_label(block, row)
    hint = "\nIf this is a totals row at the end, leave it out with --skip-footer 1." if is_total else ""
    raise PcaError(f"{place}: {fault.describe(row)}{hint}")
