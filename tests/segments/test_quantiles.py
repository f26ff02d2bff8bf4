"""--quantiles, against pandas."""

import numpy as np
import pytest
from support import close, correlated, framed, says, write


def groups_by_pandas(scores, count, weights):
    """Put each set of tied rows in the group that holds the middle of its weight."""
    tied = weights.groupby(scores).sum()
    return scores.map(np.ceil(((tied.cumsum() - tied / 2) / tied.sum() * count).round(9)))


@pytest.mark.parametrize("block", [None, 700])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("rows", "count"), [(100, 5), (203, 7)])
def test_ranks_and_quantiles_with_ties(pca, blocks_of, block, is_weighted, rows, count):
    blocks_of(block)
    random = np.random.default_rng(rows)
    data = framed(correlated(rows, 4)[random.integers(0, rows, rows)]).assign(w=random.uniform(0.1, 5, rows))
    options = ("--weights", "w") if is_weighted else ("--exclude", "w")
    found = pca("reduce", write(data), "--quantiles", count, "--save-model", "m.json", *options).table
    scores = found["PC1"].round(9)
    close(found["rank"], scores.rank(method="min", ascending=False))
    close(found["quantile"], groups_by_pandas(scores, count, data["w"] if is_weighted else data["w"] ** 0))
    again = pca("transform", write(data[::-1]), "-m", "m.json").table
    assert "rank" not in again
    close(again["quantile"][::-1], found["quantile"])


def test_fit_on_sets_the_cuts_and_every_row_is_ranked(pca):
    data = framed(correlated(60, 4)).assign(wave=["old"] * 40 + ["new"] * 20)
    found = pca("reduce", write(data), "--quantiles", 4, "--fit-on", "wave == 'old'").table
    assert sorted(found["rank"]) == list(range(1, 61))
    assert list(found["quantile"][:40].value_counts()) == [10] * 4


@pytest.mark.parametrize(("missing", "unranked"), [("mean", [0]), ("impute", [0]), ("skip", [0, 1])])
def test_a_row_that_is_over_half_filled_in_gets_neither(pca, missing, unranked):
    values = correlated(41, 4)
    values[0, :3] = values[1, :2] = np.nan
    found = pca("reduce", write(values), "--quantiles", 4, "--missing", missing, "--save-model", "m.json").table
    assert list(np.flatnonzero(found["rank"].isna())) == list(np.flatnonzero(found["quantile"].isna())) == unranked
    assert found["rank"].max() == 41 - len(unranked)
    close(pca("transform", "data.csv", "-m", "m.json").table["quantile"], found["quantile"])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_heavy_row_at_either_end_leaves_a_group_empty(pca, sign):
    data = framed(np.arange(12.0)[:, None] ** [1.1, 1.2]).assign(w=([1] * 11 + [30])[::sign])
    run = pca("reduce", write(data), "--quantiles", 4, "--weights", "w")
    close(run.table["quantile"], groups_by_pandas(run.table["PC1"], 4, data["w"]))
    says(run, "No row is in quantile")


@pytest.mark.parametrize(("positive", "end"), [("x0", "high"), ("x2", "low")])
def test_the_commentary_says_which_end_ranks_first(pca, positive, end):
    noise = np.random.default_rng(0).normal(size=(50, 3))
    values = noise[:, :1] * [1, 1, -1] + noise * [0, 0.7, 0.7]
    says(pca("reduce", write(values), "--quantiles", 2, "--positive", positive), f"goes with {end} x0")
