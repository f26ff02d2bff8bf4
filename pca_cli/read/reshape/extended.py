"""A source with more columns than its file has: joined ones, a vector's elements, or the file's name."""

from collections.abc import Iterator, Sequence, Set
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np
import polars as pl

from pca_cli.arrays import Indices, Mask
from pca_cli.table.coded import CodedText
from pca_cli.table.names import Names
from pca_cli.table.sample import EMPTY, NUMBER, Sample
from pca_cli.table.sizes import refuse_many_columns
from pca_cli.table.source import BadCells, BlockLoader, ColumnRequest, Notation, Runner, Source, SourceBlock, table_of
from pca_cli.values.numbers import to_numbers


class Addition(Protocol):
    """Computes the added columns. It is sent to a cluster's workers, so it must be picklable."""

    def load(self, block: SourceBlock, inputs: Sequence[pl.Series], request: ColumnRequest) -> SourceBlock:
        """Return the requested columns for the rows of `block`. Positions count from the first added column."""


class Added(NamedTuple):
    names: Sequence[str]
    sample: Sample  # for the rows of the source's sample
    addition: Addition
    inputs: Sequence[int] = ()  # the source's columns that the addition reads, as text
    replaces: int | None = None  # the column whose place they take; otherwise they come last
    is_always_loaded: bool = False  # it checks the rows, even if none of its columns is requested


class ExtendedSource(Source):
    def __init__(self, source: Source, added: Added) -> None:
        self._source, self._added = source, added
        width, count = len(source.columns), len(added.names)
        refuse_many_columns(width + count, source.name)
        start, stop = (width, width) if added.replaces is None else (added.replaces, added.replaces + 1)
        # Each column's position among the source's columns followed by the added ones.
        self._order = np.r_[:start, width : width + count, stop:width]
        self._width = width

        def moved(position: int) -> int:
            return position if position < start else position + count - (stop - start)

        def all_moved(positions: Set[int]) -> set[int]:
            return {moved(position) for position in positions if position != added.replaces}

        names = source.columns.all
        self.columns = Names([*names[:start], *added.names, *names[stop:]], source.name)
        sample, kinds = source.sample.beside(added.sample), source.sample.kinds
        self.sample = with_kinds(
            sample if added.replaces is None else sample.take_columns(self._order),
            [*kinds[:start], *added.sample.kinds, *kinds[stop:]],
        )
        self.index_columns, self.declares = source.index_columns, source.declares
        self.repeated_names, self.personal_columns = source.repeated_names, source.personal_columns
        self.preamble = source.preamble
        self.row_names, self.nameless = all_moved(source.row_names), all_moved(source.nameless)
        self.single_precision = all_moved(source.single_precision)
        self.vectors = {name: range(moved(at.start), moved(at.start) + len(at)) for name, at in source.vectors.items()}
        self.name, self.notes, self.warnings = source.name, source.notes, source.warnings
        self.whole, self.in_memory, self.known_rows = source.whole, source.in_memory, source.known_rows
        self.detected = source.detected

    @property
    def has_paused(self) -> bool:
        return self._source.has_paused

    def notation(self, request: ColumnRequest) -> Notation:
        return self._source.notation(self._split(request).own)

    def loaders(self, request: ColumnRequest) -> Iterator[BlockLoader]:
        split = self._split(request)
        return self._extended(self._source.loaders(split.own), split)

    def remote_loaders(self, path: str, request: ColumnRequest, runner: Runner) -> Iterator[BlockLoader]:
        split = self._split(request)
        return self._extended(self._source.remote_loaders(path, split.own, runner), split)

    def _extended(self, loaders: Iterator[BlockLoader], split: "_Split") -> Iterator[BlockLoader]:
        if not (self._added.is_always_loaded or any(map(len, split.added[:3])) or split.added.vectors):
            return loaders
        return (_ExtendedLoader(loader, self._added.addition, split) for loader in loaders)

    def _split(self, request: ColumnRequest) -> "_Split":
        groups = [self._order[np.asarray(positions, np.intp)] for positions in request[:3]]
        are_added = [group >= self._width for group in groups]
        numbers, texts, coded = (group[group < self._width].tolist() for group in groups)
        added = ColumnRequest(*((group[group >= self._width] - self._width).tolist() for group in groups))
        added = added._replace(vectors=[name for name in request.vectors if name not in self._source.vectors])
        vectors = [name for name in request.vectors if name in self._source.vectors]
        if self._added.is_always_loaded or any(map(len, added[:3])) or added.vectors:
            texts += self._added.inputs
        return _Split(request._replace(numbers=numbers, texts=texts, coded=coded, vectors=vectors), added, are_added)


