"""-k cv, the criteria that are shown beside -k auto and -k cv, and the note on near ties."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, WINE, close, correlated, framed, published, says, write

import pca_cli
from pca_cli.core.fitting.method import fit_array
from pca_cli.core.rows import Rows
from pca_cli.options import FitOptions

BY_R = json.loads((ROOT / "tests/reference/criteria.json").read_text())


def of_rank(rank, rows, columns, random):
    """Make a table in which each component has a like part in every column, over noise."""
    directions = np.linalg.qr(random.choice([-1, 1], (columns, rank)) + 0.3 * random.normal(size=(columns, rank)))[0]
    return random.normal(size=(rows, rank)) @ directions.T * np.sqrt(columns) + 0.5 * random.normal(
        size=(rows, columns)
    )


def choice(values, weights=None, is_indicator=None, **options):
    return fit_array(Rows(values, weights), FitOptions(**options), list(framed(values)), is_indicator, "mean").choice


@pytest.mark.parametrize("k", ["auto", "cv"])
def test_wine(summarised, pca, k):
    run = summarised("reduce", WINE, "--label", "class", "-k", k, "--tables", "t", "--save-model", "m.json")
    assert run.summary["criteria"] == {"kaiser": 3, "broken_stick": 2, "map": 3, "cv": 3, "parallel": 3}
    assert (run.summary["k"], run.summary["close_calls"]) == (3, {})
    assert "close call" not in run.err
    table = pd.read_csv("t/criteria.csv")
    assert ",".join(table) == "component,eigenvalue,parallel,broken_stick,map,cv_error"
    close(table["cv_error"][:4], [0.73, 0.62, 0.58, 0.65], 0.01)
    close(table["map"][:8], BY_R["map"])
    close(table["eigenvalue"], run.summary["eigenvalues"])
    close(table["broken_stick"] / table["eigenvalue"].sum(), [sum(1 / np.arange(at, 14)) / 13 for at in range(1, 14)])
    assert pca("show", "m.json", "--table", "criteria").out == Path("t/criteria.csv").read_text()


def test_decathlon_is_a_close_call(summarised):
    options = "--cols 100m:1500m -k auto --convention prcomp --tables t --report r.html"
    run = summarised("reduce", published("decathlon.csv"), *options.split())
    assert run.summary["criteria"] == {"kaiser": 4, "broken_stick": 1, "map": 2, "cv": 1, "parallel": 1}
    assert run.summary["close_calls"] == {"parallel": 2}
    for text in (run.err, Path("r.html").read_text()):
        assert "close call between 1 and 2: the eigenvalue of PC2 is 1.737" in text
        assert "broken stick" in text
    close(pd.read_csv("t/criteria.csv")["parallel"][1], 1.75, 0.01)


def test_the_seed_does_not_decide_parallel_analysis(monkeypatch):
    """The first eigenvalue is at the 93rd percentile of noise, which 200 tables would often put above the 95th."""
    random = np.random.default_rng(0)
    tables = random.normal(size=(4000, 30, 4))
    largest = [np.linalg.eigvalsh(np.corrcoef(table.T))[-1] for table in tables]
    table, generator = tables[np.argsort(largest)[3720]], np.random.default_rng
    for seed in range(8):
        monkeypatch.setattr(np.random, "default_rng", lambda _, seed=seed: generator(seed))
        found = choice(table, k="auto")
        assert found.k == 0
        assert found.rival is not None


@pytest.mark.parametrize("shape", [(9, 5), (10, 14)], ids=["tall", "wide"])
@pytest.mark.parametrize("options", [[], ["--scale", "none"], ["--categorical", "kind"], ["--no-center"]])
def test_errors_are_those_of_predicting_each_cell(pca, shape, options):
    """With ten rows or fewer, each is a fold. A category's levels are predicted together."""
    values, weights = correlated(*shape) + 1, np.random.default_rng(1).uniform(1, 3, shape[0])
    table = framed(values).assign(w=weights, kind=np.resize(["a", "b", "c"], shape[0]))
    pca("reduce", write(table), "--weights", "w", "-k", "cv", "--tables", "t", *options)
    is_centred, cells = "--no-center" not in options, [[at] for at in range(shape[1])]
    if is_centred and "none" not in options:
        values = values / np.sqrt(np.cov(values.T, aweights=weights, ddof=0).diagonal())
    if "kind" in options:
        levels = pd.get_dummies(table["kind"]).to_numpy(float)
        values = np.hstack((values, levels / np.sqrt(np.average(levels, 0, weights))))
        cells.append(list(range(shape[1], shape[1] + 3)))
    errors = np.zeros(3)
    for row in range(shape[0]):
        others, other_weights = np.delete(values, row, 0), np.delete(weights, row)
        mean = np.average(others, 0, other_weights) if is_centred else 0
        loadings = np.linalg.svd((others - mean) * np.sqrt(other_weights)[:, None])[2]
        held_out = values[row] - mean
        for k, hidden in ((k, hidden) for k in range(3) for hidden in cells):
            scores = np.linalg.lstsq(np.delete(loadings[:k], hidden, 1).T, np.delete(held_out, hidden))[0]
            errors[k] += weights[row] * np.square(held_out[hidden] - scores @ loadings[:k, hidden]).sum()
    np.testing.assert_allclose(pd.read_csv("t/criteria.csv")["cv_error"][:2], errors[1:] / errors[0], 1e-7)


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        *(((60, 12), kind) for kind in ("plain", "weights", "gaps", "categories")),
        ((1000, 30), "weights"),
        ((60, 150), "plain"),
    ],
)
def test_cv_finds_a_clear_rank(shape, kind):
    random, (rows, columns), found = np.random.default_rng(0), shape, []
    for rank in [0, 1, 2, 3] * 10:
        values, is_indicator = of_rank(rank, rows, columns, random), None
        if kind == "gaps":
            values[random.random(shape) < 0.1] = np.nan
        if kind == "categories":
            values = np.hstack((values, np.eye(3)[random.permutation(rows) % 3]))
            is_indicator = np.arange(columns + 3) >= columns
        weights = random.lognormal(0, 1, rows) if kind == "weights" else None
        found.append(choice(values, weights, is_indicator, k="cv").k == rank)
    assert np.mean(found) >= 0.95


