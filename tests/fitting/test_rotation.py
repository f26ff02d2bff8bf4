"""--rotate against R's stats::varimax and stats::promax, and the choice of signs."""

import numpy as np
import pandas as pd
import pytest
from fitting_support import BY_R, close_up_to_sign
from support import WINE, close, correlated, framed, says, write

THREE = [WINE, "--label", "class", "-k", 3]


def table(name):
    return pd.read_csv(f"tables/{name}.csv", index_col=0)


def test_wine_by_varimax(summarised):
    run = summarised("reduce", *THREE, "--rotate", "varimax", "--tables", "tables")
    close(run.summary["rotated_variance"], [4.343001, 2.671391, 1.634504], 1e-6)
    close(table("correlations").loc["flavanoids"].abs(), [0.902430, 0.245393, 0.003900], 1e-6)


@pytest.mark.parametrize("convention", ["sklearn", "prcomp", "factominer"])
@pytest.mark.parametrize("method", ["varimax", "promax"])
def test_matches_r(summarised, method, convention):
    run = summarised("reduce", *THREE, "--rotate", method, "--convention", convention, "--tables", "tables")
    pattern, between = table("correlations").to_numpy(), table("component_correlations").to_numpy()
    close_up_to_sign(pattern, BY_R[method]["loadings"], 1e-6)
    close(np.abs(between), np.abs(BY_R[method].get("correlations", np.eye(3))), 1e-6)
    scores = run.table[["RC1", "RC2", "RC3"]].to_numpy()
    close(np.cov(scores.T, ddof=convention != "factominer"), between)
    columns = pd.read_csv(WINE).drop(columns="class").to_numpy()
    close(np.corrcoef(columns.T, scores.T)[:13, 13:], pattern @ between)
    assert (np.diff(run.summary["rotated_variance"]) < 0).all()
    assert sum(run.summary["rotated_variance"]) == pytest.approx(8.648896)


@pytest.mark.parametrize("method", ["varimax", "promax"])
@pytest.mark.parametrize("scale", ["standard", "none"])
def test_distances_and_reconstruction_are_unchanged(pca, method, scale):
    path, results = write(np.insert(correlated(40, 7), 2, 5.0, axis=1)), []
    for rotation in ([], ["--rotate", method]):
        run = pca("reduce", path, "-k", 3, "--scale", scale, "--diagnostics", "--save-model", "m.json", *rotation)
        assert pca("transform", path, "-m", "m.json", "--diagnostics").out == run.out
        results.append(pca("reconstruct", write(run.out, "scores.csv"), "-m", "m.json").table)
    close(*results)


def test_two_columns_do_not_stall_at_the_minimum(pca):
    values = correlated(50, 2, rank=1)
    pca("reduce", write(values), "--rotate", "varimax", "--tables", "tables")
    angle = np.arcsin(abs(np.corrcoef(values.T)[0, 1])) / 2
    close(np.sort(table("correlations").abs()), [[np.sin(angle), np.cos(angle)]] * 2)


def test_one_component_is_only_whitened(pca):
    path = write(correlated(30, 4))
    close(pca("reduce", path, "-k", 1, "--rotate", "promax").table, pca("reduce", path, "-k", 1, "--whiten").table)


def test_a_component_without_variance_cannot_be_rotated(pca):
    path = write(correlated(30, 4, rank=2, noise=0))
    says(pca("reduce", path, "-k", 3, "--rotate", "varimax", status=1), "--rotate", "Keep 2 at most")


@pytest.mark.parametrize("rotation", [[], ["--rotate", "promax"]])
@pytest.mark.parametrize("sign", [1, -1])
def test_positive_takes_fitted_and_supplementary_columns(pca, rotation, sign):
    data = framed(correlated(80, 5))
    data = data.assign(x0=sign * data["x0"], outside=-sign * data["x1"])
    options = ["--supplementary", "outside", "--positive", "x0,outside", "--save-model", "m.json", *rotation]
    scores = pca("reduce", write(data), *options).table.filter(regex="^[PR]C")
    assert scores.iloc[:, 0].corr(data["x0"]) > 0
    assert scores.iloc[:, 1].corr(data["outside"]) > 0
    close(pca("transform", "data.csv", "-m", "m.json").table[scores.columns], scores)


def test_align_says_which_component_has_changed(pca):
    pca("reduce", write(correlated(100, 30, seed=1)), "--save-model", "m.json")
    run = pca("reduce", write(correlated(100, 30, seed=2)), "--align", "m.json")
    says(run, "PC2 no longer resembles the earlier model's (congruence 0.")


def test_explain_shows_the_scores_that_are_written(pca):
    data = framed(correlated(9, 4)).assign(w=np.arange(1, 10))
    data.iloc[0, 1] = np.nan
    run = pca("reduce", write(data), "--weights", "w", "--missing", "impute", "--rotate", "promax", "--explain")
    says(run, "Weighted means", "with gaps filled", "promax rotation R", f"{run.table['RC1'][0]:.9g}", "1.125")
