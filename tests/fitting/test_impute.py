"""--missing impute against the paper's algorithm, written out directly."""

import numpy as np
import pandas as pd
import pytest
from fitting_support import SURVEY, blanked, close_up_to_sign
from support import close, correlated, framed, full_svd, published, says, write

from pca_cli.core.fitting import impute, passes
from pca_cli.core.fitting.method import fit_array
from pca_cli.core.gaps import Imputer
from pca_cli.core.rows import Rows
from pca_cli.core.scaling import Scaling
from pca_cli.options import FitOptions

IMPUTE = ["--missing", "impute"]


def by_the_paper(values, k, scale_of=lambda filled: filled.std(axis=0), dimensions=None):
    """Josse and Husson (2012): the filled table."""
    is_gap = np.isnan(values)
    filled = np.where(is_gap, np.nanmean(values, axis=0), values)
    for _ in range(10_000):
        mean, scale = filled.mean(axis=0), scale_of(filled)
        left, singular, right = np.linalg.svd((filled - mean) / scale, full_matrices=False)
        noise = np.mean(singular[k : dimensions or len(values) - 1] ** 2)
        fitted = left[:, :k] * (singular[:k] - noise / singular[:k]) @ right[:k] * scale + mean
        earlier, filled = filled, np.where(is_gap, fitted, values)
        if np.abs(filled - earlier).max() < 1e-11:
            return filled
    raise AssertionError("The reference did not converge.")


@pytest.mark.parametrize(
    ("rows", "columns", "k", "share", "scale", "block"),
    [
        (100, 6, 2, 0.1, "standard", None),
        (120, 22, 3, 0.1, "standard", 6_000),  # a tenth of the rows are complete
        (80, 8, 3, 0.35, "none", 2_000),
        (20, 60, 2, 0.2, "standard", 6_000),
        (20, 60, 3, 0.2, "none", None),
    ],
)
def test_matches_the_paper(pca, summarised, blocks_of, monkeypatch, rows, columns, k, share, scale, block):
    blocks_of(block)
    monkeypatch.setattr(passes, "GATHERED_BYTES", block or 1 << 20)
    values = blanked(correlated(rows, columns), share)
    filled = by_the_paper(values, k) if scale == "standard" else by_the_paper(values, k, lambda filled: 1)
    eigenvalues, _, scores = full_svd(filled, k, scale)
    options = ["-k", k, "--scale", scale, "--keep", "all", "--save-model", "m.json"]
    run = summarised("reduce", write(values), *IMPUTE, *options)
    says(run, "regularised iterative PCA")
    close(run.scores, scores, 1e-6)
    close(run.summary["eigenvalues"], eigenvalues[: rows - 1], 1e-6)
    close(pca("transform", "data.csv", "-m", "m.json").scores, run.scores, 1e-12)
    rebuilt = pca("reconstruct", write(run.out, "scores.csv"), "-m", "m.json").table.to_numpy()
    is_gap = np.isnan(values)
    close(rebuilt[~is_gap], values[~is_gap], 1e-12)
    close(rebuilt[is_gap], filled[is_gap], 1e-6)


def test_a_large_offset_and_a_constant_column_change_nothing(pca):
    values = blanked(correlated(60, 5), 0.15).round(3)
    run = pca("reduce", write(np.insert(values + 1e7, 2, np.resize([4, np.nan], 60), axis=1)), *IMPUTE)
    assert "converge" not in run.err
    close(run.scores, full_svd(by_the_paper(values, 2))[2], 1e-6)


def test_categories(pca):
    table = pd.read_csv(SURVEY).drop(columns="w")
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.1)
    levels = [pd.get_dummies(table[name], dtype=float).mask(table[name].isna()) for name in ("size", "owns", "area")]
    values = pd.concat([table[["x", "y", "z"]], *levels], axis=1).to_numpy()

    def scale_of(filled):
        return np.concatenate((filled[:, :3].std(axis=0), np.sqrt(filled[:, 3:].mean(axis=0))))

    filled = by_the_paper(values, 2, scale_of, dimensions=9)
    scores = full_svd(filled / scale_of(filled), 2, "none")[2]
    close_up_to_sign(pca("reduce", write(table), *IMPUTE, "--categorical", "size,owns,area").scores, scores, 1e-6)


@pytest.mark.parametrize(("rows", "width", "k"), [(50, 12, 1), (50, 12, 6), (90, 40, 14), (9, 40, 14), (9, 90, 8)])
@pytest.mark.parametrize("order", "CF")
def test_every_solver_gives_the_fixed_point(rows, width, k, order):
    random = np.random.default_rng(0)
    factors = np.linalg.qr(random.normal(size=(width, k)))[0].T * random.uniform(0.3, 0.99, (k, 1))
    values = np.where(
        random.random((rows, width)) < np.linspace(0, 1, rows)[:, None], np.nan, random.random((rows, width))
    )
    zeros, ones = np.zeros(width), np.ones(width)
    filled = Imputer(Scaling(zeros, zeros, ones, ones, zeros > 0), factors).centre_and_fill(
        np.array(values, order=order)
    )
    close(filled, np.where(np.isnan(values), filled @ factors.T @ factors, values), 1e-11)


