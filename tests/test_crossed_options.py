"""Options crossed at random, through reduce, transform, reconstruct and check, against pandas and a full SVD.

Set PCA_CROSSED_SEEDS to a range, such as 100:1000, to try other combinations.
"""

import json
import os
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from crossed.files import Output, Saving
from crossed.recipes import random_recipe, random_table
from crossed.reference import Reference
from sklearn.linear_model import LinearRegression
from support import says, write

SEEDS = range(*map(int, os.environ.get("PCA_CROSSED_SEEDS", "0:40").split(":")))
STEPS_OF_EACH_ROW = ("cols", "levels", "derive", "row-norm", "savgol", "log", "log-base", "log-offset")


def agree(found, expected, what):
    expected = np.asarray(expected, float)
    within = 1e-6 * np.nanmax(np.abs(expected))
    np.testing.assert_allclose(np.asarray(found, float), expected, rtol=0, atol=within, err_msg=what)


def only_where(is_scored, values):
    return np.where(is_scored.to_numpy()[:, None], values, np.nan)


def arrangement(found, expected, is_rotated):
    """The matrix that gives the expected components the signs, and after a rotation the order, of those found."""
    products = np.nan_to_num(expected).T @ np.nan_to_num(found)
    if not is_rotated:
        return np.diag(np.sign(products.diagonal()))
    mixture = np.linalg.lstsq(np.nan_to_num(expected), np.nan_to_num(found))[0].round()
    assert (np.abs(mixture).sum(axis=1) == 1).all(), "the rotated components are not the expected ones"
    return mixture


def require_nearest_centres(recipe, reduced, again, scored, scores, later_scores, weights):
    """Each row, old or new, is in the cluster whose fitted rows' mean is nearest."""
    clusters, is_fitted = reduced["cluster"].to_numpy(float), (weights > 0).to_numpy()
    agree(again["cluster"], clusters, "clusters of the training rows")
    assert recipe["clusters"] in ("auto", np.nanmax(clusters))
    members = [is_fitted & (clusters == number + 1) for number in range(int(np.nanmax(clusters)))]
    centres = np.array([np.average(scores[each], axis=0, weights=weights[each]) for each in members])
    for found, points in ((clusters, scores), (scored["cluster"], later_scores)):
        nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1) + 1
        agree(found, np.where(np.isnan(points[:, 0]), np.nan, nearest), "clusters")


def require_ordered_quantiles(recipe, reduced, again, scores):
    agree(again["quantile"], reduced["quantile"], "quantiles of the training rows")
    ranked = reduced.assign(first=scores[:, 0]).dropna(subset="rank").sort_values("first")
    assert ranked["rank"].is_monotonic_decreasing and ranked["quantile"].is_monotonic_increasing
    assert (ranked["rank"].iloc[-1], ranked["quantile"].iloc[-1]) == (1, recipe["quantiles"])


def test_the_usual_seeds_reach_every_option():
    recipes = [random_recipe(random.Random(seed)) for seed in range(40)]
    used = {word for recipe in recipes for word in recipe.arguments}
    wanted = "--vst hellinger --adjust-for --no-center oblimin --levels --clusters auto --quantiles --bootstrap"
    assert set(wanted.split()) <= used


