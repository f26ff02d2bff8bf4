"""Dates and timestamps, as microseconds since 1970. This is the one place that knows their spellings."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.values import strptime
from pca_cli.values.numbers import floats, matches
from pca_cli.values.offsets import has_offsets, read_offsets
from pca_cli.values.strptime import FISCAL_YEARS, YEAR_LAST
from pca_cli.values.text import as_text

DAY = 86_400e6
MINUTE = 60e6
ISO = "%Y-%m-%d"

_TIME_OF_DAY = r"(?:T|,? +)[0-9]{1,2}[:.][0-9]{2}.*$"
_TIME_FORMATS = ("", " %T", " %R", " %-H:%M", " %-H:%M:%S", "T%T", "T%R", "T%T%.3f", " %-I:%M %p", " %-I:%M:%S %p")
_WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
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
    r"[0-9]{3,4}(?:19|20)[0-9]{2}()": YEAR_LAST,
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
_MONTH_AND_SHORT_YEAR = re.compile("%B.%y|%y.%B")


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
    stamps = {form: strptime.read_days(dates, form) for form in formats}
    counts = {
        form: np.count_nonzero(~np.isnan(stamps[form]))
        for form in formats
        if not _MONTH_AND_SHORT_YEAR.fullmatch(form) or _are_months(stamps[form])
    }
    best = [form for form, count in counts.items() if 0 < count == max(counts.values())]
    if len(best) > 1 and (fiscal := [form for form in best if form in FISCAL_YEARS]):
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
    texts = as_text(cells)
    return strptime.read(texts if strptime.has_weekday(form) else _without_weekdays(texts), form)


def read_instants(cells: pl.Series, form: str) -> Floats:
    """Read cells as `read_dates` does, but in UTC if the cells have offsets."""
    local = read_dates(cells, form)
    return local - read_offsets(cells) if has_offsets(cells) else local


def date_literal(text: str, beside: Sequence[str]) -> float | None:
    """Read the text of an expression as a date, or return None. `beside` has the formats of the column it meets."""
    for form in beside:
        is_period = form in FISCAL_YEARS or _MONTH_AND_SHORT_YEAR.fullmatch(form)
        if is_period and not np.isnan(start := float(read_dates(pl.Series([text]), form)[0])):
            return start
    formats = date_formats(pl.Series([text])) if any(map(str.isdigit, text)) else []
    formats = [form for form in formats if form not in YEAR_LAST]  # one such number alone is more likely a code
    date = float(read_dates(pl.Series([text]), formats[0])[0]) if len(formats) == 1 else np.nan
    return None if np.isnan(date) else date


def as_timestamps(dates: Floats) -> pl.Series:
    return pl.Series(dates, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("us"))


def date_text(dates: Floats) -> pl.Series:
    text = as_timestamps(dates).dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    return text.str.strip_suffix(" 00:00:00")


def written_like(dates: Floats, examples: pl.Series, form: str) -> pl.Series | None:
    """Write dates as the `examples`, which `form` reads, are written. Return None if no usual spelling gives those."""
    stamps, known = as_timestamps(dates), as_timestamps(read_dates(examples, form))
    unpadded = form.replace("%d", "%-d").replace("%m", "%-m")
    for date, time in product((form, unpadded, form.replace("%B", "%b"), unpadded.replace("%B", "%b")), _TIME_FORMATS):
        if "%y" in date and "%Y" in date:  # No directive writes the second year of 2019/20.
            break
        if known.dt.to_string(date + time).equals(examples):
            written = stamps.dt.to_string(date + time)
            # A spelling with no time of day must not merge the times of one day.
            return written.zip_with(pl.Series(read_dates(written, form) == dates), date_text(dates))
    return None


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
