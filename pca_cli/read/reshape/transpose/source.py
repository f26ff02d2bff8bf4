"""A transposed table as a source. The samples are read as numbers into one matrix, and never pass through text."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.options import ReadOptions
from pca_cli.read.cells import Cells, cell_loaders
from pca_cli.read.layout.footers import Ending
from pca_cli.read.layout.notation import with_signs
from pca_cli.read.layout.summaries import is_total
from pca_cli.read.reshape.extended import with_kinds
from pca_cli.read.reshape.transpose.matrix import held, join_blocks
from pca_cli.read.reshape.transpose.samples import SampleChoice
from pca_cli.system import memory
from pca_cli.table import sizes
from pca_cli.table.names import Names, unique
from pca_cli.table.sample import EMPTY, NUMBER
from pca_cli.table.source import BlockLoader, ColumnRequest, Notation, Origin, Runner, Source, SourceBlock
from pca_cli.values.labels import is_total_label
from pca_cli.values.numbers import CellPlaces, matches
from pca_cli.values.text import as_text
from pca_cli.wording import argument, by_reason, counted, listing, quoted

_ZERO_PADDED = "^0[0-9]+$"
_COLUMNS_SUMMED = 2_000  # enough to tell a total


class TransposedSource(Source):
    in_memory = True

    def __init__(self, source: Source, choice: SampleChoice, options: ReadOptions, runner: Runner) -> None:
        self.name, self._options = source.name, options
        self._samples = [source.columns.all[at] for at in choice.samples]
        blocks = _read(source, choice, options, runner)
        self._file_notation = of_file = source.notation(ColumnRequest(choice.samples, []))
        self._origin = blocks[0].origin
        self._file_lines = np.concatenate([[0], *(block.lines for block in blocks)])
        headings = [name for block in blocks for name in block.names]
        names, renamed = unique(["row", *(name or f"c{number}" for number, name in enumerate(headings, 1))])
        self.columns, self.repeated_names = Names(names, self.name), renamed
        self._cells = _assemble(blocks, self._samples, runner)
        self._refuse_total_sample()

        self.known_rows = len(self._samples)
        annotations = np.flatnonzero(self._file_lines <= choice.last_annotation_line).tolist()  # and the samples' names
        self.sample = self._cells.between(0, sizes.head_rows(len(names))).sample(options, categories=annotations)
        self.whole = self.sample.rows == self.known_rows
        if EMPTY in self.sample.kinds:  # a column may have its first value in a later row
            has_numbers = ~np.isnan(np.fmax.reduce(self._cells.numbers, axis=0))
            kinds = zip(self.sample.kinds, has_numbers.tolist(), strict=True)
            with_kinds(self.sample, [NUMBER if kind == EMPTY and has else kind for kind, has in kinds])
        self.row_names, self.nameless = {0}, {0}
        is_single = source.single_precision >= set(choice.samples)
        self.single_precision = set(range(1, len(names))) if is_single else set()
        self.warnings = [*source.warnings, *of_file.warnings, *choice.warnings]
        # A later file may have any number of samples. It is the unnamed rows that must stay where they are.
        self.detected = of_file.detected.replace(width=len(headings) if choice.names_column is None else None)
        self.notes = [*source.notes, *of_file.notes, *self._description(source, choice)]
        if renamed:
            self.notes.append(f"repeated names got a suffix: {listing(renamed)}")

    def notation(self, request: ColumnRequest) -> Notation:
        """Return the marks that the file had, with the signs, such as %, that now belong to columns."""
        marks = Notation(self._origin.number_format, self.detected, assumes_points=self._file_notation.assumes_points)
        return with_signs(marks, self.sample, self.columns.all, request.numbers, self.name)

    def loaders(self, request: ColumnRequest) -> Iterator[BlockLoader]:
        number_format = self.notation(request).number_format
        locate = partial(_locate, self._origin, self._file_lines, self._samples, self.columns)
        origin = Origin(self.name, "column", number_format, locate=locate)
        return iter(cell_loaders(self._cells, np.arange(1, len(self._samples) + 1), origin, request))

    def _description(self, source: Source, choice: SampleChoice) -> Iterator[str]:
        names = source.columns.all
        shape = f"{counted(len(self._samples), 'row')} of {counted(len(self.columns) - 1, 'column')}"
        if choice.names_column is None:
            yield f"transposed into {shape}, named c1, c2, …"
        else:
            yield f"transposed into {shape}, named by {quoted(names[choice.names_column])}"
        if choice.left_out:
            yield f"left out before transposing: {by_reason({names[at]: why for at, why in choice.left_out.items()})}"

    def _refuse_total_sample(self) -> None:
        """Stop at a sample that is the total of the others. The usual fix, --skip-footer, is for the file's rows."""
        if self._options.skip_footer == 0:
            return
        values, last = self._cells.numbers[:, :_COLUMNS_SUMMED], len(self._samples) - 1
        sums = np.nansum(values, axis=0)
        for row, name in enumerate(self._samples):
            is_labelled = is_total_label(name)
            if (is_labelled or row == last) and is_total(
                values[row], sums - np.nan_to_num(values[row]), last, is_labelled
            ):
                raise PcaError(
                    f"{self.name}: column {quoted(name)} is the total of the other samples.\n"
                    f"Leave it out with --exclude {argument(name)}, or keep it with --skip-footer 0."
                )


