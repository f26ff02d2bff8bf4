"""From the text of cells to numbers."""

import re
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.errors import argument, quoted

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

MISSING_MARKS = ("", "na", "n/a", "nan", "-nan", "+nan", "null", "none", "#n/a", "-", "?")
SPACE_MARKS = " \u00a0\u202f\u2009"
APOSTROPHES = "'’"
# One mark with three digits after it: 1.234 is one and a bit, or over a thousand.
EITHER_WAY = r"^[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


class NumberFormat(NamedTuple):
    """How a file spells its numbers."""

    decimal: str | None = "."  # None: a point, but unproven, so that cells like 1.234 are refused
    thousands: str | None = None
    na: tuple[str, ...] = ()

    @property
    def trusts_points(self) -> bool:
        return self.decimal == "."

    @property
    def missing_in_text(self) -> list[str]:
        """The marks that mean missing in a text column too."""
        return [text.strip().lower() for text in self.na]

    @property
    def missing_texts(self) -> list[str]:
        return [*MISSING_MARKS, *(text.strip().lower() for text in self.na)]


def clean(cells: pl.Series, has_quotes: bool) -> pl.Series:
    """Drop the spaces around raw cells, and the quotes of those that are quoted."""
    cells = cells.str.strip_chars()
    if has_quotes and len(wrapped := cells.str.contains(r'^"(?:[^"]|"")*"$').arg_true()):
        inner = cells.gather(wrapped).str.strip_prefix('"').str.strip_suffix('"')
        cells = cells.scatter(wrapped, inner.str.replace_all('""', '"', literal=True).str.strip_chars())
    return cells


def to_numbers(cells: pl.Series, marks: NumberFormat, has_quotes: bool = False) -> tuple[Floats, Indices]:
    """The values, NaN where there is none, and the places of the cells that aren't missing either."""
    quick = cells.str.replace(",", ".", literal=True) if marks.decimal == "," else cells
    values = floats(quick.cast(pl.Float64, strict=False))
    doubtful = ~np.isfinite(values)
    if not marks.trusts_points:
        doubtful |= matches(cells, r"\.")
    bad = places = np.flatnonzero(doubtful)
    if len(places):
        texts = clean(cells.gather(places), has_quotes).fill_null("")
        values[places] = found = _read_carefully(texts, marks)
        unread = np.flatnonzero(np.isnan(found))
        is_missing = texts.gather(unread).str.to_lowercase().is_in(marks.missing_texts)
        bad = places[unread[~is_missing.to_numpy()]]
    blank_out(values, marks)
    return values, bad


def blank_out(values: Floats, marks: NumberFormat, precision: type[np.floating[Any]] = np.float64) -> None:
    """Make the numbers given with --na missing, however the file spells them."""
    if marks.na:
        typed = pl.Series(marks.na).str.strip_chars()
        as_in_file = _read_carefully(typed, marks)
        for number in np.where(np.isnan(as_in_file), _read_carefully(typed, NumberFormat()), as_in_file):
            if not np.isnan(number):
                values[values == precision(number)] = np.nan


def composed(texts: pl.Series) -> pl.Series:
    """With accents composed and plain spaces, so that texts that look the same are."""
    if texts.str.len_bytes().equals(texts.str.len_chars()):  # ASCII, which is far quicker to tell
        return texts
    return texts.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)


def floats(series: pl.Series) -> Floats:
    values: Floats = series.to_numpy(writable=True)
    return values


def matches(cells: pl.Series, pattern: str) -> Mask:
    if cells.is_empty():  # compiling the pattern is most of the cost on a small table
        return np.zeros(0, np.bool_)
    mask: Mask = cells.str.contains(pattern).fill_null(False).to_numpy()
    return mask


def not_a_number(text: str, column: str | None, marks: NumberFormat) -> str:
    """What is wrong with a cell, and the fix. `column` is given if it could be left out."""
    cell = pl.Series([text])
    if not marks.thousands and matches(cell, EITHER_WAY)[0]:
        mark = text[-4]
        return (
            f"{quoted(text)} could mean {text.replace(mark, '.')} or {text.replace(mark, '')}.\n"
            f"Say which, with --decimal '{mark}' or --thousands '{mark}'."
        )
    for other in (NumberFormat(".", None), NumberFormat(",", None), *map(NumberFormat, ",..,.", ".,  '")):
        if not np.isnan(_read_carefully(cell, other)[0]):
            options = f"--decimal '{other.decimal}'"
            options += f" --thousands {argument(other.thousands)}" if other.thousands else ""
            return (
                f"{quoted(text)} is not written like the file's other numbers.\n"
                f"Fix the cell or, if they are all meant that way, give {options}."
            )
    if negative := re.fullmatch(r"\(([0-9][0-9.,]*)\)|([0-9][0-9.,]*)-", text):
        return (
            f"{quoted(text)} is not read as a number. If it is an accountant's negative, save the file with "
            f"plain ones, as in -{negative[1] or negative[2]}."
        )
    as_missing = f"count it as missing with --na {argument(text)}"
    if column is None:
        return f"{quoted(text)} is not a number.\nFix the cell, or {as_missing}."
    left_out = f"leave the column out with --exclude {argument(column)}"
    return f"{quoted(text)} is not a number.\nFix the cell, {as_missing}, or {left_out}."


def grouped_digits(marks: str) -> str:
    """A pattern for digits in threes (or, as in India, in twos and a last three)."""
    mark = "[" + "".join(f"\\x{{{ord(character):x}}}" for character in marks) + "]"
    return f"[1-9][0-9]{{0,2}}(?:(?:{mark}[0-9]{{3}})+|(?:{mark}[0-9]{{2}})+{mark}[0-9]{{3}})"


def _read_carefully(texts: pl.Series, marks: NumberFormat) -> Floats:
    decimal, digits, bare = marks.decimal or ".", "[0-9]*", texts.str.replace_all("−", "-", literal=True)
    if marks.thousands:
        alike = next((kin for kin in (SPACE_MARKS, APOSTROPHES) if marks.thousands in kin), marks.thousands)
        digits = f"(?:{digits}|{grouped_digits(alike)})"
        bare = bare.str.replace_many(list(alike), [""] * len(alike))
    well_formed = matches(texts, f"^[-+−]?{digits}(?:[{decimal}][0-9]*)?(?:[eE][-+−]?[0-9]+)?$")
    if marks.decimal is None:
        well_formed = well_formed & ~matches(texts, EITHER_WAY)
    values = floats(bare.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False))
    values[~(well_formed & np.isfinite(values))] = np.nan
    return values
