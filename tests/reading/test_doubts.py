"""What only the later rows, a second file or a file's labels can show about a column."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support import close, correlated, fault, framed, full_svd, says, write

VALUES = correlated(600, 3).round(3)


@pytest.mark.parametrize("start", [["ND"], ["ND", "<0.5", "BDL", "<0.2"]], ids=["one", "several"])
@pytest.mark.parametrize("options", [(), ("--keep", "none"), ("--group-by", "site")], ids=["kept", "unkept", "grouped"])
def test_numbers_after_a_start_of_marks(pca, blocks_of, start, options):
    blocks_of(2000)
    table = framed(VALUES).assign(site=[f"s{at % 9}" for at in range(600)])
    path = write(table.assign(lead=[*np.resize(start, 400), *np.abs(VALUES[400:, 0])]), lineterminator="\n")
    says(pca("reduce", path, "-q", *options), "In lead,", "other rows hold numbers")
    assert "lead" not in pca("reduce", path, "-q", "--exclude", "lead", *options).err


def test_a_sorted_column_of_words_raises_no_doubt(pca, blocks_of):
    blocks_of(2000)
    assert not pca("reduce", write(framed(VALUES).assign(kind=np.repeat(["a", "b", "4x4"], 200))), "-q").err


@pytest.mark.parametrize("role", ["--group-by", "--label", "--categorical"])
def test_the_key_of_namibia(pca, blocks_of, role):
    blocks_of(2000)
    table = framed(VALUES).assign(country=np.repeat(["AO", "BW", "MZ", "NA"], 150))
    assert "Namibia" not in pca("reduce", write(table), role, "country").err
    table.iloc[3, 0] = np.nan
    text = table.to_csv(index=False, na_rep="NA", lineterminator="\n")
    says(pca("reduce", write(text), role, "country", "-q"), "In country, NA counts as missing")
    assert "Namibia" not in pca("reduce", "data.csv", role, "country", "--na", "NA").err
    run = pca("reduce", write(text.replace(",NA\n", ',"NA"\n')), role, "country")
    assert "Namibia" not in run.err


def test_na_among_words_is_simply_missing(pca):
    table = framed(VALUES).assign(sex=np.resize(["male", "female", None], 600))
    table.iloc[3, 0] = np.nan
    assert not pca("reduce", write(table, na_rep="NA"), "--label", "sex", "--missing", "drop", "-q").err


def test_a_model_with_two_columns_of_one_name(pca):
    path = write(pd.DataFrame(VALUES, columns=["a", "temp", "temp"]))
    assert not pca("reduce", path, "-q").err
    says(pca("reduce", path, "-q", "--save-model", "m.json"), "In temp, several columns have one name")
    says(pca("transform", path, "-q", "-m", "m.json"), "In temp, several columns have one name")
    path = write(pd.DataFrame(VALUES, columns=["a", "temp", "temp_2"]))
    assert (
        "one name" not in pca("reduce", path, "--save-model", "m.json").err + pca("transform", path, "-m", "m.json").err
    )


def test_declared_weights(summarised):
    path = fault("spss-weight-by.sav")
    run = summarised("reduce", path)
    close(run.summary["variance_ratio"][0], 0.7607, 5e-5)
    says(run, "the rows are weighted by wt", "--weights none")
    for options in (("--cols", "v1:v4"), ("--cols", "v1:"), ("--weights", "wt")):
        close(summarised("reduce", path, *options).scores, run.scores)
    values = pyreadstat.read_sav(str(path))[0].drop(columns="wt").to_numpy()
    close(summarised("reduce", path, "--weights", "none").scores, full_svd(values)[2])
    grouped = ("reduce", path, "-q", "--derive", "g = round(v1)", "--group-by", "g")
    says(summarised(*grouped), "--weights wt", "--weights none")
    assert "--weights none" not in summarised(*grouped, "--weights", "none").err


def test_a_code_labelled_as_no_answer(summarised):
    path = fault("labelled-dont-know.sav")
    says(summarised("reduce", path, "-q"), "item1", "Don't know", "--na 6")
    run = summarised("reduce", path, "--na", 6)
    close(run.summary["variance_ratio"][0], 0.6951, 5e-5)
    assert "Don't know" not in run.err


def test_labelled_codes_without_an_order(summarised):
    path = fault("labelled-nominal-fitted.dta")
    says(summarised("reduce", path, "-q"), "Fitted: zone", '1 "Coast"', "--exclude zone")
    run = summarised("reduce", path, "--exclude", "zone")
    close(run.summary["variance_ratio"][0], 0.7943, 5e-5)
    assert set(run.cells["zone"]) == {"Coast", "Hills", "Plain", "Islands"}


def test_nominal_places_are_left_out_and_nominal_ratings_are_not(summarised):
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 4, (60, 5)), columns=["q1", "q2", "q3", "often", "zone"])
    labels = {name: {1: "nie", 2: "manchmal", 3: "immer"} for name in ("q1", "q2", "q3")}
    labels |= {"often": {1: "Never", 2: "Sometimes", 3: "Often"}, "zone": {1: "Coast", 2: "Hills", 3: "Plain"}}
    pyreadstat.write_sav(table, "s.sav", variable_value_labels=labels, variable_measure=dict.fromkeys(table, "nominal"))
    run = summarised("reduce", "s.sav", "-q")
    assert run.summary["left_out"] == {"zone": "categories"}
    assert not run.err


def test_a_coded_column_as_a_supplementary_category(pca):
    table = framed(VALUES).assign(education=np.resize([1, 2, 3, 4, 5], 600))
    both = ("--supplementary", "education", "--categorical", "education")
    close(pca("reduce", write(table), *both, "--save-model", "m.json").scores, full_svd(VALUES)[2])
    centroids = pca("show", "m.json", "--table", "centroids").table
    means = pd.Series(full_svd(VALUES)[2][:, 0]).groupby(table["education"]).mean()
    close(centroids.query("component == 'PC1'")["mean"], means, 1e-6)
