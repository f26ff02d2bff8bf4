"""Loading a block: derive, filter and take out the chosen columns in one go, so that only those are parsed."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices
from pca_cli.engine.stream import Stream
from pca_cli.errors import PcaError
from pca_cli.read.layout.hints import describe_bad_cell
from pca_cli.recipe.doubts import DoubtCounts, Doubts, Watch, repeated_name_doubts
from pca_cli.recipe.expr.compiler import Compiler
from pca_cli.recipe.expr.conversions import number_of, presence_of
from pca_cli.recipe.expr.filters import Filter, Filtered
from pca_cli.recipe.expr.terms import CODED, Fault, Scope, Term, column_term
from pca_cli.recipe.levels import spelled_as_levels
from pca_cli.table.block import Block, UnreadableCells
from pca_cli.table.columns import Columns
from pca_cli.table.names import Names
from pca_cli.table.sample import NUMBER, TEXT
from pca_cli.table.source import ColumnRequest, Source, SourceBlock, table_of
from pca_cli.values.numbers import to_numbers
from pca_cli.values.text import as_text
from pca_cli.wording import argument, quoted


class Loaded(NamedTuple):
    """The columns that a block is to hold, by name. See `Block` for the forms."""

    values: Sequence[str]
    texts: Sequence[str] = ()
    numbers: Sequence[str] = ()
    levels: Sequence[str] = ()  # coded, with one spelling for each level
    keys: Sequence[str] = ()  # coded as they are
    counted: Sequence[str] = ()  # those of `values` whose cells are only counted, so that they may hold text
    weights: str | None = None
    fit_on: str | None = None
    # Columns that were left out for being empty of numbers at the start, in which a later number must not pass unseen.
    # Those that are nameless as well don't even pass through, so any later value counts.
    empty: Sequence[str] = ()
    nameless: Sequence[str] = ()
    passes_bad_cells: bool = False  # they are listed in `Block.unreadable`, instead of stopping the run
    labelled: Sequence[str] = ()  # those of `texts` and `levels` whose codes give way to their labels


class OpenTable(NamedTuple):
    """A table whose columns are known, derived ones too, and whose rows are yet to be read."""

    source: Source
    compiler: Compiler
    scan: Callable[[Loaded, Columns], Stream]

    @property
    def names(self) -> Names:
        return Names(self.compiler.columns.all, self.compiler.columns.table, self.source.vectors)


class Query:
    """Turns a source's blocks into those that a run needs. It holds no source, so it can be sent to another machine."""

    def __init__(
        self,
        source: Source,
        compiler: Compiler,
        filters: Sequence[Filter],
        loaded: Loaded,
        is_new_recipe: bool,
        skip_footer: int | None,
    ) -> None:
        self._filters, self._loaded = filters, loaded
        self._is_new_recipe, self._skip_footer = is_new_recipe, skip_footer
        self._declares, self._is_transposed = source.declares, bool(source.sample.options.transpose)
        may_be_computed = {
            name for name, kind in zip(source.columns.all, source.sample.kinds, strict=True) if kind == TEXT
        }
        may_be_computed.update(compiler.derived)

        def computed(name: str) -> Term | None:
            """Return the converter for this column, or None if the reader converts it."""
            if name not in may_be_computed:
                return None
            term = compiler.term(name, "--cols")
            if term.kind == TEXT and name in loaded.counted:
                return presence_of(term)
            return number_of(term) if name in compiler.derived or term.holds_truths else None

        self._computed = {name: term for name in loaded.values if (term := computed(name))}
        others = loaded.numbers if loaded.weights is None else [*loaded.numbers, loaded.weights]
        self._numbers = {name: computed(name) or column_term(name, NUMBER) for name in others}
        self._coded = {name: compiler.term(name, "") for name in (*loaded.keys, *loaded.levels)}
        self._levels = {name: compiler.key_column(name) for name in loaded.levels}
        self._derived_texts = {name: compiler.derived[name] for name in loaded.texts if name in compiler.derived}
        self._fit_on = [] if loaded.fit_on is None else [compiler.filter(loaded.fit_on, "--fit-on")]

        evaluated: tuple[Term | Filter, ...] = (
            *self._computed.values(),
            *self._numbers.values(),
            *filters,
            *self._fit_on,
        )
        needs = {need for each in evaluated for need in each.needs}
        needs |= {need for term in (*self._coded.values(), *self._derived_texts.values()) for need in term.coded_needs}
        self.parsed = [name for name in loaded.values if name not in self._computed]  # they lead a block's numbers
        self._number_places = _places([*self.parsed, *sorted(name for name, form in needs if form == NUMBER)])
        self._takes_float32 = not self._computed and all(form != NUMBER for _, form in needs)
        self._vectors = [name for name in loaded.texts if name in source.vectors and name not in compiler.columns.all]
        stored = (name for name in loaded.texts if name not in compiler.derived and name not in self._vectors)
        self._coded_places = _places(sorted(name for name, form in needs if form == CODED))
        self._watch = Watch(source, self.parsed, self._coded_places, loaded.empty)
        self._empty = [name for name in loaded.empty if name not in self._watch.texts]
        self._text_places = _places([*stored, *self._empty, *self._watch.texts])
        self._standing_doubts = Doubts()
        if not is_new_recipe:
            self._standing_doubts = repeated_name_doubts(source, [*self._number_places, *self._coded_places])

    def request(self, columns: Names) -> ColumnRequest:
        places = (self._number_places, self._text_places, self._coded_places)
        numbers, texts, coded = (columns.positions(each, "Each file needs the columns of the first") for each in places)
        return ColumnRequest(numbers, texts, coded, vectors=self._vectors, takes_float32=self._takes_float32)

    def run(self, read: SourceBlock) -> tuple[Block, Filtered]:
        """Return the rows that pass the filters, and what the filters did."""
        scope = Scope(
            len(read.lines),
            lambda name: read.numbers[:, self._number_places[name]],
            lambda name: read.coded[self._coded_places[name]],
        )
        filtered, derived = Filtered(self._filters, scope), self._derived_texts
        bad_cells, unreadable = self._bad_cells(read), None
        if bad_cells and self._loaded.passes_bad_cells:
            # A filter can't judge a cell that it can't read, so that row stays.
            filtered = Filtered(self._filters, scope, exempt=np.concatenate(filtered.standing(bad_cells)))
            bad_cells, unreadable = [], UnreadableCells.of(read, list(self._number_places))
        coded = {name: term.coded(scope) for name, term in self._coded.items()}
        for name, key in self._levels.items():
            coded[name] = spelled_as_levels(coded[name], key, read.origin)
        texts = {
            name: derived[name].series(scope) if name in derived else read.texts[self._text_places[name]]
            for name in self._loaded.texts
            if name not in read.vectors
        }
        for name in self._loaded.labelled:
            if name in texts:
                texts[name] = self._declares.labelled(name, texts[name])
            if name in coded:
                coded[name] = coded[name]._replace(values=self._declares.labelled(name, coded[name].values))
        block = Block(
            read.origin,
            read.lines,
            self._values(read, scope),
            texts=texts | dict(read.vectors),
            numbers={name: term.values(scope) for name, term in self._numbers.items()},
            coded=coded,
            may_fit=Filtered(self._fit_on, scope).passing if self._fit_on else None,
            unreadable=unreadable,
        ).counting_later(DoubtCounts, partial(self._doubts, read))
        self._refuse_faults(read, filtered, [*bad_cells, *self._late_values(read), *scope.faults])
        if any(filtered.dropped):
            block = block.take(filtered.passing)
        return block if self._loaded.weights is None else _weighted(block, self._loaded.weights), filtered

    def _doubts(self, read: SourceBlock) -> DoubtCounts:
        texts = {name: read.texts[self._text_places[name]] for name in self._watch.texts}
        coded = dict(zip(self._coded_places, read.coded, strict=True))
        raised = self._watch.doubts(read.numbers, texts, coded, read.origin.number_format)
        return DoubtCounts(self._standing_doubts + raised)

    def _values(self, read: SourceBlock, scope: Scope) -> Floats:
        names, parsed = self._loaded.values, read.numbers[:, : len(self.parsed)]
        if not self._computed:
            return parsed
        values = table_of(np.empty((len(names), scope.rows)).T)
        values[:, [name not in self._computed for name in names]] = parsed
        for place, name in enumerate(names):
            if name in self._computed:
                values[:, place] = self._computed[name].values(scope)
        return values

    def _refuse_faults(self, read: SourceBlock, filtered: Filtered, faults: list[Fault]) -> None:
        for refusal in read.refusals:
            if len(rows := filtered.standing([Fault(refusal.rows, refusal.columns, str)], has_text=False)[0]):
                raise PcaError(refusal.describe(rows))
        if found := filtered.first_fault(faults):
            row, fault = found
            place = read.origin.place(int(read.lines[row]), min(fault.columns, default=None))
            raise PcaError(f"{place}: {fault.describe(row)}")

    def _bad_cells(self, read: SourceBlock) -> list[Fault]:
        if (bad := read.bad) is None:
            return []
        names = list(self._number_places)

        def fault(column: int, cells: Indices) -> Fault:
            def describe(row: int) -> str:
                # --exclude only keeps a column out of the fit. A target, a weight or the like would still be read.
                can_exclude = self._is_new_recipe and column < len(self.parsed)
                text = describe_bad_cell(read, row, column, names[column], can_exclude, self._skip_footer)
                if self._is_transposed:
                    text += " If that column of the file is not a sample, name the samples with --samples."
                return text

            return Fault(bad.rows[cells], frozenset({names[column]}), describe)

        order = np.argsort(bad.columns, kind="stable")
        columns, starts = np.unique(bad.columns[order], return_index=True)
        return list(map(fault, columns.tolist(), np.split(order, starts[1:])))

    def _late_values(self, read: SourceBlock) -> list[Fault]:
        def fault(name: str, texts: pl.Series) -> Fault:
            values, words = to_numbers(texts, read.origin.number_format)
            rows = np.flatnonzero(~np.isnan(values))
            if name in self._loaded.nameless:
                rows = np.union1d(rows, words)
            problem = (
                "is in a column that was left out because it is empty at the start of the file.\n"
                f"Fit it by naming it in --cols, or leave it out with --exclude {argument(name)}. "
                "To settle all such columns, give --max-missing 0.5, which fits those that are at least half full."
            )
            return Fault(rows, frozenset({name}), lambda row: f"{quoted(texts[row])} {problem}")

        cells = ((name, read.texts[self._text_places[name]]) for name in self._empty)
        return [fault(name, as_text(texts)) for name, texts in cells if texts.null_count() < len(texts)]


def _places(names: Sequence[str]) -> dict[str, int]:
    return {name: place for place, name in enumerate(dict.fromkeys(names))}


def _weighted(block: Block, name: str) -> Block:
    weights, may_fit = block.numbers[name], block.may_fit
    if not weights.min(initial=0) >= 0:
        is_wrong, lacking = weights < 0, np.isnan(weights)
        is_wrong[lacking] = ~np.isnan(block.values[lacking]).any(axis=1)
        for row in np.flatnonzero(is_wrong if may_fit is None else is_wrong & may_fit)[:1].tolist():
            problem = "the weight is missing" if lacking[row] else f"the weight {weights[row]:g} is negative"
            raise PcaError(
                f"{block.origin.place(int(block.lines[row]), name)}: {problem}.\n"
                f"Fix the cell, or keep such rows out of the fit with --fit-on {argument(f'`{name}` >= 0')}."
            )
        weights = np.fmax(weights, 0)  # an incomplete row needs no weight
    if not (has_weight := weights > 0).all():
        may_fit = has_weight if may_fit is None else may_fit & has_weight
    return block._replace(weights=weights, may_fit=may_fit)
