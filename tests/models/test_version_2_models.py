"""Models that release 0.2.0 saved, against the outputs that it gave for them."""

import json

import numpy as np
import pandas as pd
import pytest
from support import ROOT

import pca_cli

VERSION_2 = ROOT / "tests/reference/v2"
RECIPES = json.loads((VERSION_2 / "recipes.json").read_text())


def same(found, name, output):
    expected = pd.read_csv(VERSION_2 / name / f"{output}.csv")
    if "embedding" in expected:  # vectors of 32-bit floats, written as text
        vectors = (np.array([json.loads(cell) for cell in table.pop("embedding")]) for table in (found, expected))
        np.testing.assert_allclose(*vectors, atol=1e-6)
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, rtol=1e-8, atol=2e-9)


@pytest.mark.parametrize("name", RECIPES)
def test_a_version_2_model_scores_as_it_did(pca, monkeypatch, tmp_path, name):
    monkeypatch.chdir(VERSION_2)
    (data, *options), model, summary = RECIPES[name], f"{name}/model.json", tmp_path / "summary.json"
    joined = options[options.index("--metadata") :][:2] if "--metadata" in options else []
    pca_cli.load_model(model).save(tmp_path / "again.json")
    for each in (model, tmp_path / "again.json"):
        same(pca("transform", data, *joined, "-m", each, "--diagnostics").table, name, "transform")

    same(pca("check", data, *joined, "-m", model, "--summary", summary, status=(0, 3)).table, name, "check")
    limits, found = json.loads((VERSION_2 / name / "limits.json").read_text()), json.loads(summary.read_text())
    np.testing.assert_allclose(*(np.array([each[key] for key in limits], float) for each in (found, limits)), 1e-6)

    rebuilt = pca("reconstruct", f"{name}/transform.csv", "-m", model).table
    assert list(rebuilt) == list(pd.read_csv(f"{name}/reconstruct.csv"))
    same(rebuilt, name, "reconstruct")
    assert "Recipe" in pca("show", model).out


@pytest.mark.parametrize("table", ["columns", "supplementary", "centroids"])
def test_a_version_2_model_keeps_its_tables(pca, table):
    pca_cli.load_model(VERSION_2 / "supplementary/model.json").save("again.json")
    same(pca("show", "again.json", "--table", table).table, "supplementary", table)
