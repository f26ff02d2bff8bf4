"""What a run says of a table that needs care, and that the fix it prints works."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, framed, full_svd, process, says, write

import pca_cli

VALUES = correlated(40, 12)
TABLE = framed(VALUES)
NAMES = [f"s{at}" for at in range(40)]
NAMED = TABLE.set_axis(NAMES).reset_index(names="name")
SHEET = pd.DataFrame({"name": NAMES, "group": list("abcd") * 10, "lanes": np.arange(40) % 7, "reads": range(0, 80, 2)})


def fix_in(run, option):
    return option, shlex.split(re.search(rf"{option} (\S+?)[.,]?(?:\s|$)", run.err.splitlines()[-1])[1])[0]


@pytest.mark.parametrize("step", [("--savgol", "5,2"), ("--row-norm", "snv"), ("--row-norm", "msc")])
@pytest.mark.parametrize("name", ["x_{:03}", "4{:02}", "4{:02},5"])
def test_other_columns_are_not_mixed_into_a_spectrum(pca, step, name):
    spectrum = TABLE.set_axis(list(map(name.format, range(12))), axis=1)
    path = write(spectrum.assign(water=VALUES[::-1, 0], fat=VALUES[::-1, 1]))
    run = pca("reduce", path, *step, "--header", status=1)
    says(run, "water, fat")
    expected = pca("reduce", write(spectrum, "alone.csv"), *step, "--header").scores
    close(pca("reduce", path, *step, "--header", *fix_in(run, "--cols")).scores, expected)
    pca("reduce", path, *step, "--header", "--cols", "*")


def test_joined_columns_that_nobody_asked_for(pca):
    sheet = write(SHEET.assign(reads=[*range(0, 78, 2), "5 (x2)"]), "sheet.csv")
    joined = ("reduce", write(NAMED), "--metadata", sheet)
    close(pca(*joined, "--save-model", "model.json").scores, full_svd(VALUES)[2])
    close(pca(*joined, "--group-by", "group").scores, full_svd(TABLE.groupby(SHEET["group"]).sum().to_numpy())[2])
    says(pca(*joined, "--cols", "x0,reads", status=1), "5 (x2)")
    assert "joined" not in pca("transform", "data.csv", "-m", "model.json").err


def test_keys_that_name_the_columns(pca):
    path = write(TABLE.set_axis(NAMES).T.reset_index(names="gene"))
    says(pca("reduce", path, "--metadata", write(SHEET, "sheet.csv"), status=1), "add --transpose")
    close(pca("reduce", path, "--metadata", "sheet.csv", "--transpose").scores, full_svd(VALUES)[2])


def test_positive_on_a_categorical_column(pca):
    fit = ("reduce", write(TABLE.assign(kind=SHEET["group"])), "--categorical", "kind")
    says(pca(*fit, *fix_in(pca(*fit, "--positive", "kind", status=1), "--positive")), "rises with kind=a")


def test_the_weights_of_groups(pca):
    path = write(TABLE.assign(group=list("aaabbcde") * 5, people=SHEET["lanes"] + 1))
    grouped = ("reduce", path, "--group-by", "group", "--agg", "mean")
    says(pca(*grouped, "--weights", "people"), "the mean of its rows' people", "--agg people=sum")
    says(pca(*grouped, "--derive", "n = 1", "--agg", "n=sum", "--weights", "n"), "the sum of its rows' n")


@pytest.mark.parametrize("options", [(), ("--diff",), ("--row-norm", "snv")])
def test_gaps_in_a_few_columns(pca, options):
    path = write(TABLE.assign(x0=TABLE["x0"][:20], x1=TABLE["x1"][20:]))
    run = pca("reduce", path, *options, status=1)
    assert "skip" not in run.err
    assert ("impute" in run.err) == ("snv" not in options)
    says(pca("reduce", path, *options, *fix_in(run, "--max-missing")), "10 used")


def test_limits_under_clr():
    table = np.exp(TABLE).astype(str)
    table.iloc[:5, 0] = "<0.1"
    with pytest.warns(pca_cli.PcaWarning, match="below_limit=0.5"):
        pca_cli.PCA(row_norm="clr", below_limit="missing").fit(table)
    assert np.isfinite(pca_cli.PCA(row_norm="clr", below_limit=0.5).fit_transform(table)).all()


@pytest.mark.parametrize("name", ["t.parquet", "t.feather", "t.npy", "t.csv"])
def test_a_piped_file_is_known_by_its_start(name):
    table = TABLE.rename(columns={"x0": "PAR1"})
    savers = {"t.parquet": table.to_parquet, "t.feather": table.to_feather, "t.csv": lambda name: write(table, name)}
    savers.get(name, lambda name: np.save(name, VALUES))(name)
    run = process("reduce", "-o", "out.csv", input=Path(name).read_bytes())
    assert run.returncode == 0, run.stderr
    close(pd.read_csv("out.csv"), full_svd(VALUES)[2])
