"""Large float32 tables, whose products are taken in float32, against a float64 SVD of the same numbers."""

import numpy as np
import polars as pl
import pytest
from support import close, full_svd, says

import pca_cli
from pca_cli.core import centring
from pca_cli.core.fitting.method import fit_rows
from pca_cli.core.fitting.precision import TOLERANCE, is_precise_enough
from pca_cli.core.moments import measure
from pca_cli.core.rows import Rows, RowsInMemory
from pca_cli.options import FitOptions

pytestmark = pytest.mark.skipif(not centring.IS_COMPILED, reason="float32 products need the compiled build")

ROWS, COLUMNS = 20_000, 40
IN_FLOAT32 = "products in float32"


def embeddings(seed=0, decay=0.7):
    """Make synthetic vectors whose variance falls away from one direction to the next."""
    random = np.random.default_rng(seed)
    directions = np.linalg.qr(random.normal(size=(COLUMNS, COLUMNS)))[0]
    return (random.normal(size=(ROWS, COLUMNS)) * np.arange(1, COLUMNS + 1) ** -decay) @ directions


def nearly_tied(seed=0):
    """Make vectors whose eigenvalues differ by a millionth."""
    values = np.random.default_rng(seed).normal(size=(ROWS, COLUMNS))
    orthonormal = np.linalg.qr(values - values.mean(axis=0))[0] * (1 - 1e-6 * np.arange(COLUMNS))
    return orthonormal @ np.linalg.qr(values[:COLUMNS])[0]


def saved(values, name="data.npy"):
    values = values.astype(np.float32)
    if name.endswith(".npy"):
        np.save(name, values)
    else:
        pl.DataFrame({"vector": pl.Series(values).arr.to_list()}).write_parquet(name)
    return values.astype(np.float64)


def is_within_tolerance(scores, expected):
    return (
        np.abs(scores * np.sign((scores * expected).sum(axis=0)) - expected).max() <= TOLERANCE * np.abs(expected).max()
    )


@pytest.mark.parametrize("name", ["data.npy", "data.parquet"])
@pytest.mark.parametrize("scale", ["none", "standard"])
@pytest.mark.parametrize("mean", [0.1, 1_000])
def test_scores(pca, blocks_of, name, scale, mean):
    blocks_of(1 << 18)
    values = saved(embeddings() + mean, name)
    result = pca("reduce", name, "-k", 5, "--scale", scale)
    says(result, IN_FLOAT32)
    assert is_within_tolerance(result.scores, full_svd(values, 5, scale)[2])


def test_nearly_tied_components_are_fitted_again_in_float64(pca):
    values = saved(nearly_tied())
    result = pca("reduce", "data.npy", "-k", 3, "--scale", "none")
    assert IN_FLOAT32 not in result.err
    assert is_within_tolerance(result.scores, full_svd(values, 3, "none")[2])


@pytest.mark.parametrize("size", [1e-30, 1e25])
def test_values_whose_squares_are_beyond_float32(pca, size):
    values = saved(embeddings() * size)
    result = pca("reduce", "data.npy", "--scale", "none")
    assert IN_FLOAT32 not in result.err
    assert is_within_tolerance(result.scores, full_svd(values, 2, "none")[2])


def test_a_dependent_column_still_has_no_variance(summarised):
    values = embeddings()
    values[:, -1] = values[:, 0]
    saved(values)
    assert summarised("reduce", "data.npy", "-k", "all", "-o", "scores.npy").summary["eigenvalues"][-1] == 0
    result = summarised("reduce", "data.npy", "-o", "scores.npy")
    says(result, IN_FLOAT32)
    assert result.summary.get("kmo") is None


def of_low_rank(noise):
    random = np.random.default_rng(0)
    return random.normal(size=(ROWS, 3)) @ random.normal(size=(3, COLUMNS)) + noise * random.normal(
        size=(ROWS, COLUMNS)
    )


