"""T², Q, their limits and the alarm."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import WINE, close, correlated, framed, full_svd, published, says, write

import pca_cli
from pca_cli.analysis.analyses.calibration import training_limits
from pca_cli.core import limits


@pytest.fixture(scope="module")
def normal():
    """A model fitted on plenty of normal rows, and a source of fresh ones."""
    random = np.random.default_rng(1)
    mixing, noise = random.normal(size=(3, 12)), np.geomspace(0.2, 1.5, 12)

    def rows(count):
        return framed(random.normal(size=(count, 3)) @ mixing + random.normal(size=(count, 12)) * noise)

    return pca_cli.reduce(rows(50_000), k=3).model, rows


def test_diagnostics_follow_their_formulas(pca):
    values = correlated(50, 6)
    eigenvalues, _, scores = full_svd(values, 6)
    for options in ([], ["--whiten"]):
        table = pca("reduce", write(values), "--diagnostics", *options).table
        close(table["T2"], (scores[:, :2] ** 2 / eigenvalues[:2]).sum(axis=1))
        close(table["Q"], (scores[:, 2:] ** 2).sum(axis=1))
        close(table["cos2"], (scores[:, :2] ** 2).sum(axis=1) / (scores**2).sum(axis=1))


def test_textbook_limits(pca, summarised):
    spread = np.linalg.qr(np.column_stack((np.ones(10), correlated(10, 7))))[0][:, 1:] * 3
    pca("reduce", write(spread * [5, 4, 1, 1, 1, 1, 1]), "--scale", "none", "--save-model", "m.json")
    summary = summarised("check", "data.csv", "-m", "m.json", "--limits", "textbook", "--confidence", 0.95).summary
    close([summary["t2_limit"], summary["q_limit"]], [11.04, 11.07], 0.005)
    close(limits.for_training_rows(pca_cli.load_model("m.json").fit, 0.05).t2, 4.66, 0.005)
    for tail in (0.01, 1e-8):
        farthest = limits.for_farthest_row(pca_cli.load_model("m.json").fit, None, tail)
        assert farthest.q == pytest.approx(stats.chi2.isf(tail, 5), rel=0.005)
    pca("reduce", "data.csv", "-k", "all", "--save-model", "m.json")
    assert summarised("check", "data.csv", "-m", "m.json").summary["q_limit"] is None


def test_tennessee_eastman(pca, summarised):
    pca("reduce", published("tep_d00_te.dat"), "-k", 11, "--save-model", "m.json")
    fault = published("tep_d01_te.dat")
    run = summarised("check", fault, "-m", "m.json", "--limits", "textbook", status=3)
    close([run.summary["t2_limit"], run.summary["q_limit"]], [25.2195, 40.0428], 1e-4)
    assert (run.table["outlier"][:160].sum(), run.table["outlier"][160:].sum()) == (1, 797)
    assert pca("check", fault, "-m", "m.json", status=3).table["outlier"][160:].mean() > 0.98
    calm = write("".join(fault.read_text().splitlines(keepends=True)[:160]))
    for kind in ("textbook", "calibrated"):
        assert summarised("check", calm, "-m", "m.json", "--limits", kind).summary["alarm"] is False


def test_each_limit_flags_about_one_normal_row_in_a_hundred(normal):
    model, rows = normal
    found = pca_cli.check(rows(100_000), model)
    assert 0.007 < (found.rows["T2"] > found.t2_limit).mean() < 0.013
    assert 0.007 < (found.rows["Q"] > found.q_limit).mean() < 0.013
    assert not found.alarm


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize("size", [1, 100, 100_000])
def test_normal_batches_seldom_alarm(normal, size, calibrated):
    """Counting alarms in batches of 100,000 would take minutes, so the chance is computed, by tilted sampling."""
    fit, seen = normal[0].fit, training_limits(normal[0]).calibration if calibrated else None
    farthest = limits.for_farthest_row(fit, seen, 0.005 / size)
    weights = fit.eigenvalues[3:]
    tilt = 0.45 / weights[0]
    q = np.random.default_rng(0).chisquare(1, (200_000, 9)) @ (weights / (1 - 2 * tilt * weights))
    beyond = np.mean((q > farthest.q) * np.exp(-tilt * q)) / np.sqrt(np.prod(1 - 2 * tilt * weights))
    assert 0.001 < size * (beyond + stats.chi2.sf(farthest.t2, 3)) < 0.03


def test_small_normal_batches_seldom_alarm(normal):
    model, rows = normal
    assert np.mean([pca_cli.check(rows(size), model).alarm for size in [1, 100] * 100]) < 0.03


@pytest.mark.parametrize("column", range(12))
def test_one_bad_cell_raises_the_alarm_and_leads_the_cause(normal, column):
    model, rows = normal
    batch = rows(1000)
    batch.iloc[500, column] += 10 * model.fit.scaling.scale[column]
    found = pca_cli.check(batch, model)
    assert found.alarm
    assert found.rows["cause"][500].split("; ")[0] == f"x{column}"


def held_out(table, k, batch, splits, batches):
    flagged, alarms = [], []
    for seed in range(splits):
        shuffled = table.sample(frac=1, random_state=seed)
        model = pca_cli.reduce(shuffled.iloc[batch * batches :], k=k).model
        for start in range(0, batch * batches, batch):
            found = pca_cli.check(shuffled.iloc[start : start + batch], model)
            flagged.append(found.outliers / batch)
            alarms.append(found.alarm)
    return np.mean(flagged), np.mean(alarms)


@pytest.mark.parametrize(("batch", "splits", "batches"), [(100, 5, 20), (1000, 30, 2)])
def test_real_normal_air_is_left_alone(batch, splits, batches):
    air = pd.read_csv(published("air_quality.csv"), sep=";", decimal=",", na_values=[-200]).iloc[:, 2:15]
    assert max(held_out(air.drop(columns="NMHC(GT)").dropna(), 3, batch, splits, batches)) < 0.05


@pytest.mark.parametrize("k", [2, 5, 10])
def test_real_normal_spectra_are_left_alone(k):
    assert max(held_out(pd.read_csv(published("peach_spectra.csv")).filter(like="wl"), k, 5, 60, 1)) < 0.05


def test_few_rows_of_many_columns_are_not_all_outliers():
    values = correlated(230, 3000, noise=1)
    with warnings.catch_warnings(action="ignore"):
        found = pca_cli.check(framed(values[30:]), pca_cli.reduce(framed(values[:30]), k=3).model)
    assert found.outliers < 15


def test_a_row_does_not_depend_on_its_batch(pca):
    pca("reduce", WINE, "--label", "class", "--save-model", "m.json")
    wine = pd.read_csv(WINE)
    together = pca("check", WINE, "-m", "m.json").table
    close(
        pca("check", write(wine[73:74]), "-m", "m.json", status=(0, 3)).table[["T2", "Q"]],
        together[["T2", "Q"]][73:74],
        1e-10,
    )


@pytest.mark.parametrize("rule", ["skip", "drop", "error"])
def test_gaps_and_moved_constants_are_outliers(pca, rule):
    table = framed(correlated(200, 4)).assign(valve=0.5)
    pca("reduce", write(table), "--missing", rule, "--save-model", "m.json")
    batch = pd.DataFrame([table.mean()] * 3)
    batch.loc[1, "x2"], batch.loc[2, "valve"] = np.nan, 0.5001
    run = pca("check", write(batch), "-m", "m.json", "-q", status=3)
    assert run.cells[["outlier", "cause"]].to_numpy().tolist() == [
        ["false", ""],
        ["true", "x2 (missing)"],
        ["true", "valve"],
    ]
    says(run, "alarm: ", "valve", "1 incomplete row")


def test_a_broken_identity_is_an_outlier_and_rounding_is_not(pca):
    table = framed(correlated(100, 2)).assign(total=lambda table: table["x0"] + table["x1"])
    pca("reduce", write(table), "--save-model", "m.json")
    table.loc[4, "total"] += 0.01
    found = pca("check", write(table[:10]), "-m", "m.json", status=3).table
    assert list(found.index[found["outlier"]]) == [4]


def test_alarm_rules(pca, summarised, normal):
    model, rows = normal
    model.save("m.json")
    batch = rows(40)
    batch.iloc[:11, 0] = np.nan
    path = write(batch.assign(name=range(40)))
    count = summarised("check", path, "-m", "m.json", status=3).summary["outliers"]
    assert "over a quarter" in json.loads(Path("summary.json").read_text())["alarm_reason"]
    for most, status in ((count, 0), (count - 1, 3), ("50%", 0), ("10%", 3)):
        only = pca("check", path, "-m", "m.json", "--max-outliers", most, "--only-outliers", status=status).table
        assert list(only) == ["name", "T2", "Q", "outlier", "cause"]
        assert len(only) == count


@pytest.mark.parametrize("size", [1e80, 1e-85])
def test_the_verdicts_do_not_depend_on_the_scale(pca, size):
    values, found = correlated(300, 6), []
    values[250, 2] += 4
    for factor in (1, size):
        pca("reduce", write(values[:200] * factor), "--scale", "none", "--save-model", "m.json")
        found.append(pca("check", write(values[200:] * factor), "-m", "m.json", "--summary", "s.json", status=3).table)
    assert found[0][["outlier", "cause"]].equals(found[1][["outlier", "cause"]])
    np.testing.assert_allclose(found[1]["Q"], found[0]["Q"] * size**2, rtol=1e-9)
