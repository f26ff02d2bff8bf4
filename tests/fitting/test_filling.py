"""What is said of cells that were filled in, or that gave only a limit."""

import numpy as np
import pandas as pd
import pytest
from support import correlated, fault, framed, says, write

TABLE = framed(correlated(200, 6)).round(3).assign(name=[f"town {at}" for at in range(200)])
NUMBERS = [f"x{at}" for at in range(6)]


@pytest.mark.parametrize("rule", ["mean", "impute"])
def test_a_category_alone_earns_no_score(pca, rule):
    table = TABLE.assign(kind=list("ab") * 100)
    table.loc[5, NUMBERS] = np.nan
    run = pca("reduce", write(table), "--categorical", "kind", "--missing", rule, "--save-model", "m.json")
    for each in (run, pca("transform", "data.csv", "-m", "m.json")):
        assert np.flatnonzero(np.isnan(each.scores).any(axis=1)).tolist() == [5]
        says(each, "1 of 200 rows have no numbers")


def test_a_row_that_keeps_most_of_its_categories_is_scored(pca):
    table = TABLE[["x0"]].assign(a=list("ab") * 100, b=list("cdef") * 50, c=list("ghijk") * 40)
    table.loc[5, "x0"] = np.nan
    assert np.isfinite(pca("reduce", write(table), "--categorical", "a,b,c", "--missing", "mean").scores).all()


@pytest.mark.parametrize(("rule", "size"), [("mean", None), ("impute", 700)])
def test_rows_and_columns_that_are_over_half_filled_in_are_named(pca, blocks_of, rule, size):
    blocks_of(size)
    table = TABLE.copy()
    table.loc[8, NUMBERS[:3]] = table.loc[100:, "x5"] = np.nan
    assert not pca("reduce", write(table), "--missing", rule, "-q").err
    table.loc[[8, 90], NUMBERS[:4]] = table.loc[99, "x5"] = np.nan
    run = pca("reduce", write(table), "--missing", rule, "-q", "--save-model", "m.json")
    for each in (run, pca("transform", "data.csv", "-m", "m.json", "-q")):
        says(each, "2 rows", "town 8 (line 10); town 90 (line 92)", "1 column: x5 (101 of 200)")
    assert not pca("transform", write(table[-3:]), "-m", "m.json", "-q").err


@pytest.mark.parametrize("size", [None, 700])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_filled_value_far_outside_its_range_is_named(pca, blocks_of, size, sign):
    blocks_of(size)
    table = framed(correlated(200, 6, rank=1, noise=0.05)).round(3)
    pca("reduce", write(table), "-k", 1, "--missing", "impute", "--save-model", "m.json")
    table.loc[120] *= sign * 9 / (table["x1"][120] / table["x1"].std())
    table.loc[120, "x1"] = np.nan
    for command in (("reduce", "-k", 1, "--missing", "impute"), ("transform", "-m", "m.json")):
        says(pca(*command, write(table), "-q"), "far outside the range of x1.", 'line 122, column "x1"')


@pytest.mark.parametrize("size", [None, 700])
def test_censored_cells_are_counted(pca, blocks_of, size):
    blocks_of(size)
    table = TABLE.astype(str)
    table.loc[10:, "x1"], table.loc[:6, "x4"] = "<0.5", ">4"
    command = ("reduce", write(table), "--below-limit", 0.5)
    run = pca(*command, "--tables", "tables")
    says(run, "197 cells gave only a limit, in 200 rows: x1 (190), x4 (7)", "give only a limit for x1 (190).")
    assert pd.read_csv("tables/columns.csv")["censored"].tolist() == [0, 190, 0, 0, 7, 0]
    assert not pca(*command, "--exclude", "x1", "-q").err
    says(pca(*command, "--filter", "name != 'town 0'"), "in 199 rows: x1 (190), x4 (6)")


def test_a_wide_table_with_many_gappy_columns_is_offered_its_complete_ones(pca):
    command = ("reduce", fault("no-max-missing-hint.tsv"), "--transpose")
    says(pca(*command, status=1), "12 complete columns, of 60, with --max-missing 0")
    says(pca(*command, "--max-missing", 0), "12 used")


@pytest.mark.parametrize("size", [None, 700])
def test_the_message_about_a_missing_value_code_names_its_first_line(pca, blocks_of, size):
    blocks_of(size)
    table = TABLE.copy()
    table.loc[[150, 170], "x3"] = -999
    says(pca("reduce", write(table), "--filter", "x0 != 0", status=1), 'data.csv, line 152, column "x3"')
