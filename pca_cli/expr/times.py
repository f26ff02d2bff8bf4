"""Clock times and dates in text. A time is minutes since midnight, a date microseconds since 1970."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from pca_cli.table.numbers import Floats, floats

DAY = 86_400e6
MINUTE = 60e6
ISO = "%Y-%m-%d"
_FEW_VALUES = 2_000

_CLOCK = (
    r"(?:^|[^0-9:])([0-9]{1,2})[:h]([0-9]{2})(?::([0-9]{2}(?:\.[0-9]+)?))?"
    r"(?:[ \x{a0}\x{202f}]*([AaPp])\.? ?[Mm](?:[^a-z]|$)|[^0-9]|$)"
)
_DOTTED_CLOCK = r"(^| )([0-9]{1,2})\.([0-9]{2})\.([0-9]{2})$"  # 18.00.00
_TIME_OF_DAY = r"(?:T|,? +)[0-9]{1,2}[:.][0-9]{2}.*$"
_ZONE = r"(:[0-9]{2}(?:\.[0-9]+)?) ?(?:Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?)$"
_TIME_FORMATS = (
    *("", " %H:%M:%S", "T%H:%M:%S", " %H:%M", "T%H:%M", " %H:%M:%S%.f", "T%H:%M:%S%.f"),
    *(" %I:%M:%S %p", " %I:%M %p", " %H.%M.%S", ", %H:%M:%S", ", %H:%M"),
)
# Each shape of date, with the formats that could spell it; `-` stands for the date's own separator.
_DATE_SHAPES = {
    r"[0-9]{4}([-/.])[0-9]{1,2}\1[0-9]{1,2}": ("%Y-%m-%d",),
    r"[0-9]{1,2}([-/.])[0-9]{1,2}\1[0-9]{4}": ("%d-%m-%Y", "%m-%d-%Y"),
    r"[0-9]{1,2}([-/.])[0-9]{1,2}\1[0-9]{2}": ("%d-%m-%y", "%m-%d-%y", "%y-%m-%d"),
    r"[0-9]{1,2}([-/ ])[A-Za-z]{3,9}\1[0-9]{4}": ("%d-%B-%Y",),
    r"[0-9]{1,2}([-/ ])[A-Za-z]{3,9}\1[0-9]{2}": ("%d-%B-%y",),
    r"[A-Za-z]{3,9}( )[0-9]{1,2},? [0-9]{4}": ("%B %d, %Y", "%B %d %Y"),
    r"(?:19|20)[0-9]{6}()": ("%Y%m%d",),
    r"[0-9]{4}([-/])[0-9]{2}": ("%Y-%m",),
}


class PerValue:
    """Reads each value once where values repeat, as in a column of time slots, and remembers it for later blocks."""

    def __init__(self, read: Callable[[pl.Series], Floats]) -> None:
        self._read = read
        self._known: tuple[pl.Enum, Floats] = (
            pl.Enum([]),
            np.full(1, np.nan),
        )  # replaced whole, as threads share it

    def __call__(self, texts: pl.Series) -> Floats:
        values, results = self._known
        if len(results) == 1 or (codes := texts.cast(values, strict=False)).null_count() > texts.null_count():
            if texts.head(2 * _FEW_VALUES).n_unique() > _FEW_VALUES:
                return self._read(texts)
            seen = values.categories.tail(_FEW_VALUES)
            seen = pl.concat([seen, texts.alias(seen.name)]).unique().drop_nulls()
            self._known = values, results = pl.Enum(seen), np.append(self._read(seen), np.nan)
            codes = texts.cast(values)
        places = codes.to_physical()
        found: Floats = results.take((places.cast(pl.Int64).fill_null(-1) if places.has_nulls() else places).to_numpy())
        return found


def clock_minutes(texts: pl.Series) -> Floats:
    """The first clock time in each text, NaN where there is none."""
    parts = texts.str.replace(_DOTTED_CLOCK, "${1}${2}:${3}:${4}").str.extract_groups(_CLOCK).struct.unnest()
    hour, minute, second = (floats(parts[part].cast(pl.Float64)) for part in "123")
    half = parts["4"].fill_null("").str.to_lowercase()
    on_twelve, afternoon = (half != "").to_numpy(), (half == "p").to_numpy()
    minutes = np.where(on_twelve, hour % 12 + 12 * afternoon, hour) * 60 + minute + np.nan_to_num(second) / 60
    return np.where((minute < 60) & ~(second > 60) & (minutes <= 1440) & ~(on_twelve & (hour > 12)), minutes, np.nan)


def clock_literal(text: str) -> float | None:
    if not re.fullmatch(r"[0-9]{1,2}:[0-9]{2}(:[0-9.]+)? ?([AaPp][Mm])?", text):
        return None
    return _first(clock_minutes(pl.Series([text])))


def date_literal(text: str) -> float | None:
    formats = date_formats(pl.Series([text])) if any(map(str.isdigit, text)) else []
    return _first(read_dates(pl.Series([text]), formats[0])) if len(formats) == 1 else None


def date_formats(texts: pl.Series) -> list[str]:
    """The formats that read the most of these texts: several if they are ambiguous, none if not dates."""
    dates = texts.drop_nulls().str.replace(_TIME_OF_DAY, "").unique(maintain_order=True)
    formats = {
        form.replace("-", found[1]): None
        for date in dates.head(20)
        for shape, forms in _DATE_SHAPES.items()
        if (found := re.fullmatch(shape, date))
        for form in forms
    }
    counts = {form: np.count_nonzero(~np.isnan(_read(dates, form))) for form in formats}
    return [form for form, count in counts.items() if 0 < count == max(counts.values())]


def has_time(form: str) -> bool:
    return re.search("%[HIT]", form) is not None


def read_dates(texts: pl.Series, form: str) -> Floats:
    """Dates in one format, each with or without a time of day, which is taken as written, in its own zone."""
    form = form.replace(".%f", "%.f")
    if has_time(form):
        return _read(texts.str.replace(_ZONE, "$1"), form.removesuffix("%z").rstrip().removesuffix("Z"))
    dates = np.full(len(texts), np.nan)
    unread = np.flatnonzero(texts.is_not_null().to_numpy())
    if len(unread) and re.search(_ZONE, texts[int(unread[0])]):
        texts = texts.str.replace(_ZONE, "$1")
    # The spelling of the first cell goes first: it is nearly always that of the rest.
    first = texts.gather(unread[:1])
    usual = next((time for time in _TIME_FORMATS if not np.isnan(_read(first, form + time)).any()), "")
    for time in dict.fromkeys((usual, *_TIME_FORMATS)):
        if len(unread):
            dates[unread] = _read(texts.gather(unread), form + time)
            unread = unread[np.isnan(dates[unread])]
    return dates


def as_timestamps(dates: Floats) -> pl.Series:
    return pl.Series(dates, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("us"))


def date_text(dates: Floats) -> pl.Series:
    text = as_timestamps(dates).dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    return text.str.strip_suffix(" 00:00:00")


def _read(texts: pl.Series, form: str) -> Floats:
    stamps = texts.str.to_datetime(form, time_unit="us", strict=False, cache=False)
    dates = floats(stamps.to_physical().cast(pl.Float64))
    dates[dates < -970 * 365 * DAY] = np.nan  # %Y also takes two digits, as a year of the first century
    return dates


def _first(values: Floats) -> float | None:
    return None if np.isnan(values[0]) else float(values[0])
