"""Comparisons follow what a file declares about its columns."""

import pandas as pd
import pyreadstat
import pytest
from support import correlated, fault, framed, says


@pytest.mark.parametrize(
    ("name", "condition", "options", "rows"),
    [
        ("spss-time-over-24h.sav", "took > '20:00:00'", (), 19),
        ("stata-float.dta", "dose <= 0.2", ("--cols", "b,c"), 20),
        ("ordered-numbers.feather", "rank >= 2", (), 24),
        ("ordered-numbers.feather", "2 > rank", (), 6),
        ("ordered-numbers.feather", "rank == 1", (), 18),
        ("partitioned-by-grade", "grade in ['medium', 'high']", (), 20),
    ],
)
def test_rows_that_pass(pca, name, condition, options, rows):
    assert len(pca("reduce", fault(name), "--filter", condition, *options).table) == rows


def test_an_order_that_the_file_lost_is_not_guessed(pca):
    run = pca("reduce", fault("partitioned-by-grade"), "--filter", "grade >= 'medium'", status=1)
    says(run, "doesn't give their order", "grade in [")


@pytest.mark.parametrize(
    ("condition", "rows"),
    [("zone == 'Coast'", 4), ("zone != 'Coast'", 8), ("zone in ['Coast', 3]", 8), ("zone >= 'Hill'", 8)],
)
def test_a_value_label_stands_for_its_code(pca, condition, rows):
    table = pd.concat([framed(correlated(12, 2)), pd.Series([1, 2, 3] * 4, name="zone")], axis=1)
    pyreadstat.write_sav(table, "data.sav", variable_value_labels={"zone": {1: "Coast", 2: "Hill", 3: "Alp"}})
    assert len(pca("reduce", "data.sav", "--cols", "x*", "--filter", condition).table) == rows
