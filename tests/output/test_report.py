"""What the report says, and in what order."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import IS_WINDOWS, RAIL, RAIL_PIVOT, SAMPLES, WINE, close, correlated, framed, says, write

from pca_cli.present.report.fragment import fragment

ATHLETES = [SAMPLES / "athletes_synthetic.csv", "--supplementary", "points,age,meeting", "--positive", "points"]


@pytest.fixture
def reported(pca, drawn):
    def run(*arguments):
        pca("reduce", *arguments, "--report", "report.html")
        return Path("report.html").read_text("utf-8")

    return run


def without_scripts(page):
    """The page as it is printed, without the explorer."""
    return re.sub(r'(?s)<script.*?</script>|<section id="explorer".*?</section>|<!--.*?-->', "", page)


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", without_scripts(page).split("<body>")[-1])).split())


def table_after(page, heading):
    """The rows of the first table under a heading. Each cell is its classes and its text."""
    rows = page.split(f"<h2>{heading}</h2>")[1].split("</thead>")[1].split("</table>")[0].split("<tr")[1:]
    return [re.findall(r'<td(?: class="([^"]*)")?>([^<\n]*)', row) for row in rows]


def test_it_opens_with_the_name_and_the_findings_and_ends_with_the_outliers(reported):
    page = reported(*ATHLETES)
    assert re.match(r"athletes_synthetic.csv Principal component analysis 2 components explain \d", words(page))
    headings = re.findall("<h2>(.*?)</h2>", page)
    assert headings[0] == "What the components mean"
    assert "T²" not in words(page.split(f"<h2>{headings[-2]}</h2>")[0])
    assert "T²" in words(page)
    for phrase in ("correlation matrix", "are the eigenvectors", "rises with points (r = ", "highest for world"):
        assert phrase in words(page)
    assert not re.search(r"<link|<script[^>]* src|https?:", page)
    assert "covariance matrix" in words(reported(*ATHLETES, "--scale", "none"))
    assert words(reported(*ATHLETES, "--title", "Our team")).startswith("Our team Principal component analysis of ath")


def test_the_loadings_are_sorted_and_dimmed_and_have_communalities(reported):
    page = reported(WINE, "--label", "class", "-k", 3, "--rotate", "varimax")
    rows = table_after(page, "Rotated loadings")
    numbers = np.array([[float(text) for _, text in row[1:]] for row in rows])
    sizes = np.abs(numbers[:, :3])
    assert (len(rows), rows[0][0][1], sizes[0].tolist()) == (13, "flavanoids", [0.90, 0.25, 0.00])
    order = list(zip(sizes.argmax(axis=1), -sizes.max(axis=1), strict=True))
    assert order == sorted(order)
    is_dimmed = np.array([["small" in style for style, _ in row[1:4]] for row in rows])
    assert sizes[is_dimmed].max() <= 0.3 <= sizes[~is_dimmed].min()
    close(numbers[:, 3], (sizes**2).sum(axis=1), 0.02)
    assert "(KMO) is 0.78, which is fair" in words(page)
    assert "χ² = 1,317.2 on 78 degrees of freedom (p < 0.001)" in words(page)


def test_the_columns_statistics(reported):
    table = framed(correlated(50, 4) * [1, 1000, 0.001, 1] + 5)
    table.iloc[:3, 0] = np.nan
    rows = table_after(reported(write(table)), "The columns")
    numbers = np.array([[float(text.replace(",", "")) for _, text in row[1:5]] for row in rows])
    assert numbers[:, :2].tolist() == [[47, 3], [50, 0], [50, 0], [50, 0]]
    deviations = table.dropna().std(ddof=0).to_numpy()
    close((numbers[:, 2] - table.dropna().mean()) / deviations, 0, 0.01)
    close(numbers[:, 3] / deviations, 1, 0.02)


@pytest.mark.parametrize(("columns", "is_shown"), [(3, True), (4, False)])
def test_geometry_is_shown_only_for_three_columns_or_fewer(reported, columns, is_shown):
    page = reported(write(correlated(20, columns)), "--plots", "p")
    assert [f"The {name} plot" in page for name in ("directions", "reconstruction")] == [is_shown] * 2
    assert Path("p/directions.png").exists() == is_shown
    assert "The directions plot" in reported("data.csv", "--plot", "directions")


def test_groups_are_named_by_their_keys(reported):
    text = words(reported(RAIL, "--encoding", "latin-1", *RAIL_PIVOT))
    assert "PLAÇA DEL MIG" in text
    assert not re.search(r"group \d", text)


def test_outliers_are_counted_among_the_scored_rows(reported):
    values = correlated(100, 4)
    values[:9, 1] = np.nan
    text = words(reported(write(values)))
    assert re.search(r"\d+ of (the )?91 ", text)
    assert not re.search(r"\d+ of (the )?100 (scored )?rows(?! are incomplete)", text)


@pytest.mark.parametrize(
    ("weights", "name", "sentence"),
    [
        ([3, 0.1, -2.2, 4], "c{}", "high in c4 and c1, and low in c3."),
        ([0] * 10 + [2] * 20 + [0] * 10 + [-1.9] * 10, "{} nm", "high in 11 nm to 30 nm, and low in 41 nm to 50 nm."),
        ([1] * 40, "c{}", "high in all or most of the 40 columns"),
    ],
)
def test_a_component_is_told_in_a_sentence(reported, weights, name, sentence):
    values = correlated(30, 1) * weights + 0.01 * correlated(30, len(weights), seed=1)
    table = pd.DataFrame(values, columns=[name.format(at + 1) for at in range(len(weights))])
    assert sentence in words(reported(write(table), "--scale", "none", "-k", 1))


def test_levels_are_told_apart_from_amounts(reported):
    text = words(reported(SAMPLES / "districts_synthetic.csv", "--categorical", "transport,clinic", "-k", 1))
    assert re.search(r"(more|less) often [^.]*transport=none", text)
    assert not re.search(r"(high|low) in [^.]*transport=", text)


def test_a_very_wide_table_gets_short_tables(reported):
    page = reported(write(correlated(8, 5_000)), "-k", 4)
    assert len(table_after(page, "Loadings")) == len(table_after(page, "The columns")) == 24
    assert len(without_scripts(page)) < 60_000


def test_names_stay_text(pca, drawn):
    table = pd.DataFrame(correlated(12, 4), columns=["<b>x</b>", "$a$", "[red]", "_x"])
    table["<i>who"] = np.where(table["$a$"] > 0, "<script>", "</table>")
    options = ["--supplementary", "5", "--annotate", "<i>who", "--title", "</title><img>", "--report", "r.html"]
    path = "a&b.csv" if IS_WINDOWS else "<u>.csv"  # Windows allows no < in a name.
    says(pca("reduce", write(table, path), *options), "<b>x</b>, $a$, [red], _x")
    for page, name in ((Path("r.html").read_text("utf-8"), path), (fragment(drawn[0]), "</title><img>")):
        assert "<b>x</b>" in words(page)
        assert name in words(page)
        assert not re.search("<b>x|<script>|<i>|<u>|<img>", page)


@pytest.mark.parametrize(
    ("rule", "phrase"), [("impute", "7 of the 30 rows had gaps"), ("drop", "7 incomplete rows got no scores")]
)
def test_the_headline_counts_the_incomplete_rows(reported, rule, phrase):
    values = correlated(30, 4)
    values[:7, 1] = np.nan
    assert phrase in words(reported(write(values), "--missing", rule).split("<h2>")[0])
