"""Dates and timestamps, as microseconds since 1970. This is the one place that knows their spellings."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.values.numbers import floats, matches
from pca_cli.values.offsets import ZONE, has_offsets, read_offsets
from pca_cli.values.text import as_text

DAY = 86_400e6
MINUTE = 60e6
ISO = "%Y-%m-%d"

_TIME_OF_DAY = r"(?:T|,? +)[0-9]{1,2}[:.][0-9]{2}.*$"
_WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
_TIME_FORMATS = (
    *("", " %H:%M:%S", "T%H:%M:%S", " %H:%M", "T%H:%M", " %H:%M:%S%.f", "T%H:%M:%S%.f"),
    *(" %I:%M:%S %p", " %I:%M %p", " %H.%M.%S", ", %H:%M:%S", ", %H:%M"),
)
_YEAR_LAST = ("%d%m%Y", "%m%d%Y")
_MONTH = (
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|(?:sep|sept|nov|dec)(?:ember)?|oct(?:ober)?)"
)
_YEAR = "(?:1[5-9]|20)[0-9]{2}"
# Each shape of date, with the formats that could spell it; `-` stands for the date's own separator.
_DATE_SHAPES = {
    r"[0-9]{4}([-/.])[0-9]{1,2}\1[0-9]{1,2}": ("%Y-%m-%d",),
    r"[0-9]{1,2}([-/.])[0-9]{1,2}\1[0-9]{4}": ("%d-%m-%Y", "%m-%d-%Y"),
    r"[0-9]{1,2}([-/.])[0-9]{1,2}\1[0-9]{2}": ("%d-%m-%y", "%m-%d-%y", "%y-%m-%d"),
    r"[0-9]{1,2}([-/ ]?)MONTH\1[0-9]{4}": ("%d-%B-%Y",),
    r"[0-9]{1,2}([-/ ]?)MONTH\1[0-9]{2}": ("%d-%B-%y",),
    r"MONTH( )[0-9]{1,2},? [0-9]{4}": ("%B %d, %Y", "%B %d %Y"),
    r"MONTH([-/])[0-9]{1,2}\1[0-9]{4}": ("%B-%d-%Y",),
    r"[0-9]{4}([-/ ])MONTH\1[0-9]{1,2}": ("%Y-%B-%d",),
    r"[0-9]{1,2}(\. )[0-9]{1,2}\1[0-9]{4}": ("%d-%m-%Y",),
    r"[0-9]{4}(\. ?)[0-9]{1,2}\1[0-9]{1,2}\.": ("%Y-%m-%d.",),
    r"(?:19|20)[0-9]{6}()": ("%Y%m%d",),
    r"[0-9]{3,4}(?:19|20)[0-9]{2}()": _YEAR_LAST,
    r"[0-9]{4}年[0-9]{1,2}月[0-9]{1,2}日()": ("%Y年%m月%d日",),
    r"[0-9]{4}年[0-9]{1,2}月()": ("%Y年%m月",),
    r"[0-9]{4}([-/])[0-9]{2}": ("%Y-%m", "%Y-%y"),
    r"(?:1[89]|20)[0-9]{2}([-/])(?:1[89]|20)[0-9]{2}": ("%Y-%y",),
    r"MONTH([-/ ])[0-9]{2}": ("%B-%y",),
    r"[0-9]{2}([-/ ])MONTH": ("%y-%B",),
    r"(?:1[89]|20)[0-9]{2}([-: ]?[Mm])[0-9]{1,2}": ("%Y-%m",),
    r"[0-9]{2}([-/])(?:1[89]|20)[0-9]{2}": ("%m-%Y",),
    r"MONTH([-/ ]?)[0-9]{4}": ("%B-%Y",),
    r"[0-9]{4}([-/ ])MONTH": ("%Y-%B",),
    r"[0-9]{4}([-: ]?[Qq])[1-4]": ("%Y-%q",),
    r"Q[1-4]([-/ ])[0-9]{4}": ("Q%q-%Y",),
}
# Dates that no format above reads: years, 202401, weeks, and months with a point or in another language.
_OTHER_DATES = (
    rf"{_YEAR}(?:0[1-9]|1[0-2]|[- ]?[Ww][0-9]{{1,2}}(?:-[1-7])?)?"
    rf"|MONTH\W+[0-9]{{2}}(?:[0-9]{{2}})?|[0-9]{{1,2}}\.?[- ](?:de )?[^\W\d]{{3,10}}\.?[- ](?:de )?{_YEAR}"
)
_PART_OF_A_DATE = rf"^{_YEAR}\b|\b{_YEAR}$|^{_MONTH}\W*[0-9]|^[0-9]{{1,2}}(?:\W*{_MONTH}\b|/[0-9])"
_FISCAL_YEARS = ("%Y-%y", "%Y/%y")  # 2019/20 or 2019/2020, which stands for the start of 2019
_MONTH_AND_SHORT_YEAR = re.compile("%B.%y|%y.%B")
_DIRECTIVE = re.compile(r"%(?:[-_0:]|\.[369]?)?(.?)", re.DOTALL)
# The C library's shorthands, in the directives that Python has.
_SHORTHANDS = {
    **{"F": ISO, "D": "%m/%d/%y", "x": "%m/%d/%y", "c": "%a %b %d %H:%M:%S %Y", "h": "%b", "e": "%d"},
    **{"T": "%H:%M:%S", "X": "%H:%M:%S", "R": "%H:%M", "r": "%I:%M:%S %p", "k": "%H", "l": "%I", "P": "%p"},
}
_PYTHON_DIRECTIVES = frozenset("aAbBdfGHIjmMpqSuUVwWyYzZ%")
# The sets of directives, in sorted order, that Polars reads as Python does. It is about 50 times as fast.
_POLARS_DIRECTIVES = re.compile(r"B?(?:HMS?|IMS?)?Y?b?df?m?p?y?|Ym|BY|By")
_EPOCH = datetime(1970, 1, 1)


def is_date(text: str) -> bool:
    """Say whether a cell has the shape of a date, a timestamp, or a period such as a year or a quarter."""
    if not re.search("[0-9]{2}", text):
        return False
    date = re.sub(_TIME_OF_DAY, "", re.sub(_WEEKDAY, "", text.strip()))
    return any(_match_shape(shape, date) for shape in (*_DATE_SHAPES, _OTHER_DATES))


def resemble_dates(cells: pl.Series) -> bool:
    """Say whether a column of text that no format reads might still be the rows' dates, such as "2019, week 1"."""
    cells = cells.drop_nulls()
    return cells.n_unique() == len(cells) > 1 and matches(cells, _PART_OF_A_DATE).mean() >= 0.9