def test_noise_keeps_one_component_with_a_warning(summarised):
    run = summarised("reduce", write(correlated(200, 8, rank=0)), "-k", "cv")
    assert (run.summary["k"], run.summary["criteria"]["cv"], run.summary["criteria"]["map"]) == (1, 0, 0)
    says(run, "-k cv found no component that helps to predict held-out cells")


def test_a_slight_gain_is_a_close_call(summarised):
    random = np.random.default_rng(0)
    values = of_rank(1, 1000, 200, random) + 0.07 * random.normal(size=(1000, 1)) * random.choice([-1, 1], 200)
    np.save("data.npy", values)
    run = summarised("reduce", "data.npy", "-k", "cv", "-o", "scores.npy")
    assert (run.summary["k"], run.summary["close_calls"]["cv"]) == (2, 1)
    says(run, "Cross-validation is a close call between 2 and 1")


@pytest.mark.parametrize(
    ("shape", "options", "absent"),
    [
        ((20, 50), [], {"map", "kaiser"}),
        ((80, 6), ["--scale", "none"], {"map", "kaiser"}),
        ((80, 6), ["--no-center", "--scale", "standard"], {"map", "kaiser"}),
        ((80, 6), ["--categorical", "kind"], {"map"}),
        ((80, 6), ["--robust", "--rotate", "oblimin"], set()),
        ((4, 3), [], {"cv"}),
        ((30, 1), [], {"map"}),
    ],
)
def test_a_criterion_that_does_not_apply_is_left_out(summarised, pca, shape, options, absent):
    table = framed(correlated(*shape)).assign(kind=np.resize(["a", "b"], shape[0]))
    run = summarised("reduce", write(table), "-k", "auto", "--tables", "t", "--save-model", "m.json", *options)
    assert pca("show", "m.json", "--table", "criteria").out == Path("t/criteria.csv").read_text()
    assert {"parallel", "cv", "map", "kaiser", "broken_stick"} - run.summary["criteria"].keys() == absent


