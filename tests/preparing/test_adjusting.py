"""--adjust-for against least squares by numpy."""

import numpy as np
import pandas as pd
import pytest
from preparing_support import table
from support import close, correlated, framed, full_svd, says, write

import pca_cli

COLUMNS = [f"x{at}" for at in range(5)]
BOTH = ["--adjust-for", "batch,age"]


def batches(rows=60, seed=0):
    random = np.random.default_rng(seed)
    batch, age = random.integers(3, size=rows), random.normal(50, 10, rows).round(1)
    values = correlated(rows, 5, seed) + np.array([[0, 1, 2, 3, 4], [5, -5, 0, 2, 1], [-3, 0, 9, 1, 0]])[batch]
    return framed(values + np.outer(age, [0.1, 0, -0.2, 0.3, 0])).assign(batch=np.array(list("ABC"))[batch], age=age)


def design(data):
    return np.column_stack([data["batch"] == "A", data["batch"] == "B", data["age"], np.ones(len(data))])


def adjusted(data, training):
    effects = np.linalg.lstsq(design(training), training[COLUMNS])[0]
    return data[COLUMNS].to_numpy() - (design(data) - design(training).mean(axis=0)) @ effects


@pytest.mark.parametrize("block", [None, 1000])
def test_scores_and_new_rows(summarised, pca, blocks_of, block):
    blocks_of(block)
    training, later = batches(), batches(20, seed=1)
    run = summarised("reduce", write(training), *BOTH, "--save-model", "m.json")
    values = adjusted(training, training)
    _, loadings, scores = full_svd(values)
    close(run.scores, scores)
    close(run.summary["mean"], training[COLUMNS].mean())
    assert run.summary["steps"] == ["adjust_for"] and run.summary["warnings"] == []
    expected = (adjusted(later, training) - values.mean(axis=0)) / values.std(axis=0) @ loadings.T
    close(pca("transform", write(later.rename(columns=str.upper)), "-m", "m.json").scores, expected)


