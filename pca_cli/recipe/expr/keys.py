"""The keys of groups and classes: when two spellings are the same key."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.errors import PcaError
from pca_cli.table.names import fold
from pca_cli.table.source import Origin
from pca_cli.values import clocks, dates
from pca_cli.values.numbers import NumberFormat, blank_out, composed, floats, matches, to_numbers
from pca_cli.values.offsets import has_offsets
from pca_cli.values.text import as_text
from pca_cli.wording import argument, quoted

UNSEEN = -1
_FRACTION = r"^[-+]?[0-9]+[.,]([0-9]*[1-9][0-9]*)$"
_ENDS_IN_ZERO = r"^[-+]?[0-9]+[.,][0-9]*[1-9]0+$"
_KEYS_COMPARED = 400


class KeyColumn(NamedTuple):
    """How the cells of one column become keys.

    Within a file, 1.10 and 1.1 are two keys, because a program writes one number in one way. Between files they are
    one key if the zeros are only padding, as when one file gives every value two decimals. Dates and times of day
    are one key however each file spells them.
    """

    is_numeric: bool
    is_typed_text: bool  # the file declares the column to be text, so even 7.0 and 7 differ
    first_file: str
    first_keys: pl.Series  # the distinct cells at the start of that file
    keeps_zeros: bool = True  # False for a model of format 1 or 2, which took 1.10 for 1.1

    @property
    def may_hold_versions(self) -> bool:
        """Whether only a guess says that 1.10 and 1.1 are two keys."""
        return self.is_numeric and not self.is_typed_text

    def like_first_file(self, cells: pl.Series, origin: Origin) -> pl.Series:
        """Respell the numbers, dates or times of a later file as the first file spells them."""
        if origin.name == self.first_file or self.first_keys.is_empty():
            return cells
        texts, same = as_text(cells), {}
        if dates.is_date(self.first_keys[0]) or clocks.clock_literal(self.first_keys[0]) is not None:
            same = self._times_as_first_spelled(texts.drop_nulls(), origin)
        has_zeros = self.may_hold_versions and self.keeps_zeros and not same
        if has_zeros and (matches(texts, _ENDS_IN_ZERO).any() or matches(self.first_keys, _ENDS_IN_ZERO).any()):
            same = _same_numbers(texts.drop_nulls().unique(), self.first_keys)
        return texts.replace(same) if same else cells

    def _times_as_first_spelled(self, texts: pl.Series, origin: Origin) -> dict[str, str]:
        """Map a later file's dates or times to the first file's spelling. Stop if the dates can't be matched."""
        known, found = self.first_keys, texts.unique(maintain_order=True)
        found = found.filter(~_layouts(found).is_in(_layouts(known.head(_KEYS_COMPARED)).implode()))
        if found.is_empty() or (self.is_numeric and matches(found, "^[0-9.]+$").all()):
            return {}
        theirs, ours = dates.date_formats(found), dates.date_formats(known)
        if shared := [form for form in ours if form in theirs]:
            theirs = ours = shared[:1]
        if len(theirs) == len(ours) == 1 and not has_offsets(found):
            written = dates.written_like(dates.read_dates(found, theirs[0]), known.head(_KEYS_COMPARED), ours[0])
            if written is not None and written.count():
                # Small files are read together, so one block may have several spellings.
                others = self._times_as_first_spelled(found.filter(written.is_null()), origin)
                return others | {key: text for key, text in zip(found, written, strict=True) if text not in (None, key)}
        same = _same_times(found, known)
        if theirs and ours and not shared and not same:
            raise PcaError(
                f"{origin.name} has dates such as {quoted(found[0])} as keys, which can't be matched with those of "
                f"{self.first_file}, such as {quoted(known[0])}.\nWrite the dates of both files in one way."
            )
        return same

    def one_spelling(self, cells: pl.Series, number_format: NumberFormat) -> pl.Series:
        """Give each cell one spelling, which never depends on the other cells.

        Accents are composed. In a column of numbers, missing-value marks become null and 7.0 becomes 7, but 007 stays.
        """
        if cells.dtype.is_numeric():
            values = floats(cells.cast(pl.Float64))
            blank_out(values, number_format, np.float32 if cells.dtype == pl.Float32 else np.float64)
            if cells.dtype.is_float():
                cells = cells.set(pl.Series(values == 0), 0)  # -0.0 is 0.0
            return cells.set(pl.Series(np.isnan(values)), None)
        if cells.dtype != pl.String:
            return cells
        if not self.is_numeric:
            return composed(cells)
        values, unreadable = to_numbers(cells, number_format)
        values[unreadable] = 0
        cells, mark = cells.set(pl.Series(np.isnan(values)), None), number_format.decimal or "."
        if not self.keeps_zeros:
            cells = without_trailing_zeros(cells, mark)
        elif not self.is_typed_text and cells.str.contains(mark, literal=True).any():
            cells = cells.str.replace(f"^([-+]?[0-9]+)[{mark}]0*$", "${1}")
        return composed(cells.replace("-0", "0"))


