"""--metadata: a second table is held in memory, and its columns are joined to the rows as they stream by."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices
from pca_cli.errors import EncodingError, PcaError
from pca_cli.options import Detected, JoinOptions, ReadOptions
from pca_cli.read.layout.hints import not_a_number
from pca_cli.read.reshape.extended import Added, ExtendedSource, merged_bad_cells, naming_column, with_kinds
from pca_cli.read.reshape.personal import may_name_individuals
from pca_cli.read.sources import open_source, require_readable
from pca_cli.system import memory
from pca_cli.table.coded import CodedText
from pca_cli.table.names import unique
from pca_cli.table.sample import EMPTY, NUMBER, TEXT, Sample
from pca_cli.table.source import ColumnRequest, Origin, Refusal, Source, SourceBlock
from pca_cli.values.numbers import composed, matches, to_numbers
from pca_cli.values.text import as_text, without_apostrophe
from pca_cli.wording import argument, counted, listing, quoted

_EXAMPLES = 5


class _JoinedColumn(NamedTuple):
    """One entry for each row of the second table, and then an empty one for the rows that have no match."""

    own_name: str
    name: str  # in the joined table
    texts: pl.Series
    categories: pl.Series  # as `texts`, with null for the missing-value marks too
    numbers: Floats | None  # None for a text column
    bad_rows: Indices

    @property
    def kind(self) -> str:
        """Return the column's kind. One cell of text makes it text, though it can still be asked for as numbers."""
        if self.numbers is not None and not len(self.bad_rows):
            return NUMBER
        return TEXT if self.texts.is_not_null().any() else EMPTY


class MetadataJoin:
    def __init__(self, join: JoinOptions, read: ReadOptions, first: Source) -> None:
        # The options about values hold for both tables. Those about the layout describe the data alone.
        self._options = ReadOptions(
            encoding=join.metadata_encoding or read.encoding,
            na=read.na,
            below_limit=read.below_limit,
            ignore_suffix=read.ignore_suffix,
        )
        if isinstance(join.metadata, str):
            require_readable(join.metadata)
        with ExitStack() as files:
            with _fixes_for_second_table():
                table = open_source(join.metadata, self._options, Detected(header=True), files)
            self._key, their_key = _keys(join.on, first, table)
            origin, lines, columns = _read(table)
        key = columns.pop(their_key)
        unused = {table.columns.all[at] for at in table.nameless}
        columns = [each for each in columns if each.own_name not in unused or each.texts.is_not_null().any()]
        columns = [each for each in columns if each.own_name not in table.index_columns]
        if not columns:
            raise PcaError(f"--metadata: {table.name} has no column but its key, {quoted(key.name)}.")
        names, renamed = unique([*first.columns.all, *(column.name for column in columns)])
        self.names = names[len(first.columns) :]
        columns = [column._replace(name=name) for column, name in zip(columns, self.names, strict=True)]
        labels = table.declares.value_labels
        self._labels = {column.name: labels[column.own_name] for column in columns if column.own_name in labels}
        self._personal = {
            column.name
            for column in columns
            if column.kind == TEXT or column.name in self._labels
            if may_name_individuals(column.own_name, column.categories)
        }
        keys, key_rows = _index(key, origin, lines)
        fix = _unmatched_fix(first, self._key, keys, columns)
        self._lookup = _Lookup(origin, lines, self._key, key.name, keys, key_rows, columns, fix)
        self.notes = [
            *table.notes,
            f"joined from {table.name}, where {quoted(key.name)} matches {quoted(self._key)}: {listing(self.names)}",
        ]
        self.warnings = table.warnings
        if renamed:
            self.warnings.append(
                f"{first.name} already has some of the joined names, so they became {listing(renamed)}."
            )

    def applied_to(self, source: Source) -> Source:
        key, columns = source.columns.position(self._key, "--on"), self._lookup.columns
        rows = self._lookup.rows_of(source.sample.column(key))
        numbers = np.full((len(rows), len(columns)), np.nan)
        texts = {at: column.texts.gather(rows) for at, column in enumerate(columns) if column.kind != NUMBER}
        for at, column in enumerate(columns):
            if column.numbers is not None and at not in texts:
                numbers[:, at] = column.numbers[rows]
        sample = with_kinds(Sample.typed(numbers, texts, self._options, list(texts)), [each.kind for each in columns])
        joined = ExtendedSource(source, Added(self.names, sample, self._lookup, [key], is_always_loaded=True))
        joined.personal_columns = self._personal
        joined.declares = source.declares._replace(value_labels={**source.declares.value_labels, **self._labels})
        return joined