@pytest.mark.parametrize("saving", [{}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize("steps", [[], ["--log-offset", 40, "--top", 4]])
def test_reconstruct_adds_the_effects_back(pca, steps, saving):
    data = batches()
    pca("reduce", write(data, **saving), *BOTH, *steps, "-k", "all", "--save-model", "m.json", "-o", "scores.csv")
    rebuilt = pca("reconstruct", "scores.csv", "-m", "m.json").table.filter(like="x")
    assert rebuilt.shape[1] == (4 if steps else 5)
    close(rebuilt, data[list(rebuilt)], 1e-6)


def test_reconstruct_without_the_covariates_gives_adjusted_values(pca):
    data = batches()
    pca("reduce", write(data), *BOTH, "-k", "all", "--keep", "age", "--save-model", "m.json", "-o", "scores.csv")
    run = pca("reconstruct", "scores.csv", "-m", "m.json")
    close(run.table[COLUMNS], adjusted(data, data))
    says(run, "stay removed", "without batch")


def test_an_unseen_batch_is_refused_with_its_place(pca):
    pca("reduce", write(batches()), *BOTH, "--save-model", "m.json")
    later = batches(10)
    later.loc[4, "batch"] = "D"
    for command in ("transform", "check"):
        run = pca(command, write(later, "later.csv"), "-m", "m.json", status=1)
        says(run, 'later.csv, line 6, column "batch"', '"D"', "A, B, C", "--filter")
    assert len(pca("transform", "later.csv", "-m", "m.json", "--filter", "batch != 'D'").table) == 9
    says(pca("transform", write(later.drop(columns="age")), "-m", "m.json", status=1), "--adjust-for", '"age"')


def test_a_row_without_a_covariate_has_no_score(pca):
    data = batches()
    data.loc[3, "batch"], data.loc[8, "age"] = None, np.nan
    run = pca("reduce", write(data), *BOTH, "--missing", "mean")
    close(np.delete(run.scores, [3, 8], axis=0), full_svd(adjusted(data.dropna(), data.dropna()))[2])
    assert np.isnan(run.scores[[3, 8]]).all()
    says(run, "no result for 2 rows")


def test_numbered_batches_are_a_line_with_a_warning_or_categories_on_request(pca):
    data = batches()
    expected = pca("reduce", write(data), *BOTH).scores
    path = write(data.assign(batch=data["batch"].map({"A": 1, "B": 2, "C": 3})))
    says(pca("reduce", path, *BOTH), "straight line", "--categorical batch")
    run = pca("reduce", path, *BOTH, "--categorical", "batch", "--save-model", "m.json")
    close(run.scores, expected)
    assert "--categorical" not in run.err
    close(pca("reduce", path, "--recipe", "m.json").scores, expected)


def test_a_column_that_the_batch_explains_wholly_becomes_constant(pca):
    data = batches()
    by_batch = data["batch"].map({"A": 0.1, "B": 0.7, "C": -0.3})
    run = pca("reduce", write(data.assign(lot=by_batch - by_batch.mean())), *BOTH, "--cols", "x*,lot")
    close(run.scores, full_svd(adjusted(data, data))[2])
    says(run, "constant column, given zero loadings: lot")


def test_nested_and_constant_covariates_change_nothing(pca):
    data = batches()
    path = write(data.assign(site=np.where(data["batch"] == "A", "north", "south"), year=2024.1, months=data.age * 12))
    close(pca("reduce", path, "--adjust-for", "batch,age,site,year,months").scores, full_svd(adjusted(data, data))[2])


def test_a_level_for_each_row_is_refused(pca):
    path = write(batches(12).assign(name=list("abcdefghijkl")))
    says(pca("reduce", path, "--adjust-for", "name", status=1), "all 12 rows exactly")


@pytest.mark.parametrize(("in_first_batch", "share"), [(10, None), (12, None), (16, "36%"), (20, "100%")])
def test_confounding_with_the_label(summarised, in_first_batch, share):
    treated = np.repeat([1, 0, 1, 0], [in_first_batch, 20 - in_first_batch, 20 - in_first_batch, in_first_batch])
    data = batches(40).assign(batch=np.repeat(["A", "B"], 20), group=np.where(treated, "treated", "control"))
    run = summarised("reduce", write(data), "--adjust-for", "batch", "--label", "group")
    found = [warning for warning in run.summary["warnings"] if "confounded" in warning]
    assert found == [] if share is None else f"explains {share}" in found[0]


def test_confounding_with_a_label_of_amounts(pca):
    data = batches().assign(dose=lambda data: data["age"] / 3 + np.arange(60) % 2)
    says(pca("reduce", write(data), *BOTH, "--label", "dose"), "confounded with --label dose")


@pytest.mark.filterwarnings("ignore::pca_cli.PcaWarning")
def test_noise_stays_noise_though_adjusting_takes_degrees_of_freedom():
    """Twelve samples in six pairs leave six dimensions, in which a pairwise label matches any noise far more often."""
    random, above_noise, p_values = np.random.default_rng(0), 0, []
    for _ in range(40):
        data = framed(random.normal(size=(12, 40))).assign(pair=np.repeat(list("abcdef"), 2), side=["l", "r"] * 6)
        result = pca_cli.reduce(data, adjust_for="pair", supplementary="side", k="auto")
        above_noise += not any("no component above the noise" in each for each in result.summary["warnings"])
        p_values.append(result.tables["supplementary"]["p"].iloc[0])
    assert above_noise <= 6
    assert np.mean(np.array(p_values) < 0.2) <= 0.33


def test_groups_are_adjusted_for_their_keys(pca):
    data = batches(90).assign(site=np.arange(90) % 10)
    groups = data.groupby(["batch", "site"]).mean().reset_index()
    run = pca("reduce", write(data), "--group-by", "batch,site", "--agg", "mean", *BOTH, "--tables", "tables")
    close(run.scores, full_svd(adjusted(groups, groups))[2])
    assert list(table("loadings").index) == COLUMNS


def test_the_transformer(pca):
    data = batches()
    model = pca_cli.PCA("all", adjust_for=["batch", "age"]).fit(data)
    close(model.transform(pd.DataFrame(data)), full_svd(adjusted(data, data), 5)[2])


@pytest.mark.filterwarnings("ignore::pca_cli.PcaWarning")
def test_check_allows_for_the_error_in_the_effects():
    """With four rows in each batch, new rows have two thirds more variance than the adjusted training rows."""
    shares = []
    for seed in range(3):
        data = framed(correlated(640, 60, seed, rank=2, noise=1)).assign(batch=list("abcdefghij") * 64)
        model = pca_cli.reduce(data[:40], adjust_for="batch").model
        shares.append(pca_cli.check(data[40:], model).outliers / 600)
    assert np.mean(shares) < 0.03
