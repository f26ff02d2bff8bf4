"""--diff finds the rows' time however it is spelled, and a DataFrame's index counts too."""

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, framed, full_svd, says, write

import pca_cli

VALUES = correlated(30, 4)
TABLE = framed(VALUES)
SCORES = full_svd(np.diff(VALUES, axis=0))[2]
DAYS = pd.date_range("2001-12-10", periods=30)
MONTHS = pd.period_range("1990-05", periods=30, freq="M")
QUARTERS = pd.period_range("1990Q2", periods=30, freq="Q")
SPELLINGS = [
    *map(DAYS.strftime, ("%a, %d %b %Y", "%d%b%Y", "%A, %B %d, %Y", "%Y年%m月%d日", "%Y%m%d", "%a, %d %b %Y %T GMT")),
    *map(DAYS.strftime, ("%b-%d-%Y", "%Y-%b-%d", "%Y. %m. %d.", "%d. %m. %Y", "%d%m%Y", "%m%d%Y")),
    DAYS.strftime("%d%m%Y").astype(int),
    DAYS.strftime("%d%b%y").str.upper(),
    *map(MONTHS.strftime, ("%b %Y", "%B %Y", "%YM%m", "%m/%Y", "%Y %b", "%Y%m", "%Y-%m")),
    *map(QUARTERS.strftime, ("%YQ%q", "%Y-Q%q", "Q%q %Y")),
    1_009_756_800 + 86_400 * np.arange(30),
    1980 + np.arange(30),
]


@pytest.mark.parametrize("times", SPELLINGS, ids=lambda times: ascii(times[0]))
@pytest.mark.parametrize("options", [(), ("--cols", "x*")])
def test_newest_first(pca, times, options):
    path = write(TABLE.assign(Date=times)[::-1])
    run = pca("reduce", path, "--diff", "--save-model", "model.json", *options)
    close(run.scores[-2::-1], SCORES)
    close(pca("transform", path, "-m", "model.json").scores[-2::-1], SCORES)
    assert options or "Date (the time)" in run.err


@pytest.mark.parametrize("spacing", ["D", "B", "W", "2W", "ME", "BME", "BMS", "QS", "YS"])
@pytest.mark.parametrize("unit", ["serial", "s", "ms"])
def test_dates_as_numbers_under_any_name(pca, spacing, unit):
    days = (pd.date_range("2001-12-10", periods=30, freq=spacing) - pd.Timestamp(0)).days.to_numpy(np.int64)
    times = {"serial": days + 25_569, "s": days * 86_400, "ms": days * 86_400_000}[unit]
    close(pca("reduce", write(TABLE.assign(AsOf=times)[::-1]), "--diff").scores[-2::-1], SCORES)


@pytest.mark.parametrize("form", ["%d%m%Y", "%m%d%Y", "%Y%m%d", "%b-%d-%Y"])
def test_readable_dates_under_any_name(pca, form):
    close(pca("reduce", write(TABLE.assign(AsOf=DAYS.strftime(form))[::-1]), "--diff").scores[-2::-1], SCORES)


@pytest.mark.parametrize("times", [np.arange(30), 1_009_756_807 + 17 * np.arange(30), 40_000 + 3 * np.arange(30)])
def test_a_countdown_needs_settling(pca, times):
    path = write(TABLE.assign(t=times)[::-1])
    says(pca("reduce", path, "--diff", status=1), "falls steadily", "--time t.")
    close(pca("reduce", path, "--diff", "--time", "t").scores[-2::-1], SCORES)


def test_the_day_of_the_download_is_not_the_time(pca):
    path = write(TABLE.assign(downloaded="2024-05-01", t=1_009_756_800 + 3600 * np.arange(30), day=DAYS)[::-1])
    close(pca("reduce", path, "--diff").scores[-2::-1], SCORES)


def test_a_year_and_a_quarter(pca):
    path = write(TABLE.assign(year=QUARTERS.year, quarter=QUARTERS.quarter)[::-1])
    derive = "when = `year` + (quarter - 1) / 4"
    says(pca("reduce", path, "--diff", status=1), f"--derive '{derive}' --time when")
    close(pca("reduce", path, "--diff", "--derive", derive, "--time", "when").scores[-2::-1], SCORES)


def test_new_rows_whose_dates_became_day_numbers(pca):
    pca("reduce", write(TABLE.assign(Date=DAYS)), "--diff", "--save-model", "model.json")
    path = write(TABLE.assign(Date=37_235 + np.arange(30))[::-1])
    close(pca("transform", path, "-m", "model.json").scores[-2::-1], SCORES)


@pytest.mark.parametrize("steps", [(1, 4), (28, 32)])
def test_a_meter_is_no_calendar(pca, steps):
    table = TABLE.assign(meter=40_000 + np.random.default_rng(0).integers(*steps, 30).cumsum())
    close(pca("reduce", write(table), "--diff").scores[1:], full_svd(np.diff(table, axis=0))[2])


@pytest.mark.parametrize("form", ["%dth %B %Y", "%d %b '%y", "%G-W%V-%u", "%Y-%j", "%d déc. %m %Y", "%b %d", "%d/%m"])
@pytest.mark.parametrize("name", ["AsOf", ""])
def test_unreadable_dates_under_any_name_stop_the_run(pca, form, name):
    path = write(TABLE.set_axis(DAYS.strftime(form)).reset_index(names=name)[::-1])
    says(pca("reduce", path, "--diff", status=1), "--diff needs the rows' order", "--time none")