@pytest.mark.parametrize("noise", [0, 1e-3, 0.02, 0.1])
def test_q_its_limit_and_kmo_are_as_in_float64(summarised, noise):
    np.save("double.npy", saved(of_low_rank(noise)))
    found = []
    for name in ("data.npy", "double.npy"):
        fitted = summarised("reduce", name, "-k", 3, "--diagnostics", "--save-model", "model.json")
        limit = summarised("check", name, "-m", "model.json", "-o", "rows.csv", status=(0, 3)).summary["q_limit"]
        found.append([limit, fitted.summary.get("kmo") or 0, *fitted.table["Q"]])
    np.testing.assert_allclose(*found, rtol=5e-4, atol=1e-10)


def test_an_error_names_the_true_rank(pca):
    saved(of_low_rank(0))
    says(pca("reduce", "data.npy", "-k", 30, "--whiten", status=1), "Keep 3 at most")


@pytest.mark.parametrize(
    "options",
    [
        "--row-norm l2 --no-center",
        "--log --log-offset 1000",
        "--adjust-for c1",
        "--whiten --diagnostics",
        "--rotate varimax --prefix PC",
        "--no-center",
        "--missing mean",
        "--filter c1>0",
        "--weights c40 --derive c40=abs(c40)",
        "--supplementary c1 --clusters 3",
        "--robust",
        "-k cv",
        "--cols c3:c38",
    ],
)
def test_options_give_what_they_do_in_float64(pca, blocks_of, options):
    blocks_of(1 << 19)
    values = embeddings() + 0.1
    if "--missing" in options:
        values[-5, 3] = np.nan
    np.save("double.npy", saved(values))
    found, expected = (pca("reduce", name, *options.split()) for name in ("data.npy", "double.npy"))
    assert is_within_tolerance(found.scores, expected.scores)
    if "--diagnostics" in options:
        np.testing.assert_allclose(found.table[["T2", "Q"]], expected.table[["T2", "Q"]], rtol=1e-3, atol=1e-5)


def test_the_other_outputs_change_no_score(pca):
    values = saved(embeddings())
    plain = pca("reduce", "data.npy").out
    assert pca("reduce", "data.npy", "--save-model", "model.json", "--summary", "summary.json").out == plain
    assert pca("transform", "data.npy", "-m", "model.json").out == plain
    assert is_within_tolerance(np.asarray(pca_cli.reduce(values.astype(np.float32)).scores), full_svd(values)[2])


def test_a_small_table_is_fitted_in_float64(pca):
    values = saved(embeddings()[:5_000])
    close(pca("reduce", "data.npy").scores, full_svd(values)[2], 1e-11)


def in_sorted_clusters(seed):
    random = np.random.default_rng(seed)
    return random.normal(size=(6, COLUMNS))[np.sort(random.integers(6, size=ROWS))] + 0.5 * embeddings(seed)


KINDS = {
    "sorted clusters": in_sorted_clusters,
    "embeddings": embeddings,
    "noise": lambda seed: embeddings(seed, decay=0),
    "signs": lambda seed: 0.0731 * np.sign(embeddings(seed)),  # Repeated values round the same way each time.
    "heavy tails": lambda seed: embeddings(seed) * np.random.default_rng(seed).lognormal(0, 1.5, (ROWS, 1)),
    "mixed": lambda seed: np.where(np.arange(COLUMNS) < 4, 3.3 * (embeddings(seed) > 0), embeddings(seed)),
}


def test_by_simulation_that_no_imprecise_fit_is_accepted():
    accepted, imprecise = 0, 0
    for make in KINDS.values():
        for seed in range(4):
            values = make(seed).astype(np.float32)
            exact = RowsInMemory(Rows(values.astype(np.float64)))
            both = measure(RowsInMemory(*map(Rows, np.split(values, 5))), in_float32=True), measure(exact)
            for options in (FitOptions(k=20, scale="none"), FitOptions(k=20, whiten=True)):
                rounded, expected = (fit_rows(exact, each, options, ["x"] * COLUMNS).fit for each in both)
                is_precise = is_within_tolerance(
                    rounded.score(values).scores, expected.score(values.astype(float)).scores
                )
                is_accepted = is_precise_enough(rounded, both[0])
                assert is_precise or not is_accepted
                accepted, imprecise = accepted + is_accepted, imprecise + (not is_precise)
    assert accepted >= 5
    assert imprecise >= 1
