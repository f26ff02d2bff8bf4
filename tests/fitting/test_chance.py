"""Each test, finding and warning about a fit fires at about its stated rate on noise, and fires on a real effect."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import close, correlated, framed, published, says, write

from pca_cli.analysis.analyses.dominance import dominant_count
from pca_cli.analysis.analyses.links import links
from pca_cli.core.adequacy import noise_log_determinants, weighted_chi2
from pca_cli.core.associations import LevelSums, NumberSums
from pca_cli.core.fitting.method import fit_array
from pca_cli.core.quantiles import chi2_tail, f_tail
from pca_cli.core.rows import Rows
from pca_cli.options import FitOptions

ROWS = 300
WEIGHTS = {
    "none": None,
    "mild": np.random.default_rng(1).uniform(0.2, 5, ROWS),
    "skewed": np.random.default_rng(2).lognormal(0, 1.5, ROWS),
    "one heavy row": np.append(20, np.ones(ROWS - 1)),
    "two strata": np.where(np.arange(ROWS) < 30, 30.0, 1),
}
each_weighting = pytest.mark.parametrize("weights", WEIGHTS.values(), ids=WEIGHTS)


def about_one_in_twenty(fired):
    rates = np.mean(fired, axis=0)
    assert np.all((rates > 0.02) & (rates < 0.085)), rates


def two_components(weights, random):
    """The second varies most in the light rows, as the profiles of small stations do."""
    scores = random.normal(size=(ROWS, 2))
    scores[:, 1] /= 1 if weights is None else np.sqrt(weights)
    return Rows(scores, weights)


def of_number(scores, column):
    return NumberSums.of(scores, column).result("number")


def of_levels(scores, codes):
    names = [str(code) for code in range(codes.max() + 1)]
    return LevelSums.of(scores, codes, names, 100).result("category", names)


def correlations(values, weights):
    covariance = np.cov(values.T, aweights=weights)
    return covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))


def fitted(values, weights, **options):
    return fit_array(Rows(values, weights), FitOptions(**options), list(framed(values)))


@pytest.mark.parametrize("numerator", [1, 2, 11, 999])
@pytest.mark.parametrize("denominator", [0.5, 1, 7.3, 1e4, np.inf])
def test_tails_match_scipy(numerator, denominator):
    values = np.array([0, 1e-20, 1e-4, 0.3, 1, 1.05, 2, 40, 1e9, np.inf])
    is_chi2 = np.isinf(denominator)
    expected = stats.chi2.sf(values * numerator, numerator) if is_chi2 else stats.f.sf(values, numerator, denominator)
    np.testing.assert_allclose([f_tail(numerator, denominator, each) for each in values], expected, 1e-8, 1e-290)


@each_weighting
def test_p_of_a_number_column(weights):
    random = np.random.default_rng(0)
    about_one_in_twenty(
        [of_number(two_components(weights, random), random.normal(size=ROWS)).p < 0.05 for _ in range(600)]
    )
    scores = two_components(weights, random)
    assert of_number(scores, scores.values[:, 0] + random.normal(size=ROWS)).p[0] < 0.01


def test_a_column_that_follows_the_weights_is_no_finding():
    random, weights = np.random.default_rng(0), WEIGHTS["skewed"]
    sizes = [weights * random.lognormal(0, 0.3, ROWS) for _ in range(400)]
    assert np.mean([of_number(two_components(weights, random), size).p < 0.05 for size in sizes], axis=0).max() < 0.085


@each_weighting
@pytest.mark.parametrize("levels", [2, 8])
def test_p_and_v_tests_of_categories(weights, levels):
    random = np.random.default_rng(0)
    results = [of_levels(two_components(weights, random), random.integers(0, levels, ROWS)) for _ in range(600)]
    about_one_in_twenty([each.p < 0.05 for each in results])
    about_one_in_twenty([np.abs(level.v_test) > 1.96 for each in results for level in each.levels])
    scores = two_components(weights, random)
    real = of_levels(scores, (scores.values[:, 0] > 0) * (levels // 2) + random.integers(0, levels // 2, ROWS))
    assert real.p[0] < 0.01
    assert max(level.v_test[0] for level in real.levels) > 1.96


@each_weighting
@pytest.mark.parametrize("columns", [1, 12])
def test_stated_findings(weights, columns):
    """However many columns there are, about one component in twenty gets a finding that is small but real."""
    random, stated = np.random.default_rng(0), []
    for _ in range(1200 // (columns + 3)):
        scores = two_components(weights, random)
        found = links([of_number(scores, random.normal(size=ROWS)) for _ in range(columns)], 2)
        stated += [any(link.verdict == "small" for link in each) for each in found]
        assert all(link.p < 0.05 for each in found for link in each if link.verdict != "doubtful")
    assert np.mean(stated) < 0.085


@pytest.mark.parametrize("name", list(WEIGHTS)[1:])
@pytest.mark.parametrize("width", [4, 25])
def test_bartletts_test_of_weighted_rows(name, width):
    random, weights = np.random.default_rng(0), WEIGHTS[name]
    of_noise = noise_log_determinants(width, fitted(random.normal(size=(ROWS, width)), weights).moments)

    def p(values):
        chi2 = weighted_chi2(np.linalg.slogdet(correlations(values, weights))[1], of_noise, width)
        return chi2_tail(width * (width - 1) // 2, chi2)

    about_one_in_twenty([p(random.normal(size=(ROWS, width))) < 0.05 for _ in range(600)])
    assert p(correlated(ROWS, width)) < 0.001


@pytest.mark.parametrize("weights", [[], ["--weights", "w"]])
def test_bartletts_test_through_the_command(summarised, weights):
    tables = [framed(np.random.default_rng(seed).normal(size=(ROWS, 6))) for seed in range(12)]
    runs = [
        summarised("reduce", write(table.assign(w=WEIGHTS["skewed"])), "--cols", "x*", *weights) for table in tables
    ]
    assert stats.kstest([run.summary["bartlett"]["p"] for run in runs], "uniform").pvalue > 0.01


@each_weighting
@pytest.mark.parametrize("width", [5, 30])
def test_parallel_analysis(weights, width):
    random = np.random.default_rng(0)
    on_signal = fitted(correlated(ROWS, width), weights, k="auto", convention="prcomp")
    assert not on_signal.warnings
    largest = [np.linalg.eigvalsh(correlations(random.normal(size=(ROWS, width)), weights))[-1] for _ in range(600)]
    about_one_in_twenty(np.array(largest) > on_signal.choice.thresholds[0])


@pytest.mark.parametrize("shape", [(ROWS, 30), (40, 90)])
def test_weighted_noise_has_no_component(pca, blocks_of, shape):
    blocks_of(20_000)
    table = framed(np.random.default_rng(0).normal(size=shape)).assign(w=WEIGHTS["skewed"][: shape[0]])
    says(pca("reduce", write(table), "--weights", "w", "-k", "auto"), "found no component above the noise")


@pytest.mark.parametrize(("rows", "most"), [(20, 0.15), (30, 0.03), (60, 0.005), (100, 0.005), (250, 0.005)])
def test_normal_scores_seldom_have_dominant_rows(rows, most):
    scores = np.random.default_rng(0).normal(size=(2000, rows))
    squares = -np.sort(-((scores - scores.mean(axis=1, keepdims=True)) ** 2))
    assert np.mean([dominant_count(each[:5] / each.sum(), rows) > 0 for each in squares]) <= most


@pytest.mark.parametrize("name", ["mild", "two strata"])
def test_uneven_weights_seldom_make_dominant_rows(name):
    weights = WEIGHTS[name]
    squares = -np.sort(-weights * np.random.default_rng(0).normal(size=(1000, ROWS)) ** 2)
    effective_rows = weights.sum() ** 2 / (weights @ weights)
    assert np.mean([dominant_count(each[:5] / each.sum(), effective_rows) > 0 for each in squares]) < 0.02


@pytest.mark.parametrize("block", [None, 1500])
@pytest.mark.parametrize("wild", [[7, 280], [3, 4, 150, 151, 299]])
def test_a_handful_of_rows_that_make_a_component_are_named(pca, blocks_of, block, wild):
    blocks_of(block)
    table = framed(correlated(ROWS, 5, rank=1))
    assert not pca("reduce", write(table), "-q").err
    table.loc[wild] = 11 * table.std().to_numpy() * np.sign(table.corr()["x0"].to_numpy())
    run = pca("reduce", write(table), "-q", "-k", 1)
    share = (run.scores[wild] ** 2).sum() / (run.scores**2).sum()
    assert 0.4 < share < 0.8
    says(run, "A few rows make much of a component", f"line {wild[0] + 2}", " supply ", "of PC1")


@each_weighting
def test_robust_sets_aside_few_rows_of_noise(weights):
    result = fitted(np.random.default_rng(0).normal(size=(ROWS, 6)), weights, robust=True)
    assert result.set_aside < 0.03 * ROWS


def test_noise_beside_barcelonas_weighted_stations(pca):
    recipe = "--group-by NOMBRE_ESTACION --pivot TRAMO_HORARIO --cols VIAJEROS_SUBIDOS --row-norm sum --scale none"
    path = published("barcelona_viajeros_por_franja_csv.csv")
    pca("reduce", path, *recipe.split(), "--weights", "VIAJEROS_SUBIDOS", "--save-model", "m.json")
    scores = pca("transform", path, "-m", "m.json").table.set_index("NOMBRE_ESTACION")[["PC1", "PC2"]]
    rows = pd.read_csv(path, sep=None, engine="python", encoding_errors="replace")
    weights = rows.groupby("NOMBRE_ESTACION")["VIAJEROS_SUBIDOS"].sum().loc[scores.index]
    noise = framed(np.random.default_rng(0).normal(size=(len(scores), 500))).set_index(scores.index)
    table = pd.concat([scores, weights, noise], axis=1).dropna()
    options = "--cols PC1,PC2 --scale none --weights VIAJEROS_SUBIDOS --supplementary x* --tables t"
    pca("reduce", write(table), *options.split())
    about_one_in_twenty(pd.read_csv("t/supplementary.csv")["p"].to_numpy().reshape(-1, 2) < 0.05)


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_weighted_tests_depend_on_neither_blocks_nor_units(pca, blocks_of, unit):
    table = framed(correlated(ROWS, 5)).assign(group=np.resize(["a", "b", "c", None], ROWS))
    table.loc[::7, "x4"] = None

    def results(weights):
        options = ["--weights", "w"] if weights is not None else []
        path = write(table.assign(w=weights))
        pca("reduce", path, "--cols", "x0:x3", "--supplementary", "x4,group", "--tables", "t", *options)
        return [*pd.read_csv("t/supplementary.csv")["p"], *pd.read_csv("t/centroids.csv")["v_test"]]

    plain, uneven = results(None), results(WEIGHTS["skewed"])
    blocks_of(2_000)
    close(results(np.full(ROWS, 3 * unit)), plain)
    close(results(WEIGHTS["skewed"] * unit), uneven)