class _Split(NamedTuple):
    own: ColumnRequest  # its texts end with the addition's inputs
    added: ColumnRequest
    are_added: list[Mask]  # for each of the requested numbers, texts and coded columns


class _ExtendedLoader(NamedTuple):
    loader: BlockLoader
    addition: Addition
    split: _Split

    def load(self) -> SourceBlock:
        own, (numbers_added, texts_added, coded_added) = self.loader.load(), self.split.are_added
        added = self.addition.load(own, own.texts[np.count_nonzero(~texts_added) :], self.split.added)
        sides = (own, np.flatnonzero(~numbers_added)), (added, np.flatnonzero(numbers_added))
        numbers = own.numbers
        if numbers_added.all():
            numbers = added.numbers
        elif numbers_added.any():
            numbers = table_of(np.empty((len(numbers_added), len(own.lines))).T)
            for block, places in sides:
                numbers[:, places] = block.numbers
        bad = [block.bad._replace(columns=places[block.bad.columns]) for block, places in sides if block.bad]
        censored = own.censored
        if censored is not None:
            censored = censored._replace(columns=np.flatnonzero(~numbers_added)[censored.columns])
        return own._replace(
            censored=censored,
            numbers=numbers,
            texts=_interleaved(own.texts, added.texts, texts_added),
            coded=_interleaved(own.coded, added.coded, coded_added),
            bad=merged_bad_cells(bad),
            refusals=(*own.refusals, *added.refusals),
            vectors={**own.vectors, **added.vectors},
        )


class _Texts(NamedTuple):
    values: pl.Series
    starts: Indices  # the first line that holds each value

    def load(self, block: SourceBlock, inputs: Sequence[pl.Series], request: ColumnRequest) -> SourceBlock:
        coded = CodedText(np.searchsorted(self.starts, block.lines, "right").astype(np.int32) - 1, self.values)
        numbers, bad = np.full((len(block.lines), len(request.numbers)), np.nan), None
        if request.numbers and self.values[0] is not None:
            numbers[:, 0], rows = to_numbers(coded.decoded(), block.origin.number_format)
            bad = BadCells(rows, np.zeros_like(rows), coded.decoded().gather(rows)) if len(rows) else None
        texts = [coded.decoded() for _ in request.texts]
        return SourceBlock(block.origin, block.lines, numbers, texts, bad, coded=[coded] * len(request.coded))


def with_texts(
    source: Source, names: Sequence[str], values: Sequence[str | None], starts: Sequence[int] | Indices
) -> ExtendedSource:
    """Add a column that holds each of `values` from its line in `starts` on, or add several empty columns."""
    rows, positions = source.sample.rows, range(len(names))
    column = pl.Series([values[0]] * rows, dtype=pl.String)
    sample = Sample.typed(np.full((rows, len(names)), np.nan), dict.fromkeys(positions, column), categories=positions)
    addition = _Texts(pl.Series(values, dtype=pl.String), np.asarray(starts, np.intp))
    return ExtendedSource(source, Added(names, sample, addition))


def naming_column(source: Source) -> int:
    """Return the row names or else the first column, not counting an empty margin at the left of a sheet."""
    kinds, positions = source.sample.kinds, chain(sorted(source.row_names), range(len(source.columns)))
    return next((at for at in positions if kinds[at] != EMPTY or at not in source.nameless), 0)


def with_kinds(sample: Sample, kinds: list[str]) -> Sample:
    """Overrule the kinds that the first rows show, where more of the table is known."""
    sample.kinds, sample.is_number = kinds, np.fromiter(map(NUMBER.__eq__, kinds), np.bool_, len(kinds))
    return sample


def merged_bad_cells(several: Sequence[BadCells]) -> BadCells | None:
    if not several:
        return None
    rows: list[Indices] = [each.rows for each in several]
    columns: list[Indices] = [each.columns for each in several]
    return BadCells(np.concatenate(rows), np.concatenate(columns), pl.concat(each.texts.alias("") for each in several))


def _interleaved(own: Sequence[Any], added: Sequence[Any], are_added: Mask) -> list[Any]:
    sides = iter(own), iter(added)
    return [next(sides[is_added]) for is_added in are_added.tolist()]
