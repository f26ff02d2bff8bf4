"""Options crossed at random, through reduce, transform, reconstruct and check, against pandas and a full SVD.

Set PCA_CROSSED_SEEDS to a range, such as 100:1000, to try other combinations.
"""

import json
import os
import random
from pathlib import Path

import numpy as np
import pytest
from crossed.files import Output, Saving
from crossed.recipes import random_recipe, random_table
from crossed.reference import Reference

SEEDS = range(*map(int, os.environ.get("PCA_CROSSED_SEEDS", "0:40").split(":")))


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


@pytest.mark.parametrize("seed", SEEDS)
def test_crossed_options(pca, blocks_of, request, seed):
    rng = random.Random(seed)
    recipe, saving, output = random_recipe(rng), Saving(rng), Output(rng)
    blocks_of(block := rng.choice([None, 1500, 4000]))
    request.node.add_report_section("call", "case", f"{recipe}\n{saving}\n{output}\nblocks of {block}")
    k = recipe["k"]
    training, later = random_table(recipe, seed), random_table(recipe, seed + 1)
    training_files, later_files = saving.save(training, "training"), saving.save(later, "later")

    model = ("--save-model", "model.json")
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
