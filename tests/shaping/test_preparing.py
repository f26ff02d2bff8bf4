"""The steps that prepare the columns, against numpy, SciPy, pandas and R's numbers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import savgol_filter
from support import close, correlated, framed, full_svd, published, says, write


def counts(rows=40, columns=12, seed=0):
    random = np.random.default_rng(seed)
    values = random.poisson(np.exp(correlated(rows, columns, seed) / 2) * 30 * random.uniform(0.5, 2, (rows, 1))) + 1.0
    values[3, 2] = 0
    return values


def size_factors(values, training):
    usable = (training > 0).all(axis=0)
    ratios = np.log(values[:, usable]) - np.log(training[:, usable]).mean(axis=0)
    return values / np.exp(np.median(ratios, axis=1, keepdims=True))


def msc(values, training):
    slopes, intercepts = np.polyfit(training.mean(axis=0), values.T, 1)
    return (values - intercepts[:, None]) / slopes[:, None]


def clr(values):
    return np.log(values) - np.log(values).mean(axis=1, keepdims=True)


def top(values, training, count):
    return values[:, np.sort(np.argsort(-training.var(axis=0))[:count])]


# Each takes the rows to prepare, and the training rows that the steps learn from.
PREPARATIONS = {
    "--row-norm cpm": lambda x, _: x / x.sum(axis=1, keepdims=True) * 1e6,
    "--row-norm size-factors": size_factors,
    "--row-norm msc": msc,
    "--row-norm clr --log-offset 0.5": lambda x, _: clr(x + 0.5),
    "--row-norm clr --log-offset 1 --log-base 2": lambda x, _: clr(x + 1) / np.log(2),
    "--log-base 10": lambda x, _: np.log10(x + 1),
    "--log-offset 0.5": lambda x, _: np.log(x + 0.5),
    "--savgol 5,2": lambda x, _: savgol_filter(x, 5, 2),
    "--savgol 7,3,2": lambda x, _: savgol_filter(x, 7, 3, 2),
    "--top 4": lambda x, training: top(x, training, 4),
    "--row-norm size-factors --log-base 2 --top 5": lambda x, training: top(
        np.log2(size_factors(x, training) + 1), np.log2(size_factors(training, training) + 1), 5
    ),
}


@pytest.mark.parametrize("block", [None, 500])
@pytest.mark.parametrize("options", PREPARATIONS)
def test_a_step_learns_from_the_training_rows_and_repeats_on_new_ones(pca, blocks_of, options, block):
    blocks_of(block)
    training, new, prepare = counts(), counts(7, seed=1), PREPARATIONS[options]
    prepared = prepare(training, training)
    _, loadings, scores = full_svd(prepared, scale="none")
    expected, within = (prepare(new, training) - prepared.mean(axis=0)) @ loadings.T, 1e-9 * np.abs(scores).max()
    run = pca("reduce", write(training), *options.split(), "--scale", "none", "--save-model", "m.json")
    close(run.scores, scores, within)
    says(run, options.split()[0].replace("-base", "").replace("-offset", ""))
    close(pca("transform", write(new), "-m", "m.json").scores, expected, within)
    both = framed(np.vstack((training, new))).assign(part=["old"] * 40 + ["new"] * 7)
    together = pca("reduce", write(both), *options.split(), "--scale", "none", "--fit-on", "part == 'old'")
    close(together.scores, np.vstack((scores, expected)), within)


@pytest.mark.parametrize(("window", "order", "derivative"), [(15, 2, 1), (41, 6, 2), (1, 0, 0), (3, 2, 2)])
def test_savgol_filters_each_run_of_wavelengths_alone(pca, window, order, derivative):
    values = correlated(12, 160).cumsum(axis=1)
    table = pd.DataFrame(values, columns=[f"{nm} nm" for nm in (*range(400, 620, 2), *range(1100, 1200, 2))])
    expected = np.hstack([savgol_filter(run, window, order, derivative) for run in np.hsplit(values, [110])])
    run = pca("reduce", write(table), "--savgol", f"{window},{order},{derivative}", "--scale", "none")
    close(run.scores, full_svd(expected, scale="none")[2], 1e-7)
    says(run, "2 separate runs")


@pytest.mark.parametrize(
    ("options", "status", "phrase"),
    [
        ("--savgol 4,2", 2, "an odd window, such as 5"),
        ("--savgol 5,5", 2, "less than the window"),
        ("--savgol 5,1,2", 2, "no higher than the order"),
        ("--savgol 15,2", 1, "Give --savgol 11,2,0"),
        ("--row-norm clr --log", 2, "leave out --log"),
        ("--log-base 3", 2, "e, 2, 10"),
        ("--top 0", 2, "1 or more"),
    ],
)
def test_bad_options(pca, options, status, phrase):
    says(pca("reduce", write(counts()), *options.split(), status=status), phrase)


def test_zeros_under_clr_and_log(pca):
    run = pca("reduce", write(counts()), "--row-norm", "clr", "-q")
    says(run, "1 row with a value of 0 or less", "--log-offset", "x2 (1)")
    assert list(np.flatnonzero(np.isnan(run.scores[:, 0]))) == [3]
    says(pca("reduce", "data.csv", "--log-offset", 0, "-q"), "log(x) has no result for 1 value of 0 or less")
    says(pca("reduce", "data.csv", "--row-norm", "sum", "--log", "-q"), "changes almost nothing", "--row-norm cpm")
    assert not pca("reduce", "data.csv", "--row-norm", "cpm", "--log", "-q", "--na", "").err.count("almost nothing")
    says(pca("reduce", write(1 - np.eye(5)), "--row-norm", "size-factors", status=1), "--row-norm cpm")


@pytest.mark.parametrize("rule", ["mean", "impute"])
@pytest.mark.parametrize("step", ["", "--row-norm sum", "--row-norm snv", "--savgol 3,1"])
def test_no_row_is_scored_from_nothing(summarised, rule, step):
    table = framed(counts(30, 5) + 1).assign(name=[f"r{at}" for at in range(30)])
    table.iloc[4, :5], table.iloc[9, 3] = np.nan, np.nan
    run = summarised("reduce", write(table), "--missing", rule, *step.split(), "--diagnostics")
    unscored = [4, 9] if step else [4]
    assert list(np.flatnonzero(np.isnan(run.scores[:, 0]))) == unscored
    assert run.summary["rows"]["fitted"] == 30 - len(unscored)
    assert list(np.flatnonzero(run.table["filled"])) == ([] if step else [9])


@pytest.mark.parametrize("block", [None, 300])
@pytest.mark.parametrize(("share", "columns"), [(0, "x0 x3"), ("10%", "x0 x1 x3"), (0.9, "x0 x1 x2 x3")])
def test_max_missing(pca, summarised, blocks_of, block, share, columns):
    blocks_of(block)
    table = framed(correlated(60, 4))
    table.loc[:5, "x1"] = table.loc[:39, "x2"] = np.nan
    run = summarised("reduce", write(table), "--max-missing", share, "--missing", "drop", "--save-model", "m.json")
    assert run.summary["columns"] == columns.split()
    assert sorted([*run.summary["left_out"], *columns.split()]) == list(table)
    close(run.scores, full_svd(table[columns.split()].dropna().to_numpy())[2])
    assert pca("transform", "data.csv", "-m", "m.json").out == run.out


def prices(rows=50, form="%Y-%m-%d"):
    table = framed(np.exp(correlated(rows, 3).cumsum(axis=0) / 20).round(6))
    table.insert(0, "day", pd.bdate_range("2024-01-02", periods=rows).strftime(form))
    return table


@pytest.mark.parametrize("block", [None, 30, 200])
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%Y%m%d"])
@pytest.mark.parametrize("direction", [1, -1])
def test_diff_gives_log_returns_in_either_order(pca, summarised, blocks_of, block, form, direction):
    blocks_of(block)
    table = prices(form=form)
    returns = np.diff(np.log(table.iloc[:, 1:].to_numpy()), axis=0)
    expected = np.vstack(([np.nan] * 2, full_svd(returns)[2]))[::direction]
    options = ("--diff", "--log-offset", 0, "--missing", "error", "--save-model", "m.json")
    run = summarised("reduce", write(table[::direction]), *options)
    close(run.scores, expected)
    assert (run.summary["rows"]["fitted"], run.summary["rows"]["incomplete"]) == (49, 0)
    assert run.summary["steps"] == ["log", "diff"]
    close(pca("transform", write(table[::-direction]), "-m", "m.json").scores, expected[::-1])


@pytest.mark.parametrize("block", [None, 30])
def test_diff_refuses_rows_out_of_order(pca, blocks_of, block):
    blocks_of(block)
    table = prices()
    expected = pca("reduce", write(table), "--diff").scores
    shuffled = write(table.iloc[[*range(30), 31, 30, *range(32, 50)]])
    says(pca("reduce", shuffled, "--diff", status=1), "line 33", "out of order", "--group-by day --agg mean")
    close(pca("reduce", shuffled, "--diff", "--group-by", "day", "--agg", "mean").scores, expected)
    says(pca("reduce", write(table.iloc[[*range(31), *range(30, 50)]]), "--diff", status=1), "line 33", "also the time")
    table.loc[40, "day"] = None
    says(pca("reduce", write(table), "--diff", status=1), "line 42", "the time is missing")


@pytest.mark.parametrize("rule", ["skip", "mean", "impute"])
def test_the_earliest_row_gets_no_score_from_its_category(pca, rule):
    path = write(prices().assign(kind=["a", "b"] * 25))
    scores = pca("reduce", path, "--diff", "--categorical", "kind", "--missing", rule).scores
    assert list(np.flatnonzero(np.isnan(scores[:, 0]))) == [0]


def test_diff_by_a_named_time_or_in_file_order(pca):
    table = prices().assign(day=np.arange(50, 0, -1) * 2.5)
    expected = full_svd(np.diff(table.iloc[:, 1:].to_numpy(), axis=0))[2]
    close(
        pca("reduce", write(table), "--diff", "--exclude", "day", "--time", "none", "--missing", "drop").scores,
        expected,
    )
    for role in ("--time", "--exclude"):
        close(pca("reduce", "data.csv", "--diff", role, "day").scores[:-1], -expected)


@pytest.mark.parametrize(
    ("options", "warning", "expected"),
    [
        ("--log-base 2 --log-offset 3", "", lambda x: x),
        ("--log --top 3", "--top left out", lambda x: top(x, np.log1p(x), 3)),
        ("--row-norm cpm --log", "cpm can't be undone", lambda x: x / x.sum(axis=1, keepdims=True) * 1e6),
        ("--log --diff --missing drop", "--log stays applied", lambda x: np.diff(np.log1p(x), axis=0)),
        ("--savgol 3,1", "--savgol can't be undone", lambda x: savgol_filter(x, 3, 1)),
    ],
)
def test_reconstruct_undoes_what_it_can(pca, options, warning, expected):
    values = counts(30, 5)
    pca("reduce", write(values), *options.split(), "-k", "all", "--save-model", "m.json", "-o", "scores.csv")
    run = pca("reconstruct", "scores.csv", "-m", "m.json", "-q")
    close(run.table, expected(values), 1e-6)
    assert warning in run.err
    assert bool(warning) == bool(run.err)


@pytest.mark.parametrize("name", ["scores.csv", "scores.parquet"])
def test_reconstruct_fills_the_gaps_of_columns_that_came_along(pca, name):
    table = framed(correlated(80, 5, noise=0.01, rank=2)).round(4)
    gappy = table.mask(np.random.default_rng(0).random(table.shape) < 0.08)
    options = ("--na", -99, "--missing", "impute", "--keep", "all", "--save-model", "m.json", "-o", name)
    pca("reduce", write(gappy.fillna(-99)), *options)
    filled = pca("reconstruct", name, "-m", "m.json").table
    pd.testing.assert_frame_equal(filled.where(gappy.notna()), gappy)
    close(filled, table, 0.15)


def test_reconstruct_of_a_wide_table_works_in_small_blocks(pca, blocks_of):
    values = correlated(40, 30)
    pca("reduce", write(values), "-k", "all", "--save-model", "m.json", "-o", "scores.csv")
    blocks_of(1000)
    close(pca("reconstruct", "scores.csv", "-m", "m.json").table, values)


@pytest.mark.parametrize(
    ("name", "options", "shares"),
    [
        ("gasoline.csv", "--cols NIR* --row-norm msc", [0.799618, 0.089898]),
        ("gasoline.csv", "--cols NIR* --row-norm snv --savgol 15,2,1", [0.772308, 0.116019]),
        ("treasury_2000.csv", "--diff -k 3", [0.643624, 0.213782, 0.079762]),
        ("airway_counts.csv", "--transpose --log-base 2 --top 500 --row-norm cpm", [0.274233, 0.252860]),
    ],
)
def test_published_shares(summarised, name, options, shares):
    run = summarised("reduce", published(name), *options.split(), "--scale", "none")
    close(run.summary["variance_ratio"][: len(shares)], shares, 1e-6)
    if "--diff" in options:
        assert run.summary["rows"]["fitted"] == 250
        assert list(np.flatnonzero(np.isnan(run.scores[:, 0]))) == [250]


def test_airway_counts_with_their_sample_sheet(summarised):
    options = "--transpose --log-base 2 --top 500 --scale none -k 4 --row-norm size-factors --tables t --save-model m"
    sheet = ("--metadata", published("airway_samples.csv"))
    run = summarised("reduce", published("airway_counts.csv"), *sheet, *options.split())
    close(run.summary["variance_ratio"][:4], [0.293930, 0.248283, 0.242251, 0.104599], 1e-6)
    r2 = pd.read_csv("t/supplementary.csv").set_index(["column", "component"])["r2"]
    close([r2["dex", "PC4"], r2["celltype", "PC1"]], [0.958866, 0.996083], 1e-6)
    says(run, "PC4  dex (R² 0.96)")
    step = next(step for step in json.loads(Path("m").read_text())["steps"] if step["step"] == "row_norm")
    logs = np.log(pd.read_csv(published("airway_counts.csv"), index_col=0).to_numpy()[step["positive_columns"]].T)
    close(np.exp(np.median(logs - step["reference"], axis=1))[:3], [1.0193796, 0.9005653, 1.1784239], 1e-7)


@pytest.mark.parametrize("norm", ["sum", "l2", "snv"])
@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_a_row_norm_takes_out_any_size(pca, norm, size):
    values = correlated(20, 5) + 10
    expected = pca("reduce", write(values), "--row-norm", norm).scores
    close(pca("reduce", write(values * size), "--row-norm", norm).scores, expected)