class _FileBlock(NamedTuple):
    """Some rows of the file, which become columns."""

    origin: Origin
    lines: Indices
    names: list[str | None]
    cells: Cells  # transposed; its text cells are in no order
    ending: Ending | None


def _read(source: Source, choice: SampleChoice, options: ReadOptions, runner: Runner) -> list[_FileBlock]:
    request = ColumnRequest(choice.samples, [] if choice.names_column is None else [choice.names_column])
    head = source.sample.take_rows(slice(sizes.HEAD_ROWS)).take_columns(choice.samples[:_COLUMNS_SUMMED])
    has_codes = bool(head.transposed().zero_padded.any())
    blocks, ending, count = list[_FileBlock](), None, 0

    def load(numbered: tuple[int, BlockLoader]) -> _FileBlock:
        return _load(numbered[1], request, has_codes and not numbered[0])

    for block in runner.map(load, enumerate(source.loaders(request))):
        sizes.refuse_many_columns(count := count + len(block.lines), f"{source.name}, transposed,")
        if len(blocks) % 4 == 3:
            needed = count * len(choice.samples) * 2  # a quarter more than is held so far
            memory.require(needed, "Going on with --transpose", "Transpose fewer rows, or use a larger machine.")
        blocks.append(block)
        ending = ending if block.ending is None else block.ending.after(ending)
    if not count:
        raise PcaError(f"{source.name} has a header, but no rows.")
    if ending is not None:
        ending.refuse_total(options.skip_footer)
    return blocks


def _load(loader: Any, request: ColumnRequest, has_codes: bool) -> _FileBlock:
    block: SourceBlock = loader.load()
    if block.refusals:
        raise PcaError(block.refusals[0].describe(block.refusals[0].rows))
    numbers = held(block.numbers.T)
    none = np.zeros(0, np.intp)
    rows, columns, texts = block.bad or (none, none, pl.Series(dtype=pl.String))
    cells = Cells(numbers, columns, rows, texts.alias(""))
    if has_codes or len(rows):
        cells = _with_label_rows(cells, loader, request, has_codes)
    if block.censored is not None:
        cells = cells._replace(censored=CellPlaces(block.censored.columns, block.censored.rows))
    names = as_text(block.texts[0]).to_list() if block.texts else [None] * len(block.lines)
    ending = Ending.of(block, np.ones(len(block.lines), np.bool_))
    return _FileBlock(block.origin, block.lines, names, cells, ending)


def _with_label_rows(cells: Cells, loader: Any, request: ColumnRequest, has_codes: bool) -> Cells:
    """Keep rows of labels or codes as they were written, since there None is not missing and 007 is not 7."""
    samples, height = cells.numbers.shape
    is_label = np.bincount(cells.columns, minlength=height) > np.count_nonzero(~np.isnan(cells.numbers), axis=0)
    if not (has_codes or is_label.any()) or not hasattr(loader, "with_request"):
        return cells
    columns = loader.with_request(ColumnRequest((), request.numbers)).load().texts
    written = pl.concat(as_text(column).alias("") for column in columns)
    if has_codes:
        is_label |= matches(written, _ZERO_PADDED).reshape(samples, height).any(axis=0)
    rows, labels = np.nonzero(written.is_not_null().to_numpy().reshape(samples, height) & is_label)
    cells.numbers[:, is_label] = np.nan
    others = ~is_label[cells.columns]
    return Cells(
        cells.numbers,
        np.concatenate((rows, cells.rows[others])),
        np.concatenate((labels, cells.columns[others])),
        pl.concat((written.gather(rows * height + labels) + "", cells.texts.filter(others))),
    )


def _assemble(blocks: list[_FileBlock], samples: list[str], runner: Runner) -> Cells:
    """Join the blocks into one table, with the samples' names first. The blocks' numbers can't be used afterwards."""
    starts = np.cumsum([1, *(len(block.lines) for block in blocks)]).tolist()
    rows = np.concatenate([np.arange(len(samples)), *(block.cells.rows for block in blocks)])
    shifted = (block.cells.columns + start for block, start in zip(blocks, starts, strict=False))
    columns = np.concatenate([np.zeros(len(samples), np.intp), *shifted])
    texts = pl.concat([pl.Series(samples, dtype=pl.String), *(block.cells.texts for block in blocks)])
    numbers = join_blocks([np.full((len(samples), 1), np.nan), *(block.cells.numbers for block in blocks)], runner)
    order = np.argsort(rows, kind="stable")
    return Cells(numbers, rows[order], columns[order], texts.gather(order), _censored(blocks, starts))


def _censored(blocks: list[_FileBlock], starts: list[int]) -> CellPlaces | None:
    """Gather the cells that --below-limit replaced. `starts` has each block's first column in the whole table."""
    found = [(block.cells.censored, start) for block, start in zip(blocks, starts, strict=False)]
    places = [(each.rows, each.columns + start) for each, start in found if each is not None]
    return CellPlaces(*np.hstack(places)) if places else None


def _locate(origin: Origin, lines: Indices, samples: list[str], columns: Names, row: int, column: str | None) -> str:
    """Return a cell's place in the file, from its place in the transposed table."""
    position = None if column is None else columns.find(column)
    sample = samples[row - 1]
    return origin.within(int(lines[position]), sample) if position else f"column {quoted(sample)}"