@pytest.mark.parametrize("seed", SEEDS)
def test_crossed_options(pca, blocks_of, request, seed):
    rng = random.Random(seed)
    recipe, saving, output = random_recipe(rng), Saving(rng), Output(rng)
    blocks_of(block := rng.choice([None, 1500, 4000]))
    request.node.add_report_section("call", "case", f"{recipe}\n{saving}\n{output}\nblocks of {block}")
    k = recipe["k"]
    training, later = random_table(recipe, seed), random_table(recipe, seed + 1)
    training_files, later_files = saving.save(training, "training"), saving.save(later, "later")

    model = ("--save-model", "model.json", "--tables", "tables")
    pca("reduce", *training_files, *saving.options, *recipe.arguments, *output.options("reduced"), *model)
    pca("transform", *training_files, "-m", "model.json", *output.options("again"))
    pca("transform", *later_files, "-m", "model.json", *output.options("scored"))
    rebuilt = pca("reconstruct", f"scored{output.suffix}", "-m", "model.json", *output.naming).table
    checked = pca("check", *later_files, "-m", "model.json", status=(0, 3)).table
    steps = json.loads(Path("model.json").read_text())["steps"]
    reference = Reference(recipe, next(((s["asymptote"], s["extra"]) for s in steps if s["step"] == "vst"), None))
    (rows, values), (later_rows, later_values) = reference.prepare(training), reference.prepare(later)

    def aligned(found, expected):
        """The output, with empty rows in place of those that --missing drop left out."""
        written = expected[expected["scored"]] if recipe["missing"] == "drop" else expected
        assert list(found["site"]) == list(written["site"])
        return found.set_axis(written.index).reindex(expected.index)

    reduced, again = (aligned(output.read(stem), rows) for stem in ("reduced", "again"))
    scored, rebuilt = aligned(output.read("scored"), later_rows), aligned(rebuilt, later_rows)
    scores, later_scores = output.scores(reduced, k), output.scores(scored, k)
    agree(output.scores(again, k), scores, "transform of the training rows")
    assert list(~np.isnan(scores[:, 0])) == list(rows["scored"])
    assert list(~np.isnan(later_scores[:, 0])) == list(later_rows["scored"])
    assert list(checked["site"]) == list(later_rows["site"])
    is_complete = later_rows["scored"] & later_values.notna().all(axis=1)
    if "--keep" in output.extras:
        kept = scored["w"][is_complete].astype(str).str.replace(",", ".")
        agree(kept, later_rows["w"][is_complete], "a kept column")
    if "--diagnostics" in output.extras:
        agree(checked[["T2", "Q"]][is_complete], scored[["T2", "Q"]][is_complete], "check beside transform")

    weights = rows["weight"] * rows["scored"]
    if recipe["robust"]:  # the fit is the plain one, of the rows that weren't set aside
        weights *= reduced["set_aside"].astype(str).str.lower() != "true"
    if recipe["clusters"]:
        require_nearest_centres(recipe, reduced, again, scored, scores, later_scores, weights)
    if recipe["bootstrap"]:
        intervals = output.read_text("tables/intervals.csv").pivot(index="column", columns="component")
        correlations = output.read_text("tables/correlations.csv").set_index("column").loc[intervals.index]
        agree(intervals["estimate"], correlations, "the estimates of the intervals")
        assert (intervals["low"] <= intervals["high"]).all(axis=None)
    if recipe["quantiles"]:
        require_ordered_quantiles(recipe, reduced, again, scores)
    reference.fit(values, weights)
    if recipe["missing"] == "impute":
        if values[weights > 0].isna().any(axis=None):
            reference.impute(values, weights)
        # A row with gaps is scored from the cells that it has, which the reference doesn't do.
        rows["scored"] &= values.notna().all(axis=1)
        later_rows["scored"] = is_complete
        scores, later_scores = only_where(rows["scored"], scores), only_where(is_complete, later_scores)
        rebuilt[reference.numbers] = only_where(is_complete, rebuilt[reference.numbers])
    expected = only_where(rows["scored"], reference.scores(values))
    signs = arrangement(scores, expected, recipe["rotate"])
    agree(scores, expected @ signs, "reduce")
    if recipe["positive"] and recipe["missing"] != "impute":
        fitted = weights > 0
        assert np.cov(scores[fitted, 0], rows["s"][fitted], aweights=weights[fitted])[0, 1] > 0
    agree(later_scores, only_where(later_rows["scored"], reference.scores(later_values)) @ signs, "transform")
    expected = reference.rebuilt(later_values, has_covariates=set(recipe["adjust-for"] or ()) <= set(scored))
    agree(rebuilt[reference.numbers], only_where(later_rows["scored"], expected), "reconstruct")
    for name, distances in zip(("T2", "Q"), reference.distances(later_values[is_complete]).T, strict=True):
        agree(checked[name][is_complete], distances, f"{name} from check")


