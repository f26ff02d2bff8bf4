"""Dates that are written as plain numbers: 20240115, 15012024, a spreadsheet's day numbers, and Unix times."""

from enum import IntEnum

import numpy as np

from pca_cli.arrays import Floats, Mask

_SERIAL_DAYS = range(18_264, 54_789)  # a spreadsheet's numbers for the days of 1950 to 2049
_SERIAL_1970 = 25_569
_UNIX_SECONDS = range(600_000_000, 2_200_000_000)  # 1989 to 2039
_UNIX_UNITS = (1, 1e3, 1e6, 1e9)  # seconds, milliseconds, microseconds and nanoseconds
_USUAL_MINUTES = (1, 5, 10, 15, 30, 60, 180, 240, 360, 720, 1440, 7 * 1440, 14 * 1440)
_FEWEST_ON_A_CALENDAR = 10


class DateEvidence(IntEnum):
    """What the values of a column say about whether it holds dates, or years."""

    NONE = 0  # some value can't be one
    POSSIBLE = 1  # every value could be one, as many measurements could
    STRONG = 2  # measurements would hardly fall in this pattern


def in_date_range(lows: Floats, highs: Floats) -> Mask:
    """Mark the columns whose least and greatest values allow dates or years. The other columns need no closer look."""
    may_be_years = (lows >= 1500) & (highs <= 2100)
    may_be_serial_days = (lows >= _SERIAL_DAYS.start) & (highs < _SERIAL_DAYS.stop)
    may_end_in_years = (lows >= 1_011_900) & (highs <= 31_122_100)
    may_be_compact_or_unix = (lows >= 180_001) & (highs / 4 < lows)
    return may_be_years | may_be_serial_days | may_end_in_years | may_be_compact_or_unix


def evidence_of_dates(column: Floats) -> DateEvidence:
    """Judge whether a column of numbers, in the rows' order, holds dates. NaN is ignored."""
    column = column[np.isfinite(column)]
    if not len(column):
        return DateEvidence.NONE
    return max(judge(column) for judge in (_as_year_first, _as_year_last, _as_serial_days, _as_unix_times, _as_others))


def evidence_of_years(column: Floats) -> DateEvidence:
    """Judge whether a column of numbers holds years. The evidence is strong if they pass one by one, down the rows."""
    column = column[np.isfinite(column)]
    if not len(column) or column.min() < 1500 or column.max() > 2100:
        return DateEvidence.NONE
    if len(column) < 6 or column.min() < 1900 or not _are_whole(column):
        return DateEvidence.POSSIBLE
    steps = np.abs(np.diff(column))
    return _strong_if(steps.max() == 1 and steps.sum() == np.ptp(column) > 2)


def _as_year_first(column: Floats) -> DateEvidence:
    """Judge the numbers as 202401, 20240115 or 202401150930."""
    digits = len(f"{column.max():.0f}")
    if digits not in (6, 8, 10, 12, 14) or not _are_whole(column):
        return DateEvidence.NONE
    year, month = column // 10 ** (digits - 4), column // 10 ** (digits - 6) % 100
    day = column // 10 ** (digits - 8) % 100 if digits > 6 else 1
    if not ((year >= 1800) & (year <= 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
        return DateEvidence.NONE
    fewest = 6 if digits == 6 else 3
    return _strong_if(len(np.unique(column)) >= fewest and np.ptp(column // 10 ** max(0, digits - 8)) > 1)


def _as_year_last(column: Floats) -> DateEvidence:
    """Judge the numbers as 31122024 or 12312024."""
    first, second, year = column // 10**6, column // 10**4 % 100, column % 10**4
    smaller, larger = np.minimum(first, second), np.maximum(first, second)
    is_valid = (smaller >= 1) & (smaller <= 12) & (larger <= 31) & (year >= 1900) & (year <= 2100)
    if not is_valid.all() or not _are_whole(column):
        return DateEvidence.NONE
    return _strong_if(len(np.unique(column // 10**4)) >= 6)


def _as_serial_days(column: Floats) -> DateEvidence:
    """Judge the numbers as a spreadsheet's days since 1900."""
    if column.min() < _SERIAL_DAYS.start or column.max() >= _SERIAL_DAYS.stop:
        return DateEvidence.NONE
    return _strong_if(_are_whole(column) and _follow_a_calendar((column - _SERIAL_1970) * 1440))


def _as_unix_times(column: Floats) -> DateEvidence:
    """Judge the numbers as seconds, or fractions of a second, since 1970."""
    for unit in _UNIX_UNITS:
        if _UNIX_SECONDS.start < column.min() / unit and column.max() / unit < _UNIX_SECONDS.stop:
            return _strong_if(_follow_a_calendar(column / (60 * unit)))
    return DateEvidence.NONE


def _as_others(column: Floats) -> DateEvidence:
    """Judge the numbers as the kinds of date that no pattern proves, such as 240115 and 2024015."""
    low, high = column.min(), column.max()
    if 10_000 <= low <= high < _SERIAL_DAYS.stop or 2.4e6 <= low <= high < 2.49e6:  # SAS's or R's days; Julian days
        return DateEvidence.POSSIBLE
    if low < 10_000 or not _are_whole(column):
        return DateEvidence.NONE
    first, middle, last = column // 10**4, column // 100 % 100, column % 100
    have_short_years = high < 1e6 and any(
        ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all()
        for month, day in ((middle, last), (middle, first), (first, middle))
    )
    are_days_of_years = 1_800_001 <= low <= high < 2_101_000 and ((column % 1000 >= 1) & (column % 1000 <= 366)).all()
    return DateEvidence.POSSIBLE if have_short_years or are_days_of_years else DateEvidence.NONE


def _follow_a_calendar(minutes: Floats) -> bool:
    """Say whether times, in minutes since 1970, are evenly spaced in minutes, days, working days or months."""
    if minutes[0] > minutes[-1]:
        minutes = minutes[::-1]
    days, steps = (minutes // 1440).astype(np.int64).astype("datetime64[D]"), np.diff(minutes)
    if len(days) < _FEWEST_ON_A_CALENDAR or not _are_whole(minutes) or steps.min() <= 0:
        return False
    if not np.ptp(steps) and steps[0] in _USUAL_MINUTES:
        return True
    if np.is_busday(days).all() and 1440 <= steps.min() <= steps.max() <= 5 * 1440:  # holidays make longer steps
        return True
    months = days.astype("datetime64[M]")
    # Days from the start of the month, and to its end. The first or last working day moves by a few.
    into_month = ((days - months).astype(int), (months + 1 - days).astype(int))
    is_monthly = set(np.diff(months).astype(int).tolist()) in ({1}, {3}, {6}, {12})
    return is_monthly and any(not np.ptp(each) or each.max() <= 4 for each in into_month)


def _are_whole(values: Floats) -> bool:
    return not (values % 1).any()


def _strong_if(has_pattern: bool | np.bool_) -> DateEvidence:
    return DateEvidence.STRONG if has_pattern else DateEvidence.POSSIBLE
