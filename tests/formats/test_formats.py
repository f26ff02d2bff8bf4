"""Parquet, workbooks and DataFrames, in and out."""

import datetime as dt
import json
import os
import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from support import RAIL, WINE, close, correlated, framed, full_svd, says, write

import pca_cli
from pca_cli.write.writers import workbook


@pytest.fixture
def typed():
    table = framed(correlated(90, 3))
    table.loc[4, "x1"] = np.nan
    return table.assign(
        when=pd.date_range("2024-01-01", periods=90, freq="13h"),
        kind=pd.Categorical(list("abc") * 30),
        count=pd.array([None, *(np.arange(89) * 7 % 11)], "Int64"),
        spelled=[f"{number:.2f}".replace(".", ",") for number in np.cos(np.arange(90))],
        code=[f"{at:03d}" for at in range(90)],
        on=np.arange(90) % 2 == 0,
    )


RECIPES = [
    [],
    ["--filter", "when >= '2024-01-10' and kind != 'a' and on", "--derive", "h = hour(when)"],
    ["--group-by", "kind,on", "--agg", "mean"],
]


@pytest.mark.parametrize("block", [None, 800])
@pytest.mark.parametrize("options", RECIPES)
def test_parquet_and_workbooks_read_as_the_csv_does(summarised, blocks_of, typed, block, options):
    blocks_of(block)
    typed.to_parquet("d[1].parquet", row_group_size=40)
    typed.to_excel("d.xlsx", index=False, startrow=2, startcol=1)
    as_csv = typed.assign(spelled=typed["spelled"].str.replace(",", "."))
    expected = summarised("reduce", write(as_csv), *options)
    for path in ("d[1].parquet", "d.xlsx"):
        run = summarised("reduce", path, *options)
        assert run.summary["columns"] == expected.summary["columns"]
        close(run.scores, expected.scores)
        shared = [name for name in ("when", "kind", "code") if name in expected.cells]
        pd.testing.assert_frame_equal(run.cells[shared], expected.cells[shared])


def test_parquet_out_keeps_types(pca, blocks_of, typed):
    blocks_of(800)
    typed.to_parquet("d.parquet")
    pca("reduce", "d.parquet", "-o", "s.parquet", "--filter", "code != '000'")
    found = pd.read_parquet("s.parquet")
    assert list(found["when"]) == list(typed["when"][1:])
    assert list(found["code"]) == list(typed["code"][1:])
    close(found[["PC1", "PC2"]], pca("reduce", "d.parquet", "--filter", "code != '000'").scores, 1e-14)


def test_bad_parquet(pca):
    says(pca("reduce", write("a,b\n", "d.parquet"), status=1), "can't be read as Parquet")
    pd.DataFrame({"a": [1, np.inf, 3], "b": [1, 5, 2]}).to_parquet("d.parquet")
    says(pca("reduce", "d.parquet", status=1), 'row 2, column "a": "inf"')


def sheet(rows):
    with xlsxwriter.Workbook("d.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Nothing here")
        data, clock = book.add_worksheet("Data"), book.add_format({"num_format": "hh:mm"})
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if cell == "#DIV/0!":
                    data.write_formula(row, column, "=1/0", None, cell)
                else:
                    data.write(row, column, cell, clock if isinstance(cell, dt.time) else None)
    return "d.xlsx"


def test_workbook_cells(pca, summarised):
    rows = [
        ["Title"],
        [],
        ["t", "note", "a", "b"],
        [dt.time(5, 30), "two\nlines", 1.25e-12, 1.234],
        [dt.time(9), "NA", 4e-12, "7"],
        [dt.time(17), "x", 9e-12, 567],
    ]
    run = summarised("reduce", sheet(rows), "--sheet", "data", "--derive", "m = minutes(t)")
    np.testing.assert_allclose(run.summary["mean"], [4.75e-12, 575.234 / 3, 630])
    assert list(run.cells["note"]) == ["two\nlines", "NA", "x"]
    says(
        pca("reduce", sheet([*rows, [None, None, 1e-12, "#DIV/0!"]]), "--sheet", "Data", status=1),
        'row 7, column "b": "#DIV/0!"',
    )
    says(
        pca("reduce", sheet([*rows, [None, None, 1e-12, "1,234"]]), "--sheet", "Data", status=1),
        "row 7",
        "could mean",
    )
    says(pca("reduce", "d.xlsx", "--sheet", "Other", status=1), "Notes, Data")
    says(pca("reduce", write("a,b\n", "d.xlsx"), status=1), "can't be read as a workbook")


def test_workbook_out_keeps_text_as_text(pca):
    texts = ["=1+1", "007", "http://example.com", "{=A1}", "<r>x</r>"]
    path = write(framed(correlated(5, 2)).assign(**{"=name": texts}))
    pca("reduce", path, "-o", "s.xlsx")
    rows = list(openpyxl.load_workbook("s.xlsx").active.iter_rows())
    assert [(row[0].value, row[0].data_type) for row in rows] == [(text, "s") for text in ["=name", *texts]]
    close([[cell.value for cell in row[1:]] for row in rows[1:]], pca("reduce", path).scores, 1e-14)


