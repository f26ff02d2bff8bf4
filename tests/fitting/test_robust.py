"""--robust: it sets planted outliers aside, keeps clean rows, and fits the rest as a plain fit would."""

import numpy as np
import pandas as pd
import pytest
from fitting_support import blanked
from support import WINE, close, correlated, framed, full_svd, published, says, write

from pca_cli.core.fitting import robust


def contaminated(rows, columns, share, kind, seed=0):
    values, random = correlated(rows, columns, seed), np.random.default_rng(seed + 50)
    is_bad = np.arange(rows) < share * rows
    deviation = values.std(axis=0)
    values[is_bad] += {
        "cluster": 5 * deviation * random.choice([-1, 1], columns),
        "one column": 14 * deviation * (np.arange(columns) == 1),
        "scattered": 6 * deviation * random.normal(size=(is_bad.sum(), columns)),
    }[kind]
    return values, is_bad


@pytest.mark.parametrize("kind", ["cluster", "one column", "scattered"])
@pytest.mark.parametrize(("rows", "columns", "share"), [(300, 10, 0.03), (300, 10, 0.2), (60, 150, 0.1)])
def test_finds_planted_outliers(summarised, rows, columns, share, kind):
    values, is_bad = contaminated(rows, columns, share, kind)
    run = summarised("reduce", write(values), "--robust", "-k", 3)
    set_aside = run.table["set_aside"].to_numpy()
    assert set_aside[is_bad].all()
    assert set_aside[~is_bad].mean() < 0.02
    assert run.summary["rows"]["set_aside"] == set_aside.sum() == rows - run.summary["rows"]["fitted"]
    says(run, f"{set_aside.sum()} of {rows} rows set aside")
    close(run.scores[~set_aside], full_svd(values[~set_aside], 3)[2])
    assert np.isfinite(run.scores).all()


@pytest.mark.parametrize(
    ("rows", "columns", "k", "rank"),
    [(20, 4, 2, 3), (30, 200, 2, 3), (30, 200, 5, 0), (100, 30, 2, 3), (200, 6, "all", 3)],
)
def test_keeps_clean_rows(pca, rows, columns, k, rank):
    runs = [pca("reduce", write(correlated(rows, columns, seed, rank)), "--robust", "-k", k) for seed in range(5)]
    assert np.mean([run.table["set_aside"].mean() for run in runs]) < 0.02


def test_a_sample_decides_whatever_the_blocks(pca, blocks_of, monkeypatch):
    monkeypatch.setattr(robust, "_SAMPLE_ROWS", (200, 300))
    values, is_bad = contaminated(1_500, 6, 0.1, "cluster")
    whole = pca("reduce", write(values), "--robust")
    assert pca("reduce", "data.csv", "--robust").out == whole.out
    blocks_of(9_000)
    close(pca("reduce", "data.csv", "--robust").table, whole.table)
    assert whole.table["set_aside"][is_bad].all()


@pytest.mark.parametrize("columns", [10, 120])
def test_with_weights_gaps_categories_and_fit_on(summarised, columns):
    values, is_bad = contaminated(100, columns, 0.1, "cluster")
    row = np.arange(100)
    table = framed(blanked(values, 0.1)).assign(w=row % 4, kind=np.where(row % 33 == 17, "rare", "usual"), row=row)
    options = ["--weights", "w", "--categorical", "kind", "--missing", "impute", "--exclude", "row", "-k", 3]
    run = summarised("reduce", write(table), "--robust", *options, "--fit-on", "row != 1")
    set_aside = run.table["set_aside"]
    assert list(set_aside) == list(is_bad & (row % 4 > 0) & (row != 1))
    assert run.summary["rows"]["set_aside"] == set_aside.sum()
    close(run.scores, summarised("reduce", "data.csv", *options, "--fit-on", "row >= 10").scores, 1e-6)


def test_a_column_that_is_mostly_one_value_is_no_outlier(pca):
    random = np.random.default_rng(1)
    rain, valve = random.exponential(size=400) * (random.random(400) < 0.2), random.random(400) < 0.1
    rain[7] = 5_000
    run = pca("reduce", write(framed(correlated(400, 5)).assign(rain=rain, valve=valve * 1)), "--robust")
    assert run.table["set_aside"][7]
    assert run.table["set_aside"].mean() < 0.02


def test_a_value_too_large_to_square_is_set_aside(pca):
    values = correlated(50, 4)
    values[9, 2] = 1e250
    assert pca("reduce", write(values), "--robust").table["set_aside"][9]


def test_rows_in_an_exact_plane_are_kept(pca):
    values = correlated(80, 5, rank=2, noise=0)
    values[3, 0] += 0.1
    assert list(np.flatnonzero(pca("reduce", write(values), "--robust").table["set_aside"])) == [3]


def test_what_it_cannot_judge(pca, monkeypatch):
    says(pca("reduce", write(correlated(5, 3)), "--robust", status=1), "8 rows or more")
    table = pd.DataFrame({"a": list("xyz" * 6), "b": list("uv" * 9)})
    says(pca("reduce", write(table), "--categorical", "a,b", "--robust"), "can't measure distances")
    monkeypatch.setattr(robust, "MAX_STEPS", 2)
    says(pca("reduce", WINE, "--robust", "-q"), "--robust did not converge")


def test_evaluate_sets_aside_only_training_rows(summarised):
    table = framed(contaminated(200, 6, 0.1, "scattered")[0])
    table["class"] = np.where(table["x0"] > 0, "high", "low")
    rows = summarised("evaluate", write(table), "--label", "class", "--robust", "--sweep").summary["rows"]
    assert rows["set_aside"] >= 12
    assert rows["fitted"] + rows["set_aside"] == 160


@pytest.mark.parametrize("faulty", [0, 5, 19, 42])  # of each fault: 0%, 3%, 10% and 20% of the rows
def test_a_dirty_plant_record_still_detects_fault_4(pca, faulty):
    faults = {number: np.loadtxt(published(f"tep_d0{number}_te.dat")) for number in (1, 4, 6)}
    training = np.vstack([np.loadtxt(published("tep_d00.dat")).T, *(rows[400:][:faulty] for rows in faults.values())])
    set_aside = pca("reduce", write(training), "-k", 11, "--robust", "--save-model", "m.json").table["set_aside"]
    assert set_aside[500:].all()
    assert set_aside[:500].mean() < 0.01
    assert pca("check", write(faults[4][160:]), "-m", "m.json", status=3).table["outlier"].mean() > 0.98


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_a_faulty_column_is_found_though_q_holds_real_variation(pca, gaps):
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 1)) + random.normal(size=(300, 12)) * np.r_[0.2, np.linspace(0.3, 1.5, 11)]
    values[:12, 0] += 4
    values[:, 1:] = blanked(values[:, 1:], gaps)
    set_aside = pca("reduce", write(values), "--robust", "--missing", "impute", "-k", 1).table["set_aside"]
    assert set_aside[:12].all()
    assert set_aside[12:].mean() < 0.02


@pytest.mark.parametrize("rows", [500, 15_000])
def test_the_rows_order_matters_only_near_the_limits(pca, rows):
    values = correlated(rows, 6)
    values[: rows // 20, 2] += 15

    def set_aside(ordered):
        return pca("reduce", write(ordered), "--robust", "-k", 3).table["set_aside"].to_numpy()

    forwards, backwards = set_aside(values), set_aside(values[::-1])[::-1]
    assert forwards[: rows // 20].all()
    assert backwards[: rows // 20].all()
    assert np.mean(forwards != backwards) < 0.002
