"""One file as a source. Whatever the format, its names, saved width, number marks and notes are settled here."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.formats.raw import TYPED, RawTable
from pca_cli.read.layout.notation import check_assumed_points, percent_factors, settle
from pca_cli.read.layout.start import TableMargins
from pca_cli.table.names import Names, unique
from pca_cli.table.source import BlockLoader, ColumnRequest, Notation, Runner, Source, SourceBlock
from pca_cli.wording import counted, listing

ROW_NAMES = "row"


class FileSource(Source):
    def __init__(self, table: RawTable, margins: TableMargins, options: ReadOptions) -> None:
        self.table, self.margins, self._options = table, margins, options
        self.name, self.sample, self.whole = table.name, table.sample, table.whole
        self.declares, self.known_rows, self.preamble = table.declares, table.known_rows, table.preamble
        self.in_memory, self.is_bare_matrix = table.in_memory, table.is_bare_matrix
        self.single_precision, self.vectors = table.single_precision, table.vectors
        self.detected = self._with_width(margins.detected)

        width = table.sample.width
        self.nameless = {position for position, name in enumerate(table.header) if not name}
        names = [name or f"c{position}" for position, name in enumerate(table.header or [""] * width, 1)]
        if 0 in self.nameless:
            names[0] = ROW_NAMES
        names, self.repeated_names = unique(names)
        self.columns = Names(names, self.name)
        self.index_columns = names[width - table.index_levels :]
        self.row_names = {*table.row_names, *(self.nameless & {0}), *range(width - table.index_levels, width)}

        self.notes = [self._description(), *margins.notes, *table.notes]
        if self.repeated_names:
            self.notes.append(f"repeated column names got a suffix: {listing(self.repeated_names)}")
        self.warnings = [*margins.warnings, *table.warnings]
        self._notations: dict[tuple[int, ...], Notation] = {}

    @property
    def has_paused(self) -> bool:
        return self.table.has_paused

    def notation(self, request: ColumnRequest) -> Notation:
        if (columns := tuple(request.numbers)) not in self._notations:
            self._notations[columns] = settle(self.table, self.columns.all, columns, self._options, self.detected)
        return self._notations[columns]

    def loaders(self, request: ColumnRequest) -> Iterator[BlockLoader]:
        return self._finished(self.table.loaders(request, self.notation(request).number_format), request)

    def remote_loaders(self, path: str, request: ColumnRequest, runner: Runner) -> Iterator[BlockLoader]:
        number_format = self.notation(request).number_format
        return self._finished(self.table.remote_loaders(path, request, number_format, runner), request)

    def _finished(self, loaders: Iterator[BlockLoader], request: ColumnRequest) -> Iterator[BlockLoader]:
        """Make the loaders check unproven decimal points and convert percentages, if the file needs either."""
        names, notation = [self.columns.all[at] for at in request.numbers], self.notation(request)
        if notation.assumes_points and not self.whole:
            with_points = self.sample.take_columns(request.numbers).has_points.tolist()
            loaders = (_PointChecker(loader, request.numbers, names, with_points) for loader in loaders)
        if factors := percent_factors(self.table, request.numbers, names, notation, self.detected):
            loaders = (_Rescaler(loader, factors) for loader in loaders)
        return loaders

    def _with_width(self, detected: Detected) -> Detected:
        """Check the width of a table without names against an earlier table's, and record it for later ones."""
        width, is_typed = self.sample.width, self.table.dialect == TYPED
        if self.table.header and self.table.has_own_names:
            return detected if is_typed else detected.replace(width=None)
        if is_typed and self._options.transpose:
            return detected
        if detected.width not in (None, width):
            raise PcaError(
                f"{self.name} has no header and {counted(width, 'column')}, but the first table had "
                f"{detected.width:,}.\nWithout names, the columns must be the same ones, in the same order."
            )
        return detected.replace(width=width)

    def _description(self) -> str:
        margins, facts = self.margins, list(self.table.facts)
        if margins.rows_above:
            facts.append(f"{counted(margins.rows_above, margins.unit)} skipped above the table")
        if self.table.dialect != TYPED:
            facts.append(f"header on {margins.unit} {margins.rows_above + 1}" if self.table.header else "no header")
            if self.row_names:
                facts.append("row names in the first column")
        if self._options.skip_footer:
            facts.append(f"{counted(self._options.skip_footer, 'row')} skipped at the end")
        return f"{self.name}: {', '.join(facts)}"


class _PointChecker(NamedTuple):
    loader: Any
    columns: Sequence[int]
    names: Sequence[str]
    with_points: Sequence[bool]  # at the start of the file

    def with_request(self, request: ColumnRequest) -> BlockLoader:
        """Return a loader of the same rows as text, which needs no check."""
        loader: BlockLoader = self.loader.with_request(request)
        return loader

    def load(self) -> SourceBlock:
        as_written = self.with_request(ColumnRequest((), self.columns))
        return check_assumed_points(
            self.loader.load(), as_written, self.loader.count_in_text, self.names, self.with_points
        )


class _Rescaler(NamedTuple):
    loader: BlockLoader
    factors: dict[int, float]  # by place among the number columns

    def load(self) -> SourceBlock:
        block = self.loader.load()
        numbers = block.numbers.astype(np.float64)
        numbers[:, list(self.factors)] *= list(self.factors.values())
        return block._replace(numbers=numbers)
