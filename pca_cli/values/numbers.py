"""Reading the text of cells as numbers."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.values.text import as_text, number_text

MISSING_MARKS = ("", "na", "n/a", "nan", "-nan", "+nan", "null", "none", "#n/a", "-", "?")
SPACE_MARKS = " \u00a0\u202f\u2009"
APOSTROPHES = "'’"
# One mark with three digits after it: 1.234 is one and a bit, or over a thousand.
EITHER_WAY = r"^[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
# A currency or percent sign. The patterns here are for Polars, not for Python's `re`.
UNIT_SIGN = r"(?:[A-Z]{1,2}\$|\p{Sc}|[%‰]|(?:USD|EUR|GBP|CHF|JPY)(?-u:\b))"
# A number, and a flag, a unit or a margin after it. Dates, times, ranges and addresses don't match.
SUFFIXED = (
    r"^([^\pL0-9(\[]{0,3}[0-9](?:[0-9.,'’\s]*[0-9])?(?:[eE][-+]?[0-9]+)?)"
    r"(?:\s*[(\[±].*|\s*[^0-9\s.,+\-/:][^0-9]{0,11}(?:[\pL^]-?[123])?|\s+\p{Ll}\S{0,11}|\s*\+)$"
)
BEYOND_LIMIT = r"^[<>≤≥]=?\s*"
# The next three are for Python's `re`, and are rough: they serve to find the separator, before any marks are known.
_ROUGH_SIGN = r"(?:[A-Z]{0,2}\$|[¢-¥₠-₿%‰]|USD|EUR|GBP|CHF|JPY)"
LIKE_A_NUMBER = (
    rf"[-+−<>]?{_ROUGH_SIGN}?\s?[-+−]?"
    r"(?:[0-9]{1,3}(?:[\s'’][0-9]{3})+(?:[.,][0-9]+)?|[0-9.,]*[0-9])(?:[eE][-+]?[0-9]+)?"
    rf"(?:\s?{_ROUGH_SIGN})?"
    r"|[-+−]?[0-9][0-9.\s]*,[0-9]{1,2}\s[^\W\d]{1,3}\.?"  # 1,50 kr, whose comma parts no cells
    r"|[^\W\d]{2,3}\.?\s-?[0-9][0-9.\s]*,[0-9]{2}"  # and kr 1,50
)
NUMBER_WITH_COMMA = r"[-+]?(?:[0-9]+(?:[.\xa0][0-9]{3})*,[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]+(?:,[0-9]{3})+(?:\.[0-9]+)?)"
_PROVES_POINT = r"^[-+−]?(?:[0-9]*\.(?:[0-9]{1,2}|[0-9]{4,})|(?:0|[0-9]{4,})\.[0-9]+)$"


class NumberFormat(NamedTuple):
    """How a file writes its numbers."""

    decimal: str | None = "."  # None: a point, but unproven, so that cells like 1.234 are refused
    thousands: str | None = None
    na: tuple[str, ...] = ()
    below_limit: float | str | None = None
    ignore_suffix: bool = False
    signs: tuple[tuple[int, str], ...] = ()  # the currency or percent signs, by position among the columns read
    bare_na: bool = False  # the number columns use NA, so an unquoted NA is missing in text columns too

    @property
    def missing_in_text(self) -> list[str]:
        """The texts, in lower case, that mean missing in a text column too."""
        return [text.strip().lower() for text in self.na]

    @property
    def missing_texts(self) -> list[str]:
        return [*MISSING_MARKS, *self.missing_in_text]


class CellPlaces(NamedTuple):
    rows: Indices
    columns: Indices


def find_censored(rows: Indices, columns: Indices, cells: pl.Series, number_format: NumberFormat) -> CellPlaces | None:
    """Find the `cells`, such as <0.4 and >90, that --below-limit replaces. Return None if there is none."""
    if number_format.below_limit is None:
        return None
    is_censored = matches(cells, BEYOND_LIMIT + r"[-+−.,]*[0-9]")
    if not is_censored.any():
        return None
    is_censored = is_censored & ~_is_missing(cells, number_format)
    return CellPlaces(rows[is_censored], columns[is_censored])


def fill_numbers(
    numbers: Floats, rows: Indices, columns: Indices, cells: pl.Series, number_format: NumberFormat
) -> tuple[Indices, Indices, pl.Series]:
    """Finish a block whose plain numbers are in place: read the other `cells` into it, and apply --na.

    Returns the rows, columns and texts of the cells that are neither numbers nor missing.
    """
    if not (len(cells) or number_format.signs or number_format.na):
        return rows, columns, cells
    numbers[rows, columns] = np.nan
    blank_out(numbers, number_format)
    groups = {"": np.ones(numbers.shape[1], np.bool_)}
    for column, sign in number_format.signs:
        groups.setdefault(sign, np.zeros_like(groups[""]))[column], groups[""][column] = True, False
    bad = [(rows[:0], columns[:0], cells.clear().alias(""))]
    for sign, has_sign in groups.items():
        if sign:  # 0.3 among the likes of 30% may be on another scale; only zero is the same on any
            plain_rows, places = np.nonzero(np.abs(numbers[:, has_sign]) > 0)
            plain = plain_rows, np.flatnonzero(has_sign)[places]
            bad.append((*plain, number_text(pl.Series(numbers[plain]))))
            numbers[plain] = np.nan
        if len(chosen := np.flatnonzero(has_sign[columns])):
            texts = cells if len(chosen) == len(cells) else cells.gather(chosen)
            read = _to_signed_numbers(texts, sign, number_format) if sign else to_numbers(texts, number_format)
            numbers[rows[chosen], columns[chosen]], unread = read[0], chosen[read[1]]
            bad.append((rows[unread], columns[unread], cells.gather(unread).alias("")))
    bad_rows, bad_columns, bad_texts = zip(*bad, strict=True)
    return np.concatenate(bad_rows), np.concatenate(bad_columns), pl.concat(bad_texts)


def to_numbers(cells: pl.Series, number_format: NumberFormat) -> tuple[Floats, Indices]:
    """Return the values, NaN where there is none, and the positions of the cells that aren't missing either."""
    if number_format.decimal is None and matches(cells, _PROVES_POINT).any():  # The proof came after the file's start.
        number_format = number_format._replace(decimal=".")
    quick = cells.str.replace(",", ".", literal=True) if number_format.decimal == "," else cells
    values = floats(quick.cast(pl.Float64, strict=False))
    doubtful = ~np.isfinite(values)
    if number_format.decimal != ".":
        doubtful |= matches(cells, r"\.")
    bad = places = np.flatnonzero(doubtful)
    if len(places):
        texts = cells.gather(places).str.strip_chars().fill_null("")
        values[places] = found = _read_carefully(texts, number_format)
        unread = np.flatnonzero(np.isnan(found))
        unread = unread[~_is_missing(texts.gather(unread), number_format)]
        if len(unread) and (number_format.ignore_suffix or number_format.below_limit is not None):
            values[places[unread]], is_read = _read_annotated(texts.gather(unread), number_format)
            unread = unread[~is_read]
        bad = places[unread]
    blank_out(values, number_format)
    return values, bad


