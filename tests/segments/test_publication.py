"""The publication table, variable labels, and tables that are set for reading."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from support import ROOT, SAMPLES, close, correlated, write

ALPHAS = json.loads((ROOT / "tests/reference/segments.json").read_text())["alphas"]
SURVEY = pd.read_csv(SAMPLES / "questionnaire_synthetic.csv", na_values=["9"]).iloc[:, 3:]
LABELS = {"pay_fair": "My pay is 100% fair for the work that I do & the hours", "time_off": "=1+1 <b>$x$</b>"}
ROTATED = "-k", 3, "--rotate", "varimax"


def shown(pca, name):
    return pca("show", "m.json", "--table", name).table.set_index("column")


@pytest.mark.parametrize(("scale", "kind"), [("standard", "standardised"), ("none", "raw")])
def test_the_table_is_sorted_and_has_the_alphas_of_psych(pca, scale, kind):
    survey = SURVEY.dropna().assign(low_stress=lambda table: 6 - table["low_stress"])
    pca("reduce", write(survey), *ROTATED, "--scale", scale, "--save-model", "m.json")
    table, correlations = shown(pca, "publication"), shown(pca, "correlations")
    assert list(table) == ["RC1", "RC2", "RC3", "communality"]
    assert list(table.index[9:]) == ["Variance", "% of variance", "Cronbach's alpha"]
    body = correlations.loc[table.index[:9]]
    close(table.iloc[:9, :3], body.where(body.abs() >= 0.3))
    close(table["communality"][:9], (body**2).sum(axis=1))
    main = body.abs().idxmax(axis=1)
    assert (order := list(zip(main, -body.abs().max(axis=1), strict=True))) == sorted(order)
    for theme in ALPHAS:
        [component] = set(main[theme["items"]])
        close(table.loc["Cronbach's alpha", component], theme[kind])
    if scale == "standard":
        close(table.loc["Variance"][:3], (body**2).sum())


def test_alpha_takes_no_filled_cells(pca, blocks_of):
    blocks_of(2000)
    pca("reduce", write(SURVEY), *ROTATED, "--scale", "none", "--missing", "impute", "--save-model", "m.json")
    table = shown(pca, "publication")
    for theme in ALPHAS:
        items = SURVEY[theme["items"]].dropna()
        component = table.loc[theme["items"][0]][:3].astype(float).abs().idxmax()
        close(table.loc["Cronbach's alpha", component], 1.5 * (1 - items.var().sum() / items.sum(axis=1).var()))


def test_an_oblique_rotation_adds_the_correlations_of_the_components(pca):
    pca("reduce", write(SURVEY), "-k", 3, "--rotate", "promax", "--save-model", "m.json")
    among = pca("show", "m.json", "--table", "component_correlations").table
    close(shown(pca, "publication").loc["Correlation with RC1"], [np.nan, among["RC2"][0], among["RC3"][0], np.nan])


@pytest.fixture
def labelled(pca):
    def run(*options, name="survey.sav"):
        save = pyreadstat.write_sav if name.endswith(".sav") else pyreadstat.write_dta
        save(SURVEY, name, column_labels=LABELS)
        return pca("reduce", name, *ROTATED, "--save-model", "m.json", *options)

    return run


@pytest.mark.parametrize("name", ["survey.sav", "survey.dta"])
def test_variable_labels_reach_the_table(pca, labelled, name):
    labelled(name=name)
    assert shown(pca, "publication")["label"].dropna().to_dict() == LABELS | {"time_off": "'" + LABELS["time_off"]}


def test_variable_labels_reach_the_plots_and_the_report(labelled):
    labelled("--report", "r.html", "--plots", "plots", "--plot", "loadings,circle", "--plot-format", "svg")
    for name in ("r.html", "plots/loadings.svg", "plots/circle.svg"):
        assert "My pay is 100%" in Path(name).read_text()
    assert "<b>$x$" not in Path("r.html").read_text()


def test_documents_are_set_for_a_paper(pca, labelled):
    labelled()
    loading = shown(pca, "publication").loc["pay_fair"][1:4].astype(float).max()
    for name in ("t.md", "t.tex"):
        pca("show", "m.json", "--table", "publication", "-o", name)
    markdown, latex = Path("t.md").read_text(), Path("t.tex").read_text()
    assert f"| **{loading:.2f}** |" in markdown
    assert "\n\nPrincipal component analysis, n = " in markdown
    assert r"\begin{tabular}{lp{" in latex
    assert all(part in latex for part in (rf"\textbf{{{loading:.2f}}}", r"100\% fair", r"{2}{l}{Variance}"))


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="LaTeX is not installed")
@pytest.mark.parametrize(
    ("items", "k", "name", "label"),
    [
        (25, 5, "A{}", "Find it difficult to approach others."),
        (26, 5, "How accurate is this? [Make friends easily, item {}]", None),
        (25, 5, "WORK_LIFE_{}", None),
        (12, 8, "q{}", None),
        (90, 4, "q{}", "Am exacting in my work."),
    ],
)
def test_the_latex_fits_the_page_of_an_article(pca, items, k, name, label):
    table = pd.DataFrame(correlated(200, items, rank=k), columns=list(map(name.format, range(items))))
    if label:
        pyreadstat.write_sav(table, "data.sav", column_labels=[label] * items)
    pca("reduce", "data.sav" if label else write(table), "-k", k, "--rotate", "promax", "--save-model", "m.json")
    pca("show", "m.json", "--table", "publication", "-o", "t.tex")
    packages = r"\usepackage{longtable}" if items > 60 else ""
    Path("paper.tex").write_text(r"\documentclass{article}" + packages + r"\begin{document}\input{t}\end{document}")
    log = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], capture_output=True, text=True, check=True)
    assert "Overfull" not in log.stdout


def test_the_workbook_is_formatted_and_holds_every_digit(pca, labelled):
    labelled("--tables", "t.xlsx")
    expected = shown(pca, "publication")
    close(pd.read_excel("t.xlsx", "publication", engine="openpyxl").iloc[:, 2:], expected.iloc[:, 1:], 1e-14)
    workbook = openpyxl.load_workbook("t.xlsx")
    sheet = workbook["publication"]
    assert sheet["A1"].font.bold and sheet["C2"].font.bold and not sheet["F2"].font.bold
    assert sheet["C2"].number_format.endswith("0.00")
    assert sheet.column_dimensions["B"].width > len(LABELS["pay_fair"])
    assert {cell.data_type for cell in sheet["B"] if cell.value} == {"s"}
    assert workbook["variance"]["C2"].number_format == "0.0%"