def test_choosing_the_number_of_components(pca, summarised):
    path = write(blanked(correlated(150, 20, noise=0.1), 0.2))
    three = summarised("reduce", path, *IMPUTE, "-k", 3)
    close(pca("reduce", path, *IMPUTE, "-k", "auto").scores, three.scores)
    assert sum(summarised("reduce", path, *IMPUTE).summary["variance_ratio"][:2]) < 0.97
    close(pca("reduce", path, *IMPUTE, "--variance", 0.97).scores, three.scores, 1e-6)


def test_all_components_fill_gaps_as_one_fewer_does(pca):
    values = blanked(correlated(60, 3), 0.1)
    close(pca("reduce", write(values), *IMPUTE, "-k", "all").scores, full_svd(by_the_paper(values, 2), 3)[2], 1e-6)
    says(pca("reduce", write(blanked(correlated(8, 20), 0.1)), *IMPUTE, "-k", "all", status=1), "Give -k auto")
    pca("reduce", "data.csv", *IMPUTE, "-k", "auto")


def test_says_when_it_has_not_converged(pca, monkeypatch):
    monkeypatch.setattr(impute, "MAX_STEPS", 2)
    says(pca("reduce", write(blanked(correlated(60, 5), 0.2)), *IMPUTE, "-q"), "did not converge in 2 steps")


def test_a_row_without_values_gets_no_score(pca):
    values = blanked(correlated(30, 4), 0.1)
    values[3] = np.nan
    run = pca("reduce", write(framed(values).assign(name="a")), *IMPUTE)
    assert np.isnan(run.scores[3]).all()
    close(np.delete(run.scores, 3, axis=0), full_svd(by_the_paper(np.delete(values, 3, axis=0), 2))[2], 1e-6)


@pytest.mark.parametrize("rows", [400, 1_500])
def test_limits_from_gappy_rows_hold_for_complete_ones(pca, rows):
    values = correlated(rows + 2_000, 12)
    pca("reduce", write(blanked(values[:rows], 0.3)), *IMPUTE, "-k", 3, "--save-model", "m.json")
    assert pca("check", write(values[rows:]), "-m", "m.json").table["outlier"].mean() < 0.03


def test_spectra_with_a_fifth_missing(pca):
    values = pd.read_csv(published("peach_spectra.csv")).filter(like="wl").to_numpy()
    path, complete = write(blanked(values, 0.2)), full_svd(values)[2]
    for rule, low, high in (("mean", 0.09, 0.13), ("impute", 0, 0.008)):
        scores = pca("reduce", path, "--missing", rule, "-k", 3).scores[:, :2]
        scores = scores * np.sign((scores * complete).sum(axis=0))
        assert low < np.linalg.norm(scores - complete) / np.linalg.norm(complete) < high


def test_a_large_table_needs_few_passes_and_is_still_accurate():
    values = blanked(correlated(60_000, 20, rank=5), 0.1)
    fitted = fit_array(Rows(values), FitOptions(k=3), [f"x{at}" for at in range(20)], missing="impute")
    assert fitted.imputing_steps <= 7
    scored = fitted.fit.score(values, "impute")
    # At the fixed point, the filled table's own fit gives the same scores.
    close(full_svd(scored.centred, 3)[2], scored.scores, 1e-4)


def test_imputing_does_not_make_noise_look_like_structure(pca, summarised):
    values = blanked(np.random.default_rng(3).normal(size=(300, 12)), 0.3)
    imputed = summarised("reduce", write(values), *IMPUTE, "-k", 3).summary
    by_means = summarised("reduce", write(np.where(np.isnan(values), np.nanmean(values, axis=0), values), "means.csv"))
    close(imputed["kmo"], by_means.summary["kmo"])
    close(imputed["bartlett"]["chi2"], by_means.summary["bartlett"]["chi2"])
    assert imputed["bartlett"]["p"] > 0.05
    says(summarised("reduce", "data.csv", *IMPUTE, "-k", "auto"), "no component above the noise")
    pca("reduce", "data.csv", *IMPUTE, "-k", "auto", "--tables", "t")
    close(pd.read_csv("t/criteria.csv")["eigenvalue"], by_means.summary["eigenvalues"])


@pytest.mark.parametrize("scores", ["scores.csv", "scores.parquet"])
@pytest.mark.parametrize("keep", ["all", "kind,code"])
def test_reconstruct_fills_a_category_with_its_likeliest_level(pca, scores, keep):
    values = correlated(80, 4, rank=1, noise=0.05)
    is_high = values[:, 0] > 0
    whole = framed(values).assign(kind=np.where(is_high, "high", "low"), code=np.where(is_high, "1", "2"))
    table, ends = whole.copy(), [values[:, 0].argmin(), values[:, 0].argmax()]
    table.loc[ends, "kind"], table.loc[ends, "code"] = ["", "unknown"], ["9", "NA"]
    options = ["--categorical", "kind,code", "--na", "unknown", "--na", 9, "-k", 1, "--keep", keep]
    pca("reduce", write(table), *IMPUTE, *options, "--save-model", "m.json", "-o", scores)
    assert pca("reconstruct", scores, "-m", "m.json").cells[["kind", "code"]].equals(whole[["kind", "code"]])
