"""What to say about cells that are not numbers. Each option that is printed here must work as printed."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from pca_cli.arrays import Mask
from pca_cli.read.formats.text.widths import footer_option
from pca_cli.read.layout.footers import summary_label
from pca_cli.table.sample import Form, Sample
from pca_cli.table.source import SourceBlock
from pca_cli.values.labels import statistic_named
from pca_cli.values.numbers import (
    BEYOND_LIMIT,
    EITHER_WAY,
    UNIT_SIGN,
    NumberFormat,
    matches,
    to_numbers,
    without_sign,
    without_suffix,
)
from pca_cli.wording import argument, either, listing, quoted

_OTHER_FORMATS = (NumberFormat(".", None), NumberFormat(",", None), *map(NumberFormat, ",..,.", ".,  '"))
_FOOTER_ROWS = 200  # a block's last rows are taken for the file's, since few blocks end so soon after a bad row
_PREFIXED = r"^-?(\pL{2,3}\.?)\s-?[0-9][0-9.,'\s]*$"  # CAD 2.50, Rs. 1,200
_MOST_MARKS, _MOST_LEVELS, _MOST_RATINGS = 4, 100, 11


def describe_bad_cell(
    block: SourceBlock, row: int, column: int, name: str, can_exclude: bool, skip_footer: int | None
) -> str:
    """Say what is wrong with a bad cell of `block.numbers`, and the fix. `name` is the column's."""
    bad, number_format = block.bad, block.origin.number_format
    assert bad is not None
    text = bad.texts[int(np.flatnonzero((bad.rows == row) & (bad.columns == column))[0])]
    exclude = f"leave the column out with --exclude {argument(name)}" if can_exclude else None
    if problem := _misspelled_number(text, dict(number_format.signs).get(column, ""), exclude, number_format):
        return problem
    in_column = bad.texts.filter(bad.columns == column).unique(maintain_order=True)
    is_mark = len(in_column) == 1 and not (can_exclude and block.lines[0] == block.origin.first_row)
    if len(block.lines) > 1 and np.isnan(block.numbers[:, column]).all() and not (is_mark or _is_list(text)):
        has_few_levels = 1 < len(in_column) <= min(len(block.lines) // 2, _MOST_LEVELS)
        fit = f"Fit it as categories with --categorical {argument(name)}" if has_few_levels else "Make it numbers"
        fix = either(fit, exclude) if exclude else "A column of numbers is needed here."
        if can_exclude and has_few_levels and 2 < len(in_column) <= _MOST_RATINGS:
            fix += " If its words are ratings, give them to --levels from lowest to highest, between commas."
        return f"{quoted(text)} is not a number, and the column holds only text.\n{fix}"
    if row_fix := _fix_for_row(block, row, text, skip_footer):
        return f"{quoted(text)} is not a number.\n{row_fix}"
    return not_a_number(text, name if can_exclude else None, number_format, in_column.head(50))


def not_a_number(text: str, column: str | None, number_format: NumberFormat, others: Iterable[str] = ()) -> str:
    """Say what is wrong with one cell, and the fix. `column` is given if it could be left out."""
    exclude = None if column is None else f"leave the column out with --exclude {argument(column)}"
    if problem := _misspelled_number(text, "", exclude, number_format):
        return problem
    if _is_list(text):
        fix = 'A vector is read when every cell of its column is a list in brackets, such as "[0.1, 0.2]"'
        return f"{quoted(text)} is a list, not one number.\n{fix}" + (f"; otherwise {exclude}." if exclude else ".")
    as_missing = None
    if _could_mean_missing(text):
        marks = list(dict.fromkeys([text, *filter(_could_mean_missing, others)]))
        marks = marks if len(marks) <= _MOST_MARKS else marks[:1]
        as_missing = "count it as missing with " + " ".join(f"--na {argument(mark)}" for mark in marks)
    return f"{quoted(text)} is not a number.\n{either('Fix the cell', as_missing, exclude)}"


def either_way(text: str, number: str) -> str:
    """Describe a cell whose `number`, such as 1.234, has two readings, and give the option for each."""
    mark = number[-4]
    meanings = f"{quoted(text)} could mean {number.replace(mark, '.')} or {number.replace(mark, '')}."
    return f'{meanings}\nSay which, with --decimal "{mark}" or --thousands "{mark}".'


def left_out_warnings(names: Sequence[str], sample: Sample, positions: Sequence[int]) -> list[str]:
    """Warn of the columns, left out as text, that one more option or a small edit would make numbers."""
    columns = sample.take_columns(positions).take_rows(slice(200))
    is_text = columns.forms == Form.TEXT
    if not is_text.any():
        return []
    texts, is_suffixed = columns.texts(is_text), np.zeros_like(is_text)
    # Labels such as 1st and 3A name things.
    is_suffixed[is_text] = (without_suffix(texts) != texts).to_numpy() & ~matches(texts, r"^\d+(?:st|nd|rd|th|[A-Z])$")
    numbers = (columns.forms >= Form.NUMBER).sum(axis=0)
    flagged, gappy = dict[str, str](), dict[str, list[str]]()
    for place in np.flatnonzero((numbers > 2) | (is_suffixed.sum(axis=0) * 2 > is_text.sum(axis=0))).tolist():
        name, words = names[positions[place]], columns.texts((is_text[:, place], place))
        if is_suffixed[:, place].sum() * 2 > len(words):
            if without_suffix(words).n_unique() + numbers[place] > 2:
                flagged[name] = columns.texts((is_suffixed[:, place], place))[0]
        elif words.n_unique() == 1 and columns.column(place).n_unique() > 3 and _could_mean_missing(words[0]):
            gappy.setdefault(words[0], []).append(name)
    warnings = [
        f"Left out as text: {listing(found, 5)}, where most cells are {quoted(mark)} and the others are numbers. "
        f"Give --na {argument(mark)} if that means missing."
        for mark, found in list(gappy.items())[:_MOST_MARKS]
    ]
    prefixed = _prefixed_amounts([names[at] for at in positions], columns, is_text, texts)
    for examples, fix in (
        (flagged, "To read the numbers alone, give --ignore-suffix."),
        (prefixed, "If those are amounts, save the file without the unit before them."),
    ):
        if examples:
            example = quoted(next(iter(examples.values())))
            warnings.append(f"Left out as text: {listing(list(examples), 5)}, with cells such as {example}. {fix}")
    return warnings


def _prefixed_amounts(names: Sequence[str], columns: Sample, is_text: Mask, texts: pl.Series) -> dict[str, str]:
    """Return an example from each column of amounts such as CAD 2.50. `texts` are the cells that `is_text` marks.

    Some cell must have a decimal or thousands mark, which tells amounts from labels such as Lot 12.
    """
    has_prefix, has_marks = np.zeros_like(is_text), np.zeros_like(is_text)
    has_prefix[is_text], has_marks[is_text] = matches(texts, _PREFIXED), matches(texts, "[0-9][.,][0-9]{2}")
    examples = {}
    for place in np.flatnonzero((has_prefix == is_text).all(axis=0) & has_marks.any(axis=0)).tolist():
        cells = columns.texts((is_text[:, place], place))
        if cells.n_unique() > 2 and cells.str.extract(_PREFIXED).n_unique() == 1:
            examples[names[place]] = cells[0]
    return examples


def _misspelled_number(text: str, sign: str, exclude: str | None, number_format: NumberFormat) -> str | None:
    """Describe a bad cell that does hold a number, with the fix. `sign` is its column's currency or percent sign."""
    cell = pl.Series([text])
    bare, own_sign = without_sign(cell), cell.str.extract(UNIT_SIGN, 0)[0] or ""

    def reads(cell: pl.Series, number_format: NumberFormat) -> bool:
        return not len(to_numbers(cell, number_format)[1])

    if own_sign != sign and re.search("[0-9]", text) and any(reads(bare, other) for other in _OTHER_FORMATS):
        return (
            f"{quoted(text)} has {f'a {own_sign}' if own_sign else 'no'} sign, but the column's other numbers have "
            f"{f'a {sign} sign' if sign else 'none'}.\n{either('Write them all in one unit', exclude)}"
        )
    if not re.search("[0-9]", text):
        return None
    digits = without_suffix(bare).str.strip_chars_start("<>≤≥= ")
    if not number_format.thousands and matches(digits, EITHER_WAY)[0] and not reads(digits, number_format):
        return either_way(text, digits[0])
    if matches(bare, BEYOND_LIMIT)[0] and reads(bare, number_format._replace(below_limit=0.5)):
        return (
            f"{quoted(text)} is a limit, not a number.\nRead <x as half of x, and >x as x, with --below-limit 0.5, "
            "or count both as missing with --below-limit missing."
        )
    for other in _OTHER_FORMATS:
        if reads(bare, other):
            options = f'--decimal "{other.decimal}"'
            options += f' --thousands "{other.thousands}"' if other.thousands else ""
            return (
                f"{quoted(text)} is not written like the file's other numbers.\n"
                f"Fix the cell or, if they are all meant that way, give {options}."
            )
    if negative := re.fullmatch(r"\(([0-9][0-9.,]*)\)|([0-9][0-9.,]*)-", bare[0]):
        return (
            f"{quoted(text)} is not read as a number. If it is an accountant's negative, save the file with "
            f"plain ones, as in -{negative[1] or negative[2]}."
        )
    if reads(bare, number_format._replace(below_limit=0.5, ignore_suffix=True)) and len(text.split()) <= 3:
        ignore = "read the number alone with --ignore-suffix"
        return f"{quoted(text)} is not a number.\n{either('Fix the cell', ignore, exclude)}"
    return None


def _fix_for_row(block: SourceBlock, row: int, text: str, skip_footer: int | None) -> str | None:
    """Return the fix if the bad cell's whole row is not data."""
    bad, origin, line = block.bad, block.origin, int(block.lines[row])
    assert bad is not None
    rows_left = len(block.lines) - row
    has_numbers = ~np.isnan(np.fmax.reduce(block.numbers[row : row + _FOOTER_ROWS], axis=1))
    words = bad.texts.filter(bad.rows == row)
    footer = f"--skip-footer {(skip_footer or 0) + rows_left}"

    def is_summary(at: int) -> bool:
        return bool(summary_label(block, at)) or any(map(statistic_named, bad.texts.filter(bad.rows == at)[:1]))

    if row and rows_left <= _FOOTER_ROWS:
        if is_summary(row) and all(map(is_summary, (row + np.flatnonzero(has_numbers)).tolist())):
            what = "these are summary rows, leave them" if has_numbers[1:].any() else "this is a totals row, leave it"
            return f"If {what} out with {footer}."
        if not has_numbers.any() and (len(words) == 1 or words.n_unique() > 1):
            return f"If the table ends above this {block.origin.unit}, leave out the notes with {footer}."
    # A second table may start with a title, so its header is sought in the rows down to the next number.
    last = row + max(0, int(np.argmax(np.append(has_numbers[:4], True))) - 1)
    texts = [bad.texts.filter(bad.rows == at) for at in range(row, last + 1)]
    if not any(len(cells) * 2 >= block.numbers.shape[1] and cells.n_unique() > 1 for cells in texts):
        return None
    if line == origin.first_row and origin.header_row:
        distance = int(block.lines[last]) - origin.header_row
        return f"If this row holds units, or more of the header, skip it with --skip-after-header {distance}."
    if line > origin.first_row and not has_numbers[0]:
        count = origin.rows_from(line)
        if count is None and rows_left <= _FOOTER_ROWS:
            count = (skip_footer or 0) + rows_left
        return (
            f"If another table starts here, leave it out with {footer_option(count)}, or put each in a file of its own."
        )
    return "Most of this row is text. Remove it, or put each table in a file of its own."


def _is_list(text: str) -> bool:
    return re.match(r"[\[({]?\s*(?:[-+]?[0-9.]+(?:e[-+]?[0-9]+)?[\s,;|]+){2}|\[[-+0-9.]", text) is not None


def _could_mean_missing(text: str) -> bool:
    return len(text) <= 20 and len(text.split()) <= 3 and text.isprintable() and not re.search(r"\d(?!!)", text)
