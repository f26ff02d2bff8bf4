"""Times with offsets, periods such as Dec-19, and the fixes that --diff prints."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, fault, framed, full_svd, says, write

VALUES = correlated(12, 3)
TABLE = framed(VALUES)
SCORES = full_svd(np.diff(VALUES, axis=0))[2]
PARIS = pd.date_range("2024-10-26 23:00", periods=12, freq="20min", tz="UTC").tz_convert("Europe/Paris")
ST_JOHNS = pd.date_range("2024-11-03 03:00", periods=12, freq="20min", tz="UTC").tz_convert("America/St_Johns")


def pasted(run, start):
    """The options in a message, from `start` to the end of their sentence."""
    return shlex.split(re.search(rf"({start}.*?)\.(?: |$)", run.err, re.MULTILINE)[1])


def test_the_night_when_the_clocks_go_back(pca):
    assert len(pca("reduce", fault("dst.csv"), "--diff").table.dropna()) == 3


@pytest.mark.parametrize("times", [PARIS, ST_JOHNS], ids=["east", "west"])
@pytest.mark.parametrize("form", ["typed", "pandas", "minutes", "%Y-%m-%dT%H:%M:%S%z", "%a, %d %b %Y %H:%M:%S %z"])
def test_times_with_offsets_are_ordered_as_instants(pca, times, form):
    def saved(rows):
        if form == "typed":
            TABLE.assign(t=times).iloc[rows].to_parquet("data.parquet")
            return "data.parquet"
        spellings = {"pandas": times, "minutes": [each.isoformat(" ", "minutes") for each in times]}
        return write(TABLE.assign(t=spellings.get(form, times.strftime(form))).iloc[rows])

    close(pca("reduce", saved(slice(None)), "--diff").scores[1:], SCORES)
    close(pca("reduce", saved(slice(None, None, -1)), "--diff").scores[-2::-1], SCORES)
    shuffled = saved(np.random.default_rng(0).permutation(12))
    fix = pasted(pca("reduce", shuffled, "--diff", status=1), "--group-by")
    close(pca("reduce", shuffled, "--diff", *fix).scores[1:], SCORES)


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_comparisons_use_instants_and_parts_use_the_local_clock(shaped, derived, name):
    table = pd.DataFrame({"n": range(12), "t": PARIS, "utc": PARIS.tz_convert("UTC"), "v": VALUES[:, 0]})
    table.to_parquet(name) if name.endswith("parquet") else write(table)

    def passing(*options):
        return list(shaped(name, *options).table["n"])

    assert passing("--filter", "t < '2024-10-27 02:10:00+01:00'") == list(range(7))
    assert passing("--filter", "t == '2024-10-27T01:00:00Z'") == [6]
    assert passing("--filter", "t == utc and t <= utc") == list(range(12))
    assert passing("--filter", "t < '2024-10-27 02:10'") == [0, 1, 2, 3, 6]
    assert passing("--drop-time", "t=02:00-03:00") == [0, 1, 2, 9, 10, 11]
    assert list(map(int, derived(name, "hour(t)"))) == list(PARIS.hour)
    assert set(derived(name, "date(t)")) == {"2024-10-27"}
    assert set(derived(name, "date(t, '%F %T%z') - date(utc, '%F %T%z')")) == {"0"}


def test_a_span_of_hours_is_no_offset(pca):
    starts = pd.date_range("2024-03-01 18:00", periods=12, freq="h")
    spans = starts.strftime("%Y-%m-%d %H:%M-") + starts.shift(1).strftime("%H:%M")
    close(pca("reduce", write(TABLE.assign(t=spans)), "--diff").scores[1:], SCORES)


def test_a_repeated_local_hour_is_not_offered_a_sort(pca):
    path = write(TABLE.assign(t=PARIS.tz_localize(None)))
    refusal = pca("reduce", path, "--diff", status=1)
    says(refusal, "clocks may have gone back", "--time none")
    assert "--group-by" not in refusal.err


@pytest.mark.parametrize("times", [pd.date_range("2024-01-01", periods=12), range(2001, 2013)], ids=["days", "years"])
@pytest.mark.parametrize("by", [["ticker", "year"], ["year", "ticker"]], ids=["by series", "by time"])
@pytest.mark.parametrize(("options", "block"), [((), None), ((), 300), (("--keep", "none"), None)])
def test_a_panel_is_offered_its_pivot(pca, blocks_of, times, by, options, block):
    blocks_of(block)
    panel = TABLE.assign(year=times).melt("year", var_name="ticker", value_name="price").sort_values(by)
    path = write(panel.assign(currency="EUR"))
    fix = pasted(pca("reduce", path, "--diff", *options, status=1), "--group-by")
    assert fix == ["--group-by", "year", "--pivot", "ticker", "--agg", "mean"]
    close(pca("reduce", path, "--diff", *options, *fix).scores[1:], SCORES)


def test_a_plain_panel_is_offered_nothing_else(pca):
    refusal = pca("reduce", fault("panel-diff-advice.csv"), "--diff", status=1)
    says(refusal, "--pivot ticker")
    assert refusal.err.count("--group-by") == 1
    assert "--time none" not in refusal.err


def test_a_year_and_a_month(pca):
    months = pd.period_range("2020-07", periods=12, freq="M")
    path = write(TABLE.assign(Year=months.year, Month=months.month))
    fix = pasted(pca("reduce", path, "--diff", status=1), "--derive")
    close(pca("reduce", path, "--diff", *fix).scores[1:], SCORES)


def test_a_date_and_a_time_of_day(pca):
    stamps = pd.date_range("2024-03-01", periods=12, freq="8h")
    path = write(TABLE.assign(Date=stamps.date, Time=stamps.time))
    fix = pasted(pca("reduce", path, "--diff", status=1), "--derive")
    close(pca("reduce", path, "--diff", *fix).scores[1:], SCORES)


def test_a_second_header_is_offered_its_skip(pca):
    fix = pasted(pca("reduce", fault("two-level-header-diff.csv"), "--diff", status=1), "--skip-after-header")
    assert fix == ["--skip-after-header", "1"]
    pca("reduce", fault("two-level-header-diff.csv"), "--diff", *fix)


MONTHS = pd.period_range("2019-08", periods=12, freq="M")
PERIODS = [
    *map(MONTHS.strftime, ("%b-%y", "%B %y", "%y-%b")),
    pd.period_range("1998Q2", periods=12, freq="Q").strftime("%b-%y"),
    [f"Dec-{year % 100:02}" for year in range(1995, 2007)],
    *([f"{year}/{(year + 1) % 100:02}" for year in range(first, first + 12)] for first in (1995, 2000, 2012)),
    [f"{year}-{year + 1}" for year in range(2012, 2024)],
]


@pytest.mark.parametrize("periods", PERIODS, ids=lambda periods: periods[0])
def test_months_and_fiscal_years(pca, periods):
    table = TABLE.assign(t=periods)
    close(pca("reduce", write(table[::-1]), "--diff", "--save-model", "model.json").scores[-2::-1], SCORES)
    close(pca("transform", write(table[:3][::-1]), "-m", "model.json").scores[-2::-1], SCORES[:2])
    run = pca("reduce", write(table[::-1]), "--group-by", "t", "--filter", f"t >= '{periods[4]}'")
    assert list(run.table["t"]) == list(periods[4:])


@pytest.mark.parametrize("step", ["D", "W"])
def test_days_are_not_taken_for_years(pca, step):
    path = write(TABLE.assign(t=pd.date_range("2019-12-25", periods=12, freq=step).strftime("%b-%d")))
    says(pca("reduce", path, "--diff", status=1), "--diff needs the rows' order")
