"""--matrix gives what the rows behind a matrix would give, however the matrix is printed."""

import numpy as np
import pandas as pd
import pytest
from preparing_support import table
from support import WINE, close, fault, says, write

import pca_cli

NAMES = ["read", "spell", "add", "count"]
CORRELATIONS = np.array([[1, 0.55, 0.09, -0.1], [0.55, 1, 0.07, 0.03], [0.09, 0.07, 1, 0.71], [-0.1, 0.03, 0.71, 1]])
PRINTED = {
    "whole": ",read,spell,add,count\nread,1,.55,.09,-.1\nspell,.55,1,.07,.03\nadd,.09,.07,1,.71\ncount,-.1,.03,.71,1",
    "no labels": "read,spell,add,count\n1,.55,.09,-.1\n.55,1,.07,.03\n.09,.07,1,.71\n-.1,.03,.71,1",
    "from R": "read spell add count\nread 1 .55 .09 -.1\nspell .55 1 .07 .03\nadd .09 .07 1 .71\ncount -.1 .03 .71 1",
    "ragged": "read 1\nspell .55 1\nadd .09 .07 1\ncount -.1 .03 .71 1",
    "upper": "\tread\tspell\tadd\tcount\nread\t1\t.55\t.09\t-.1\nspell\t\t1\t.07\t.03\nadd\t\t\t1\t.71\ncount\t\t\t\t1",
    "upper, ragged": "read spell add count\n1 .55 .09 -.1\n1 .07 .03\n1 .71\n1",
    "upper, no diagonal": ",read,spell,add,count\nread,,.55,.09,-.1\nspell,,,.07,.03\nadd,,,,.71\ncount,,,,",
    "upper, no first column": ",spell,add,count\nread,.55,.09,-.1\nspell,,.07,.03\nadd,,,.71",
    "no diagonal or labels": "read,spell,add,count\n.55\n.09,.07\n-.1,.03,.71",
    "no diagonal": ",read,spell,add\nspell,.55\nadd,.09,.07\ncount,-.1,.03,.71",
    "empty first row": ",read,spell,add,count\nread,,,,\nspell,.55,,,\nadd,.09,.07,,\ncount,-.1,.03,.71,",
    "decimal commas": ";read;spell;add;count\nread;1\nspell;0,55;1\nadd;0,09;0,07;1\ncount;-0,1;0,03;0,71;1",
    "as in a paper": "Table 1\nVariable,M,SD,1,2,3\n1. read,3.1,0.5,—\n2. spell,2.2,1.5,.55**,—\n"
    "3. add,4,2,.09,.07,—\n4. count,9,1,−.10*,.03,.71**\nNote. N = 200.",
    "reliabilities": "Variable,1,2,3,4\nread,(.81)\nspell,.55,(.9)\nadd,.09,.07,(.77)\ncount,-.1,.03,.71,(.85)\n"
    "M,3,2,4,9\nSD,.5,1.5,2,1",
}


@pytest.mark.parametrize("name", ["matrix-as-data.csv", "matrix-as-data-triangle.txt"])
def test_the_stop_names_the_option_and_the_option_works(pca, summarised, name):
    says(pca("reduce", fault(name), status=1), "--matrix N")
    run = summarised("reduce", fault(name), "--matrix", 200)
    close(run.summary["variance_ratio"][0], 0.4212, 5e-5)
    assert run.out == "" and run.summary["warnings"] == []


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("style", PRINTED)
def test_every_way_to_print_a_matrix(summarised, style, suffix):
    path = write(PRINTED[style])
    if suffix == ".xlsx":
        sep = next(mark for mark in "\t;, " if mark in PRINTED[style])
        cells = pd.Series(PRINTED[style].split("\n")).str.split(sep, expand=True)
        cells.to_excel(path := "m.xlsx", index=False, header=False)
    run = summarised("reduce", path, "--matrix", 200)
    assert run.summary["columns"] == NAMES
    close(run.summary["eigenvalues"], np.linalg.eigvalsh(CORRELATIONS)[::-1])
    assert run.summary["warnings"] == []


def test_standard_deviations_give_the_covariances(summarised):
    run = summarised("reduce", write(PRINTED["as in a paper"]), "--matrix", 200, "--scale", "none")
    deviations = np.array([0.5, 1.5, 2, 1])
    close(run.summary["eigenvalues"], np.linalg.eigvalsh(CORRELATIONS * np.outer(deviations, deviations))[::-1])