class _Lookup(NamedTuple):
    origin: Origin  # of the second table
    lines: Indices
    key_name: str
    their_key_name: str
    keys: pl.Series  # sorted, so that a block costs no more with a long table than with a short one
    key_rows: Indices
    columns: list[_JoinedColumn]
    unmatched_fix: str

    def rows_of(self, keys: pl.Series) -> Indices:
        """Return each key's row in the second table, or the row past its last."""
        keys = _as_keys(keys)
        places = np.minimum(self.keys.search_sorted(keys).to_numpy(), len(self.keys) - 1)
        return np.where((self.keys.gather(places) == keys).to_numpy(), self.key_rows[places], len(self.lines))

    def load(self, block: SourceBlock, inputs: Sequence[pl.Series], request: ColumnRequest) -> SourceBlock:
        rows, refusals = self.rows_of(inputs[0]), []
        if len(unmatched := np.flatnonzero(rows == len(self.lines))):
            joined = frozenset(column.name for column in self.columns)
            refusals.append(Refusal(unmatched, joined, partial(self._describe_unmatched, block, inputs[0])))
        numbers = np.empty((len(rows), len(request.numbers)), order="F")
        for place, column in enumerate(self.columns[at] for at in request.numbers):
            if column.numbers is None:
                numbers[:, place], bad = to_numbers(as_text(column.texts.gather(rows)), self.origin.number_format)
            else:
                numbers[:, place], bad = column.numbers[rows], np.flatnonzero(np.isin(rows, column.bad_rows))
            if len(bad):
                refusals.append(Refusal(bad, frozenset({column.name}), partial(self._describe_bad, column, rows)))
        texts = [self.columns[at].texts.gather(rows) for at in request.texts]
        coded = [self._coded(self.columns[at].categories, rows) for at in request.coded]
        return SourceBlock(block.origin, block.lines, numbers, texts, coded=coded, refusals=refusals)

    @staticmethod
    def _coded(categories: pl.Series, rows: Indices) -> CodedText:
        return CodedText.of(categories).take(rows) if len(categories) < len(rows) else CodedText.of(categories[rows])

    def _describe_unmatched(self, block: SourceBlock, keys: pl.Series, rows: Indices) -> str:
        lacking = list(map(quoted, _as_keys(keys).gather(rows).unique(maintain_order=True).head(_EXAMPLES)))
        others = ""
        if len(lacking) > 1:
            others = f" Nor {'does' if len(lacking) == 2 else 'do'} {listing(lacking[1:])}."
        return (
            f"{block.origin.place(int(block.lines[rows[0]]), self.key_name)}: {lacking[0]} has no row in "
            f"{self.origin.name}.{others}\nIts column {quoted(self.their_key_name)} has keys such as "
            f"{listing(list(map(quoted, self.keys.head(_EXAMPLES))))}, and keys must match exactly.\n"
            f"{self.unmatched_fix}"
        )

    def _describe_bad(self, column: _JoinedColumn, their_rows: Indices, rows: Indices) -> str:
        row = int(their_rows[rows[0]])
        problem = not_a_number(as_text(column.texts)[row], None, self.origin.number_format)
        return f"{self.origin.place(int(self.lines[row]), column.own_name)}: {problem}"


@contextmanager
def _fixes_for_second_table() -> Iterator[None]:
    """Reword the reader's errors, whose fixes name options that apply to the data alone."""
    try:
        yield
    except EncodingError as error:
        raise EncodingError(f"--metadata: {str(error).replace('--encoding', '--metadata-encoding')}") from error
    except PcaError as error:
        problem = str(error).partition("\n")[0]
        raise PcaError(f"--metadata: {problem}\nSave it as a plain table, with one line of column names.") from error


def _unmatched_fix(source: Source, key: str, their_keys: pl.Series, others: Sequence[_JoinedColumn]) -> str:
    """Return the likeliest fix for keys that have no match, judging by the data's first rows."""
    position = source.columns.position(key, "--on")
    keys = _as_keys(source.sample.column(position)).unique()
    if 2 * int(their_keys.is_in(list(source.columns.all)).sum()) > min(len(their_keys), len(source.columns)):
        return (
            f"They name the data's columns, so {'leave out' if source.sample.options.transpose else 'add'} --transpose."
        )
    unmatched = keys.filter(~keys.is_in(their_keys.implode()))
    if 2 * len(unmatched) > len(keys):
        for column in others:
            if 2 * int(keys.is_in(_as_keys(column.texts).implode()).sum()) > len(keys):
                on = column.own_name if position in source.row_names else f"{key}={column.own_name}"
                return f"Its column {quoted(column.own_name)} has the data's keys, so give --on {argument(on)}."
    fix = "Add the missing rows to it, drop them with --filter, or name other columns with --on COL=THEIR_COL."
    if matches(their_keys, "[^ -~]").any():
        fix += " If its accents look wrong, give its own encoding, as in --metadata-encoding utf-8."
    return fix


