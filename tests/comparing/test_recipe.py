"""pca reduce --recipe: fitting anew with a model's options."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from populations import ONE_ITEM_MOVED, answers, simple_structure
from support import ROOT, close, framed, process, says, write

import pca_cli

REFERENCE = ROOT / "tests/reference"
OLD_RECIPES = {
    f"{version}/{name}": arguments
    for version in ("v1", "v2")
    for name, arguments in json.loads((REFERENCE / version / "recipes.json").read_text()).items()
}


def month(seed):
    random = np.random.default_rng(seed)
    table = framed(np.round(np.exp(3 + answers(random, 120))))
    words = np.array(["Never", "Often", "Always"])
    return table.assign(
        shop=random.choice(list("abcdefgh"), 120),
        often=words[random.integers(3, size=120)],
        w=random.uniform(1, 3, 120),
    )


def same_up_to_signs(found, expected):
    assert list(found) == list(expected)
    for name in expected:
        if name[:2] in ("PC", "RC"):
            close(found[name].abs(), expected[name].abs(), within=1e-7)


@pytest.mark.parametrize(
    "options",
    [
        "--exclude w --log-base 2 --log-offset 3 --top 8 --scale pareto -k 3 --whiten --convention prcomp",
        "--cols x0:x8 --derive 'ratio = x9 / w' --supplementary ratio --filter 'w > 1.2' --label shop --variance 60%",
        "--weights w --categorical often --fit-on \"shop != 'a'\" --missing mean --max-missing 0.2 -k auto",
        "--cols x0:x11 --row-norm clr --log-offset 0.5 --log-base 10 --savgol 5,2",
        "--cols x0:x11 --group-by shop --agg mean --agg x3=max --exclude x4",
        "--cols x0 --group-by shop --pivot often --agg count",
        "--exclude w --diff --robust",
        "--exclude w --vst --adjust-for shop --scale none",
        "--exclude w --levels Never,Often,Always",
        "--exclude w --no-center --row-norm hellinger",
        "--exclude w --log -k 3 --clusters 3 --quantiles 4 --bootstrap 100",
        "--exclude w --log -k cv --clusters auto",
    ],
)
def test_a_refit_is_the_run_with_the_options_typed_again(pca, options):
    options, earlier, later = shlex.split(options), write(month(0), "may.csv"), write(month(1), "june.csv")
    pca("reduce", earlier, *options, "--save-model", "may.json")
    typed = pca("reduce", later, *options, "--align", "may.json", "--save-model", "typed.json")
    refitted = pca("reduce", later, "--recipe", "may.json", "--save-model", "june.json")
    assert refitted.out == typed.out
    assert json.loads(Path("june.json").read_text()) == json.loads(Path("typed.json").read_text())


@pytest.mark.parametrize("name", OLD_RECIPES)
def test_an_old_model_refitted_on_its_own_file_gives_its_scores(pca, monkeypatch, name):
    monkeypatch.chdir((REFERENCE / name).parent)
    data, *options = OLD_RECIPES[name]
    joined = options[options.index("--metadata") :][:2] if "--metadata" in options else []
    model = REFERENCE / name / "model.json"
    found, expected = (
        pca(*each, data, *joined).table for each in (("reduce", "--recipe", model), ("transform", "-m", model))
    )
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, atol=1e-5)


@pytest.mark.parametrize(
    ("saved", "given", "typed"),
    [
        ("--scale none -k 3", "--scale standard", "-k 3"),
        ("-k 3", "--variance 50%", "--variance 50%"),
        ("--variance 50%", "-k 2", "-k 2"),
        ("--filter 'w > 2'", "--filter 'w < 2'", "--filter 'w < 2'"),
        ("--log", "--vst", "--vst"),
        ("--vst", "--log", "--log"),
        ("--log", "--row-norm clr", "--row-norm clr"),
        ("--log", "--no-center", "--log --no-center"),
        ("--weights w", "--weights none", ""),
        ("", "--exclude x3", "--exclude x3"),
        ("", "--supplementary x3", "--supplementary x3"),
        ("", "--positive x1", "--positive x1"),
    ],
)
def test_given_options_replace_the_models(pca, saved, given, typed):
    data, columns = write(month(0)), ("--cols", "x0:x11")
    pca("reduce", data, *columns, *shlex.split(saved), "--save-model", "model.json")
    found = pca("reduce", data, "--recipe", "model.json", *shlex.split(given))
    same_up_to_signs(found.table, pca("reduce", data, *columns, *shlex.split(typed)).table)


def test_the_run_and_its_report_say_what_changed(pca, summarised):
    pca("reduce", write(answers(0, 400)), "-k", 3, "--rotate", "varimax", "--save-model", "may.json")
    later = answers(1, 400, ONE_ITEM_MOVED)
    later[:, 5] += 1
    result = summarised("reduce", write(later), "--recipe", "may.json", "--report", "report.html")
    says(result, "-k 3", "--rotate varimax", "warning: ")
    for text in (result.err, Path("report.html").read_text()):
        assert "differ by more than chance" in text
        assert "Only the mean of x5" in text
    assert result.summary["changes"]["loadings"][0]["column"] == "x0"


def test_a_month_like_the_last_gets_no_warning_and_the_same_signs(pca):
    pca("reduce", write(-answers(0, 300)), "-k", 3, "--rotate", "varimax", "--save-model", "may.json")
    assert pca("reduce", write(answers(1, 300)), "--recipe", "may.json", "--save-model", "june.json", "-q").err == ""
    may, june = (pca_cli.load_model(name).fit.directions for name in ("may.json", "june.json"))
    assert (may * june).sum(axis=1).min() > 0.95


def test_a_refit_that_rotates_fewer_components(pca):
    # The first two factors are so alike that they merge, and the weakest moves up from the third place.
    loadings = simple_structure(12, [0.7, 0.7, 0.7])
    loadings[:2] += 0.35 * loadings[1::-1]
    data = write(answers(0, 2000, loadings * [[1.1], [1.1], [0.95]]))
    pca("reduce", data, "-k", 3, "--rotate", "varimax", "--save-model", "three.json")
    result = pca("reduce", data, "--recipe", "three.json", "-k", 2)
    says(result, "2 components of this fit lies inside that of the 3", "not estimated")
    assert re.search(r"RC3 \(.*\) +RC[12] \(", result.err)
    assert not re.search("changed places|same space|shown to be", result.err)


def test_the_refit_of_an_old_pivot_counts_as_fitted_alike(pca):
    model = REFERENCE / "v2/pivot_with_gaps/model.json"
    result = pca("reduce", REFERENCE / "v2/sales.csv", "--recipe", model)
    says(result, "--agg sum")
    assert "not fitted alike" not in result.err


def test_the_model_can_be_replaced_by_its_refit(pca):
    pca("reduce", write(answers(0, 50)), "--save-model", "model.json")
    pca("reduce", write(answers(1, 70)), "--recipe", "model.json", "--save-model", "model.json")
    assert pca_cli.load_model("model.json").fit.rows == 70
    pca("reduce", "data.csv", "--recipe", "model.json", "-o", "model.json", status=(1, 2))


def test_a_file_with_other_columns(pca):
    pca("reduce", write(month(0)), "--exclude", "w", "--label", "shop", "--save-model", "may.json")
    later = write(month(1).drop(columns=["x2", "shop"]).assign(new=np.arange(120.0) % 7))
    says(pca("reduce", later, "--recipe", "may.json", status=1), "x2", "--exclude x2")
    result = pca("reduce", later, "--recipe", "may.json", "--exclude", "x2")
    assert {"new", "w"} <= set(result.table)
    says(result, "shop", "columns that they share")


def test_names_are_not_read_as_patterns_or_lists(pca):
    table = framed(answers(0, 40)[:, :6]).set_axis(["a*", "ab", "b,c", "2", "d:e", "f"], axis=1)
    first = pca("reduce", write(table), "--exclude", "ab", "--save-model", "model.json")
    assert pca("reduce", "data.csv", "--recipe", "model.json").out == first.out


def test_the_reading_options_carry_on_from_refit_to_refit(pca):
    def saved(seed):
        text = (
            framed(answers(seed, 30) * 10)
            .round(3)
            .rename(columns={"x0": "año"})
            .to_csv(sep=";", decimal=",", index=False)
        )
        return write((text + "Total" + ";1" * 11 + "\n").encode("latin-1"))

    options = ("--encoding", "latin-1", "--decimal", ",", "--skip-footer", 1)
    pca("reduce", saved(0), *options, "--save-model", "model.json")
    for seed in (1, 2):
        found = pca("reduce", saved(seed), "--recipe", "model.json", "--save-model", "model.json")
        same_up_to_signs(found.table, pca("reduce", "data.csv", *options).table)


def test_from_python():
    earlier = pca_cli.reduce(month(0), exclude="w", log=True, k=3).model
    refitted = pca_cli.reduce(month(1), recipe=earlier, k=2)
    same_up_to_signs(refitted.scores, pca_cli.reduce(month(1), exclude="w", log=True).scores)
    assert len(refitted.summary["changes"]["matches"]) == 2


def test_a_refit_from_a_pipe_in_small_blocks(pca, blocks_of):
    pca("reduce", write(month(0)), "--exclude", "w", "--log", "--save-model", "may.json")
    expected = pca("reduce", write(month(1)), "--recipe", "may.json")
    piped = process("reduce", "--recipe", "may.json", input=Path("data.csv").read_bytes())
    assert piped.stdout.decode() == expected.out
    blocks_of(2000)
    same_up_to_signs(pca("reduce", "data.csv", "--recipe", "may.json").table, expected.table)