@pytest.mark.parametrize("form", ["S{}", "plot {}", "decoy{}", "S2019_{}", "market {}", "Mary {}"])
def test_names_are_no_dates(pca, form):
    close(pca("reduce", write(TABLE.assign(name=[form.format(at) for at in range(30)])), "--diff").scores[1:], SCORES)


def test_dates_that_could_run_either_way(pca):
    path = write(TABLE[:2].assign(Date=["01/11/2018", "02/10/2018"]), "new.csv")
    training = TABLE[:12].assign(Date=[f"10/{day:02}/2018" for day in range(1, 13)])
    pca("reduce", write(training), "--diff", "--save-model", "model.json")
    says(pca("transform", path, "-m", "model.json", status=1), "%d/%m/%Y or %m/%d/%Y", "opposite ways")


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d%m%Y"])
@pytest.mark.parametrize("rows", [[0, *range(30)], [1, 0, *range(2, 30)]], ids=["repeated", "swapped"])
def test_the_offered_grouping_gives_the_clean_result(pca, form, rows):
    path = write(TABLE.assign(Date=DAYS.strftime(form)).iloc[rows])
    says(pca("reduce", path, "--diff", status=1), "--group-by Date --agg mean")
    close(pca("reduce", path, "--diff", "--group-by", "Date", "--agg", "mean").scores[1:], SCORES)


def test_numbers_out_of_order_are_not_offered_a_sort(pca):
    path = write(TABLE.assign(Date=DAYS.strftime("%d%m%y")))
    refusal = pca("reduce", path, "--diff", status=1)
    says(refusal, "--derive 'when = date(`Date`, \"%d%m%y\")' --time when")
    assert "--group-by" not in refusal.err
    fix = ("--derive", 'when = date(`Date`, "%d%m%y")', "--time", "when")
    close(pca("reduce", path, "--diff", *fix).scores[1:], SCORES)


def test_a_code_that_ends_like_a_year_is_compared_as_a_code(pca):
    path = write(TABLE.assign(code=["31122018", "99999999", "x"] * 10))
    assert len(pca("reduce", path, "--cols", "x*", "--filter", "code == '31122018'").scores) == 10


def test_a_time_that_cannot_be_read_stops_the_run(pca):
    path = write(TABLE.assign(Date=DAYS.strftime("day %j of %Y")))
    says(pca("reduce", path, "--diff", status=1), "day 344 of 2001", "--time none", "--derive 'when = date(`Date`, ")
    for fix in (("--time", "none"), ("--derive", 'when = date(`Date`, "day %j of %Y")', "--time", "when")):
        close(pca("reduce", path, "--diff", *fix, "--save-model", "model.json").scores[1:], SCORES)
        close(pca("transform", path, "-m", "model.json").scores[1:], SCORES)


@pytest.mark.parametrize("index", [DAYS, DAYS.tz_localize("UTC"), QUARTERS, pd.Index(range(1980, 2010), name="year")])
@pytest.mark.parametrize("options", [{}, {"cols": "x0:", "keep": "all"}])
def test_an_index_is_the_time(index, options):
    frame = TABLE.set_axis(index)[::-1]
    result = pca_cli.reduce(frame, diff=True, **options)
    close(result.scores[["PC1", "PC2"]][-2::-1], SCORES)
    assert result.scores.index.equals(frame.index)
    assert list(result.scores) == [*(TABLE if options else ()), "PC1", "PC2"]
    with pytest.raises(pca_cli.PcaError, match="out of order"):
        pca_cli.reduce(frame.sample(frac=1, random_state=0), diff=True)


@pytest.mark.filterwarnings("ignore::pca_cli.PcaWarning")
def test_an_alarm_is_dated_by_the_index():
    frame = TABLE.set_axis(DAYS)
    model = pca_cli.reduce(frame).model
    frame.iloc[20:, 0] += 100
    assert pca_cli.check(frame, model).alarm_onset.startswith("2001-12-30")


def test_an_index_names_the_rows_and_joins_them():
    names = [f"s{at}" for at in range(30)]
    frame, sheet = TABLE.set_axis(names), pd.DataFrame({"group": ["a", "b", "b"] * 10}, names)
    for data, options in ((frame, {}), (frame.T, {"transpose": True})):
        result = pca_cli.reduce(data, metadata=sheet[::-1], **options)
        assert list(result.scores["group"]) == list(sheet["group"])
        assert {label.get_text() for label in result.plot("ranking").axes[0].get_yticklabels()} <= set(names)
    result = pca_cli.reduce(frame)
    assert result.summary["left_out"] == {}
    rebuilt = pca_cli.reconstruct(result.scores, result.model)
    assert (list(rebuilt), list(rebuilt.index)) == (list(frame), names)


def test_a_model_does_not_depend_on_the_kind_of_index():
    model = pca_cli.reduce(TABLE.set_axis(DAYS)).model
    for index in (pd.Index([f"s{at}" for at in range(30)]), pd.Index([(1, 2)] * 30, tupleize_cols=False)):
        assert len(pca_cli.check(TABLE.set_axis(index), model).rows) == 30
        assert list(pca_cli.reduce(TABLE.set_axis(index)).scores) == ["PC1", "PC2"]
