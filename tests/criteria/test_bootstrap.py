"""--bootstrap: its tables, its agreement with R and with plain refits, and the coverage of its intervals."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from support import ROOT, WINE, close, correlated, framed, says, write

import pca_cli
from pca_cli.core.bootstrap.intervals import Layout, bootstrap
from pca_cli.core.bootstrap.refits import ByMoments, ByRows, matched
from pca_cli.core.fitting.method import fit_array
from pca_cli.core.matching import congruences, match_components
from pca_cli.core.row_groups import Dealer, DealtRows, standardised
from pca_cli.core.rows import Rows
from pca_cli.options import FitOptions

BY_R = json.loads((ROOT / "tests/reference/criteria.json").read_text())
# The factor loadings of two populations. The second has components that only a rotation tells apart.
DISTINCT = np.repeat([[0.8, 0], [0, 0.75]], [7, 3], axis=1)
ALIKE = np.repeat(np.diag([0.8, 0.7, 0.65]), 4, axis=1)


def fit_of(values, weights=None, is_indicator=None, missing=None, **options):
    return fit_array(Rows(values, weights), FitOptions(**options), list(framed(values)), is_indicator, missing).fit


def mixing(factors):
    """Return the matrix that turns independent noise into rows with these factors."""
    return np.vstack((factors, np.diag(np.sqrt(1 - np.square(factors).sum(axis=0)))))


def sample(factors, rows, random, persistence=0.0):
    noise = random.normal(size=(rows + 100, sum(factors.shape)))
    return lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], noise, axis=0)[100:] @ mixing(factors)


def counterparts(fit, other):
    """Return the other fit's correlations and shares, in the order and with the signs of the first."""
    matches = np.array(match_components(congruences(fit, other)))
    order = matches[:, 1].astype(int)
    return other.correlations[order] * np.sign(matches[:, 2:]), other.component_shares[order]


def coverage(factors, rows, tables, weigh=None, persistence=0.0, gaps=0.0, **options):
    """Return how often the intervals of the correlations, and those of the shares, cover the population's values."""
    random, covered = np.random.default_rng(0), []
    truth = fit_of(np.vstack((mixing(factors), -mixing(factors))), k=len(factors), **options)
    for _ in range(tables):
        values, weights = sample(factors, rows, random, persistence), weigh(random, rows) if weigh else np.ones(rows)
        values[random.random(values.shape) < gaps] = np.nan
        fit = fit_of(values, weights, missing="impute", k=len(factors), **options)
        layout = Layout.of(fit, 200)
        groups = np.arange(rows) * layout.groups // rows if persistence else Dealer(rows, layout.groups).deal(rows)
        dealt = DealtRows(*standardised(fit, weights.mean(), Rows(values, weights), "impute" if gaps else None), groups)
        found = bootstrap(fit, [dealt], layout, 200, lambda text: None, persistence > 0, np.isnan(values).mean(axis=0))
        correlations, shares = counterparts(fit, truth)
        of_correlations = (found.low <= correlations) & (correlations <= found.high)
        covered.append((of_correlations.mean(), ((found.share_low <= shares) & (shares <= found.share_high)).mean()))
    return np.mean(covered, axis=0)


def skewed(random, rows):
    return random.lognormal(0, 1, rows)


@pytest.mark.parametrize(
    ("factors", "rows", "tables", "settings"),
    [
        (DISTINCT, 100, 100, {}),
        (DISTINCT, 100, 100, {"scale": "none"}),
        (DISTINCT, 100, 100, {"weigh": skewed}),
        (DISTINCT, 10_000, 50, {"weigh": skewed}),
        (DISTINCT, 200, 60, {"gaps": 0.1}),
        (DISTINCT, 600, 80, {"persistence": 0.7}),
        (ALIKE, 100, 60, {"rotate": "varimax"}),
        (ALIKE, 300, 50, {"rotate": "promax", "weigh": skewed}),
        (ALIKE, 100, 40, {"rotate": "oblimin"}),
    ],
)
def test_coverage(factors, rows, tables, settings):
    of_correlations, of_shares = coverage(factors, rows, tables, **settings)
    assert 0.9 <= of_correlations <= 0.98
    if "gaps" not in settings:  # imputing raises the shares themselves
        assert 0.89 <= of_shares <= 0.99  # of fewer intervals, so it varies more


def test_a_million_sorted_rows_get_the_width_that_theory_gives():
    """Two columns that correlate at r load √((1 + r) / 2) on PC1, and r has a standard error of (1 − r²) / √n."""
    values = np.random.default_rng(0).normal(size=(1_000_000, 2)) @ [[1, 0.6], [0, 0.8]]
    values = values[np.argsort(values[:, 0] * values[:, 1])]  # groups that followed the order would be far from random
    result = pca_cli.reduce(values, k=1, bootstrap=1000)
    interval = result.tables["intervals"].iloc[0]
    expected = 2 * 1.96 * (1 - 0.36) / 1000 / (4 * np.sqrt(0.8))
    assert interval["high"] - interval["low"] == pytest.approx(expected, rel=0.12)


