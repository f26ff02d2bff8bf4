"""How a file writes its numbers: the marks and signs of the columns that are used."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.formats.raw import SHEET, TYPED, RawTable
from pca_cli.read.layout.hints import either_way
from pca_cli.table.sample import Form, Sample
from pca_cli.table.source import BlockLoader, Notation, Refusal, SourceBlock
from pca_cli.values.numbers import SPACE_MARKS, NumberFormat
from pca_cli.values.text import as_text
from pca_cli.wording import listing, quoted

_OTHER_MARK = {".": ",", ",": "."}
_POINT_DIALECTS = (",", " ", TYPED)  # programs that write these don't put points between thousands


def settle(
    table: RawTable, names: Sequence[str], columns: Sequence[int], options: ReadOptions, earlier: Detected
) -> Notation:
    """Return the notation of the number `columns`. `earlier` has what a model's file or a first file showed."""
    used, dialect = table.sample.take_columns(columns), table.dialect
    is_alike = earlier.dialect in (None, dialect)
    proven = used.proven_decimal(doubts_commas=dialect == ",")
    are_given = options.decimal is not None or options.thousands is not None
    if earlier.marks_were_given and is_alike and not are_given and proven in (None, earlier.decimal):
        options, are_given = options.replace(decimal=earlier.decimal, thousands=earlier.thousands), True
    decimal = options.decimal or _OTHER_MARK.get(options.thousands or "") or proven
    if decimal is None and options.thousands == "":  # With no thousands marks, 1,234 is proof too.
        decimal = min(used.unproven_marks, default=None)
    if decimal is None and is_alike and _agrees_with(earlier, used, dialect):
        decimal = earlier.decimal
    thousands = options.thousands
    if decimal is not None and thousands is None:
        thousands = used.thousands_mark(decimal)
        if thousands is None and is_alike and decimal == earlier.decimal:
            thousands = earlier.thousands
    assumes_points = False
    if decimal is None and not (is_alike and earlier.thousands == "."):
        decimal = _assumed_decimal(table, used, is_alike and earlier.decimal == ",")
        assumes_points = decimal == "." and "." in used.unproven_marks and dialect not in _POINT_DIALECTS

    bare_na = earlier.bare_na or table.sample.uses_na
    number_format = NumberFormat(
        decimal, thousands, options.na, options.below_limit, options.ignore_suffix, (), bare_na
    )
    notation = Notation(number_format, earlier, _describe(number_format), (), assumes_points)
    percentages = [names[at] for at in columns if at in table.percent_columns]
    if not options.transpose:  # The signs then belong to the file's rows.
        notation = with_signs(notation, table.sample, names, columns, table.name, percentages)
    learned = notation.detected.replace(bare_na=bare_na, dialect=earlier.dialect or dialect)
    if are_given or thousands or (used.forms > Form.NUMBER).any():
        learned = learned.replace(decimal=decimal, thousands=thousands, dialect=dialect, marks_were_given=are_given)
    return notation._replace(detected=learned)


def _agrees_with(earlier: Detected, used: Sample, dialect: str) -> bool:
    """Say whether the marks of an earlier file of the same dialect fit cells that prove nothing themselves."""
    other = _OTHER_MARK.get(earlier.decimal or "")
    if other not in used.unproven_marks:
        return True
    # Without 567 beside 1.500 in one column, the mark could as well be this file's decimal mark. Decimal commas are
    # rare between commas, so there any column's 567 will do.
    has_whole = (used.forms == Form.NUMBER).any(axis=0)
    if other != dialect:
        has_whole &= (used.forms >= Form.POINT_EITHER_WAY).any(axis=0)
    return earlier.thousands == other and bool(has_whole.any())


def _assumed_decimal(table: RawTable, used: Sample, expects_commas: bool) -> str | None:
    """Return the decimal mark of a file whose used cells prove none, or None if cells like 1.234 are in doubt."""
    if table.dialect in _POINT_DIALECTS:
        return "."
    if not used.unproven_marks:  # No fitted number has a fraction, but a key or a time may have one.
        return table.sample.take_columns(np.flatnonzero(table.sample.is_number)).proven_decimal()
    has_whole = (used.forms == Form.NUMBER).any(axis=0)
    # 567 beside 1.234 suggests thousands. Where decimal commas are usual, it does so in any column.
    is_in_doubt = has_whole.any() if table.dialect in (";", SHEET) else (has_whole & used.has_points).any()
    return None if is_in_doubt or expects_commas or not used.has_points.any() else "."