def test_too_few_rows_to_hold_out(pca):
    says(pca("reduce", write(correlated(4, 3)), "-k", "cv", status=1), "needs 5 rows or more", "Give -k auto")


def test_a_matrix_has_no_rows_to_hold_out(pca, summarised):
    wine = pd.read_csv(WINE).drop(columns="class")
    wine.corr().to_csv("matrix.csv")
    run = summarised("reduce", "matrix.csv", "--matrix", 178, "-k", "auto")
    assert run.summary["criteria"] == {"kaiser": 3, "broken_stick": 2, "map": 3, "parallel": 3}
    says(run, "Cross-validation was left out: it holds out rows")
    for options in (["-k", "cv"], ["--bootstrap", 200]):
        says(pca("reduce", "matrix.csv", "--matrix", 178, *options, status=2), "needs rows")


def test_blocks_and_units_make_no_difference(pca, blocks_of):
    def errors(values):
        pca("reduce", write(values), "-k", "cv", "--scale", "none", "--tables", "t")
        return pd.read_csv("t/criteria.csv")["cv_error"][:3]

    values = correlated(300, 6)
    whole = errors(values)
    blocks_of(2_000)
    for same in (values, values * 1e100, values * 1e-100, values + 1e7):
        close(errors(same), whole, 1e-6)


def test_from_python():
    wine = pd.read_csv(WINE).drop(columns="class")
    assert pca_cli.reduce(wine, k="cv").summary["criteria"]["broken_stick"] == 2


def with_eigenvalues(*eigenvalues, rows=200):
    noise = np.random.default_rng(0).normal(size=(rows, len(eigenvalues)))
    return write(np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(eigenvalues))


@pytest.mark.parametrize(
    ("eigenvalues", "options", "note"),
    [
        ((10, 8.1, 1), [], None),  # with 200 rows, each eigenvalue has an error of a tenth
        ((10, 8.3, 1), [], "PC1 and PC2 are too close in variance to be told apart. Look at their plane"),
        ((10, 5, 4.5), [], "PC2 and PC3 are too close in variance to be told apart"),
        ((10, 5, 1, 1), [], None),
        ((10, 9, 8, 1), ["-k", 3], "PC1 to PC3 are too close"),
        ((10, 9, 1), ["--rotate", "varimax"], None),
        ((10, 5, 4.5), ["--rotate", "varimax"], "PC3 is left out of the rotation"),
    ],
)
def test_near_ties(pca, eigenvalues, options, note):
    run = pca("reduce", with_eigenvalues(*eigenvalues), "--scale", "none", *options)
    assert note in run.err if note else "Near ties" not in run.err
    assert "warning" not in run.err


def test_near_ties_allow_for_weights_and_reach_the_report(pca):
    table = pd.read_csv(with_eigenvalues(10, 7.5, 1))
    pca("reduce", write(table), "--scale", "none", "--report", "even.html")
    # The second copy of each row weighs next to nothing, so it adds no evidence.
    doubled = pd.concat([pd.read_csv(with_eigenvalues(10, 8.3, 1)).assign(w=weight) for weight in (1, 1e-6)])
    pca("reduce", write(doubled), "--scale", "none", "--weights", "w", "--report", "weighted.html")
    assert "Near ties" not in Path("even.html").read_text()
    assert "Look at their plane" in Path("weighted.html").read_text()


def test_oblique_components_that_collapse_get_a_warning(pca):
    options = ["--label", "class", "-k", 3, "--rotate", "promax"]
    says(pca("reduce", WINE, *options, "--scale", "none"), "nearly the same", "Give --scale standard")
    assert "nearly the same" not in pca("reduce", WINE, *options).err