@pytest.mark.parametrize("held", [ByMoments, ByRows])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": "none", "rotate": "varimax"},
        {"scale": "pareto", "convention": "prcomp"},
        {"rotate": "promax"},
        {"rotate": "oblimin"},
        {"scale": "none", "no_center": True},
        {"scale": "standard", "no_center": True},
    ],
)
@pytest.mark.parametrize("rows", [14, 80])
def test_a_refit_is_the_fit_of_the_resampled_rows(held, options, rows):
    random = np.random.default_rng(3)
    values = np.hstack((sample(ALIKE, rows, random) * random.uniform(1, 2, 12) + 1, np.full((rows, 1), 7.0)))
    is_indicator = None
    if "no_center" not in options:
        values, is_indicator = np.hstack((values, np.eye(3)[np.arange(rows) % 3])), np.arange(16) >= 13
    weights, counts = random.uniform(1, 3, rows), random.multinomial(rows, np.full(rows, 1 / rows)).astype(float)
    drawn = np.repeat(np.arange(rows), counts.astype(int))
    fit, refit = (fit_of(values[each], weights[each], is_indicator, k=3, **options) for each in (slice(None), drawn))
    dealt = DealtRows(*standardised(fit, weights.mean(), Rows(values, weights)), np.arange(rows))
    found = matched(fit, held(fit, [dealt], rows).decompose(counts[None]))
    correlations, shares = counterparts(fit, refit)
    within = 5e-3 if "rotate" in options else 1e-9
    close(found.correlations[0], correlations[:, fit.scaling.varies], within)
    close(found.shares[0], shares, within)


@pytest.mark.parametrize(("name", "options"), [("unrotated", []), ("varimax", ["--rotate", "varimax"])])
def test_wine_agrees_with_a_loop_in_r(pca, name, options):
    saving = ["--tables", "t", "--save-model", "m.json"]
    run = pca("reduce", WINE, "--label", "class", "-k", 3, "--bootstrap", 4000, *saving, *options)
    says(run, "Stability in 4,000 resamples", "one by one")
    intervals, stability = pd.read_csv("t/intervals.csv"), pd.read_csv("t/stability.csv")
    assert ",".join(intervals) == "column,component,estimate,low,high"
    assert ",".join(stability) == "component,share,share_low,share_high,congruence,congruence_low"
    close(intervals["estimate"], pd.read_csv("t/correlations.csv").iloc[:, 1:].to_numpy().ravel())
    for bound in ("low", "high"):
        differences = np.abs(intervals[bound] - BY_R[name][bound])
        assert differences.mean() < 0.008
        assert differences.max() < 0.05
    assert (stability["share_low"] < stability["share"]).all()
    assert (stability["share"] < stability["share_high"]).all()
    for table in ("intervals", "stability"):
        assert pca("show", "m.json", "--table", table).out == Path(f"t/{table}.csv").read_text()


def intervals_of(pca, table, *options):
    run = pca("reduce", write(table), "--bootstrap", 300, "--tables", "t", *options)
    return run, pd.read_csv("t/intervals.csv")


def test_intervals_follow_the_chosen_signs(pca):
    table = framed(sample(DISTINCT, 100, np.random.default_rng(0))).assign(minus=lambda table: -table["x0"] + 0.5)
    (_, up), (_, down) = (intervals_of(pca, table, "-k", 1, "--positive", name) for name in ("x0", "minus"))
    close(up[["estimate", "low", "high"]], -down[["estimate", "high", "low"]])


@pytest.mark.parametrize("options", [["--time", "none"], []], ids=["at random", "by time"])
def test_blocks_of_the_file_make_no_difference(pca, blocks_of, options):
    table = framed(correlated(6000, 3)).assign(day=pd.date_range("2000-01-01", periods=6000))
    _, whole = intervals_of(pca, table, *options)
    blocks_of(20_000)
    close(intervals_of(pca, table, *options)[1][["low", "high"]], whole[["low", "high"]])


def test_rows_that_have_a_time_are_drawn_in_blocks(pca):
    random = np.random.default_rng(0)
    table = framed(sample(DISTINCT, 1500, random, 0.8)).assign(day=pd.date_range("2000-01-01", periods=1500))
    run, in_blocks = intervals_of(pca, table)
    says(run, "in blocks of about", 'in the order of "day"')
    assert "too narrow" not in run.err
    _, shuffled = intervals_of(pca, table.sample(frac=1, random_state=0))
    close(shuffled[["low", "high"]], in_blocks[["low", "high"]])
    _, one_by_one = intervals_of(pca, table, "--time", "none")
    # The variance of a covariance grows by (1 + 0.8²) / (1 − 0.8²), so its deviation grows 2.1 times.
    assert 1.7 < ((in_blocks["high"] - in_blocks["low"]) / (one_by_one["high"] - one_by_one["low"])).mean() < 2.6


