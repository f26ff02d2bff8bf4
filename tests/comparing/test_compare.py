"""pca compare, from the command line and from Python."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from populations import ONE_ITEM_MOVED, THREE_FACTORS, answers, simple_structure
from scipy.linalg import subspace_angles
from support import ROOT, close, correlated, framed, full_svd, published, says, write

import pca_cli

ROTATED = ("-k", 3, "--rotate", "varimax")


@pytest.fixture
def models(pca):
    """Save a model of each table, as a.json and b.json."""

    def save(first, second, *options, also=()):
        for name, table, own in (("a", first, ()), ("b", second, also)):
            pca("reduce", write(table, f"{name}.csv"), *options, *own, "--save-model", f"{name}.json", "-q")
        return "a.json", "b.json"

    return save


def test_congruences_and_angles_are_those_of_numpy_and_scipy(models, summarised):
    first, second = np.split(correlated(400, 8), 2)
    # The second table has its columns in another order, and in capitals.
    shuffled = framed(second).iloc[:, ::-1].rename(columns=str.upper)
    summary = summarised("compare", *models(first, shuffled, "-k", 3)).summary
    ours, theirs = full_svd(first, 3)[1], full_svd(second, 3)[1]
    assert [(each["a"], each["b"]) for each in summary["matches"]] == [(f"PC{at}",) * 2 for at in (1, 2, 3)]
    close([each["congruence"] for each in summary["matches"]], np.abs((ours * theirs).sum(axis=1)))
    close(summary["angles"], np.degrees(subspace_angles(ours.T, theirs.T))[::-1])


def test_two_groups_with_one_structure(models, summarised):
    result = summarised("compare", *models(answers(0, 400), answers(1, 300), *ROTATED))
    assert result.summary["verdict"] == "same"
    assert "have the same structure" in result.out
    assert "No mean differs by more than chance" in result.out


def test_the_item_that_moved_and_the_mean_that_rose_are_named(models, summarised):
    second = answers(1, 400, ONE_ITEM_MOVED)
    second[:, 5] += 0.6
    second[:, 7] *= 3
    files = ("--report", "report.html", "--plots", "plots")
    result = summarised("compare", *models(answers(0, 400), second, *ROTATED), *files)
    summary = result.summary
    assert summary["verdict"] == "different"
    assert [summary[part][0]["column"] for part in ("loadings", "means", "deviations")] == ["x0", "x5", "x7"]
    assert [each["column"] for each in summary["means"] if each["beyond_chance"]] == ["x5"]
    for text in (result.out, Path("report.html").read_text()):
        assert "differ by more than chance" in text
    assert "data:image/png" in Path("report.html").read_text()
    assert [path.name for path in Path("plots").iterdir()] == ["comparison.png"]


def test_components_that_changed_places_are_matched(models, summarised):
    first, second = (answers(0, 3000, simple_structure(8, each)) for each in ([0.85, 0.6], [0.6, 0.85]))
    summary = summarised("compare", *models(first, second)).summary
    assert [(each["a"], each["b"]) for each in summary["matches"]] == [("PC1", "PC2"), ("PC2", "PC1")]
    assert summary["verdict"] == "same"


def test_tied_components_are_judged_by_their_space(models, summarised):
    tied = simple_structure(12, [0.75] * 3)
    result = summarised("compare", *models(answers(0, 500, tied), answers(1, 500, tied), "-k", 3))
    assert min(each["congruence"] for each in result.summary["matches"]) < 0.9
    assert result.summary["verdict"] == "same space"


def test_components_of_noise_decide_nothing(models, summarised):
    result = summarised("compare", *models(answers(0, 200), answers(1, 200), "-k", 5))
    assert result.summary["verdict"] == "undecided"
    assert "can't tell whether that is chance" in result.out
    # No limit is known for these two, so nothing may be said of what chance gives.
    assert [each["by_chance"] for each in result.summary["matches"][3:]] == [None, None]
    assert result.summary["angle_by_chance"] is None
    assert not re.search("may be chance|differ as much|any angle|None of these", result.out)


def test_two_items_that_swap_factors_are_found_though_no_component_is_pinned_down(models, summarised):
    loadings = simple_structure(25, [0.7, 0.6, 0.55, 0.5, 0.45])
    second = answers(1, 400, loadings)
    second[:, [2, 3]] = second[:, [3, 2]]
    result = summarised("compare", *models(answers(0, 200, loadings), second, "-k", 6))
    assert result.summary["angle_by_chance"] is None
    assert (result.summary["verdict"], result.summary["spaces_differ"]) == ("different", True)
    assert "Taken as wholes, the spaces differ by more than chance" in result.out


def test_a_large_change_of_spread_is_in_the_headline(pca, models):
    first, second = answers(0, 400), answers(1, 400)
    assert "much changed" not in pca("compare", *models(first, second, *ROTATED)).out
    second[:, 4] *= 1.6 * first[:, 4].std() / second[:, 4].std()
    headline = pca("compare", *models(first, second, *ROTATED)).out.splitlines()[-1]
    assert "same structure" in headline
    assert "much changed in B for x4 (+60%); that is not tested" in headline
    few = (answers(seed, 15, simple_structure(100, [0.7])) for seed in (0, 1))
    assert "much changed" not in pca("compare", *models(*few)).out


def test_an_option_in_the_report_stays_on_one_line(pca, models):
    pca("compare", *models(answers(0, 60), answers(1, 60), *ROTATED), "--report", "report.html")
    assert '<span class="option">--rotate</span> varimax' in Path("report.html").read_text()


def test_rows_that_follow_one_another_count_as_fewer(models, summarised):
    def series(seed):
        values = answers(seed, 600)
        for row in range(1, len(values)):
            values[row] = 0.97 * values[row - 1] + 0.243 * values[row]
        return values

    result = summarised("compare", *models(series(0), series(1), "-k", 3))
    assert result.summary["verdict"] == "undecided"
    assert not any(each["beyond_chance"] for each in result.summary["means"])
    assert "Consecutive rows correlate by about 0.9" in result.out
    # Shuffled, the same rows pass for independent ones.
    shuffled = (np.random.default_rng(0).permutation(series(seed)) for seed in (0, 1))
    assert summarised("compare", *models(*shuffled, "-k", 3)).summary["verdict"] == "different"


def test_two_normal_runs_of_a_real_plant_do_not_differ(pca, summarised):
    pca("reduce", published("tep_d00.dat"), "--transpose", "-k", 5, "--save-model", "normal.json")
    normal, faulty = (
        summarised("reduce", published(name), "--no-transpose", "--recipe", "normal.json").summary["changes"]
        for name in ("tep_d00_te.dat", "tep_d01_te.dat")
    )
    assert normal["verdict"] != "different"
    assert not any(each["beyond_chance"] for each in normal["means"])
    assert any(each["beyond_chance"] for each in faulty["means"])


def test_a_matrix_beside_the_rows_that_it_came_from(pca, summarised):
    table = framed(answers(0, 300))
    table.corr().to_csv("matrix.csv")
    pca("reduce", write(table), *ROTATED, "--save-model", "rows.json")
    changes = summarised(
        "reduce", "matrix.csv", "--matrix", 300, "--recipe", "rows.json", "--save-model", "matrix.json"
    ).summary["changes"]
    close([each["congruence"] for each in changes["matches"]], [1, 1, 1])
    assert "means" not in summarised("compare", "matrix.json", "rows.json").summary
    says(pca("reduce", "matrix.csv", "--recipe", "matrix.json", status=2), "--matrix N")


@pytest.mark.parametrize(
    "options",
    [
        "--exclude kind --weights w -k 3 --rotate promax",
        "--exclude w --categorical kind -k 3",
        "--exclude w --missing impute -k 3",
        "--exclude w --scale none -k 3 --robust",
        "--exclude w --no-center -k 3",
        "--exclude w -k all",
        "--cols x0",
    ],
)
def test_other_fits_of_one_population(models, summarised, options):
    def table(seed):
        random = np.random.default_rng(seed)
        values = answers(random, 300)
        kind = np.where(values[:, 0] > 0, "high", "low")
        values[random.random(values.shape) < 0.01] = np.nan
        return framed(values).assign(w=random.lognormal(0, 0.5, 300), kind=kind)

    summary = summarised("compare", *models(table(0), table(1), *options.split())).summary
    assert summary["verdict"] != "different"
    assert not any("not judged against chance" in warning for warning in summary["warnings"])


def test_a_model_is_the_same_as_itself_in_every_format(summarised):
    for version in ("v1", "v2"):
        model = ROOT / "tests/reference" / version / "plain/model.json"
        summary = summarised("compare", model, model).summary
        close([each["congruence"] for each in summary["matches"]], [1, 1])
        close(summary["angles"], [0, 0])


def test_a_component_without_a_counterpart_is_named(pca, summarised):
    for k in (2, 3):
        pca("reduce", write(answers(k, 3000)), "-k", k, "--save-model", f"{k}.json")
    result = summarised("compare", "2.json", "3.json")
    assert len(result.summary["matches"]) == len(result.summary["angles"]) == 2
    assert "PC3 of B has no counterpart" in result.out


def test_models_that_were_fitted_differently_get_no_verdict_on_chance(models, summarised):
    values = np.exp(answers(0, 400, THREE_FACTORS)) * np.arange(1, 13)
    result = summarised("compare", *models(values, values, also=("--scale", "none")))
    says(result, "warning", "--scale none")
    assert result.summary["verdict"] == "undecided"
    assert result.summary["matches"][0]["by_chance"] is None


def test_models_with_different_columns_are_refused_with_a_fix_that_works(pca, models):
    names = models(framed(answers(0, 100)).assign(extra=np.arange(100.0) % 7), answers(1, 100)[:, :11])
    result = pca("compare", *names, status=1)
    says(result, "different columns", "x11, extra")
    fix = result.err.partition("pca reduce")[2].splitlines()[0].replace("FILE", "a.csv").replace("NEW.json", "c.json")
    pca("reduce", *shlex.split(fix))
    pca("compare", "c.json", "b.json")


def test_columns_that_a_step_chose_may_differ(models, summarised):
    first, second = (answers(seed, 30, simple_structure(200, [0.8, 0.6])) for seed in (0, 1))
    result = summarised("compare", *models(first, second, "--top", 150))
    says(result, "warning", "columns that they share")
    a, b = (pca_cli.load_model(name) for name in ("a.json", "b.json"))
    ours, theirs = (pd.Series(each.fit.loadings[0], each.columns) for each in (a, b))
    ours, theirs = ours.align(theirs, join="inner")
    close(result.summary["matches"][0]["congruence"], abs(ours @ theirs) / np.sqrt(ours @ ours * (theirs @ theirs)))


def test_bad_usage(pca, models):
    names = models(answers(0, 50), answers(1, 50))
    says(pca("compare", "a.json", status=2), "two models")
    says(pca("compare", "a.csv", "b.csv", status=1), "not a pca model", "--save-model")
    before = Path("a.json").read_bytes()
    pca("compare", *names, "--summary", "a.json", status=(1, 2))
    assert Path("a.json").read_bytes() == before


def test_names_stay_text(pca, models):
    first, second = (framed(answers(seed, 60)).rename(columns={"x0": "<b>$a$[red]"}) for seed in (0, 1))
    pca("compare", *models(first, second), "--report", "report.html")
    assert "&lt;b&gt;$a$[red]" in Path("report.html").read_text()


def test_from_python(models, summarised):
    first, second = answers(0, 200), answers(1, 200)
    expected = summarised("compare", *models(first, second, "-k", 3)).summary
    found = pca_cli.compare("a.json", pca_cli.reduce(framed(second), k=3).model, summary="python.json")
    close(found.matches["congruence"], [each["congruence"] for each in expected["matches"]])
    close(found.angles, expected["angles"])
    assert found.verdict == expected["verdict"] == json.loads(Path("python.json").read_text())["verdict"]
    assert found.plot().axes


@pytest.mark.filterwarnings("ignore:One row makes much")
def test_means_of_one_population_are_seldom_called_different():
    def model(random):
        table = framed(np.exp(answers(random, 80) / 2)).assign(w=random.lognormal(size=80))
        return pca_cli.reduce(table, weights="w", k=1).model

    random = np.random.default_rng(0)
    found = [pca_cli.compare(model(random), model(random)).summary["means"] for _ in range(30)]
    assert sum(means[0]["beyond_chance"] for means in found) <= 1


@pytest.mark.parametrize("rows", [2, 3, 5])
def test_a_few_rows_with_a_constant_and_a_repeated_column(models, summarised, rows):
    first, second = (framed(answers(seed, rows)[:, :3]).assign(same=1.0, twice=lambda t: 2 * t.x0) for seed in (0, 1))
    summary = summarised("compare", *models(first, second, "-k", "all"), "--report", "report.html").summary
    assert summary["verdict"] != "different"
    assert len(summary["matches"]) == min(rows - 1, 3)
