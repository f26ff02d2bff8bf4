"""A typed table as a source."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import filterfalse

import numpy as np
import polars as pl

from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.formats.text.source import name_columns, renaming_notes
from pca_cli.read.formats.typed.loader import TypedLoader, true_numbers
from pca_cli.read.formats.typed.table import TypedBlock, TypedTable
from pca_cli.read.formats.typed.vector_columns import with_vectors_expanded
from pca_cli.read.layout.footers import count_footer_rows
from pca_cli.read.layout.notation import settle
from pca_cli.table import sizes
from pca_cli.table.names import Names
from pca_cli.table.sample import Sample
from pca_cli.table.source import BlockLoader, ColumnRequest, Origin, Runner, Source
from pca_cli.values.text import as_text
from pca_cli.wording import counted


class TypedSource(Source):
    def __init__(self, table: TypedTable, name: str, options: ReadOptions, detected: Detected) -> None:
        sizes.refuse_many_columns(len(table.names), name)
        if not table.names:
            raise PcaError(f"{name} has no columns.")
        self._table, vectors = with_vectors_expanded(table, name)
        self._stored, self._options = table, options
        self._footer_rows = detected.footer_rows if options.skip_footer is None else options.skip_footer
        # A model's saved footer skips only those rows that aren't ordinary data.
        self._judges_footer = options.skip_footer is None and detected.footer_rows > 0
        self._origin: Origin | None = None
        width, types = len(self._table.names), self._table.types
        if not table.has_header and detected.width not in (None, width) and not options.transpose:
            raise PcaError(
                f"{name} has {counted(width, 'column')}, but {detected.width:,} were expected.\n"
                "An array's columns have no names, so they must be the same ones, in the same order."
            )

        self.name = name
        self.detected = detected
        self.declares = table.declares
        self.in_memory = table.in_memory
        self.is_bare_matrix = table.is_bare_matrix
        self.vectors = vectors
        self.single_precision = set(types.single_precision)
        self.row_names, self.nameless, names, self.repeated_names = name_columns(
            list(map(str.strip, self._table.names)), width
        )
        self.row_names |= {*types.row_names, *range(width - table.index_levels, width)}
        self.index_columns = names[width - table.index_levels :]
        self.columns = Names(names, name)
        self.notes = [self._description(), *table.notes, *renaming_notes(self.repeated_names)]
        self.warnings = list(table.warnings)

        rows = None if table.rows is None else max(0, table.rows - (options.skip_footer or 0))
        head_rows = sizes.head_rows(width)
        head = self._table.head(head_rows)
        self.sample = self._sample(head, slice(head_rows if rows is None else min(rows, head_rows)))
        self.whole = self.sample.rows == rows
        self.known_rows = None if self._judges_footer else rows

    @property
    def has_paused(self) -> bool:
        return self._stored.has_paused

    def loaders(self, request: ColumnRequest) -> Iterator[BlockLoader]:
        rows = sizes.rows_per_block(len(self.columns))
        if self.in_memory and len(self.columns) <= sizes.MANY_COLUMNS:
            rows *= 2  # With nothing to parse, a block's fixed costs would keep the threads waiting for the GIL.
        return self._loaders(request, self._table.blocks(self._positions(request), rows))

    def remote_loaders(self, path: str, request: ColumnRequest, runner: Runner) -> Iterator[BlockLoader]:
        if not self._stored.is_splittable:
            return super().remote_loaders(path, request, runner)
        return self._loaders(request, self._table.remote_blocks(self._positions(request)))

    def _loaders(self, request: ColumnRequest, blocks: Iterator[TypedBlock]) -> Iterator[BlockLoader]:
        origin, types = self._settled_origin(request), self._table.types
        return (TypedLoader(origin, request, types, block, rows) for block, rows in self._without_footer(blocks))

    def _positions(self, request: ColumnRequest) -> Sequence[int]:
        if self._judges_footer:  # any column may hold the word Total
            return range(len(self.columns))
        in_vectors = (self.vectors[name][0] for name in request.vectors)
        return sorted({*request.numbers, *request.texts, *request.coded, *in_vectors})

    def _without_footer(self, blocks: Iterator[TypedBlock]) -> Iterator[tuple[TypedBlock, int]]:
        """Each block, and how many of its rows come before the footer."""
        held: deque[TypedBlock] = deque()
        rows = 0
        for block in blocks:
            held.append(block)
            rows += len(block.lines)
            while held and rows - len(held[0].lines) >= self._footer_rows:
                first = held.popleft()
                rows -= len(first.lines)
                yield first, len(first.lines)
        footer = min(rows, self._footer_rows)
        if footer and self._judges_footer:
            last = self._sample([block.opened() for block in held], slice(rows - footer, rows))
            footer = count_footer_rows(last, self.sample)
            if footer and (note := f"{self.name}: {counted(footer, 'row')} skipped at the end") not in self.notes:
                self.notes.append(note)
        rows -= footer
        for block in held:
            if rows > 0:
                yield block, min(rows, len(block.lines))
            rows -= len(block.lines)

    def _settled_origin(self, request: ColumnRequest) -> Origin:
        """Numbers that are stored as text need a number format, as they do in a CSV."""
        if self._origin is None:
            settled = settle(self.sample, self.columns.all, request.numbers, self._options, self.detected, self.name)
            self.notes[0] += settled.description
            self.notes += settled.notes
            self.assumes_points = settled.assumes_points
            self.detected = settled.detected
            if not self._table.has_header and not self._options.transpose:
                self.detected = self.detected.replace(width=len(self.columns))
            self._origin = Origin(self.name, self._table.unit, settled.number_format, locate=self._table.locate)
        return self._origin

    def _sample(self, blocks: Sequence[TypedBlock], rows: slice) -> Sample:
        types, positions = self._table.types, range(len(self.columns))
        if not blocks:
            return Sample.typed(np.empty((0, len(positions))), {}, self._options)
        matrices = [true_numbers(block, positions, types)[: rows.stop] for block in blocks]
        numbers = (matrices[0] if len(matrices) == 1 else np.vstack(matrices))[rows]
        others = list(filterfalse(types.numbers.__contains__, positions))
        texts = {}
        for position, *columns in zip(others, *(block.series(others) for block in blocks if others), strict=True):
            text = pl.concat([as_text(column.head(rows.stop)).alias("") for column in columns])[rows]
            texts[position] = text.set(pl.Series(~np.isnan(numbers[:, position])), None)
        return Sample.typed(numbers, texts, self._options, types.categories)

    def _description(self) -> str:
        facts = [counted(len(self.columns) - len(self.index_columns), "column")]
        facts += [f"{name} read as a vector of {len(positions):,}" for name, positions in self.vectors.items()]
        if self._table.rows is not None:
            facts.append(counted(self._table.rows, "row"))
        if self._options.skip_footer:
            facts.append(f"{counted(self._options.skip_footer, 'row')} skipped at the end")
        return f"{self.name}: {', '.join(facts)}"