def test_series_that_wander_get_a_warning_whose_fix_works(pca):
    steps = sample(DISTINCT, 500, np.random.default_rng(0))
    table = framed(steps.cumsum(axis=0)).assign(day=pd.date_range("2000-01-01", periods=500))
    says(intervals_of(pca, table)[0], "intervals of --bootstrap are too narrow", "--diff")
    assert "--bootstrap are too narrow" not in intervals_of(pca, table, "--diff")[0].err


def test_a_few_dates_make_no_blocks(pca):
    table = framed(correlated(90, 4)).assign(day=np.resize(["2024-01-01", "2024-02-01", None], 90))
    says(intervals_of(pca, table)[0], "too few different times", "one by one")


@pytest.mark.parametrize(
    "options",
    [
        "--missing impute --weights w --rotate promax",
        "--missing mean --categorical kind --scale pareto",
        "--missing skip --robust --whiten",
        "--missing drop --fit-on w>1.5 -k all",
        "--missing impute --no-center",
    ],
)
def test_with_other_options(pca, options):
    random = np.random.default_rng(0)
    table = framed(np.where(random.random((120, 6)) < 0.03, np.nan, correlated(120, 6))).assign(x6=1.0)
    table = table.assign(w=random.uniform(0, 3, 120), kind=["rare", *np.resize(["a", "b"], 119)])
    table["day"] = pd.Series(pd.date_range("2020-01-01", periods=120)).mask(table.index % 17 == 0)
    _, found = intervals_of(pca, table, "--cols", "x*", *options.split())
    assert ((found["low"] <= found["estimate"]) & (found["estimate"] <= found["high"])).all()
    assert (found["low"] < found["high"])[found["column"].isin(["x0", "x1"]) & (found["estimate"] != 0)].all()


def test_a_wide_table_is_covered_and_its_noise_is_unstable(pca):
    factors = np.repeat([[0.7, 0], [0, 0.7]], [110, 40], axis=1)
    run, found = intervals_of(pca, sample(factors, 60, np.random.default_rng(0)), "-k", 3)
    first = found[found["component"] == "PC1"]
    assert ((first["low"] <= factors[0] + 0.005) & (factors[0] <= first["high"])).mean() > 0.88
    says(run, "Not stable: ", "PC3. In some")
    assert pd.read_csv("t/stability.csv")["congruence"][0] > 0.95


@pytest.mark.parametrize(
    ("rows", "options", "status", "message"),
    [
        (9, ["--bootstrap", 200], 1, "needs 10 rows or more to resample, and the fit has 9.\nFit more rows"),
        (12, ["--bootstrap", 200, "-k", 8], 1, "Give -k 6 or fewer"),
        (50, ["--bootstrap", 5], 2, "100"),
    ],
)
def test_bad_input(pca, rows, options, status, message):
    says(pca("reduce", write(correlated(rows, 9)), "-o", "scores.csv", *options, status=status), message)
    assert not Path("scores.csv").exists()


def test_a_row_with_nearly_all_the_weight_is_refused(pca):
    table = framed(correlated(80, 4)).assign(w=[1000] + [1] * 79)
    says(pca("reduce", write(table), "--weights", "w", "--bootstrap", 200, status=1), "only 1.2 equal ones", "--filter")


@pytest.mark.parametrize("unit", [1e-120, 1e120])
def test_units_make_no_difference(pca, unit):
    values, options = correlated(80, 5), ["--scale", "none", "--rotate", "promax"]
    (_, usual), (_, other) = (intervals_of(pca, each, *options) for each in (values, values * unit))
    close(other[["low", "high"]], usual[["low", "high"]])


def test_the_report_describes_a_component_only_by_sure_columns(pca):
    def named(*options):
        pca("reduce", write(table), "-k", 3, "--report", "r.html", "--tables", "t", *options)
        meanings = re.findall(r"<dd>(.*?)</dd>", Path("r.html").read_text(), re.DOTALL)
        return {(f"PC{at}", name) for at, each in enumerate(meanings, 1) for name in re.findall(r"<var>(.*?)<", each)}

    table = framed(sample(DISTINCT[:, 3:], 60, np.random.default_rng(0))).set_axis([*"abcdefg"], axis=1)
    without, with_intervals = named(), named("--bootstrap", 500)
    found = pd.read_csv("t/intervals.csv").query("low > 0 or high < 0")
    assert with_intervals == without & set(zip(found["component"], found["column"], strict=True)) != without
    assert f"{found['low'].iloc[0]:.2f} to {found['high'].iloc[0]:.2f}" in Path("r.html").read_text()
