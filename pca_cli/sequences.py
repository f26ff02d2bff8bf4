"""Telling from their names whether columns form a sequence, such as wavelengths, maturities or times of day."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pca_cli.arrays import Floats

_NUMBERED = r"(\D*?)((?:^-)?[0-9]+(?:[.,][0-9]+)?)(\D*|\s*cm-1\W*)"
_CLOCK = r"\D*([0-9]{1,2}):([0-9]{2})(?![0-9]).*"
_MATURITY = r"(?i)(?:\D*)([0-9]+(?:\.[0-9]+)?)[ _.-]?(d|days?|w|wks?|weeks?|m|mos?|months?|y|yrs?|years?)"
_YEARS_IN = {"d": 1 / 365, "w": 7 / 365, "m": 1 / 12, "y": 1.0}
_AXIS_WORD = (
    r"(?i)(?<![a-z])(?:nm|[uµμ]m|cm|wl|wn|wave\w*|lambda|band|nir|mir|ir|ppm|mz|k?hz|year|yr|hour|h|min|day|week|month"
    r"|age|depth|time)(?![a-z])"
)
_FEWEST_COLUMNS = 5
_SHORTEST_SPECTRUM = 10
_MOST_STRAYS = 0.2  # as a share of the columns
_NEIGHBOURS = 4  # the steps on each side that a step is compared with


class Axis(NamedTuple):
    """Where each column stands along a sequence."""

    positions: Floats  # in years for maturities, and in minutes for times of day
    # A "count" is 0, 1, 2, … with no hint of its meaning: it may number hours, or an embedding's dimensions.
    kind: Literal["number", "maturity", "clock", "count"]
    runs: list[slice]  # the stretches between gaps


def positions(names: Sequence[str]) -> Axis | None:
    """Return where each column stands in a sequence, or None if the names form none, as `ENSG003, ENSG005` don't."""
    if len(names) < _FEWEST_COLUMNS or not any(map(str.isdigit, names[0])):
        return None
    if clocks := _match_all(_CLOCK, names):
        minutes = np.array([60.0 * int(found[1]) + int(found[2]) for found in clocks])
        return Axis(minutes, "clock", _between_gaps(minutes)) if (np.diff(minutes) > 0).all() else None
    if maturities := _match_all(_MATURITY, names):
        years = np.array([float(found[1]) * _YEARS_IN[found[2][0].lower()] for found in maturities])
        if (np.diff(years) > 0).all() and {found[2].lower() for found in maturities} != {"m"}:  # 100m is a distance
            return Axis(years, "maturity", [slice(0, len(names))])
    numbered = _match_all(_NUMBERED, names)
    if not numbered or len({(found[1], found[3]) for found in numbered}) > 1:
        return None
    numbers, words = _numbers(numbered), f"{numbered[0][1]} {numbered[0][3]}".strip()
    if words.lower() in ("r", "y", "rate", "yield") and _are_months_to_maturity(numbers):
        return Axis(numbers / 12, "maturity", [slice(0, len(names))])
    runs, has_axis_word = _between_gaps(numbers), bool(re.search(_AXIS_WORD, words))
    if len(runs) > max(2, len(names) // 10):
        return None
    if not has_axis_word and numbers[0] <= 1 and (np.diff(numbers) % 1 == 0).all() and numbers[1] - numbers[0] == 1:
        return Axis(numbers, "count", runs)
    # R puts an X before a name that is a number.
    return Axis(numbers, "number", runs) if has_axis_word or words in ("", "X", "x") else None


def runs(names: Sequence[str]) -> list[slice]:
    """Split the columns into stretches. One ends at a gap in the numbers, or where the words around them change.

    `400, 402, 404, 1100, 1102` has two. Names that aren't numbered make one stretch.
    """
    if (axis := positions(names)) is not None:
        return axis.runs
    if not (numbered := _match_all(_NUMBERED, names)):
        return [slice(0, len(names))]
    words, numbers = [(found[1], found[3]) for found in numbered], _numbers(numbered)
    changes = [at for at in range(1, len(names)) if words[at] != words[at - 1]]
    return [
        slice(start + run.start, start + run.stop)
        for start, stop in pairwise([0, *changes, len(names)])
        for run in _between_gaps(numbers[start:stop])
    ]


def spectra_among_strays(names: Sequence[str]) -> list[slice]:
    """Return the long stretches of numbered columns, if they are all but a few of the columns."""
    spectra, start = [], 0
    numbered = (re.fullmatch(_NUMBERED, name) for name in names)
    for words, alike in groupby(numbered, lambda found: found and (found[1], found[3])):
        length = sum(1 for _ in alike)
        if words and length >= _SHORTEST_SPECTRUM:
            spectra.append(slice(start, start + length))
        start += length
    strays = len(names) - sum(each.stop - each.start for each in spectra)
    return spectra if 0 < strays <= _MOST_STRAYS * len(names) else []


def _are_months_to_maturity(numbers: Floats) -> bool:
    """Tell whether the numbers are months to maturity, as in `r1, r3, r6, r12, r36, r60`."""
    long = numbers[numbers > 12]
    return bool(len(long) >= 2 and (np.diff(numbers) > 0).all() and not (long % 6).any())


def _match_all(pattern: str, names: Sequence[str]) -> list[re.Match[str]]:
    matches = []
    for name in names:
        if not (found := re.fullmatch(pattern, name)):
            return []
        matches.append(found)
    return matches


def _numbers(numbered: list[re.Match[str]]) -> Floats:
    return np.array([float(found[2].replace(",", ".")) for found in numbered])


def _between_gaps(numbers: Floats) -> list[slice]:
    """Split at each step that goes backwards, or is much longer than its neighbours. The spacing itself may drift."""
    steps = np.diff(numbers)
    if len(steps) < 2:
        return [slice(0, len(numbers))]
    steps = steps * (np.sign(np.median(steps)) or 1)
    around = sliding_window_view(np.pad(np.abs(steps), _NEIGHBOURS, "reflect"), 2 * _NEIGHBOURS + 1)
    usual = np.sort(around, axis=1)[:, -3]
    ends = np.flatnonzero((steps < 0) | (steps > 1.75 * usual)) + 1
    return [slice(start, stop) for start, stop in pairwise([0, *ends.tolist(), len(numbers)])]
