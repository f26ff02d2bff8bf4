"""Format 2 against its page in the manual, and format 1 against the release that wrote it."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, close, correlated, framed, says, write

import pca_cli
from pca_cli.recipe.steps.order import STEPS

VERSION_1 = ROOT / "tests/reference/v1"
RECIPES = json.loads((VERSION_1 / "recipes.json").read_text())


def same(found, expected_path, skipped=()):
    expected = pd.read_csv(expected_path)
    rows = ~expected.index.isin(skipped)
    pd.testing.assert_frame_equal(found[list(expected)][rows], expected[rows], check_dtype=False, rtol=1e-8, atol=2e-9)


@pytest.mark.parametrize("name", RECIPES)
def test_a_version_1_model_scores_as_it_did(pca, summarised, name):
    data, folder = VERSION_1 / RECIPES[name][0], VERSION_1 / name
    pca_cli.load_model(folder / "model.json").save("again.json")
    for model in (folder / "model.json", "again.json"):
        same(pca("transform", data, "-m", model, "--diagnostics").table, folder / "transform.csv")
    run = summarised("check", data, "-m", folder / "model.json", status=(0, 3))
    limits = json.loads((folder / "limits.json").read_text())
    np.testing.assert_allclose(
        *(np.array([each[key] for key in limits], float) for each in (run.summary, limits)), 1e-6
    )
    # A row with gaps now gets its distances from the cells that it has.
    with_gaps = np.flatnonzero(pd.read_csv(folder / "check.csv")["cause"].astype(str).str.contains("missing"))
    same(run.table, folder / "check.csv", with_gaps)
    if (folder / "reconstruct.csv").exists():
        rebuilt = pca("reconstruct", folder / "transform.csv", "-m", folder / "model.json").table
        assert list(rebuilt) == list(pd.read_csv(folder / "reconstruct.csv"))
        same(rebuilt, folder / "reconstruct.csv")
    assert "Recipe" in pca("show", folder / "model.json").out
    assert len(pca("show", folder / "model.json", "--table", "columns").table) == len(run.summary["columns"])


@pytest.mark.parametrize("name", [name for name in RECIPES if name != "lanczos"])
def test_a_released_command_gives_the_same_scores(pca, name):
    data, *options = RECIPES[name]
    same(pca("reduce", VERSION_1 / data, *options, "--diagnostics").table, VERSION_1 / name / "transform.csv")


@pytest.fixture
def models(pca):
    """Freshly saved models that between them use every step and every field."""
    table = framed(np.exp(correlated(60, 9))).assign(
        day=pd.date_range("2024-01-01", periods=60), kind=list("abc") * 20, slot="12:00", site=list("pqrst") * 12
    )
    write(table.assign(v=[f"[{a}, {b}]" for a, b in correlated(60, 2)]))
    write("site,region,size\np,n,1\nq,n,3\nr,s,2\ns,s,5\nt,s,9\n", "sites.csv")
    random = np.random.default_rng(0)
    counts = random.negative_binomial(5, 5 / (5 + random.lognormal(4, 1, 200)), (12, 200))
    write(framed(counts).assign(batch=list("ab") * 6), "counts.csv")
    write(table.assign(often=["Never", "Often"] * 30), "words.csv")
    recipes = [
        "--metadata sites.csv --on site --derive y=x0*size --filter x1>0 --drop-time slot=01:00-02:00 --cols x*,y "
        "--max-missing 0 --row-norm size-factors --savgol 3,1 --diff --top 6 --categorical kind --weights size "
        "--fit-on x2>0.1 --supplementary region --missing mean --rotate promax",
        "--group-by site --pivot kind --agg mean --cols x0,x1 --weights x2 --log --label site",
        "--cols v --supplementary x0 --skip-footer 1",
        "--cols x* --log --row-norm l2 --clusters 2 --quantiles 3 --supplementary kind",
        "--cols x* --row-norm clr --log-offset 1 --log-base 2",
    ]
    commands = [f"data.csv {recipe}" for recipe in recipes] + [
        "counts.csv --vst --adjust-for batch",
        "words.csv --levels Never,Often --no-center",
        "data.csv --cols x* -k cv --bootstrap 100",
    ]
    for at, command in enumerate(commands):
        pca("reduce", *command.split(), "--save-model", f"{at}.json")
    return [json.loads(Path(f"{at}.json").read_text()) for at in range(len(commands))]


def field_names(value, within=""):
    """The keys of every object, except those that are keyed by a column's name."""
    if isinstance(value, dict) and within not in (
        "date_formats",
        "kinds",
        "levels",
        "signs",
        "scales",
        "counts",
        "rivals",
    ):
        return set(value).union(*(field_names(each, name) for name, each in value.items()))
    return set().union(*map(field_names, value)) if isinstance(value, list) else set()


def test_the_manual_describes_a_freshly_saved_model(models):
    page = (ROOT / "docs/model-format.md").read_text("utf-8")
    tags = {step["step"] for model in models for step in model["steps"]}
    assert tags == {kind.__struct_config__.tag for kind in STEPS}
    assert sorted(name for name in field_names(models) | tags if f"`{name}`" not in page) == []
    top_level = re.findall(r"^\| (`.*?) \|", page.partition("## Steps")[0], re.MULTILINE)
    assert set(re.findall("`(.*?)`", " ".join(top_level))) == set(models[0])


def test_the_manuals_formula_gives_the_scores(pca):
    values = correlated(30, 4)
    scores = pca("reduce", write(values), "--whiten", "--save-model", "m.json").scores
    model = {name: np.array(value) for name, value in json.loads(Path("m.json").read_text()).items()}
    assert model["fit"].item()["whiten"]
    projected = ((values - model["origin"]) - model["offset"]) / model["scale"] @ model["components"].T
    close(projected / np.sqrt(model["eigenvalues"][:2]), scores, 1e-12)


def test_a_damaged_step_is_refused_or_harmless(pca, models):
    for at, model in enumerate(models):
        for step in model["steps"]:
            for name in list(step):
                sound = step[name]
                for wrong in ([[None]], 10**30, [10**30], [], -1):
                    step[name] = wrong
                    run = pca("show", write(json.dumps(model), "bad.json"), status=(0, 1))
                    if not run.status:
                        joined = ["--metadata", "sites.csv"] * (at == 0)
                        run = pca("transform", "data.csv", "-m", "bad.json", *joined, status=(0, 1))
                    assert run.status or wrong != [[None]], (name, wrong)
                step[name] = sound


def test_a_step_or_an_option_from_a_later_release_is_refused_by_name(pca, models):
    model = models[-1]
    later = model | {"steps": [{"step": "winsorise", "share": 0.01}, *model["steps"]]}
    says(pca("show", write(json.dumps(later), "m.json"), status=1), '"winsorise"', "Upgrade pca")
    later = model | {"read": {"comment": "#"}}
    says(pca("show", write(json.dumps(later), "m.json"), status=1), "comment", "Upgrade pca")


@pytest.mark.parametrize("field", ["positions", "columns", "shape", "learned", "eigenvalues", "read"])
@pytest.mark.parametrize("wrong", [[10**30] * 4, None, {"x": 1}])
def test_a_damaged_version_1_model(pca, field, wrong):
    model = json.loads((VERSION_1 / "plain/model.json").read_text()) | {field: wrong}
    scores = VERSION_1 / "plain/transform.csv"
    says(pca("reconstruct", scores, "-m", write(json.dumps(model), "m.json"), status=1), "m.json is damaged")
