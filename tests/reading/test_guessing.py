"""Each guess about layout and number marks is right, or stops the run, or warns."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from support import close, correlated, fault, framed, full_svd, says, write

VALUES = (correlated(30, 3) + 10).round(2)
SCORES = full_svd(VALUES)[2]
HEADER, BODY = "a,b,c\n", framed(VALUES).to_csv(index=False, header=False)
NAMED = "".join(f"{chr(65 + row % 26)}{'ai'[row // 26]}land,{line}\n" for row, line in enumerate(BODY.split()))


def first_share(run):
    return re.search(r"PC1 +\S+ +([0-9.]+)%", run.err)[1]


def fitted(pca, text, *options):
    pca("reduce", write(text, "training.csv"), *options, "--save-model", "m.json")


def sheet(rows, name="data.xlsx", number_format=None):
    with xlsxwriter.Workbook(name) as book:
        page, style = book.add_worksheet(), book.add_format({"num_format": number_format or "General"})
        for at, row in enumerate(rows):
            page.write_row(at, 0, list(row), style)
    return name


@pytest.mark.parametrize(
    ("name", "options", "share"),
    [
        ("numbering-row-taken-as-header.csv", [], "60.05"),
        ("year-row-under-header.xlsx", ["--skip-after-header", 2], "71.28"),
        ("top-code-plus.csv", ["--ignore-suffix"], "64.68"),
        ("trailing-flag-word.txt", ["--ignore-suffix"], "76.63"),
    ],
)
def test_known_files_are_read(pca, name, options, share):
    assert first_share(pca("reduce", fault(name), *options)) == share


@pytest.mark.parametrize(
    ("name", "options", "phrase"),
    [
        ("hours.csv", [], "--header"),
        ("year-row-under-header.xlsx", [], "--skip-after-header 2"),
        ("matrix-as-data.csv", [], "--matrix N"),
        ("matrix-as-data-triangle.txt", [], "--matrix N"),
        ("over.csv", [], '"OVER" is not a number'),
        ("firstrow.csv", [], "--ignore-suffix"),
        ("twotables.csv", [], "another table"),
        ("trailing-flag-word.txt", [], "--ignore-suffix"),
        ("two-level-header-diff.csv", ["--diff"], "--skip-after-header 1"),
        ("multiselect.csv", [], '"2,5"'),
    ],
)
def test_known_files_stop(pca, name, options, phrase):
    says(pca("reduce", fault(name), *options, status=1), phrase)


@pytest.mark.parametrize("options", [[], ["--decimal", ","], ["--thousands", "."]])
def test_rebuilt_rows_score_as_their_originals(pca, options):
    fitted(pca, (HEADER + BODY).replace(",", ";").replace(".", ","), "-k", 3, *options)
    write(pca("transform", "-m", "m.json", "training.csv").out, "scores.csv")
    rebuilt = write(pca("reconstruct", "-m", "m.json", "scores.csv", "--precision", 3).out)
    close(pca("transform", "-m", "m.json", rebuilt).scores[:, :2], SCORES)


def test_a_model_keeps_the_marks_that_it_was_given(pca):
    text = "a;b\n1.234;2.100\n2.500;4.000\n3.100;1.900\n"
    fitted(pca, text, "--thousands", ".")
    close(pca("transform", "-m", "m.json", write(text)).scores, pca("reduce", write(text.replace(".", ""))).scores)


def test_an_unused_column_proves_no_mark(summarised):
    close(summarised("reduce", fault("multiselect.csv"), "--cols", "a,b").summary["mean"], [2.9345, 4.9915])


@pytest.mark.parametrize("stored_first", [True, False])
def test_percentages_in_a_sheet_and_in_text(pca, stored_first):
    text = write(framed(VALUES).map("{}%".format))
    book = sheet([["x0", "x1", "x2"], *VALUES / 100], number_format="0.00%")
    first, later = (book, text) if stored_first else (text, book)
    pca("reduce", first, "--save-model", "m.json")
    run = pca("transform", "-m", "m.json", later)
    close(run.scores, SCORES)
    assert "warning" not in run.err
    close(pca("reduce", first, later).scores, full_svd(np.vstack((VALUES, VALUES)))[2])


def test_a_percent_sign_on_one_side_only(pca):
    signed, fractions = write(framed(VALUES).map("{}%".format), "signed.csv"), write(VALUES / 100)
    for files in ((signed, fractions), (fractions, signed)):
        says(pca("reduce", *files, "-q"), "warning", "% signs in x0, x1, x2")
    assert "% signs" not in pca("reduce", signed, write(VALUES)).err


@pytest.mark.parametrize("first", ["sample,254,280,420", "Probe,3,7,15", "id,30,10,20"])
def test_a_header_of_numbers_like_the_data(pca, first):
    counts = np.random.default_rng(0).integers(0, 500, (12, 3))
    path = write(first + "\n" + "".join(f"s{row},{a},{b},{c}\n" for row, (a, b, c) in enumerate(counts)))
    says(pca("reduce", path, status=1), "--header")
    close(pca("reduce", path, "--header").scores, full_svd(counts)[2])


@pytest.mark.parametrize("numbering", ["1,2,3\n", "0,1,2\n", ",1,2\n", "Table 2,,\n1,2,3\n"])
def test_a_row_that_numbers_the_columns_above_the_names(summarised, numbering):
    run = summarised("reduce", write(numbering + HEADER + BODY))
    assert run.summary["columns"] == ["a", "b", "c"]
    close(run.scores, SCORES)


@pytest.mark.parametrize("row", ["Year,2019,2019,2021", ",2019,2020,2021", ",5,2,6"])
def test_a_row_of_years_or_codes_under_the_header(pca, row):
    path = write(f"land,{HEADER}{row}\n{NAMED}")
    says(pca("reduce", path, status=1), "--skip-after-header 1")
    close(pca("reduce", path, "--skip-after-header", 1).scores, SCORES)


@pytest.mark.parametrize("kind", ["corr", "cov"])
@pytest.mark.parametrize("part", ["whole", "lower", "upper", "ragged"])
def test_a_matrix_is_not_a_table_of_cases(pca, kind, part):
    matrix = getattr(framed(correlated(50, 6)), kind)().round(3)
    is_lower = np.tri(6, dtype=bool)
    text = matrix.where({"whole": is_lower | True, "upper": is_lower.T}.get(part, is_lower)).to_csv()
    path = write(re.sub(",+\n", "\n", text) if part == "ragged" else text)
    says(pca("reduce", path, status=1), "--matrix N")
    if part == "whole":
        close(pca("reduce", path, "--skip-footer", 0).scores, full_svd(matrix.to_numpy())[2])


@pytest.mark.parametrize("shape", [(8, 8), (9, 7), (5, 30)])
def test_readings_far_from_zero_are_no_matrix(pca, shape):
    values = correlated(*shape) + 101_325
    close(pca("reduce", write(values)).scores, full_svd(values)[2], within=1e-8)


def test_square_tables_of_cases_are_fitted(pca):
    random = np.random.default_rng(0)
    points = random.normal(size=(6, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    for values in (distances, *random.random((10, 4, 4))):
        close(pca("reduce", write(values)).scores, full_svd(values)[2])


@pytest.mark.parametrize("cell", ["10.2*", "~10", "absent", "OVER", "10.2 p", "not measured", "~10%"])
@pytest.mark.parametrize("is_named", [True, False])
def test_a_first_row_of_bad_cells_is_no_row_of_units(pca, cell, is_named):
    row = ",".join([cell] * 3)
    text = f"land,{HEADER}Peru,{row}\n{NAMED}" if is_named else f"{HEADER}{row}\n{BODY}"
    says(pca("reduce", write(text), status=1), "line 2", cell)


@pytest.mark.parametrize("units", ["kg,kg,kg", "mg/L,°C,NTU", "(years),[m],%", "m s-1,hPa,degC"])
def test_units_are_skipped_without_a_warning(pca, units):
    run = pca("reduce", write(f"{HEADER}{units}\n{BODY}"), "-q")
    close(run.scores, SCORES)
    assert not run.err


def test_a_row_that_may_be_header_or_data_gets_a_warning(pca):
    path = write(f"{HEADER}low,trace,absent\n{BODY}")
    says(pca("reduce", path, "-q"), "warning", "line 2", "--skip-after-header 1")
    assert not pca("reduce", path, "-q", "--skip-after-header", 1).err


@pytest.mark.parametrize("options", [[], ["--skip-after-header", 1]])
def test_a_model_skips_only_the_text_rows_of_its_training(pca, options):
    fitted(pca, f"{HEADER}kg,m,s\n{BODY}", *options)
    for units in ("", "kg,m,s\n"):
        close(pca("transform", "-m", "m.json", write(HEADER + units + BODY)).scores, SCORES)
    for other in ("OVER,UNDER,OFF\n", "lb,ft,min\n", "sensor offline\n"):
        says(pca("transform", "-m", "m.json", write(HEADER + other + BODY), status=1), "line 2")
    path = write(f"{HEADER}lb,ft,min\n{BODY}")
    close(pca("transform", "-m", "m.json", path, "--skip-after-header", 1).scores, SCORES)


@pytest.mark.parametrize("as_sheet", [True, False])
@pytest.mark.parametrize(
    ("training", "later", "option"),
    [
        (f"{HEADER}7,7,7\n", HEADER, ["--skip-after-header", 1]),
        (f"x,y,z\n1,2,3\n4,5,6\n{HEADER}", HEADER, ["--skip-rows", 3]),
        (f"x,y,z\n1,2,3\n4,5,6\n{HEADER}", f"x,y,z\n3,1,2\n9,5,1\n{HEADER}", ["--skip-rows", 3]),
        (f"x,y,z\n1,2,3\n4,5,6\n{HEADER}", f"x,y,z\n3,1,2\n9,5,1\n8,8,1\n{HEADER}", ["--skip-rows", 3]),
        ("94255,2018,1000\n", "", ["--skip-rows", 1]),
    ],
)
def test_saved_skips_take_no_row_of_data(pca, training, later, option, as_sheet):
    def saved(text):
        rows = [[cell if cell.isalpha() else float(cell) for cell in line.split(",")] for line in text.split()]
        return sheet(rows) if as_sheet else write(text)

    pca("reduce", saved(training + BODY), *option, "--save-model", "m.json")
    for top in (training, later):
        close(pca("transform", "-m", "m.json", saved(top + BODY)).scores, SCORES)


def test_a_model_does_not_save_skipped_rows_of_data(pca, tmp_path):
    fitted(pca, f"land,{HEADER}ann@example.org,10,10,10\n{NAMED}", "--skip-after-header", 1, "--keep", "none")
    assert "example" not in (tmp_path / "m.json").read_text()


@pytest.mark.parametrize("above", ["a,b,c\n1,2,3\n2,1,5\n\n", "x,y\n1,2\n2,1\n\n", "a,b,c\n1,2,3\n\n"])
def test_a_short_first_table_is_no_title(pca, above):
    says(pca("reduce", write(f"{above}c,b,a\n{BODY}"), status=1), "table")


@pytest.mark.parametrize("label", ["Avg", "Moyenne", "Mittelwert", "Promedio", "Summe"])
def test_a_model_knows_the_summaries_that_fitting_knows(pca, label):
    summary = VALUES.sum(axis=0) if label == "Summe" else VALUES.mean(axis=0)
    text = f"land,{HEADER}{NAMED}{label},{','.join(map(str, summary.round(2)))}\n"
    says(pca("reduce", write(text), status=1), "--skip-footer 1")
    fitted(pca, text, "--skip-footer", 1)
    close(pca("transform", "-m", "m.json", "training.csv").scores, SCORES)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%dT%H:%M"])
def test_a_note_under_dates(pca, form):
    table = framed(VALUES).set_index(pd.date_range("2024-01-13", periods=30, name="day").strftime(form))
    says(pca("reduce", write(table.to_csv() + "Figures are provisional,,,\n"), status=1), "--skip-footer 1.")


@pytest.mark.parametrize("block", [None, 200])
@pytest.mark.parametrize("flagged", [range(25, 30), range(3, 30)])
def test_flags_after_the_last_number(pca, blocks_of, block, flagged):
    blocks_of(block)
    lines = [line + "  Not checked" * (row in flagged) for row, line in enumerate(BODY.split())]
    path = write((HEADER + "\n".join(lines)).replace(",", "  "))
    close(pca("reduce", path, "--ignore-suffix").scores, SCORES)


@pytest.mark.parametrize("name", ["data.csv", "data.csv.gz"])
@pytest.mark.parametrize("top", ["\nx,y,z\n", "\nSecond table\nx,y,z\n", "\nx,y\n", ",,\nSecond,,\nx,y,z\n"])
def test_the_fix_for_a_second_table_in_a_large_file(pca, blocks_of, top, name):
    blocks_of(300)
    second = "".join(",".join(line.split(",")[: top.split()[-1].count(",") + 1]) + "\n" for line in BODY.split() * 10)
    text = (HEADER + BODY * 3 + top + second).encode()
    path = write(gzip.compress(text) if name.endswith("gz") else text, name)
    count = re.search(r"--skip-footer (\d+)", pca("reduce", path, status=1).err)[1]
    close(pca("reduce", path, "--skip-footer", count).scores, full_svd(np.tile(VALUES, (3, 1)))[2])


def test_commas_beat_the_spaces_in_a_table_of_text(pca):
    path = write("visit,call\n" + "".join(f"v{row},+44 20 7946 095{row}\n" for row in range(4)))
    assert "2 columns between commas" in pca("peek", path).out