def case(seed):
    """Return a random recipe, the arguments that name its training files, and the options that read those."""
    rng = random.Random(seed)
    recipe, saving = random_recipe(rng), Saving(rng)
    return recipe, saving.save(random_table(recipe, seed), "training"), saving.options


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_a_refit_by_its_recipe_is_the_same_model(summarised, seed):
    recipe, files, reading = case(seed)
    first = summarised("reduce", *files, *reading, *recipe.arguments, "--save-model", "a.json")
    again = summarised("reduce", *files, "--recipe", "a.json", "--save-model", "b.json")
    agree(again.table.filter(regex="^[PR]C"), first.table.filter(regex="^[PR]C"), "--recipe")
    compared = summarised("compare", "a.json", "b.json").summary
    agree([match["congruence"] for match in compared["matches"]], np.ones(recipe["k"]), "congruences")
    assert max(compared["angles"]) < 1e-3


@pytest.mark.parametrize("criterion", ["auto", "cv"])
@pytest.mark.parametrize("seed", SEEDS[1::4])
def test_a_criterion_gives_the_fit_of_the_number_that_it_keeps(summarised, pca, seed, criterion):
    recipe, files, reading = case(seed)
    recipe = recipe.without("robust", "clusters", "quantiles", "bootstrap")  # --robust depends on how k is chosen
    recipe.options["k"] = criterion
    if criterion == "cv" and recipe["adjust-for"] and recipe.width > recipe.rows:
        says(pca("reduce", *files, *reading, *recipe.arguments, status=1), "-k cv can't be used", "--adjust-for")
        return
    chosen = summarised("reduce", *files, *reading, *recipe.arguments)
    recipe.options["k"] = chosen.summary["k"]
    assert max(chosen.summary["criteria"]["cv" if criterion == "cv" else "parallel"], 1) == recipe["k"]
    given = pca("reduce", *files, *reading, *recipe.arguments)
    agree(chosen.table.filter(regex="^[PR]C"), given.table.filter(regex="^[PR]C"), f"-k {criterion}")


@pytest.mark.parametrize("seed", SEEDS[2::4])
def test_evaluate_predicts_a_target_as_the_reference_does(summarised, seed):
    """Rows are left out one at a time, so that the folds need no seed. Every step is learned again in each."""
    recipe = random_recipe(random.Random(seed))
    recipe = replace(recipe, rows=24, has_gaps=False).only(*STEPS_OF_EACH_ROW, "top", "scale", "no-center", "k")
    table = random_table(recipe, seed).fillna({"kind": "b"})
    table["y"] = table["x1"] + table["s"] / 5
    options = [write(table), *recipe.arguments]
    found = summarised("evaluate", *options, "--target", "y", "--folds", len(table)).summary
    errors = []
    for row in table.index:
        reference, training = Reference(recipe), table.drop(row)
        rows, values = reference.prepare(training)
        reference.fit(values, rows["weight"])
        line = LinearRegression().fit(reference.scores(values), training["y"])
        errors.append(line.predict(reference.scores(reference.prepare(table.loc[[row]])[1]))[0] - table["y"][row])
    agree(found["rmse"][-1], np.sqrt(np.mean(np.square(errors))), "--target")
    recalls = summarised("evaluate", *options, "--neighbors", 5).summary["recall"]
    assert recalls[-1]["k"] == recipe["k"] and 0 < recalls[-1]["euclidean"] <= 1


@pytest.mark.parametrize("seed", SEEDS[3::4])
def test_the_matrix_of_the_prepared_rows_gives_their_loadings(summarised, seed):
    recipe = random_recipe(random.Random(seed))
    recipe = replace(recipe, rows=90, has_gaps=False).only(*STEPS_OF_EACH_ROW, "scale", "rotate", "k")
    recipe.options["convention"], table = "prcomp", random_table(recipe, seed)
    expected = summarised("reduce", write(table), *recipe.arguments).summary
    Reference(recipe).prepare(table)[1].cov().to_csv("matrix.csv")
    fitting = recipe.only("scale", "rotate", "k").arguments
    agree(
        summarised("reduce", "matrix.csv", "--matrix", 90, *fitting).summary["components"],
        expected["components"],
        "--matrix",
    )
