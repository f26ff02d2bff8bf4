"""Reading text in a given date format as Python's `strptime` does, but with Polars wherever the two agree."""

import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.values.numbers import floats
from pca_cli.values.offsets import ZONE

_TIME_FORMATS = (
    *("", " %H:%M:%S", "T%H:%M:%S", " %H:%M", "T%H:%M", " %H:%M:%S%.f", "T%H:%M:%S%.f"),
    *(" %I:%M:%S %p", " %I:%M %p", " %H.%M.%S", ", %H:%M:%S", ", %H:%M"),
)
YEAR_LAST = ("%d%m%Y", "%m%d%Y")
FISCAL_YEARS = ("%Y-%y", "%Y/%y")  # 2019/20 or 2019/2020, which stands for the start of 2019
_DIRECTIVE = re.compile(r"%(?:[-_0:]|\.[369]?)?(.?)", re.DOTALL)
# The C library's shorthands, in the directives that Python has.
_SHORTHANDS = {
    **{"F": "%Y-%m-%d", "D": "%m/%d/%y", "x": "%m/%d/%y", "c": "%a %b %d %H:%M:%S %Y", "h": "%b", "e": "%d"},
    **{"T": "%H:%M:%S", "X": "%H:%M:%S", "R": "%H:%M", "r": "%I:%M:%S %p", "k": "%H", "l": "%I", "P": "%p"},
}
_PYTHON_DIRECTIVES = frozenset("aAbBdfGHIjmMpqSuUVwWyYzZ%")
# The sets of directives, in sorted order, that Polars reads as Python does. It is about 50 times as fast.
_POLARS_DIRECTIVES = re.compile(r"B?(?:HMS?|IMS?)?Y?b?df?m?p?y?|Ym|BY|By")
_EPOCH = datetime(1970, 1, 1)


def read(texts: pl.Series, form: str) -> Floats:
    """Read the texts as microseconds since 1970, on their local clock. A text that doesn't fit gives NaN."""
    texts, form = _standardised(texts, _spelled_out(form))
    if form == "%s":
        seconds = floats(texts.cast(pl.Float64, strict=False))
        return np.where(np.abs(seconds) < 2.5e11, np.round(seconds * 1e6), np.nan)  # up to the year 9999
    dates = _read_quickly(texts, form)
    if len(unread := np.flatnonzero(np.isnan(dates) & texts.is_not_null().to_numpy())):
        dates[unread] = [_read_with_python(text, form) for text in texts.gather(unread)]
    return dates


def read_days(texts: pl.Series, form: str) -> Floats:
    """Read dates that have no time of day, in a format that Polars knows. This is quick even if few texts fit."""
    return _read_with_polars(*_standardised(texts, form))


def has_weekday(form: str) -> bool:
    return not set(_directives(form)).isdisjoint("aA")


def is_format(form: str) -> bool:
    used = _directives(form)
    return used == "s" == form[1:] or (bool(used) and set(used) <= _PYTHON_DIRECTIVES and len(set(used)) == len(used))


def has_time(form: str) -> bool:
    return not set(_directives(form)).isdisjoint("HIMSs")


def _standardised(texts: pl.Series, form: str) -> tuple[pl.Series, str]:
    """Rewrite the texts and the format, so that Polars and Python both read them."""
    if form in YEAR_LAST:  # a spreadsheet drops the zero of 01122024
        return texts.str.zfill(8), form
    if form in FISCAL_YEARS:
        years = texts.str.extract_groups(f"^([0-9]{{4}}){form[2]}([0-9]{{2}}|[0-9]{{4}})$").struct.unnest()
        first, second = years.cast(pl.Int64).get_columns()
        follows = (second == first + 1) | (second == (first + 1) % 100)
        return (first.cast(pl.String) + "-01").set(~follows.fill_null(False), None), "%Y-%m"
    if "%q" not in form:
        return texts, form
    for quarter, month in ((4, "10"), (3, "07"), (2, "04"), (1, "01")):
        texts = texts.str.replace(rf"([Qq]){quarter}\b", "${1}" + month)
    return texts, form.replace("%q", "%m")


def _spelled_out(form: str) -> str:
    """Replace each shorthand, such as %F, by the directives that it stands for."""

    def spell(directive: re.Match[str]) -> str:
        point = "." if "." in directive[0] else ""
        return _SHORTHANDS.get(directive[1], f"{point}%{directive[1]}")

    return _DIRECTIVE.sub(spell, form)


def _directives(form: str) -> str:
    """Return the format's letters, sorted. A stray % at the end shows as a question mark."""
    return "".join(sorted(letter or "?" for letter in _DIRECTIVE.findall(_spelled_out(form)) if letter != "%"))


def _read_quickly(texts: pl.Series, form: str) -> Floats:
    """Read the cells that Polars can read, and give NaN for the others."""
    dates = np.full(len(texts), np.nan)
    form = re.sub(" ?(?:%z|%Z|Z)$", "", form).replace(".%f", "%.f") if has_time(form) else form
    used = _directives(form)
    is_whole_date = len(set(used) & set("Yy")) == 1 == len(set(used) & set("mbB"))
    if not (is_whole_date and _POLARS_DIRECTIVES.fullmatch(used)) or ("I" in used) != ("p" in used) or "%f" in form:
        return dates
    unread = np.flatnonzero(texts.is_not_null().to_numpy())
    # The spelling of the first cell is tried first, as it is nearly always that of the rest.
    forms = [form] if has_time(form) else [form + time for time in _TIME_FORMATS]
    first = texts.gather(unread[:1]).str.replace(ZONE, "$1")
    usual = next((each for each in forms if not np.isnan(_read_with_polars(first, each)).any()), form)
    if len(unread) and not re.search(ZONE, texts[int(unread[0])]):
        dates = _read_with_polars(texts, usual)
        unread = unread[np.isnan(dates[unread])]
    for each in dict.fromkeys((usual, *forms)):
        if len(unread):
            dates[unread] = _read_with_polars(texts.gather(unread).str.replace(ZONE, "$1"), each)
            unread = unread[np.isnan(dates[unread])]
    return dates


def _read_with_polars(texts: pl.Series, form: str) -> Floats:
    if "%d" not in form:  # a month stands for its first day
        texts, form = "01 " + texts, "%d " + form
    stamps = texts.str.to_datetime(form, time_unit="us", strict=False, cache=False)
    if "%y" in form:  # POSIX and Python read 69 as 1969, and Polars reads it as 2069
        stamps = stamps.dt.offset_by("-100y").zip_with((stamps.dt.year() == 2069).fill_null(False), stamps)
    dates = floats(stamps.to_physical().cast(pl.Float64))
    dates[dates < -970 * 365 * 86_400e6] = np.nan  # its %Y also takes two digits, as a year of the first century
    return dates


def _read_with_python(text: str, form: str) -> float:
    try:
        return (datetime.strptime(text, form).replace(tzinfo=None) - _EPOCH) / timedelta(microseconds=1)
    except ValueError:
        return np.nan