def date_formats(cells: pl.Series) -> list[str]:
    """Find the formats that read the most cells: several if the cells are ambiguous, and none if they aren't dates."""
    if _is_typed_date(cells):
        return [ISO]
    dates = _without_weekdays(as_text(cells).drop_nulls()).str.replace(_TIME_OF_DAY, "").unique(maintain_order=True)
    formats = {
        form.replace("-", found[1]): None
        for date in dates.head(20)
        for shape, forms in _DATE_SHAPES.items()
        if (found := _match_shape(shape, date))
        for form in forms
    }
    stamps = {form: _read_with_polars(*_standardised(dates, form)) for form in formats}
    counts = {
        form: np.count_nonzero(~np.isnan(stamps[form]))
        for form in formats
        if not _MONTH_AND_SHORT_YEAR.fullmatch(form) or _are_months(stamps[form])
    }
    best = [form for form, count in counts.items() if 0 < count == max(counts.values())]
    if len(best) > 1 and (fiscal := [form for form in best if form in _FISCAL_YEARS]):
        # 2011/12 alone is a month. Months would hardly fall as 2010/11 and 2011/12 do.
        return fiscal if len(dates) > 1 else [form for form in best if form not in fiscal]
    return best


def read_dates(cells: pl.Series, form: str) -> Floats:
    """Read cells in one format, on their local clock, as `strptime` does. A cell that doesn't fit gives NaN.

    If the format has no time of day, each cell may still have one. Typed dates need no format, and ignore it.
    """
    if _is_typed_date(cells):
        stamps = cells.dt.replace_time_zone(None) if cells.dtype == pl.Datetime else cells
        return floats(stamps.cast(pl.Datetime("us"), strict=False).to_physical().cast(pl.Float64))
    texts, form = _standardised(as_text(cells), _spelled_out(form))
    if set(_directives(form)).isdisjoint("aA"):
        texts = _without_weekdays(texts)
    if form == "%s":
        seconds = floats(texts.cast(pl.Float64, strict=False))
        return np.where(np.abs(seconds) < 2.5e11, np.round(seconds * 1e6), np.nan)  # up to the year 9999
    dates = _read_quickly(texts, form)
    if len(unread := np.flatnonzero(np.isnan(dates) & texts.is_not_null().to_numpy())):
        dates[unread] = [_read_with_python(text, form) for text in texts.gather(unread)]
    return dates


