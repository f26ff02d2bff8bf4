"""Text cells like [0.1, 0.2], [0.1 0.2] or {0.1,0.2}, as one number column for each element."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices
from pca_cli.errors import PcaError
from pca_cli.read.reshape.extended import Added, ExtendedSource
from pca_cli.table.coded import CodedText
from pca_cli.table.names import unique
from pca_cli.table.sample import Form, Sample
from pca_cli.table.source import BadCells, ColumnRequest, Refusal, Source, SourceBlock
from pca_cli.values.numbers import NumberFormat, fill_numbers, floats, matches
from pca_cli.values.vectors import bracketed, element_names, not_a_vector
from pca_cli.wording import argument, quoted

_ELEMENT = r"(?:[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i-u:nan|null|none))"
# A list of one number counts only if it has a point or an exponent, as a single score has; [1] may be a footnote.
_START = rf"^\[\s*(?:{_ELEMENT}(?:\s*,\s*|\s+){_ELEMENT}[\s,\]]|-?[0-9]+[.e][-+0-9e]+\])"
_ROWS_JUDGED = 50


def with_vectors(source: Source) -> Source:
    """Replace each text column of equally long number lists with the columns NAME_1, NAME_2, …"""
    sample = source.sample.take_rows(slice(_ROWS_JUDGED))
    is_text = sample.forms == Form.TEXT
    if not len(positions := np.flatnonzero(is_text.any(axis=0))):
        return source
    first_cells = sample.texts((is_text[:, positions].argmax(axis=0), positions))
    for position in positions[bracketed(first_cells).str.starts_with("[").to_numpy()][::-1].tolist():
        cells = sample.column(position).filter(sample.forms[:, position] >= Form.TEXT)
        if length := _usual_length(bracketed(cells)):
            source = _expanded(source, position, length)
    return source


def _usual_length(cells: pl.Series) -> int | None:
    """Return the vectors' length, or None for lists of words, or of whole numbers in any quantity."""
    lists = cells.filter(matches(cells, _START))
    if len(lists) * 2 <= len(cells):
        return None
    lengths = _elements(lists).list.len().to_numpy()
    agreeing = np.bincount(lengths)[lengths]
    is_vector = agreeing.max() * 2 > len(lists) or lists.str.contains(".", literal=True).all()
    return int(lengths[agreeing.argmax()]) if is_vector else None


def _expanded(source: Source, position: int, length: int) -> Source:
    name, cells = source.columns.all[position], source.sample.column(position)
    if (shortened := cells.str.contains(r"[\s,]\.\.\.[\s,]")).any():
        raise PcaError(
            f"{source.name}, column {quoted(name)}: {quoted(cells.filter(shortened)[0])} was shortened when it was "
            "written, so most of its numbers are lost.\nWrite the file again from lists, with numpy's tolist()."
        )
    names = unique([*source.columns.all, *element_names(name, length)])[0][-length:]
    vector = _TextVector(name, frozenset(names), length)
    numbers = vector.parse(cells, NumberFormat(na=source.sample.options.na))[0]
    extended = ExtendedSource(source, Added(names, Sample.typed(numbers, {}), vector, [position], replaces=position))
    extended.vectors = {name: range(position, position + length), **extended.vectors}
    extended.notes.append(
        f"{quoted(name)} holds vectors, read as the columns {quoted(names[0])} to {quoted(names[-1])}"
    )
    return extended


class _TextVector(NamedTuple):
    name: str
    element_names: frozenset[str]
    length: int

    def load(self, block: SourceBlock, inputs: Sequence[pl.Series], request: ColumnRequest) -> SourceBlock:
        whole = dict.fromkeys(request.vectors, inputs[0])
        if not any(map(len, request[:3])):
            return SourceBlock(block.origin, block.lines, block.numbers[:, :0], [], vectors=whole)
        # Whatever the file's decimal mark, a list's is a point.
        number_format = NumberFormat(na=block.origin.number_format.na)
        numbers, bad, misfits = self.parse(inputs[0], number_format)
        places = np.full(self.length, -1)
        places[list(request.numbers)] = np.arange(len(request.numbers))
        used = places[bad.columns] >= 0
        columns = {at: pl.Series(numbers[:, at], nan_to_null=True) for at in (*request.texts, *request.coded)}
        refusal = Refusal(misfits, self.element_names, partial(self._describe_misfit, block, inputs[0]))
        return SourceBlock(
            block.origin,
            block.lines,
            numbers if np.array_equal(places, np.arange(self.length)) else numbers[:, list(request.numbers)],
            [columns[at] for at in request.texts],
            BadCells(bad.rows[used], places[bad.columns[used]], bad.texts.filter(used)) if used.any() else None,
            coded=[CodedText.of(columns[at]) for at in request.coded],
            refusals=[refusal] if len(misfits) else [],
            vectors=whole,
        )

    def parse(self, cells: pl.Series, number_format: NumberFormat) -> tuple[Floats, BadCells, Indices]:
        """Return the numbers, the elements that aren't numbers, and the rows that hold no list of this length."""
        cells = bracketed(cells.fill_null("").str.strip_chars())
        lists = _elements(cells)
        fits = (cells.str.starts_with("[") & cells.str.ends_with("]") & (lists.list.len() == self.length)).to_numpy()
        elements = lists.filter(fits).explode() if fits.any() else cells.clear()
        numbers = floats(elements.cast(pl.Float64, strict=False))
        others = np.flatnonzero(~np.isfinite(numbers))
        numbers[others] = np.nan
        numbers = numbers.reshape(-1, self.length)
        other_cells = *np.divmod(others, self.length), elements.gather(others).str.strip_chars()
        rows, columns, texts = fill_numbers(numbers, *other_cells, number_format)
        misfits = np.flatnonzero(~fits)
        if len(misfits):
            numbers, fitting = np.full((len(cells), self.length), np.nan), numbers
            numbers[fits] = fitting
            is_missing = cells.gather(misfits).str.to_lowercase().is_in(number_format.missing_texts)
            misfits = misfits[~is_missing.to_numpy()]
        return numbers, BadCells(np.flatnonzero(fits)[rows], columns, texts), misfits

    def _describe_misfit(self, block: SourceBlock, cells: pl.Series, rows: Indices) -> str:
        cell = cells[int(rows[0])].strip()
        place, fix = block.origin.place(int(block.lines[rows[0]]), self.name), "Fix the cell, or empty it"
        if len(cell) < 20 and not any(map(str.isdigit, cell)):
            fix = f"Fix the cell, or count it as missing with --na {argument(cell)}"
        length = None
        if (plain := bracketed(pl.Series([cell]))[0]).startswith("[") and plain.endswith("]"):
            length = _elements(pl.Series([plain])).list.len()[0] if plain[1:-1].strip() else 0
        return f"{place}: {not_a_vector(cell, length, self.length)}\n{fix}."


def _elements(cells: pl.Series) -> pl.Series:
    """Split each list into the texts of its elements."""
    inner = cells.str.strip_prefix("[").str.strip_suffix("]")
    # Splitting is much faster than a pattern, and a file's lists are nearly always written alike.
    example = next(filter(None, inner.head(_ROWS_JUDGED)), "")
    if "," in example:
        lists = inner.str.split(", " if ", " in example else ",")
        if lists.list.len().filter(inner != "").n_unique() == 1:
            return lists
    return inner.str.extract_all(r"[^ ,\t\r\n]+")
