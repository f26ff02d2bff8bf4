"""Clock times and durations, as minutes: since midnight, or in all."""

import re

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.values.numbers import floats, matches
from pca_cli.values.text import as_text

MINUTES_A_DAY = 1440

_SECONDS = r"(?::(?P<second>[0-9]{2}(?:\.[0-9]+)?))?"
_HALF = r"[ \x{a0}\x{202f}]*(?P<NAME>[AaPp])\.? ?[Mm](?:[^a-z]|$)"
# In a range such as 5:00 - 5:30 PM, the first time takes its half of the day from the second.
_RANGE_END = r" *(?:[-–—]|to) *(?P<end_hour>[0-9]{1,2})(?::[0-9]{2}){0,2}" + _HALF.replace("NAME", "end_half")
_CLOCK = (
    r"(?:^|[^0-9:])(?P<hour>[0-9]{1,2})[:h](?P<minute>[0-9]{2})"
    f"{_SECONDS}(?:{_HALF.replace('NAME', 'half')}|{_RANGE_END}|[^0-9]|$)"
)
_WHOLE_CLOCK = r"[0-9]{1,2}:[0-9]{2}(:[0-9.]+)? ?([AaPp][Mm])?"
_DOTTED_CLOCK = r"(^| )([0-9]{1,2})\.([0-9]{2})\.([0-9]{2})$"  # 18.00.00
# As Python, pandas and spreadsheets write them: "1 day, 2:00:00", "-1 days +23:00:00", "26:00:00".
_DURATION = (
    r"^(?:(?P<days>-?[0-9]+) days?,? ?)?"
    r"(?:(?P<sign>[-+])?(?P<hour>[0-9]+):(?P<minute>[0-5][0-9])" + _SECONDS + ")?$"
)
_NOT_A_CLOCK = r"^-?[0-9]+ day|^(?:-[0-9]+|2[4-9]|[3-9][0-9]|[0-9]{3,}):[0-9]{2}:"


def read_minutes(cells: pl.Series) -> Floats:
    """Read each cell as a duration, or else take its first clock time. A cell with neither gives NaN."""
    if cells.dtype == pl.Duration:
        return read_durations(cells)
    texts = as_text(cells)
    minutes = _clock_minutes(texts)
    if len(durations := np.flatnonzero(matches(texts, _NOT_A_CLOCK))):
        minutes[durations] = read_durations(texts.gather(durations))
    return minutes


def read_clocks(texts: pl.Series) -> Floats:
    """Read the cells that hold a time of day and nothing else. Any other cell gives NaN."""
    return np.where(matches(texts, f"^{_WHOLE_CLOCK}$"), _clock_minutes(texts), np.nan)


def read_durations(cells: pl.Series) -> Floats:
    """Read the cells that hold a duration and nothing else. Any other cell gives NaN."""
    if cells.dtype == pl.Duration:
        return floats(cells.dt.total_microseconds().cast(pl.Float64)) / 60e6
    fields = as_text(cells).str.extract_groups(_DURATION).struct.unnest()
    days, hour, minute, second = _numbers(fields, "days", "hour", "minute", "second")
    sign = np.where((fields["sign"] == "-").fill_null(False).to_numpy(), -1, 1)
    minutes = _total(24 * np.nan_to_num(days) + sign * np.nan_to_num(hour), sign * np.nan_to_num(minute), sign * second)
    return np.where(np.isnan(days) & np.isnan(hour), np.nan, minutes)


def clock_literal(text: str) -> float | None:
    """Return the minutes since midnight, if the whole text is a time of day."""
    if not re.fullmatch(_WHOLE_CLOCK, text):
        return None
    minutes = float(_clock_minutes(pl.Series([text]))[0])
    return None if np.isnan(minutes) else minutes


def minutes_literal(text: str) -> float | None:
    """Return the minutes, if the whole text is a time of day or a duration."""
    if re.match(_NOT_A_CLOCK, text) and re.match(_DURATION, text):
        return float(read_durations(pl.Series([text]))[0])
    return clock_literal(text)


def _clock_minutes(texts: pl.Series) -> Floats:
    fields = texts.str.replace(_DOTTED_CLOCK, "${1}${2}:${3}:${4}").str.extract_groups(_CLOCK).struct.unnest()
    hour, minute, second, end_hour = _numbers(fields, "hour", "minute", "second", "end_hour")
    half = fields["half"].fill_null(fields["end_half"]).fill_null("").str.to_lowercase()
    is_twelve_hour = (half != "").to_numpy() & ~(~np.isnan(end_hour) & ((hour > 12) | (hour == 0)))
    is_afternoon = (half == "p").to_numpy() ^ (hour % 12 > end_hour % 12)  # 11:30 - 12:00 PM starts before noon
    minutes = _total(np.where(is_twelve_hour, hour % 12 + 12 * is_afternoon, hour), minute, second)
    is_valid = (minute < 60) & ~(second > 60) & (minutes <= MINUTES_A_DAY) & ~(is_twelve_hour & (hour > 12))
    return np.where(is_valid, minutes, np.nan)


def _numbers(fields: pl.DataFrame, *names: str) -> list[Floats]:
    return [floats(fields[name].cast(pl.Float64)) for name in names]


def _total(hour: Floats, minute: Floats, second: Floats) -> Floats:
    """Add up the minutes in whole microseconds, so that a time in text equals the same time in a typed column."""
    return np.asarray(((hour * 60 + minute) * 60e6 + np.round(np.nan_to_num(second) * 1e6)) / 60e6)