def blank_out(values: Floats, number_format: NumberFormat, precision: type[np.floating[Any]] = np.float64) -> None:
    """Make the numbers given with --na missing, however the file spells them."""
    if number_format.na:
        for number in _missing_numbers(NumberFormat(*number_format[:3])):
            values[values == precision(number)] = np.nan


def composed(texts: pl.Series) -> pl.Series:
    """Compose accents and make no-break spaces plain, so that texts that look the same are equal."""
    if texts.str.len_bytes().equals(texts.str.len_chars()):  # ASCII, which is far quicker to tell
        return texts
    return texts.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)


def as_numbers(cells: pl.Series, number_format: NumberFormat) -> Floats:
    """Return cells of any type, with NaN for those that aren't numbers."""
    if cells.dtype.is_numeric():
        return floats(cells.cast(pl.Float64))
    return to_numbers(as_text(cells), number_format)[0]


def floats(series: pl.Series) -> Floats:
    values: Floats = series.to_numpy(writable=True)
    return values


def matches(cells: pl.Series, pattern: str) -> Mask:
    if cells.is_empty():  # compiling the pattern is most of the cost on a small table
        return np.zeros(0, np.bool_)
    mask: Mask = cells.str.contains(pattern).fill_null(False).to_numpy()
    return mask


def without_suffix(texts: pl.Series) -> pl.Series:
    if not matches(texts, "^[^a-zA-Z0-9]{0,3}[0-9]").any():  # this pattern is far quicker to compile
        return texts
    return texts.str.replace(SUFFIXED, "$1")


