"""What SPSS and Stata files declare about their columns."""

import struct
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from support import close, correlated, fault, framed, full_svd, says

from pca_cli.formats import file_type
from pca_cli.read.formats.typed.statistical import open_statistical
from pca_cli.read.formats.typed.table import FileState

VALUES = correlated(12, 3)
SCORES = full_svd(VALUES)[2]
SPSS_DAY = (pd.Timestamp("2024-03-01").date() - pd.Timestamp("1582-10-14").date()).days * 86_400.0


def saved(name, column, **declared):
    """The made-up table with one more column, `v`, whose cells repeat."""
    writer = pyreadstat.write_dta if name.endswith(".dta") else pyreadstat.write_sav
    writer(framed(VALUES).assign(v=np.resize(column, len(VALUES))), name, **declared)
    return name


def declarations(name):
    return open_statistical(FileState.of(name, name), file_type(name).format, None).declares


@pytest.mark.parametrize(
    ("name", "display", "stored", "written"),
    [
        ("d.dta", "%tq", 241, "2020-04-01"),
        ("d.dta", "%tm", -1, "1959-12-01"),
        ("d.dta", "%th", 121, "2020-07-01"),
        ("d.dta", "%tw", 60 * 52 + 51, "2020-12-23"),
        ("d.dta", "%tdnn/dd/YY", 20_092, "2015-01-04"),
        ("d.dta", "%-td", 0, "1960-01-01"),
        ("d.dta", "%dD_m_Y", 366, "1961-01-01"),
        ("d.dta", "%tcDDmonCCYY_HH:MM", 86_400_000 + 60_000, "1960-01-02 00:01:00"),
        ("d.dta", "%tC", 21_915 * 86_400_000 + 27_000, "2020-01-01 00:00:00"),
        ("d.dta", "%tcHH:MM", 3_600_000, "01:00:00"),
        ("d.dta", "%ty", 2020, "2020"),
        ("d.sav", "MOYR8", SPSS_DAY, "2024-03-01"),
        ("d.sav", "QYR8", SPSS_DAY, "2024-03-01"),
        ("d.sav", "WKYR10", SPSS_DAY, "2024-03-01"),
        ("d.sav", "EDATE10", SPSS_DAY, "2024-03-01"),
        ("d.sav", "DATETIME23.2", SPSS_DAY + 61, "2024-03-01 00:01:01"),
        ("d.sav", "TIME8", 3_600, "01:00:00"),
        ("d.sav", "TIME8", 90_000, "1 day, 1:00:00"),
        ("d.sav", "DTIME11", 90_000, "1 day, 1:00:00"),
    ],
)
def test_a_date_is_known_by_its_format_and_is_not_fitted(pca, name, display, stored, written):
    run = pca("reduce", saved(name, [stored, np.nan, stored + 7], variable_format={"v": display}))
    close(run.scores, SCORES)
    assert list(run.cells["v"][:2]) == [written, ""]


@pytest.mark.parametrize(
    ("name", "options", "rows"),
    [
        ("spss-time-over-24h.sav", ["--filter", "took > '20:00:00'"], 19),
        ("stata-float.dta", ["--cols", "b,c", "--filter", "dose <= 0.2"], 20),
    ],
)
def test_filters_see_the_values_that_were_saved(pca, name, options, rows):
    assert len(pca("reduce", fault(name), *options).table) == rows


def test_periods_are_left_out(summarised):
    close(summarised("reduce", fault("stata-dates-fitted.dta")).summary["variance_ratio"][0], 0.6194, 1e-4)
    assert summarised("reduce", fault("spss-month-year.sav")).summary["columns"] == ["a", "b", "c"]


@pytest.mark.parametrize("encoding", ["euc-kr", "EUC_KR", "cp949"])
def test_an_encoding_may_be_spelt_as_python_spells_it(pca, encoding):
    assert pca("reduce", fault("stata-korean.dta"), "--encoding", encoding).cells["name"][0] == "서울"


def test_an_encoding_that_the_reader_lacks_is_not_damage(pca):
    run = pca("reduce", saved("d.dta", [1.0, 2.0], version=10), "--encoding", "palmos", status=1)
    says(run, "character set", "--encoding")
    assert "damaged" not in run.err


def test_the_weight_is_found_among_text_labels_and_missing_values():
    table = pd.DataFrame({"essay": ["x" * 20] * 3, "a": [1.0, 2, 9], "w": [0.5, 1, 2], "b": [3.0, 1, 2]})
    pyreadstat.write_sav(table, "d.sav", column_labels={"essay": "Why?!", "a": "Age"}, missing_ranges={"a": [8, 9]})
    assert declarations("d.sav").weights is None
    assert declarations("d.sav").descriptions == {"essay": "Why?!", "a": "Age"}
    data = bytearray(Path("d.sav").read_bytes())
    struct.pack_into("<i", data, 76, 5)  # the text takes three records
    Path("d.sav").write_bytes(data)
    assert declarations("d.sav").weights == "w"


@pytest.mark.parametrize("name", ["d.sav", "d.dta"])
def test_value_labels(name):
    labels = {"v": {1: "Coast", 2: "Hills"}}
    declares = declarations(saved(name, [1, 2, 3], variable_value_labels=labels))
    assert declares.value_labels == labels
    for codes in (pl.Series([2, 3, None]), pl.Series([2.0, 3.0, None]), pl.Series(["2", "3", None])):
        assert declares.labelled("v", codes).to_list() == ["Hills", "3", None]


def test_nominal_columns():
    assert declarations(saved("d.sav", [1, 2], variable_measure={"v": "nominal", "x0": "ordinal"})).nominal == {"v"}


ZONES = {"v": {1: "Plain", 2: "Coast", 3: "Hills"}}


@pytest.mark.parametrize("name", ["d.sav", "d.dta"])
def test_an_unfitted_column_is_written_as_its_labels(pca, name):
    saved(name, [1, 2, 3, 2], variable_value_labels=ZONES | {"x0": {0: "none"}})
    run = pca("reduce", name, "--cols", "x*", "--keep", "all")
    assert list(run.cells["v"][:4]) == ["Plain", "Coast", "Hills", "Coast"]
    close(run.table["x0"], VALUES[:, 0])
    for role in ("--label", "--supplementary"):
        pca("reduce", name, role, "v", "--tables", "tables")
        assert set(pd.read_csv("tables/centroids.csv")["level"]) == {"Plain", "Coast", "Hills"}
    assert list(pca("reduce", name, "--group-by", "v").cells["v"]) == ["Plain", "Coast", "Hills"]


@pytest.mark.parametrize("condition", ["v == 2", "v in [2]", "v == 'Coast'", "v not in ['Plain', 'Hills']"])
def test_a_filter_may_give_a_code_or_a_label(pca, condition):
    saved("d.sav", [1, 2, 3, 2], variable_value_labels=ZONES)
    assert list(pca("reduce", "d.sav", "--cols", "x*", "--filter", condition).cells["v"]) == ["Coast"] * 6


def test_a_model_of_labelled_categories_scores_their_codes(pca):
    saved("d.sav", [1, 2, 3, 2], variable_value_labels=ZONES)
    run = pca("reduce", "d.sav", "--categorical", "v", "--save-model", "m.json")
    close(pca("transform", saved("plain.sav", [1, 2, 3, 2]), "-m", "m.json").scores, run.scores)
