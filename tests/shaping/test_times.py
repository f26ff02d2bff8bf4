"""Dates, clock times and durations in expressions, against Python's own."""

from datetime import datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from support import says, write


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%-m/%-d/%Y",
        "%d.%m.%Y",
        "%Y/%m/%d",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y%m%d",
        "%d-%b-%y",
        "%Y-%m-%dT%H:%M:%S+01:00",
    ],
)
def test_dates_compare_as_dates(shaped, form):
    days = pd.date_range("2023-12-20", periods=100)
    path = write(pd.DataFrame({"n": range(100), "when": days.strftime(form), "v": np.arange(100) % 7}))
    assert list(shaped(path, "--filter", "'2024-01-30' < when <= '2024-02-02'").table["n"]) == [42, 43, 44]
    assert list(shaped(path, "--filter", "when in ['2024-01-30', '2023-12-20']").table["n"]) == [0, 41]


def test_ambiguous_dates_are_asked_about(shaped):
    path = write("when,v\n01/02/2024,1\n03/01/2024,5\n")
    says(
        shaped(path, "--filter", "when > '2024-01-15'", status=1),
        "date(when, '%d/%m/%Y')",
        "date(when, '%m/%d/%Y')",
    )
    assert list(shaped(path, "--filter", "date(when, '%d/%m/%Y') > '2024-01-15'").table["when"]) == ["01/02/2024"]


@pytest.mark.parametrize(
    ("options", "left"),
    [
        (["--filter", "t < '10:00'"], ["0:15", "4:30", "9:00"]),
        (["--drop-time", "t=00:15–04:30"], ["4:30", "9:00", "11:30 PM"]),
        (["--drop-time", "T=23:00-04:30"], ["4:30", "9:00"]),
        (["--drop-time", "t=04:00-05:00", "--drop-time", "t=22:00-24:00"], ["0:15", "9:00"]),
    ],
)
def test_clock_times(shaped, options, left):
    assert list(shaped(write("t,v\n0:15,1\n4:30,5\n9:00,2\n11:30 PM,3\n"), *options).table["t"]) == left


def test_times_of_day_count_in_comparisons(shaped):
    path = write("when,v\n2024-03-02 10:00,1\n2024-03-02 12:00,5\n")
    assert list(shaped(path, "--filter", "when > '2024-03-02 11:00'").table["when"]) == ["2024-03-02 12:00"]
    assert len(shaped(path, "--filter", "date(when) <= '2024-03-02'").table) == 2


ZONE = timezone(timedelta(hours=5, minutes=30))
MOMENTS = [
    datetime(1969, 7, 20, 20, 17, 40, 250_000, ZONE),
    datetime(2024, 2, 29, 0, 5, 9, 123_456, ZONE),
    datetime(2068, 12, 1, 12, 0, 0, 0, ZONE),
]
SPELLED_OUT = {"%R": "%H:%M", "%T": "%H:%M:%S", "%F": "%Y-%m-%d", "%D": "%m/%d/%y", "%r": "%I:%M:%S %p"}


@pytest.mark.parametrize(
    "form",
    [
        *("%F %R", "%F %T", "%D %r", "%d/%m/%Y %X", "%x", "%c", "%d.%m.%y", "%y%m%d", "%Y%m%d%H", "%Y%m%d%H%M"),
        *("%Y-%m-%d %I %p", "%Y-%m-%d %I:%M", "%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%d%z", "%z %d %b %Y %H:%M", "%Y-%j"),
        *("%Y-%m-%d %H:%M:%S.%f", "%Y%m%d %H%M%S %f", "%a, %d %B %Y", "%b %Y", "%Y", "%d/%m %H:%M %Y", "%G-W%V-%u"),
        *("%Y w%U %w", "%H:%M", "%Y-%m-%d 100%%"),
    ],
)
def test_date_formats_are_read_as_strptime_reads_them(derived, form):
    python_form = form
    for short, long in SPELLED_OUT.items():
        python_form = python_form.replace(short, long)
    texts = [moment.strftime(python_form) for moment in MOMENTS]
    expected = [datetime.strptime(text, python_form).replace(tzinfo=None) for text in texts]
    path = write(pd.DataFrame({"when": texts, "v": [1.5, 5.5, 2.5]}), sep=";")
    assert list(map(datetime.fromisoformat, derived(path, f"date(when, '{form}')", "--sep", ";"))) == expected


def test_seconds_since_1970(derived):
    path = write("when,v\n1709251199,1\n-60,5\n")
    assert derived(path, "date(when, '%s')") == ["2024-02-29 23:59:59", "1969-12-31 23:59:00"]


@pytest.mark.parametrize("form", ["%Q", "%Y-%", "%Y %Y", "day", "%s %Y"])
def test_bad_date_formats(pca, form):
    says(pca("reduce", write("d,v\nx,1\ny,5\n"), "--derive", f"n = date(d, '{form}')", status=1), "not a date format")


def test_typed_dates_keep_the_time_of_their_own_zone(derived):
    pd.DataFrame({"when": pd.DatetimeIndex(MOMENTS[1:2] * 2).tz_convert("Asia/Kolkata"), "v": [1, 5]}).to_parquet(
        "a.parquet"
    )
    assert derived("a.parquet", "day(when) * 1000 + minutes(when)") == ["29005"] * 2


def test_the_first_time_of_a_range(derived):
    expected = {
        "5:00 - 5:30 PM": 1020,
        "11:30 - 12:00 PM": 690,
        "12:00-12:30pm": 720,
        "11:30 – 12:00 AM": 1410,
        "12:30 to 1:00 a.m.": 30,
        "9:30 - 5 PM": 570,
        "5:00 AM - 5:30 PM": 300,
        "17:00 - 5:30 PM": 1020,
        "23:30 - 00:00": 1410,
    }
    path = write(pd.DataFrame({"slot": list(expected), "v": np.arange(9) % 4}))
    assert list(map(int, derived(path, "minutes(slot)"))) == list(expected.values())


@pytest.mark.parametrize("spelling", ["typed", "pandas", "python", "hours"])
def test_durations_compare_as_durations(shaped, spelling):
    minutes = pd.Series([30, 24 * 60 + 30, 120, 3 * 24 * 60, -30, 60])
    spans = pd.to_timedelta(minutes, unit="min")
    spelled = {
        "typed": spans,
        "pandas": spans.astype(str),
        "python": [str(timedelta(minutes=each)) for each in minutes],
        "hours": [f"{'-' * (each < 0)}{abs(each) // 60}:{abs(each) % 60:02}:00" for each in minutes],
    }[spelling]
    pd.DataFrame({"span": spelled, "other": list(spelled)[::-1], "v": minutes}).to_parquet("data.parquet")
    for condition, expected in {
        "span > '01:00:00'": minutes > 60,
        "span <= '24:30:00'": minutes <= 1470,
        "span >= '2 days'": minutes >= 2880,
        "span < '0:00'": minutes < 0,
        "span > other": minutes > minutes[::-1].to_numpy(),
        "span == '1 day, 00:30:00'": minutes == 1470,
        "span in ['02:00:00', '72:00:00']": minutes.isin([120, 4320]),
    }.items():
        found = shaped("data.parquet", "--filter", condition, "--keep", "v").table
        assert list(found["v"]) == list(minutes[expected]), condition