def without_sign(texts: pl.Series) -> pl.Series:
    """Drop a currency or percent sign from either end."""
    return texts.str.replace(rf"^([-+−(]?){UNIT_SIGN}\s*|\s*{UNIT_SIGN}$", "$1")


def grouped_digits(marks: str) -> str:
    """Return a pattern for digits in threes (or, as in India, in twos and a last three)."""
    mark = "[" + "".join(f"\\x{{{ord(character):x}}}" for character in marks) + "]"
    return f"[1-9][0-9]{{0,2}}(?:(?:{mark}[0-9]{{3}})+|(?:{mark}[0-9]{{2}})+{mark}[0-9]{{3}})"


def _read_carefully(texts: pl.Series, number_format: NumberFormat) -> Floats:
    decimal, digits, bare = number_format.decimal or ".", "[0-9]*", texts.str.replace_all("−", "-", literal=True)
    if number_format.thousands:
        alike = next(
            (kind for kind in (SPACE_MARKS, APOSTROPHES) if number_format.thousands in kind), number_format.thousands
        )
        digits = f"(?:{digits}|{grouped_digits(alike)})"
        bare = bare.str.replace_many(list(alike), [""] * len(alike))
    well_formed = matches(texts, f"^[-+−]?{digits}(?:[{decimal}][0-9]*)?(?:[eE][-+−]?[0-9]+)?$")
    if number_format.decimal is None:
        well_formed = well_formed & ~matches(texts, EITHER_WAY)
    values = floats(bare.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False))
    values[~(well_formed & np.isfinite(values))] = np.nan
    return values


def _read_annotated(texts: pl.Series, number_format: NumberFormat) -> tuple[Floats, Mask]:
    """Apply --ignore-suffix and --below-limit. The mask marks the cells that are now numbers, or missing."""
    is_missing = np.zeros(len(texts), np.bool_)
    if number_format.ignore_suffix:
        is_missing |= _is_missing(texts.str.replace(r"^(\S+) \pL{1,3}$", "$1"), number_format)  # a flagged gap, ": c"
        texts = without_suffix(texts)
    if number_format.below_limit is None:
        values = _read_carefully(texts, number_format)
    else:
        values = _read_carefully(texts.str.replace(BEYOND_LIMIT, ""), number_format)
        if isinstance(number_format.below_limit, str):
            is_missing |= matches(texts, BEYOND_LIMIT) & ~np.isnan(values)
            values[is_missing] = np.nan
        else:
            values[matches(texts, "^[<≤]")] *= number_format.below_limit
    return values, is_missing | ~np.isnan(values)


def _to_signed_numbers(cells: pl.Series, sign: str, number_format: NumberFormat) -> tuple[Floats, Indices]:
    """Read cells as `to_numbers` does, but require `sign` before or after each number."""
    cells = cells.fill_null("")
    turned = cells.str.replace_many([minus + sign for minus in "-−+"], [sign + minus for minus in "--+"])
    bare = turned.str.strip_prefix(sign).str.strip_suffix(sign)
    is_signed = (bare.str.len_bytes() < turned.str.len_bytes()).to_numpy()
    values, bad = to_numbers(bare.str.replace(r"^([-+])\s+", "$1").str.strip_chars(), number_format)  # -R$ 2,25
    is_bad = ~is_signed & (np.abs(values) > 0)
    is_bad[bad] = True
    is_bad |= is_signed & _is_missing(bare.str.strip_chars(), NumberFormat())  # an accountant's "$ -" means zero
    is_missing = _is_missing(cells, number_format) if number_format.na else False
    values[is_bad | is_missing] = np.nan
    return values, np.flatnonzero(is_bad & np.logical_not(is_missing))


def _is_missing(texts: pl.Series, number_format: NumberFormat) -> Mask:
    missing: Mask = texts.str.to_lowercase().is_in(number_format.missing_texts).to_numpy()
    return missing


@lru_cache(maxsize=16)
def _missing_numbers(number_format: NumberFormat) -> list[float]:
    """Return the --na values that are numbers, as the file writes them or else as Python does."""
    given = pl.Series(number_format.na).str.strip_chars()
    as_in_file = _read_carefully(given, number_format)
    numbers = np.where(np.isnan(as_in_file), _read_carefully(given, NumberFormat()), as_in_file)
    return [float(number) for number in numbers[~np.isnan(numbers)]]
