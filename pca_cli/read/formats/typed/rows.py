"""The rows of a typed table, with its vectors expanded and its footer cut off."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np
import polars as pl

from pca_cli.errors import PcaError
from pca_cli.options import ReadOptions
from pca_cli.read.formats.raw import TYPED, Footer, RawTable
from pca_cli.read.formats.typed.loader import TypedLoader, columns_with_text, true_numbers
from pca_cli.read.formats.typed.table import TypedBlock, TypedTable
from pca_cli.read.formats.typed.vector_columns import with_vectors_expanded
from pca_cli.table import sizes
from pca_cli.table.sample import Form, Sample
from pca_cli.table.source import BlockLoader, ColumnRequest, Origin, Runner
from pca_cli.values.numbers import NumberFormat
from pca_cli.values.text import as_text
from pca_cli.wording import counted


class TypedRows(RawTable):
    dialect = TYPED

    def __init__(self, table: TypedTable, name: str, options: ReadOptions, footer: Footer) -> None:
        sizes.refuse_many_columns(len(table.names), name)
        if not table.names:
            raise PcaError(f"{name} has no columns.")
        self._table, self.vectors = with_vectors_expanded(table, name)
        self._stored, self._options, self._footer = table, options, footer
        self._width, types = len(self._table.names), self._table.types

        self.name, self.declares, self.notes, self.warnings = name, table.declares, table.notes, table.warnings
        self.in_memory, self.is_bare_matrix = table.in_memory, table.is_bare_matrix
        self.header, self.has_own_names = list(map(str.strip, self._table.names)), table.has_header
        self.single_precision, self.row_names = set(types.single_precision), set(types.row_names)
        self.index_levels = table.index_levels
        self.facts = [counted(self._width - table.index_levels, "column")]
        self.facts += [f"{column} read as a vector of {len(positions):,}" for column, positions in self.vectors.items()]
        if table.rows is not None:
            self.facts.append(counted(table.rows, "row"))

        rows = None if table.rows is None else max(0, table.rows - (options.skip_footer or 0))
        head_rows = sizes.head_rows(self._width, table.text_bytes)
        head = self._table.head(head_rows)
        self.sample = self._sample(head, slice(head_rows if rows is None else min(rows, head_rows)))
        self.whole = self.sample.rows == rows
        self.known_rows = rows if footer.judge is None else None

    @property
    def has_paused(self) -> bool:
        return self._stored.has_paused

    def loaders(self, request: ColumnRequest, number_format: NumberFormat) -> Iterator[BlockLoader]:
        rows = sizes.rows_per_block(self._width)
        if self._stays_float32(request):
            # The cells are half the size, and each block has a large matrix to add.
            rows = 4 * rows if self.in_memory else 3 * rows // 2
        elif self.in_memory and self._width <= sizes.MANY_COLUMNS:
            rows *= 2  # With nothing to parse, a block's fixed costs would keep the threads waiting for the GIL.
        rows = sizes.rows_with_text(rows, self._text_bytes([*request.texts, *request.coded]))
        return self._loaders(request, number_format, self._table.blocks(self._positions(request), rows))

    def remote_loaders(
        self, path: str, request: ColumnRequest, number_format: NumberFormat, runner: Runner
    ) -> Iterator[BlockLoader]:
        if not self._stored.is_splittable:
            return super().remote_loaders(path, request, number_format, runner)
        return self._loaders(request, number_format, self._table.remote_blocks(self._positions(request)))

    def _loaders(
        self, request: ColumnRequest, number_format: NumberFormat, blocks: Iterator[TypedBlock]
    ) -> Iterator[BlockLoader]:
        origin, types = Origin(self.name, self._table.unit, number_format, locate=self._table.locate), self._table.types
        request = request._replace(takes_float32=self._stays_float32(request))
        return (TypedLoader(origin, request, types, block, rows) for block, rows in self._without_footer(blocks))

    def _text_bytes(self, positions: Sequence[int]) -> float:
        """Return the mean length of a sampled row's text in these columns."""
        columns = self.sample.take_columns(positions)
        is_text = columns.forms == Form.TEXT
        return columns.texts(is_text).estimated_size() / columns.rows if is_text.any() else 0

    def _stays_float32(self, request: ColumnRequest) -> bool:
        is_large = sizes.gains_by_float32(self._table.rows, len(request.numbers))
        return request.takes_float32 and is_large and self.single_precision >= set(request.numbers)

    def _positions(self, request: ColumnRequest) -> Sequence[int]:
        if self._footer.judge is not None:  # any column may hold the word Total
            return range(self._width)
        in_vectors = (self.vectors[name][0] for name in request.vectors)
        return sorted({*request.numbers, *request.texts, *request.coded, *in_vectors})

    def _without_footer(self, blocks: Iterator[TypedBlock]) -> Iterator[tuple[TypedBlock, int]]:
        """Yield each block, and how many of its rows come before the footer."""
        held: deque[TypedBlock] = deque()
        rows = 0
        for block in blocks:
            held.append(block)
            rows += len(block.lines)
            while held and rows - len(held[0].lines) >= self._footer.most_rows:
                first = held.popleft()
                rows -= len(first.lines)
                yield first, len(first.lines)
        footer = min(rows, self._footer.most_rows)
        if footer and self._footer.judge is not None:
            last = self._sample([block.opened() for block in held], slice(rows - footer, rows))
            footer = self._footer.judge(last, self.sample)
        rows -= footer
        for block in held:
            if rows > 0:
                yield block, min(rows, len(block.lines))
            rows -= len(block.lines)

    def _sample(self, blocks: Sequence[TypedBlock], rows: slice) -> Sample:
        types, positions = self._table.types, range(self._width)
        if not blocks:
            return Sample.typed(np.empty((0, len(positions))), {}, self._options)
        matrices = [true_numbers(block, positions, types, rows.stop) for block in blocks]
        numbers = (matrices[0] if len(matrices) == 1 else np.vstack(matrices))[rows]
        with_text = map(columns_with_text, blocks, repeat(positions), repeat(types), matrices)
        others = sorted(set().union(*with_text))
        texts = {}
        for position, *columns in zip(others, *(block.series(others) for block in blocks if others), strict=True):
            text = pl.concat([as_text(column.head(rows.stop)).alias("") for column in columns])[rows]
            texts[position] = text.set(pl.Series(~np.isnan(numbers[:, position])), None)
        return Sample.typed(numbers, texts, self._options, types.categories)