def test_too_many_rows_for_a_sheet(pca, monkeypatch, blocks_of):
    monkeypatch.setattr(workbook, "MAX_ROWS", 100)
    blocks_of(1000)
    says(
        pca("reduce", write(WINE.read_text() + "never,reached\n"), "-o", "s.xlsx", status=1),
        "100 rows at most",
    )
    assert os.listdir() == ["data.csv"]


@pytest.mark.parametrize("block", [None, 800])
def test_python_keeps_the_index_and_the_types(blocks_of, typed, block):
    blocks_of(block)
    typed.index = [f"r{at}" for at in range(90)]
    before = typed.copy()
    with pytest.warns(pca_cli.PcaWarning, match="incomplete"):
        result = pca_cli.reduce(typed, cols=["x0", "x1", "x2"], filter="kind != 'a'", k=2)
    pd.testing.assert_frame_equal(typed, before)
    kept = typed[typed["kind"] != "a"]
    pd.testing.assert_frame_equal(result.scores.iloc[:, :-2], kept.iloc[:, 3:])
    eigenvalues, loadings, scores = full_svd(kept.iloc[:, :3].dropna().to_numpy())
    close(result.scores[["PC1", "PC2"]].dropna(), scores)
    close(result.variance["eigenvalue"], eigenvalues)
    close(result.loadings.loc[["x0", "x1", "x2"]].T, loadings)


def test_python_round_trip(pca):
    wine = pd.read_csv(WINE)
    result = pca_cli.reduce(WINE, label="class", k="all")
    result.model.save("m.json")
    scores = pca_cli.transform(wine, pca_cli.load_model("m.json"))
    close(scores.iloc[:, 1:], pca("transform", WINE, "-m", "m.json").scores)
    pd.testing.assert_frame_equal(pca_cli.reconstruct(scores, result.model), wine.astype(float), check_dtype=False)
    assert pca_cli.check(wine, "m.json").rows["outlier"].dtype == bool


def test_python_groups_and_numbered_columns():
    day = pca_cli.reduce(RAIL, encoding="latin-1", derive="m = minutes(TRAMO_HORARIO)", group_by="m")
    assert list(day.scores["m"][:3]) == [0, 30, 60]
    assert list(pca_cli.reduce(pd.DataFrame(correlated(30, 4)), cols=[0, 3]).loadings.index) == ["0", "3"]


def test_python_errors():
    with pytest.raises(TypeError, match="colz"):
        pca_cli.reduce(WINE, colz="x")
    with pytest.raises(pca_cli.UsageError, match="scale"):
        pca_cli.reduce(WINE, scale="unit")
    with pytest.raises(pca_cli.PcaError, match=r'row 2, column "a"'):
        pca_cli.reduce(pd.DataFrame({"a": [1, "x", 3], "b": [1, 5, 2]}))


def test_parquet_footers_indexes_and_single_precision(pca, summarised):
    table = pd.DataFrame({"a": np.float32([0.1, 0.2, 0.3, 0.1, 0.15, 7]), "b": np.float32([-999.9, 1, 2, 3, 9, 7])})
    table.set_axis(pd.Index([8, 3, 5, 1, 9, 4], name="patient")).to_parquet("d.parquet")
    summary = summarised("reduce", "d.parquet", "--skip-footer", 1, "--na", -999.9, "--filter", "a <= 0.2").summary
    assert summary["columns"] == ["a", "b"]
    assert [summary["rows"][name] for name in ("read", "filtered", "incomplete")] == [5, 1, 1]


def test_workbooks_hidden_sheets_and_doubtful_text(pca):
    with xlsxwriter.Workbook("d.xlsx") as book:
        hidden, shown = book.add_worksheet(), book.add_worksheet()
        shown.activate(), hidden.hide()
        for row, cells in enumerate([["a", "b"], ["1.234", 1], ["567", 5], ["2.500", 2]]):
            shown.write_row(row, 0, cells)
    says(pca("reduce", "d.xlsx", status=1), '"Sheet2"', "could mean")
    assert len(pca("reduce", "d.xlsx", "--thousands", ".").table) == 3


def test_python_with_other_types():
    others = {"class": pd.Categorical([1, 2, 3] * 10), "on": np.arange(30) % 4 == 0, "span": pd.interval_range(0, 30)}
    table = framed(correlated(30, 2)).assign(**others, raw=[b"\xff"] * 30)
    result = pickle.loads(pickle.dumps(pca_cli.reduce(table, whiten=np.True_)))
    assert json.loads(json.dumps(result.summary))["columns"] == ["x0", "x1"]
    result.model.save("m.json")
    assert pca_cli.load_model("m.json").fit.options.whiten is True
    assert pca_cli.reduce(table, cols="x0,on").summary["mean"][1] == pytest.approx(8 / 30)


def test_python_transposes_on_the_index():
    values = correlated(5, 8)
    close(pca_cli.reduce(framed(values).T, transpose=True).scores[["PC1", "PC2"]], full_svd(values)[2])
