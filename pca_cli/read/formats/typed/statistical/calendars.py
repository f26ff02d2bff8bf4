"""Dates and times in SPSS and Stata. Both store them as numbers, and only the display format says what they count."""

import datetime as dt
import re

import numpy as np
import polars as pl

_SECONDS_A_DAY = 86_400
_SPSS_EPOCH = (dt.date(1582, 10, 14) - dt.date(1970, 1, 1)).days
_STATA_EPOCH = (dt.date(1960, 1, 1) - dt.date(1970, 1, 1)).days
_SPSS_DATES = ("DATE", "ADATE", "EDATE", "JDATE", "SDATE", "QYR", "MOYR", "WKYR")
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}  # in a month, a quarter and a half-year
_STATA_WEEKS_A_YEAR = 52  # the last week is longer than the others
# The months that began just after a leap second.
_AFTER_LEAP_SECONDS = np.array(
    sorted(
        [f"{year}-01" for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)]
        + [f"{year}-07" for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)]
    ),
    "datetime64[s]",
)


def from_spss(values: pl.Series, display: str) -> pl.Series:
    """Convert a column of seconds to the type that its format declares, such as MOYR8. Other numbers stay."""
    kind = display.rstrip("0123456789.")
    if kind in _SPSS_DATES:
        return _dates(values.cast(pl.Float64) / _SECONDS_A_DAY + _SPSS_EPOCH)
    if kind in ("DATETIME", "YMDHMS"):
        return _microseconds(values.cast(pl.Float64) + _SPSS_EPOCH * _SECONDS_A_DAY).cast(pl.Datetime("us"))
    if kind == "TIME" and _is_within_a_day(values):
        return _times_of_day(values)
    if kind in ("TIME", "DTIME", "MTIME"):
        return _microseconds(values).cast(pl.Duration("us"))
    return values


def from_stata(values: pl.Series, display: str) -> pl.Series:
    """Convert a column to the type that its format declares, such as %tq. A period becomes its first day."""
    if not (found := re.match(r"%-?(?:t([cCdwmqh])|d)(.*)", display)):
        return values
    unit, details, counts = found[1] or "d", found[2], values.cast(pl.Float64)
    if unit == "d":
        return _dates(counts + _STATA_EPOCH)
    if unit == "w":
        first_of_year = _first_of_month(counts // _STATA_WEEKS_A_YEAR * 12)
        return _dates(first_of_year + counts.floor() % _STATA_WEEKS_A_YEAR * 7)
    if unit in _STATA_MONTHS:
        return _dates(_first_of_month(counts.floor() * _STATA_MONTHS[unit]))
    seconds = counts / 1000
    if re.fullmatch("[HhMmSsAaPp:._ ]+", details) and _is_within_a_day(seconds):
        return _times_of_day(seconds)
    microseconds = (counts.round().cast(pl.Int64, strict=False) + _STATA_EPOCH * _SECONDS_A_DAY * 1000) * 1000
    if unit == "C":  # this clock counts the leap seconds too
        leaps = (_AFTER_LEAP_SECONDS.astype(np.int64) + np.arange(len(_AFTER_LEAP_SECONDS))) * 10**6
        microseconds -= pl.Series(np.searchsorted(leaps, microseconds.fill_null(0).to_numpy(), "right")) * 10**6
    return microseconds.cast(pl.Datetime("us"))


def numbers_periods(display: str) -> bool:
    """Tell whether a format numbers periods that aren't dates: years, business days, weekdays or months."""
    return bool(re.match(r"%-?t[ybg]|WKDAY|MONTH", display))


def _first_of_month(months: pl.Series) -> pl.Series:
    """Convert months since January 1960 to days since 1970."""
    days = np.datetime64("1960-01") + months.cast(pl.Int32, strict=False).fill_null(0).to_numpy()
    return pl.Series(days.astype("datetime64[D]").astype(np.float64)).set(months.is_null(), None)


def _dates(days: pl.Series) -> pl.Series:
    return days.floor().cast(pl.Int32, strict=False).cast(pl.Date)


def _microseconds(seconds: pl.Series) -> pl.Series:
    return (seconds.cast(pl.Float64) * 1e6).round().cast(pl.Int64, strict=False)


def _is_within_a_day(seconds: pl.Series) -> bool:
    return bool(seconds.cast(pl.Float64).is_between(0, _SECONDS_A_DAY, closed="left").all())


def _times_of_day(seconds: pl.Series) -> pl.Series:
    return (_microseconds(seconds) * 1000).cast(pl.Time, strict=False)
