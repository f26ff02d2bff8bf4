"""Saving a fit with its recipe, and using it again."""

import json
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import RAIL, RAIL_DAY, RAIL_PIVOT, ROOT, WINE, close, correlated, framed, says, write


def sales():
    random = np.random.default_rng(0)
    table = pd.DataFrame(np.exp(correlated(120, 3) / 2), columns=["précio", "units", "cost"])
    table = table.assign(shop=random.choice(list("abcdefg"), 120), slot=random.choice(["8:00", "12:30", "19:00"], 120))
    table.loc[[5, 60], "units"] = np.nan
    return table


RECIPES = {
    "plain": [],
    "derived": ["--derive", "margin = précio - cost", "--derive", "m2 = margin ** 2"],
    "filtered": ["--filter", "shop != 'a'", "--drop-time", "slot=12:00-13:00"],
    "grouped": ["--group-by", "shop,slot", "--agg", "mean", "--agg", "cost=max"],
    "pivoted": ["--group-by", "shop", "--pivot", "slot", "--exclude", "cost_8:00"],
    "mean-filled": ["--missing", "mean"],
    "dropped": ["--missing", "drop"],
    "whitened": ["--whiten", "-k", 3, "--convention", "prcomp", "--prefix", "PC"],
    "normalised": ["--row-norm", "sum", "--log", "--scale", "pareto"],
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_transform_repeats_reduce(pca, recipe):
    table = sales()
    fitted = pca("reduce", write(table), *RECIPES[recipe], "--save-model", "m.json")
    assert pca("transform", "data.csv", "-m", "m.json").out == fitted.out
    other = (
        table.iloc[:, ::-1].rename(columns=lambda name: unicodedata.normalize("NFD", name.upper())).assign(extra=1.5)
    )
    close(pca("transform", write(other, sep=";", decimal=","), "-m", "m.json").scores, fitted.scores, 1e-12)


def test_one_row_is_settled_by_the_training_file(pca):
    training = 'when,a,b\n25/03/2024,"1,234.5",1\n03/04/2024,"1,234",5\n04/04/2024,7,2\n'
    fitted = pca("reduce", write(training), "--derive", "m = month(when)", "--save-model", "m.json")
    close(
        pca("transform", write('when,a,b\n03/04/2024,"1,234",5\n'), "-m", "m.json").scores,
        fitted.scores[[1]],
        1e-12,
    )


def test_a_file_without_a_header(pca):
    values = correlated(30, 3)
    fitted = pca("reduce", write(values, header=False), "--save-model", "m.json")
    close(pca("transform", write(values[:1], header=False), "-m", "m.json").scores, fitted.scores[:1], 1e-12)
    assert pca("transform", write("1,2,3\n"), "-m", "m.json").scores.shape == (1, 2)
    says(
        pca("transform", write(correlated(5, 4), header=False), "-m", "m.json", status=1),
        "4 columns",
        "had 3",
    )


def test_saved_options_and_filters(pca):
    day = pca("reduce", RAIL, "--encoding", "latin-1", *RAIL_DAY, "--save-model", "m.json")
    assert pca("transform", RAIL, "-m", "m.json").out == day.out
    assert pca("transform", write(RAIL.read_text("latin-1")), "-m", "m.json", "--encoding", "utf-8").out == day.out
    assert len(pca("transform", RAIL, "-m", "m.json", "--filter", "MINUTOS < 600").table) == 12
    assert len(pca("transform", RAIL, "-m", "m.json", "--no-filter").table) == 48


def test_pivot_values_that_are_new_or_absent(pca):
    pca("reduce", RAIL, "--encoding", "latin-1", *RAIL_PIVOT, "--save-model", "m.json")
    run = pca("transform", RAIL, "-m", "m.json", "--no-filter", "--filter", "MINUTOS != 600", "--keep", "all", "-q")
    says(run, "never saw", "96 rows", "30, 60", "lacks values", "600")
    assert (run.table["600"] == 0).all()
    assert "30" not in run.table


@pytest.mark.parametrize("options", [[], ["--whiten"], ["--log"], ["--scale", "none"]])
def test_reconstruct_returns_the_input(pca, options):
    table = sales().dropna()[["précio", "shop", "units", "cost", "slot"]].assign(size="1,5")
    path = write(("Ventas\n\n" + table.to_csv(index=False, sep=";", decimal=",")).encode("latin-1"))
    pca(
        "reduce",
        path,
        "--encoding",
        "latin-1",
        "--exclude",
        "size",
        "-k",
        "all",
        *options,
        "--save-model",
        "m.json",
    )
    scores = write(pca("transform", path, "-m", "m.json").out, "scores.csv")
    pd.testing.assert_frame_equal(
        pca("reconstruct", scores, "-m", "m.json").table, table.reset_index(drop=True), rtol=1e-10
    )


def test_reconstruct_says_what_it_cannot_undo(pca):
    pca("reduce", write(sales()), "--row-norm", "l2", "--save-model", "m.json", "-o", "scores.csv")
    run = pca("reconstruct", "scores.csv", "-m", "m.json", "-q")
    says(run, "can't be undone")
    assert run.table.iloc[5, :3].isna().all()


def test_a_version_1_file_opens(pca):
    model = ROOT / "tests/reference/model_v1.json"
    run = pca("transform", RAIL, "-m", model, "--diagnostics")
    expected = pd.read_csv(model.with_name("model_v1_scores.csv"))
    pd.testing.assert_frame_equal(run.table, expected, rtol=1e-9)
    assert len(pca("check", RAIL, "-m", model).table) == len(expected)


def test_show(pca):
    pca("reduce", RAIL, "--encoding", "latin-1", *RAIL_DAY, "--save-model", "m.json")
    text = pca("show", "m.json").out
    for phrase in (
        "latin-1",
        "MINUTOS = minutes(TRAMO_HORARIO)",
        "00:30-04:30",
        "40 rows",
        "eigenvalue",
        "+0.7071",
    ):
        assert phrase in text


@pytest.fixture
def model(pca):
    pca("reduce", WINE, "--label", "class", "--save-model", "m.json")
    return json.loads(Path("m.json").read_text())


def test_unusable_models(pca, model):
    text = Path("m.json").read_text()
    for content, phrase in (
        (text[: len(text) // 2], "damaged or cut short"),
        ("[" * 100_000 + "{", "not a pca model"),
        ("", "not a pca model"),
        (json.dumps(model | {"version": 4}), "Upgrade pca"),
        (json.dumps(model | {"components": (np.array(model["components"]) * 2).tolist()}), "damaged"),
    ):
        says(pca("transform", WINE, "-m", write(content, "bad.json"), status=1), "bad.json", phrase)
    says(
        pca("transform", write(pd.read_csv(WINE).drop(columns="hue")), "-m", "m.json", status=1),
        'no column "hue"',
    )


def test_any_field_of_the_wrong_kind_is_an_error(pca, model):
    places = [(model, name) for name in model if name != "written_by"]
    places += [
        (model[part], name) for part in ("read", "detected", "fit", "calibration", "statistics") for name in model[part]
    ]
    for holder, name in places:
        sound, holder[name] = holder[name], [[None]]
        says(pca("show", write(json.dumps(model), "bad.json"), status=1), "bad.json is")
        # An option that is absent wasn't given, and only a --no-center model needs its mean.
        if holder is model and name != "unsubtracted_mean":
            del holder[name]
            says(pca("show", write(json.dumps(model), "bad.json"), status=1), "bad.json is")
        holder[name] = sound


def test_a_models_expressions_get_the_same_allow_list(pca, model):
    model["steps"].insert(0, {"step": "filter", "conditions": ["open('made', 'w')"]})
    says(pca("transform", WINE, "-m", write(json.dumps(model), "m.json"), status=2), "no function")
    assert not Path("made").exists()


def test_a_model_holds_no_rows_and_does_not_grow(pca):
    sizes = []
    for rows in (2_000, 20_000):
        pca("reduce", write(framed(correlated(rows, 4)).assign(who="secret")), "--save-model", "m.json")
        assert "secret" not in Path("m.json").read_text()
        sizes.append(Path("m.json").stat().st_size)
    assert sizes[1] < 1.2 * sizes[0]


@pytest.mark.parametrize("options", [["-k", 1], ["-k", 1, "--out-decimal", ","], ["--diagnostics"]])
def test_reconstruct_keeps_incomplete_rows_in_their_places(pca, options):
    path = write("a,A,c\n,2,3\n2,1,5\n4,,4\n7,1,2\n5,9,1\n")
    pca("reduce", path, *options, "--save-model", "m.json", "-o", "s.csv")
    rebuilt = pca("reconstruct", "s.csv", "-m", "m.json").table
    assert list(rebuilt)[:3] == ["a", "A", "c"]
    assert list(rebuilt["c"].isna()) == [True, False, True, False, False]


def test_na_adds_to_the_saved_marks(pca):
    pca("reduce", write("a,b\n1,2\n3,1\n9,9\n"), "--na", "-999", "--save-model", "m.json")
    path = write("a,b\n-999,2\nx,1\n")
    assert "--exclude" not in pca("transform", path, "-m", "m.json", status=1).err
    assert np.isnan(pca("transform", path, "-m", "m.json", "--na", "x", "--missing", "skip").scores).all()
