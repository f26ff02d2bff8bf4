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
