"""pca evaluate --neighbors, against scikit-learn's exact search."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors
from support import close, framed, full_svd, says, write


def embeddings(rows, width):
    random = np.random.default_rng(0)
    turn = np.linalg.qr(random.normal(size=(width, width)))[0]
    return random.normal(size=(rows, width)) / np.arange(1, width + 1) @ turn + 0.3


def recall(rows, scores, metric, neighbors=5):
    true, found = (
        NearestNeighbors(n_neighbors=neighbors, metric=metric).fit(each).kneighbors()[1] for each in (rows, scores)
    )
    return np.mean([len(set(ours) & set(theirs)) for ours, theirs in zip(true, found, strict=True)]) / neighbors


@pytest.mark.parametrize(("rows", "width"), [(205, 8), (20, 50)])
def test_recall_is_that_of_an_exact_search(summarised, rows, width):
    values = embeddings(rows, width)
    found = summarised("evaluate", write(values), "--neighbors", 5, "--scale", "none").summary["recall"]
    most = min(rows - 1, width)
    scores = full_svd(values, most, "none")[2]
    assert [each["k"] for each in found] == list(range(1, most + 1))
    for each in found[1:]:
        for metric in ("cosine", "euclidean"):
            close(each[metric], recall(values, scores[:, : each["k"]], metric))
    assert found[-1]["euclidean"] == 1


def test_a_long_list_skips_values_but_finds_the_number_that_keeps_95_percent(summarised):
    np.save("vectors.npy", values := embeddings(300, 100).astype("float32"))
    files = ("--report", "report.html", "--plots", "plots")
    result = summarised("evaluate", "vectors.npy", "--neighbors", 5, "--no-center", "-k", 90, *files)
    found = {each["k"]: each["cosine"] for each in result.summary["recall"]}
    enough = min(k for k, share in found.items() if share >= 0.95)
    assert len(found) < 50 and max(found) == 90 and enough - 1 in found
    scores = values @ np.linalg.svd(values.astype(float))[2][:enough].T
    close(found[enough], recall(values, scores, "cosine"), within=0.002)
    for text in (result.out, Path("report.html").read_text()):
        assert f"{enough} components" in text
    assert Path("plots/recall.png").exists()


def test_centring_is_named_when_it_costs_neighbours(pca):
    assert "--no-center" in pca("evaluate", write(embeddings(100, 8)), "--neighbors", 5, "--scale", "none").out


@pytest.mark.parametrize("options", ["--whiten", "--rotate varimax"])
def test_scores_of_unit_variance(summarised, options):
    values = embeddings(100, 8)
    found = summarised("evaluate", write(values), "--neighbors", 5, "-k", 4, *options.split()).summary["recall"]
    scores = full_svd(values, 4)[2]
    close(found[-1]["euclidean"], recall(values / values.std(axis=0), scores / scores.std(axis=0), "euclidean"))


def test_tied_rows_count_as_found(summarised):
    random = np.random.default_rng(0)
    table = framed(random.integers(1, 4, (300, 3)) * 1.0).assign(
        kind=random.choice(["a", "b"], 300), w=random.random(300)
    )
    table.loc[::9, "x1"] = np.nan
    options = ("--neighbors", 5, "--categorical", "kind", "--weights", "w", "--missing", "mean")
    assert summarised("evaluate", write(table), *options).summary["recall"][-1]["euclidean"] == 1


def test_a_long_table_is_sampled_whatever_its_blocks(summarised, monkeypatch, blocks_of):
    monkeypatch.setattr("pca_cli.analysis.evaluating.neighbors.MOST_ROWS", 150)
    arguments = ("evaluate", write(embeddings(600, 4)), "--neighbors", 5)
    whole = summarised(*arguments)
    assert "150 of the 600 rows" in whole.out
    assert summarised(*arguments, "--seed", 1).summary["recall"] != whole.summary["recall"]
    blocks_of(2000)
    close(
        [each["euclidean"] for each in summarised(*arguments).summary["recall"]],
        [each["euclidean"] for each in whole.summary["recall"]],
    )


def test_bad_input(pca):
    data = write(embeddings(10, 4))
    says(pca("evaluate", data, "--neighbors", 10, status=1), "10 rows", "--neighbors 8")
    says(pca("evaluate", data, "--neighbors", 0, status=2), "whole number")
    says(pca("evaluate", data, "--neighbors", 3, "--rotate", "promax", status=2), "--rotate varimax")