def without_trailing_zeros(keys: pl.Series, marks: str = ".,") -> pl.Series:
    """Write 2.50 as 2.5, and 7.0 as 7. `marks` has the characters that may be the decimal mark."""
    return keys.str.replace(f"^([-+]?[0-9]+)(?:[{marks}]0*|([{marks}][0-9]*[1-9])0+)$", "${1}${2}")


def warnings_about_zeros(name: str, keys: pl.Series) -> list[str]:
    """Warn if two keys of a column differ only in their trailing zeros, since the user may mean one number."""
    if keys.dtype != pl.String or not len(longer := keys.filter(matches(keys, _ENDS_IN_ZERO))):
        return []
    shorter = without_trailing_zeros(longer)
    if not len(clashes := shorter.is_in(keys.implode()).arg_true()):
        return []
    return [
        f"{quoted(name)} has both {shorter[clashes[0]]} and {longer[clashes[0]]}, which are kept apart, as version "
        f"numbers would be. If they are one number, give --derive {argument(f'`{name}` = `{name}` + 0')}."
    ]


def places_among(found: Sequence[str], known: Sequence[str]) -> list[int]:
    """Return the place of each key of a new table among a model's keys, or UNSEEN.

    A key that the model spells otherwise still matches: in another letter case, or as the same number, date or time.
    """
    exact = {key: place for place, key in enumerate(known)}
    if all(key in exact for key in found):
        return [exact[key] for key in found]
    folded = {fold(key): place for key, place in exact.items()}
    theirs, ours = pl.Series(found, dtype=pl.String).unique(maintain_order=True), pl.Series(known, dtype=pl.String)
    same = _same_times(theirs, ours) | _same_numbers(theirs, ours)
    return [exact[key] if key in exact else folded.get(fold(same.get(key, key)), UNSEEN) for key in found]


def _same_numbers(found: pl.Series, known: pl.Series) -> dict[str, str]:
    """Map each found key to the known key that is the same number, unless trailing zeros may tell keys apart."""
    plain_found, plain_known = (without_trailing_zeros(keys).str.replace(",", ".") for keys in (found, known))
    spellings, exact = dict(zip(plain_known, known, strict=True)), set(known)
    shared = sum(plain in spellings for plain in plain_found)
    are_same_set = shared > 1 and 2 * shared > len(found)
    if not (_zeros_are_padding(found, are_same_set) and _zeros_are_padding(known, are_same_set)):
        return {}
    return {
        key: spellings[plain]
        for key, plain in zip(found, plain_found, strict=True)
        if key not in exact and plain in spellings
    }


def _zeros_are_padding(keys: pl.Series, are_same_set: bool) -> bool:
    """Say whether any keys like 1.10 only pad a number. `are_same_set` says that the other table has the same numbers.

    Padded keys have equally many decimals, but so have the versions 1.10 and 1.11, so more evidence is needed.
    """
    if not matches(keys, _ENDS_IN_ZERO).any():
        return True
    if len(keys) == 1 or keys.str.extract(_FRACTION).str.len_bytes().drop_nulls().n_unique() > 1:
        return False
    return bool(are_same_set or matches(keys, "[.,](?:0[0-9]|[0-9]*00$)").any() or matches(keys, "[.,][27]5$").any())


def _layouts(keys: pl.Series) -> pl.Series:
    """Return the pattern of each key, such as 09/99/9999, which keeps only its marks and its leading zeros."""
    return keys.str.replace_all("[1-9]", "9").str.replace_all(r"\B0", "9").str.replace_all("[A-Z][a-z]{2}", "Mon")


def _same_times(found: pl.Series, known: pl.Series) -> dict[str, str]:
    """Map each found key to the known key that is the same date or time of day.

    If day and month are ambiguous, exactly one reading must make the two sets of keys equal.
    """
    pairs = [(theirs, ours) for theirs in _times_by_reading(found) for ours in _times_by_reading(known)]
    if len(pairs) > 1:
        pairs = [(theirs, ours) for theirs, ours in pairs if theirs.keys() == ours.keys()]
    mappings = [
        {key: ours[time][0] for time, keys in theirs.items() if len(ours.get(time, ())) == 1 for key in keys}
        for theirs, ours in pairs
    ]
    return mappings[0] if mappings and all(each == mappings[0] for each in mappings) else {}


def _times_by_reading(keys: pl.Series) -> list[dict[float, list[str]]]:
    """For each way to read the keys as dates or times of day, return the keys that stand for each time."""
    readings = [dates.read_instants(keys, form) for form in dates.date_formats(keys)] or [clocks.read_clocks(keys)]
    found = []
    for times in readings:
        by_time = defaultdict[float, list[str]](list)
        for row in np.flatnonzero(~np.isnan(times)).tolist():
            by_time[times[row]].append(keys[row])
        found.append(dict(by_time))
    return found