@pytest.mark.parametrize(
    ("kind", "options"),
    [("corr", "-k auto --rotate oblimin"), ("cov", "-k 3 --rotate varimax"), ("cov", "--scale none --cols 1:6")],
)
def test_the_matrix_gives_the_results_of_its_rows(summarised, kind, options):
    rows, options = pd.read_csv(WINE).drop(columns="class"), [*options.split(), "--tables", "tables"]
    expected = summarised("reduce", write(rows), *options, "--convention", "prcomp").summary
    tables = {name: table(name) for name in ("variance", "loadings", "correlations", "publication")}
    getattr(rows, kind)().to_csv("matrix.csv")
    found = summarised("reduce", "matrix.csv", "--matrix", len(rows), *options).summary
    assert found.get("criteria", {}).items() <= expected.get("criteria", {}).items()
    close([found["k"], found["kmo"]], [expected["k"], expected["kmo"]])
    close(found["bartlett"]["chi2"], expected["bartlett"]["chi2"], 1e-6)
    for name, from_rows in tables.items():
        pd.testing.assert_frame_equal(table(name), from_rows, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("make", [pd.DataFrame, np.asarray, lambda values: pd.DataFrame(values, NAMES, NAMES)])
def test_from_python(make):
    result = pca_cli.reduce(make(CORRELATIONS), matrix=200)
    close(result.variance["eigenvalue"], np.linalg.eigvalsh(CORRELATIONS)[::-1])
    assert result.scores.empty


def test_numbers_as_names(summarised):
    pd.DataFrame(CORRELATIONS, [400, 410, 420, 430], [400, 410, 420, 430]).to_csv("m.csv")
    assert summarised("reduce", "m.csv", "--matrix", 50).summary["columns"] == ["400", "410", "420", "430"]


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        ("add,.09,.07", "add,.09,.70", ['line 3, column "add"', "isn't symmetric", 'line 4, column "spell" has 0.7']),
        ("add,.09,.07", "add,.09,", ['line 4, column "spell"', "missing"]),
        ("add,.09,.07", "add,.09,n.s.", ['line 4, column "spell"', '"n.s." is not a number']),
        (".71", "7.1", ['line 4, column "count"', "beyond 1"]),
        (".07,1,", ".07,0,", ['line 4, column "add"', "no variance"]),
        ("\ncount,-.1,.03,.71,1", "", ["a row that is absent", "missing"]),
        (",read,spell,", ",spell,read,", ["another across its header"]),
    ],
)
def test_a_faulty_matrix_is_refused_with_the_place(pca, old, new, phrases):
    says(pca("reduce", write(PRINTED["whole"].replace(old, new)), "--matrix", 200, status=1), *phrases)


def test_doubtful_matrices_get_a_warning(pca):
    says(pca("reduce", write("1\n.9,1\n.9,-.9,1"), "--matrix", 50), "No set of complete cases", "-0.8")
    says(pca("reduce", write(".8\n.5,.9\n.4,.3,.7"), "--matrix", 50), "read as variances")


def test_rows_are_no_matrix(pca):
    says(pca("reduce", WINE, "--matrix", 178, status=1), "178 rows and 14 columns", "leave out --matrix")
    says(pca("reduce", write(PRINTED["whole"]), "--matrix", 4, status=1), "too few cases for 4 variables")


@pytest.mark.parametrize(
    "option",
    ["-o s.csv", "-k cv", "--robust", "--log", "--clusters 3", "--quantiles 5", "--no-center", "--weights add"],
)
def test_what_needs_rows_is_refused(pca, option):
    says(pca("reduce", write(PRINTED["whole"]), "--matrix", 200, *option.split(), status=2), "needs rows")


def test_its_model_can_be_shown_and_aligned_with_but_scores_nothing(pca):
    pca("reduce", write(PRINTED["whole"]), "--matrix", 200, "--save-model", "m.json", "--positive", "read")
    shown = pca("show", "m.json", "--table", "columns").table
    assert list(shown["column"]) == NAMES and (shown["rows"] == 200).all() and shown["mean"].isna().all()
    says(pca("reduce", "data.csv", "--matrix", 200, "--align", "m.json"), "changed sign")
    rows = write("read,spell,add,count,PC1,PC2\n1,2,3,4,0,1\n", "rows.csv")
    for command in ("transform", "check", "reconstruct"):
        says(pca(command, rows, "-m", "m.json", status=1), "--matrix", "means")
