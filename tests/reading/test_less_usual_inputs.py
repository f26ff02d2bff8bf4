"""Less usual inputs of the kinds that the guessing rules are meant for."""

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, framed, full_svd, says, write

VALUES = (correlated(40, 5) * 4 + 20).round(2)
ROWS = framed(VALUES).to_csv(index=False, header=False)


def test_a_header_of_doses_is_asked_about_though_one_row_happens_to_rise(pca):
    says(
        pca("reduce", write(f"0.5,1,2,4,8\n{ROWS[: ROWS.index(chr(10)) + 1]}7,9,20,21,30\n{ROWS}"), status=1),
        "--header",
    )


def test_column_numbers_in_brackets_above_the_names(summarised):
    run = summarised("reduce", write(f"(1),(2),(3),(4),(5)\na,b,c,d,e\n{ROWS}"))
    assert run.summary["columns"] == [*"abcde"]


def test_a_trait_called_length_is_a_sample(pca):
    table = framed(VALUES).set_axis(["Length", "Width", "Depth", "Mass", "Girth"], axis=1)
    table.insert(0, "fish", [f"f{at}" for at in range(len(table))])
    close(pca("reduce", write(table), "--transpose").scores, full_svd(VALUES.T)[2])


@pytest.mark.parametrize(("opening", "sep", "closing"), [("[", "; ", "]"), ("[", ";", "]"), ("[[", ", ", "]]")])
def test_vectors_as_columns_and_as_batches(pca, opening, sep, closing):
    rows = (f"d{at}\t{opening}{sep.join(map(str, row))}{closing}\n" for at, row in enumerate(VALUES.tolist()))
    close(pca("reduce", write("doc\tv\n" + "".join(rows), "data.tsv")).scores, full_svd(VALUES)[2])


@pytest.mark.parametrize(("last", "status"), [("47.000", 0), ("47", 1)])
def test_a_late_whole_number_among_three_decimals(pca, last, status):
    values = np.random.default_rng(0).uniform(1, 99, (9000, 20))
    text = framed(values).to_csv(index=False, sep="\t", float_format="%.3f") + "12.000\t" * 19 + f"{last}\n"
    pca("reduce", write(text, "data.tsv"), "-o", "scores.npy", status=status)


@pytest.mark.parametrize("name", ["data.csv", "data.xlsx"])
def test_a_short_table_above_another_in_a_spreadsheet(pca, name):
    rows = [["p", "q"], [1, 2], [3, 5], [4, 4], [], [*"abcde"], *VALUES.tolist()]
    sheet = pd.DataFrame([row + [None] * (5 - len(row)) for row in rows])
    (sheet.to_csv if name.endswith(".csv") else sheet.to_excel)(name, header=False, index=False)
    says(pca("reduce", name, status=1), "below another one", "--skip-rows 5", "--skip-footer 41")
    close(pca("reduce", name, "--skip-rows", "5").scores, full_svd(VALUES)[2])
    assert len(pca("reduce", name, "--skip-footer", "41").scores) == 3


def labelled(values):
    return "".join(f"S{at},{','.join(map(str, row))}\n" for at, row in enumerate(values.astype(int).tolist()))


def test_a_header_of_unsorted_sample_numbers(pca):
    says(pca("reduce", write("otu,61,205,70,99,55\n" + labelled(VALUES)), status=1), "--header")


def test_a_nameless_row_of_years_among_values_of_that_size(pca):
    path = write("site,a,b,c,d,e\n,2020,2020,2019,2018,2020\n" + labelled(VALUES * 100))
    says(pca("reduce", path, status=1), "--skip-after-header 1")


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/London", "Europe/Berlin"])
@pytest.mark.parametrize("spelling", ["%F %H:%M %Z", "%m/%d/%Y %I:%M %p %Z"])
def test_named_zones_on_the_night_when_the_clocks_go_back(pca, zone, spelling):
    start = "2023-11-04 20:00" if zone.startswith("America") else "2023-10-28 20:00"
    times = pd.date_range(start, periods=len(VALUES), freq="30min", tz=zone).strftime(spelling)
    run = pca("reduce", write(framed(VALUES).assign(time=times)), "--diff")
    close(run.scores[1:], full_svd(np.diff(VALUES, axis=0))[2])


def test_a_few_late_numbers_after_several_words(pca):
    late = ["ND", "BDL", "trace"] * 15_000 + ["0.5", "0.7", "1.2"]
    table = framed(correlated(len(late), 3)).assign(lead=late)
    says(pca("reduce", write(table), "-q", "-o", "scores.npy"), "In lead", "other rows hold numbers")


def test_north_america_among_regions(pca):
    table = framed(VALUES).assign(region=["NA", "EMEA", "APAC", "LATAM"] * 10)
    table.loc[1, "x0"] = np.nan
    says(pca("reduce", write(table.to_csv(index=False, na_rep="NA")), "--group-by", "region", "-q"), "In region, NA")


@pytest.mark.parametrize(("columns", "rows"), [(["M", "SD"], []), ([], ["N"]), (["M", "SD"], ["N"])])
def test_a_correlation_matrix_with_margins(pca, columns, rows):
    table = framed(VALUES).corr().round(2)
    for name in columns:
        table.insert(0, name, VALUES[len(table.columns)])
    for name in rows:
        table.loc[name] = 40
    says(pca("reduce", write(table.to_csv()), status=1), "--matrix")