def check_assumed_points(
    block: SourceBlock,
    as_written: BlockLoader,
    count_in_text: Callable[[bytes], int],
    names: Sequence[str],
    with_points: Sequence[bool],
) -> SourceBlock:
    """Refuse the cells that put 1.234 beside 567 in one column, as they would have been at the start of the file."""
    is_whole = np.floor(block.numbers) == block.numbers
    is_suspect = is_whole if all(with_points) else (is_whole == with_points) & ~np.isnan(block.numbers)
    # Reading the cells again as text is slow, and needless if the only suspects are the likes of 47.000.
    suspects = np.count_nonzero(is_suspect)
    if not suspects or suspects == np.count_nonzero(is_suspect & is_whole) == count_in_text(b".000"):
        return block
    rows = np.flatnonzero(is_suspect.any(axis=1))
    cells = pl.concat(as_text(column.gather(rows)).alias("") for column in as_written.load().texts)
    written = Sample.of(cells, len(rows)).transposed()
    is_odd = is_suspect[rows] & (written.forms == np.where(with_points, Form.NUMBER, Form.POINT_EITHER_WAY))
    if not is_odd.any() or written.proven_decimal() == ".":
        return block
    row, column = np.argwhere(is_odd)[0]
    message = (
        f"{block.origin.place(int(block.lines[rows[row]]), names[column])}: with {quoted(written.row(row)[column])}, "
        f"the column has numbers both with and without a point, so a cell such as {either_way('1.234', '1.234')}"
    )
    refusal = Refusal(rows[is_odd.any(axis=1)], frozenset({names[column]}), lambda _: message)
    return block._replace(refusals=[*block.refusals, refusal])


def with_signs(
    notation: Notation,
    sample: Sample,
    names: Sequence[str],
    columns: Sequence[int],
    name: str,
    percentages: Sequence[str] = (),
) -> Notation:
    """Add the currency and percent signs of `columns` to a notation. `percentages` are declared as such by a sheet."""
    earlier, found = notation.detected, sample.signs(columns)
    signs = {names[at]: sign for at, sign in sorted(found.items())}
    shown = signs | dict.fromkeys(percentages, "%")
    expected = earlier.signs | dict.fromkeys(earlier.fractions or (), "%")
    for column, sign in shown.items():
        if expected.get(column, sign) != sign:
            raise PcaError(
                f"{name}: the numbers of column {quoted(column)} are in {sign}, but the first table's were in "
                f"{expected[column]}.\nConvert them to one unit."
            )
    notes, warnings = list(notation.notes), []
    for sign in dict.fromkeys(signs.values()):
        signed = [column for column in signs if signs[column] == sign]
        notes.append(f"read as the numbers written, without the {sign} sign: {listing(signed)}")
    if earlier.fractions is None:  # This is the first table, so it sets the scale.
        earlier = earlier.replace(
            signs=signs | earlier.signs, fractions=tuple(n for n in percentages if n not in earlier.signs)
        )
    elif "%" in (*shown.values(), *expected.values()):
        is_small = np.fmax.reduce(np.abs(sample.values), initial=0) <= 1
        doubtful = [names[at] for at in columns if _may_differ_in_scale(names[at], is_small[at], shown, earlier)]
        if doubtful:
            warnings.append(
                f"{name}: only one of this table and the first has % signs in {listing(doubtful)}. "
                "The numbers are read as written, so check that 0.2 in one doesn't stand for 20% in the other."
            )
    places = tuple((place, found[at]) for place, at in enumerate(columns) if at in found) if found else ()
    return Notation(notation.number_format._replace(signs=places), earlier, notes, warnings, notation.assumes_points)


def _may_differ_in_scale(column: str, is_small: bool, shown: dict[str, str], earlier: Detected) -> bool:
    """Say whether a column that is a percentage in only one of two tables may be a fraction in only one."""
    if column in (earlier.fractions or ()):
        return column not in shown and not is_small
    if earlier.signs.get(column) == "%":
        return column not in shown and is_small
    return shown.get(column) == "%"


def percent_factors(
    table: RawTable, columns: Sequence[int], names: Sequence[str], notation: Notation, earlier: Detected
) -> dict[int, float]:
    """Return the factor for each column that is 20% here and was a sheet's 0.2 earlier, or the reverse."""
    factors = {place: 0.01 for place, _ in notation.number_format.signs if names[place] in (earlier.fractions or ())}
    in_sheet = [place for place, at in enumerate(columns) if at in table.percent_columns]
    return factors | {place: 100 for place in in_sheet if names[place] in earlier.signs}


def _describe(number_format: NumberFormat) -> list[str]:
    marks = ["decimal commas"] if number_format.decimal == "," else []
    if mark := number_format.thousands:
        marks.append(f"{'spaces' if mark in SPACE_MARKS else repr(mark)} between thousands")
    notes = [f"the numbers have {' and '.join(marks)}"] if marks else []
    if number_format.below_limit == "missing":
        notes.append("cells beyond a limit, such as <0.4 or >90, are missing (--below-limit)")
    elif number_format.below_limit is not None:
        notes.append(f"<x is read as {number_format.below_limit:g} × x, and >x as x (--below-limit)")
    if number_format.ignore_suffix:
        notes.append("text after a number is ignored (--ignore-suffix)")
    return notes