def read_instants(cells: pl.Series, form: str) -> Floats:
    """Read cells as `read_dates` does, but in UTC if the cells have offsets."""
    local = read_dates(cells, form)
    return local - read_offsets(cells) if has_offsets(cells) else local


def date_literal(text: str, beside: Sequence[str]) -> float | None:
    """Read the text of an expression as a date, or return None. `beside` has the formats of the column it meets."""
    for form in beside:
        is_period = form in _FISCAL_YEARS or _MONTH_AND_SHORT_YEAR.fullmatch(form)
        if is_period and not np.isnan(start := float(read_dates(pl.Series([text]), form)[0])):
            return start
    formats = date_formats(pl.Series([text])) if any(map(str.isdigit, text)) else []
    formats = [form for form in formats if form not in _YEAR_LAST]  # one such number alone is more likely a code
    date = float(read_dates(pl.Series([text]), formats[0])[0]) if len(formats) == 1 else np.nan
    return None if np.isnan(date) else date


def is_format(form: str) -> bool:
    used = _directives(form)
    return used == "s" == form[1:] or (bool(used) and set(used) <= _PYTHON_DIRECTIVES and len(set(used)) == len(used))


def has_time(form: str) -> bool:
    return not set(_directives(form)).isdisjoint("HIMSs")


def as_timestamps(dates: Floats) -> pl.Series:
    return pl.Series(dates, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("us"))


def date_text(dates: Floats) -> pl.Series:
    text = as_timestamps(dates).dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    return text.str.strip_suffix(" 00:00:00")


def _are_months(stamps: Floats) -> bool:
    """Say whether cells such as Dec-19, read as months in the order of their rows, can't be days of one year."""
    months = stamps[~np.isnan(stamps)].astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)
    short_years = (1970 + months // 12) % 100
    steps = np.abs(np.diff(months))
    is_no_day = ((short_years == 0) | (short_years > 31)).any()
    return bool(is_no_day or (len(steps) > 1 and np.isin(steps, (1, 3, 6)).mean() > 0.75))


def _match_shape(shape: str, date: str) -> re.Match[str] | None:
    if "MONTH" in shape:
        date = re.sub(_MONTH, "MONTH", date)
    return re.fullmatch(shape, date)


def _is_typed_date(cells: pl.Series) -> bool:
    return cells.dtype in (pl.Date, pl.Datetime)


def _without_weekdays(texts: pl.Series) -> pl.Series:
    has_weekdays = any(re.match(_WEEKDAY, text) for text in texts.drop_nulls().head(1))
    return texts.str.replace(_WEEKDAY, "") if has_weekdays else texts


def _standardised(texts: pl.Series, form: str) -> tuple[pl.Series, str]:
    """Rewrite the texts and the format, so that Polars and Python both read them."""
    if form in _YEAR_LAST:  # a spreadsheet drops the zero of 01122024
        return texts.str.zfill(8), form
    if form in _FISCAL_YEARS:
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
    return _DIRECTIVE.sub(lambda found: _SHORTHANDS.get(found[1], "." * ("." in found[0]) + f"%{found[1]}"), form)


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
    dates[dates < -970 * 365 * DAY] = np.nan  # its %Y also takes two digits, as a year of the first century
    return dates


def _read_with_python(text: str, form: str) -> float:
    try:
        return (datetime.strptime(text, form).replace(tzinfo=None) - _EPOCH) / timedelta(microseconds=1)
    except ValueError:
        return np.nan
