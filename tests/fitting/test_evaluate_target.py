"""pca evaluate --target, against R's pls and scikit-learn."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import close, correlated, framed, published, says, write

import pca_cli

SHUFFLED = KFold(10, shuffle=True, random_state=0)


def problem(rows=80, columns=6, seed=0):
    values = correlated(rows, columns, seed)
    return values, values[:, 0] - values[:, 1] + 0.2 * np.random.default_rng(seed + 1).normal(size=rows)


def errors(values, target, most, *steps, folds=SHUFFLED):
    pipelines = (
        make_pipeline(*steps, StandardScaler(), PCA(k, svd_solver="full"), LinearRegression())
        for k in range(1, most + 1)
    )
    return (
        np.array([np.mean((cross_val_predict(each, values, target, cv=folds) - target) ** 2) for each in pipelines])
        ** 0.5
    )


def test_gasoline_as_in_pls(summarised):
    options = ("--cols", "NIR*", "--scale", "none", "--target", "octane", "--folds", 60)
    result = summarised("evaluate", published("gasoline.csv"), *options, "--report", "report.html", "--plots", "plots")
    close(result.summary["rmse"][:5], [1.4470, 1.4744, 1.2549, 0.2501, 0.2503], within=5e-5)
    assert len(result.summary["rmse"]) == 58
    for text in (result.out, Path("report.html").read_text()):
        assert "4 components predict octane" in text
    assert {"error.png", "predictions.png"} <= {path.name for path in Path("plots").iterdir()}


def test_every_number_of_components_as_in_scikit_learn(summarised):
    values, target = problem()
    summary = summarised("evaluate", write(framed(values).assign(y=target)), "--target", "y").summary
    expected = errors(values, target, 6)
    close(summary["rmse"], expected)
    close(summary["r2"], 1 - expected**2 / target.var())


def test_each_step_learns_from_the_training_rows_alone(summarised):
    values, target = problem(30, 60)
    values[np.random.default_rng(0).random(values.shape) < 0.05] = np.nan
    options = ("--target", "y", "--top", 20, "--missing", "mean", "-k", 4, "--folds", 5, "--seed", 3)
    summary = summarised("evaluate", write(framed(values).assign(y=target)), *options).summary

    class Top(SelectKBest):
        def fit(self, values, target):
            self.scores_ = np.nanvar(values, axis=0)
            return self

        def transform(self, values):
            return values[:, self.get_support()]

    close(
        summary["rmse"],
        errors(values, target, 4, Top(k=20), SimpleImputer(), folds=KFold(5, shuffle=True, random_state=3)),
    )


@pytest.mark.parametrize("options", ["--rotate varimax", "--rotate promax", "--whiten", "--cols x0:y"])
def test_what_changes_no_prediction(summarised, options):
    values, target = problem()
    summary = summarised(
        "evaluate", write(framed(values).assign(y=target)), "--target", "y", "-k", 3, *options.split()
    ).summary
    close(summary["rmse"], errors(values, target, 3))


def test_weights_apply_to_the_fit_the_regression_and_the_error(summarised):
    values, target = problem()
    weights, predicted = np.random.default_rng(5).lognormal(size=80), np.zeros(80)
    for train, test in SHUFFLED.split(values):
        scores = values @ np.linalg.eigh(np.cov(values[train].T, aweights=weights[train]))[1][:, -2:]
        predicted[test] = LinearRegression().fit(scores[train], target[train], weights[train]).predict(scores[test])
    data = write(framed(values).assign(y=target, w=weights))
    summary = summarised("evaluate", data, "--target", "y", "--weights", "w", "--scale", "none", "-k", 2).summary
    close(summary["rmse"][1], np.average((predicted - target) ** 2, weights=weights) ** 0.5)


def test_rows_with_a_time_are_held_out_in_stretches(summarised):
    values, target = problem()
    table = framed(values).assign(y=target, day=pd.date_range("2024-01-01", periods=80))
    result = summarised("evaluate", write(table.sample(frac=1, random_state=0)), "--target", "y", "-k", 3)
    close(result.summary["rmse"], errors(values, target, 3, folds=KFold(10)))
    assert "stretches of time" in result.out


def test_every_row_is_accounted_for(summarised):
    values, target = problem()
    values[:3, 2], target[10:15] = np.nan, np.nan
    result = summarised("evaluate", write(framed(values).assign(y=target)), "--target", "y", "-k", 2)
    is_used = ~np.isnan(values.sum(axis=1) + target)
    close(result.summary["rmse"], errors(values[is_used], target[is_used], 2))
    says(result, '5 rows without a "y"', "72")


def test_categories_and_imputed_gaps(summarised):
    values, target = problem(120)
    kind = np.array(["a", "b"] * 59 + ["a", "rare"])
    values[::7, 3] = np.nan
    table = framed(values).assign(y=target + 3 * (kind == "a"), kind=kind)
    summary = summarised(
        "evaluate", write(table), "--target", "y", "--categorical", "kind", "--missing", "impute"
    ).summary
    assert max(summary["r2"]) > 0.9


def test_noise_is_not_said_to_be_predicted(pca):
    said = 0
    for seed in range(20):
        target = np.random.default_rng(100 + seed).normal(size=40)
        data = write(framed(correlated(40, 15, seed)).assign(y=target))
        said += "do not show that" not in pca("evaluate", data, "--target", "y", "--folds", 5).out
    assert said <= 1


def test_bad_input(pca):
    values, target = problem(20)
    data = write(framed(values).assign(y=target, kind=["a", "b"] * 10, same=1.5))
    says(pca("evaluate", data, "--target", "kind", status=1), '"kind"', "--label kind")
    says(pca("evaluate", data, "--target", "yy", status=1), "--target", 'Did you mean "y"')
    says(pca("evaluate", data, "--target", "same", status=1), "same value")
    says(pca("evaluate", data, "--target", "y", "--folds", 21, status=1), "--folds 20")
    says(pca("evaluate", data, "--target", "y", "--filter", "x0 == x0 and y > 1.9", status=1), "rows")
    says(pca("evaluate", data, "--label", "kind", "--folds", 5, status=2), "--target")
    says(pca("evaluate", data, "--target", "y", "--sweep", status=2), "--sweep")
    says(pca("evaluate", data, status=2), "--label", "--target", "--neighbors")


@pytest.mark.parametrize("rows", [30, 150])
def test_a_label_of_measurements_suggests_a_target(pca, rows):
    values, target = problem(rows)
    data = write(framed(values).assign(y=target, name=[f"n{row}" for row in range(rows)]))
    says(pca("evaluate", data, "--label", "y", status=1), "--target y")
    assert "--target" not in pca("evaluate", data, "--label", "name", status=1).err


@pytest.mark.parametrize(("column", "can_exclude"), [("y", False), ("x1", True)])
def test_only_a_fitted_column_with_a_bad_cell_is_to_be_excluded(pca, column, can_exclude):
    values, target = problem()
    table = framed(values).assign(y=target).astype(object)
    table.loc[40, column] = "lost"
    result = pca("evaluate", write(table), "--target", "y", status=1)
    says(result, "--na lost")
    assert ("--exclude" in result.err) == can_exclude


def test_from_python_and_not_on_a_cluster(pca, summarised):
    values, target = problem()
    frame = framed(values).assign(y=target, kind=np.where(target > 0, "high", "low"))
    for name, column, field in (("target", "y", "rmse"), ("label", "kind", "accuracy")):
        expected = summarised("evaluate", write(frame), f"--{name}", column).summary[field]
        close(pca_cli.evaluate(frame, **{name: column})[field], expected)
    with pytest.raises(pca_cli.UsageError, match="evaluate needs `label`"):
        pca_cli.evaluate(frame)
    says(pca("evaluate", "data.csv", "--target", "y", "--scheduler", "address", status=2), "runs on one machine")