def _keys(on: str | None, source: Source, table: Source) -> tuple[str, int]:
    """Return the name of the data's key, and the position of the second table's."""
    ours, theirs = source.columns, table.columns
    default = ours.all[naming_column(source)]
    if on is None:
        return default, naming_column(table)
    # A name may itself hold an equals sign.
    splits = [(on, on), *((on[:at].strip(), on[at + 1 :].strip()) for at, mark in enumerate(on) if mark == "=")]
    for name, their_name in splits:
        if (position := ours.find(name)) is not None and (their_position := theirs.find(their_name)) is not None:
            return ours.all[position], their_position
    # Row names have no name to give, so --on may name the other table's key alone.
    if naming_column(source) in source.row_names and (their_position := theirs.find(on)) is not None:
        return default, their_position
    name, their_name = splits[min(1, len(splits) - 1)]
    name = ours.spelling(name, "--on")
    if "=" not in on:
        raise PcaError(
            f"--on: {table.name} has no column {quoted(on)}. It has {listing(theirs.all)}.\n"
            f"Name its key too, as in --on {argument(f'{name}={theirs.all[naming_column(table)]}')}."
        )
    return name, theirs.position(their_name, "--on")


def _blocks(table: Source, request: ColumnRequest) -> Iterator[SourceBlock]:
    with _fixes_for_second_table():
        for loader in table.loaders(request):
            yield loader.load()


def _read(table: Source) -> tuple[Origin, Indices, list[_JoinedColumn]]:
    everything, blocks = range(len(table.columns)), list[SourceBlock]()
    numeric = {at: place for place, at in enumerate(np.flatnonzero(table.sample.is_number).tolist())}
    for block in _blocks(table, ColumnRequest(list(numeric), everything, everything)):
        blocks.append(block)
        size = sum(len(block.lines) for block in blocks) * len(everything) * 40
        memory.require(size / 4, f"Holding {table.name}", "Give --metadata a table with fewer rows or columns.")
    if not any(len(block.lines) for block in blocks):
        raise PcaError(f"--metadata: {table.name} has no rows.")
    starts = np.cumsum([0, *(len(block.lines) for block in blocks)])
    bad = merged_bad_cells(
        [each.bad._replace(rows=each.bad.rows + start) for each, start in zip(blocks, starts, strict=False) if each.bad]
    )

    def column(at: int, name: str) -> _JoinedColumn:
        texts = pl.concat(block.texts[at] for block in blocks).extend_constant(None, 1).rechunk()
        categories = pl.concat(block.coded[at].decoded() for block in blocks).extend_constant(None, 1).rechunk()
        if at not in numeric or table.sample.zero_padded[at]:
            return _JoinedColumn(name, name, texts, categories, None, np.zeros(0, np.intp))
        numbers = np.concatenate([*(block.numbers[:, numeric[at]] for block in blocks), [np.nan]])
        bad_rows = np.zeros(0, np.intp) if bad is None else bad.rows[bad.columns == numeric[at]]
        return _JoinedColumn(name, name, texts, categories, numbers, bad_rows)

    lines = np.concatenate([block.lines for block in blocks])
    return blocks[0].origin, lines, [column(at, name) for at, name in enumerate(table.columns.all)]


def _index(key: _JoinedColumn, origin: Origin, lines: Indices) -> tuple[pl.Series, Indices]:
    """Return the keys in order, and the row of each. Rows without a key are never matched."""
    keys = _as_keys(key.texts)
    rows = keys.arg_sort().to_numpy().astype(np.intp)[int((keys == "").sum()) :]
    if not len(rows):
        raise PcaError(f"--metadata: column {quoted(key.name)} of {origin.name} is empty.\nName its key with --on.")
    if len(repeated := keys.filter(keys.is_duplicated() & (keys != "")).unique(maintain_order=True)):
        first, second = lines[(keys == repeated[0]).arg_true().to_numpy()[:2]].tolist()
        raise PcaError(
            f"{origin.place(second, key.name)}: the key {quoted(repeated[0])} is also on {origin.within(first)}. "
            f"The table repeats {counted(len(repeated), 'key')}: {listing(list(map(quoted, repeated)), _EXAMPLES)}.\n"
            "Give each key one row, or name another column with --on COL=THEIR_COL."
        )
    return keys.gather(rows), rows


def _as_keys(column: pl.Series) -> pl.Series:
    return without_apostrophe(composed(as_text(column).fill_null("")).str.strip_chars())
