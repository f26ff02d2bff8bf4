"""--vst against DESeq2, and --row-norm hellinger."""

import re

import numpy as np
import pandas as pd
import pytest
from count_tables import DESIGNS, gene_counts, sample_sheet
from preparing_support import BY_R, table
from support import close, framed, full_svd, published, says, write

from pca_cli.recipe.steps import vst

VST = ["--transpose", "--vst", "--scale", "none"]


def saved(name):
    counts = gene_counts(name)
    write(sample_sheet(counts.shape[1]), "samples.csv")
    return write(counts.reset_index())


def trend(run):
    return [float(number) for number in re.search(r"dispersion (\S+) \+ (\S+) / mean", run.err).groups()]


@pytest.mark.parametrize(
    ("options", "shares", "r2"),
    [([], [0.2939, 0.2437, 0.2150], 0.70), (["--adjust-for", "celltype"], [0.9067, 0.0399, 0.0321], 0.996)],
)
def test_airway(summarised, options, shares, r2):
    files = published("airway_counts.csv"), "--metadata", published("airway_samples.csv")
    run = summarised("reduce", *files, *VST, "--top", 500, "-k", 3, *options)
    np.testing.assert_allclose(trend(run), [0.043887, 8.691630], rtol=0.003)
    close(run.summary["variance_ratio"][:3], shares, 3e-4)
    assert run.table["PC1"].corr(run.table["dex"] == "treated") ** 2 == pytest.approx(r2, abs=0.003)
    assert run.summary["warnings"] == []


@pytest.mark.parametrize("name", DESIGNS)
def test_matches_deseq2_and_limma(summarised, name):
    expected, options = BY_R["vst"][name], [saved(name), *VST, "--metadata", "samples.csv"]
    whole = summarised("reduce", *options, "-k", "all")
    values = whole.scores @ whole.summary["components"] + whole.summary["mean"]
    close(values[:3, :20], expected["values"], 0.007)
    top = summarised("reduce", *options, "--top", 200)
    close(top.summary["variance_ratio"][:3], expected["shares"], 1e-3)
    adjusted = summarised("reduce", *options, "--top", 200, "--adjust-for", "donor")
    close(adjusted.summary["variance_ratio"][:3], expected["adjusted_shares"], 1e-3)


def test_a_new_sample_lands_where_it_would_among_any_others(pca):
    run = pca("reduce", saved("panel"), *VST, "--top", 100, "--save-model", "m.json")
    alone = write(gene_counts("panel")[["S5"]].reset_index(), "new.csv")
    close(pca("transform", alone, "-m", "m.json").scores, run.scores[4:5])
    assert not pca("check", alone, "-m", "m.json").table["outlier"].any()


def test_reconstruct_gives_normalised_counts(pca):
    counts = gene_counts("panel").T.to_numpy()
    pca("reduce", saved("panel"), *VST, "-k", "all", "--save-model", "m.json", "-o", "scores.csv")
    run = pca("reconstruct", "scores.csv", "-m", "m.json")
    logs = np.log(counts[:, counts.all(axis=0)])
    factors = np.exp(np.median(logs - logs.mean(axis=0), axis=1))
    np.testing.assert_allclose(run.table.filter(like="gene"), counts / factors[:, None], rtol=1e-6, atol=1e-6)
    says(run, "normalised counts")


def test_the_trend_of_a_long_table_does_not_depend_on_the_blocks(pca, blocks_of, monkeypatch):
    path = write(gene_counts("cohort")[:150].T)
    of_every_row = trend(pca("reduce", path, "--vst"))
    monkeypatch.setattr(vst, "_MOST_TREND_ROWS", 30)
    run = pca("reduce", path, "--vst")
    blocks_of(3000)
    close(pca("reduce", path, "--vst").scores, run.scores)
    assert trend(run) != of_every_row
    np.testing.assert_allclose(trend(run), of_every_row, rtol=0.25)


@pytest.mark.parametrize(("value", "fix"), [(2.5, "Round estimated counts"), (-3, "--na")])
def test_a_value_that_is_no_count_is_refused_with_its_place(pca, value, fix):
    pca("reduce", saved("panel"), *VST, "--save-model", "m.json")
    counts = gene_counts("panel").astype(float)
    counts.loc["gene7", "S3"] = value
    path = write(counts.reset_index(), "bad.csv")
    for command in (["reduce", path, *VST], ["transform", path, "-m", "m.json"]):
        says(pca(*command, status=1), "line 9", "S3", f"{value} is not a count", fix)


@pytest.mark.parametrize("other", ["--log", "--log-base 2", "--row-norm cpm", "--savgol 5,2"])
def test_vst_takes_raw_counts(pca, other):
    says(pca("reduce", saved("panel"), *VST, *other.split(), status=2), f"leave out {other.split()[0]}")


def test_counts_that_give_no_trend(pca):
    random = np.random.default_rng(0)
    means = np.geomspace(10, 5000, 200)
    rising = random.poisson(random.gamma(500 / means, means * means / 500, (30, 200)).clip(max=1e7)) + 1
    says(pca("reduce", write(rising), "--vst"), "don't fall steadily", "DESeq2 would")
    says(pca("reduce", write(np.outer([1, 2, 3, 4], [10, 30, 70, 20])), "--vst", status=1), "Poisson", "--row-norm cpm")
    says(pca("reduce", write(np.eye(6)[::-1] * 9 + np.tri(6, k=-4)), "--vst", status=1), "no count of 0")


def test_an_empty_sample_and_a_gap(pca):
    counts = gene_counts("panel").astype(float).assign(S13=0.0)
    pca("reduce", saved("panel"), *VST, "--save-model", "m.json")
    counts.iloc[3, 0] = np.nan
    run = pca("transform", write(counts.reset_index()), "-m", "m.json", "--missing", "mean")
    assert np.isnan(run.scores[:, 0]).tolist() == [False] * 12 + [True]
    says(run, "--vst has no result for 1 row")


def test_hellinger(pca):
    counts = np.random.default_rng(0).poisson(np.outer(np.arange(1, 31), [0.2, 1, 3, 0.5, 8]))
    roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
    options = ["--row-norm", "hellinger", "--scale", "none", "--save-model", "m.json", "--tables", "tables"]
    close(pca("reduce", write(counts), *options).scores, full_svd(roots, scale="none")[2])
    close(table("columns")["mean"], roots.mean(axis=0))
    later = pd.concat([framed(counts[:1] * 7), framed(counts[:1] * 0)])
    run = pca("transform", write(later), "-m", "m.json")
    close(run.scores, [full_svd(roots, scale="none")[2][0], [np.nan] * 2])
    says(run, "no result for 1 row")
    says(pca("transform", write(-later), "-m", "m.json", status=1), "line 2", "is negative")


@pytest.mark.parametrize("option", [["--vst"], ["--row-norm", "size-factors"]])
def test_a_table_with_its_genes_in_rows_is_told_to_transpose(pca, option):
    counts = np.random.default_rng(0).poisson(20, (300, 6))
    np.fill_diagonal(counts, 0)
    fix = pca("reduce", write(counts), *option, status=1).err.splitlines()[-1]
    assert fix.index("--transpose") < fix.index("--row-norm cpm")
    assert "--transpose" not in pca("reduce", write(counts[:12]), *option, status=1).err
