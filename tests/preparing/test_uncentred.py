"""--no-center against scikit-learn's TruncatedSVD and a full SVD."""

import numpy as np
import pytest
from preparing_support import table
from sklearn.decomposition import TruncatedSVD
from support import close, correlated, framed, says, write

import pca_cli


def offset_rows(rows, columns, seed=0):
    """Rows of one population, whatever the seed, whose means are far from 0."""
    return correlated(5000, columns)[seed * 1000 :][:rows] + np.linspace(1, 4, columns)


@pytest.mark.parametrize("shape", [(300, 6), (12, 40)])
@pytest.mark.parametrize("block", [None, 1500])
def test_matches_truncated_svd(summarised, blocks_of, shape, block):
    blocks_of(block)
    values = offset_rows(*shape)
    theirs = TruncatedSVD(3, algorithm="arpack", random_state=0).fit(values)
    run = summarised("reduce", write(values), "--no-center", "-k", 3, "--tables", "tables")
    close(run.scores, theirs.transform(values))
    close(run.summary["variance_ratio"][:3], theirs.singular_values_**2 / (values**2).sum())
    close(run.summary["mean"], values.mean(axis=0))
    close(table("columns")[["mean", "deviation"]].T, [values.mean(axis=0), values.std(axis=0)])
    says(run, "neither centred nor scaled")


@pytest.mark.parametrize("shape", [(50, 8), (8, 50)])
def test_all_the_components_keep_every_inner_product(pca, shape):
    values = np.insert(offset_rows(*shape), 2, 3.5, axis=1)  # a constant is part of each vector too
    run = pca("reduce", write(values), "--no-center", "-k", "all", "--save-model", "m.json")
    close(run.scores @ run.scores.T, values @ values.T, 1e-6)
    assert pca("transform", "data.csv", "-m", "m.json").out == run.out
    close(pca("reconstruct", write(run.out, "scores.csv"), "-m", "m.json").table, values)


def test_a_given_scale_divides_by_the_deviation():
    values = offset_rows(40, 5)
    expected = TruncatedSVD(2, algorithm="arpack", random_state=0).fit_transform(values / values.std(axis=0))
    close(pca_cli.PCA(no_center=True, scale="standard").fit_transform(values), expected)
    close(pca_cli.PCA(no_center=True).fit(values).scale_, np.ones(5))


def test_gaps_are_filled_with_means_and_not_with_zeros(pca):
    values = offset_rows(40, 5)
    values[[1, 7], [0, 3]] = np.nan
    filled = np.where(np.isnan(values), np.nanmean(values, axis=0), values)
    expected = pca("reduce", write(filled), "--no-center").scores
    run = pca("reduce", write(values), "--no-center", "--missing", "mean", "--save-model", "m.json")
    close(run.scores, expected)
    close(pca("transform", "data.csv", "-m", "m.json").scores, expected)


def test_check_measures_from_the_mean(pca):
    pca("reduce", write(offset_rows(900, 10)), "--no-center", "-k", 4, "--save-model", "m.json")
    later = offset_rows(1000, 10, seed=1)
    later[0] *= 0  # at the origin, and so far from every other row
    later[1, 6] -= 4
    checked = pca("check", write(later), "-m", "m.json", status=(0, 3)).table
    assert checked["outlier"][:2].all()
    assert checked["cause"][1].startswith("x6")
    assert 0.003 < checked["outlier"][2:].mean() < 0.03
    assert checked["T2"][2:].mean() == pytest.approx(4, rel=0.1)


def test_robust_sets_aside_the_rows_that_it_would_after_centring(pca):
    values = offset_rows(200, 6)
    values[:5] = 0
    centred, uncentred = (
        pca("reduce", write(values), "--robust", *options).table["set_aside"]
        for options in (["--scale", "none"], ["--no-center"])
    )
    assert uncentred[:5].all() and list(centred) == list(uncentred)


def test_categories_are_refused(pca):
    path = write(framed(offset_rows(20, 3)).assign(kind=list("ab") * 10))
    says(pca("reduce", path, "--no-center", "--categorical", "kind", status=1), "assume centring")
