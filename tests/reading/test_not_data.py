"""Summary rows, notes, prose and codes stay out of the fit, and the fix that is printed works."""

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, framed, full_svd, says, write

VALUES = (correlated(40, 4) * 5 + [50, 80, 120, 20]).round(2)
STATISTICS = {"Total": "sum", "Mean": "mean", "Average": "mean", "Median": "median", "SD": "std"}
STATISTICS |= {"Min": "min", "Max": "max", "Count": "count"}


def named(values=VALUES):
    table = framed(values)
    table.insert(0, "name", [f"s{at}" for at in range(len(values))])
    return table


def summaries(labels, values=VALUES):
    rows = [[label, *framed(values).agg(STATISTICS[label]).round(2)] for label in labels.split()]
    return pd.DataFrame(rows, columns=named(values).columns)


@pytest.mark.parametrize("block", [None, 100])
@pytest.mark.parametrize(
    "labels", ["Average", "Median", "Max", "Mean SD Min Max", "Average Total", "Total Average", "Count Mean SD"]
)
def test_summary_rows_at_the_end(pca, blocks_of, labels, block):
    blocks_of(block)
    path, count = write(pd.concat([named(), summaries(labels)])), len(labels.split())
    says(pca("reduce", path, status=1), "line 42", f"--skip-footer {count},")
    close(pca("reduce", path, "--skip-footer", count).scores, full_svd(VALUES)[2])
    assert len(pca("reduce", path, "--skip-footer", 0).scores) == 40 + count


@pytest.mark.parametrize("name", ["year", "depth"])
def test_labels_in_a_column_of_numbers(pca, name):
    values = correlated(1000, 4).round(3)
    table = named(values).assign(name=np.random.default_rng(0).integers(1950, 2020, 1000))
    path = write(pd.concat([table, summaries("Mean Min Max", values)]).rename(columns={"name": name}))
    says(pca("reduce", path, status=1), "--skip-footer 3")


def test_a_model_skips_only_summaries(pca):
    path = write(pd.concat([named(), summaries("Mean SD Min Max")]))
    pca("reduce", path, "--skip-footer", 4, "--save-model", "m.model")
    assert len(pca("transform", "-m", "m.model", path).scores) == 40
    assert len(pca("transform", "-m", "m.model", write(named().replace("s39", "Max"))).scores) == 40


@pytest.mark.parametrize("label", ["Average", "Max", "Min", "SD", "Total", "Count"])
@pytest.mark.parametrize("row", ["s0", "s39"])
def test_real_rows_with_such_names(pca, label, row):
    close(pca("reduce", write(named().replace(row, label))).scores, full_svd(VALUES)[2])


def test_max_gives_top_ratings_and_average_is_a_grade(pca):
    ratings = np.random.default_rng(0).integers(1, 6, (40, 4))
    ratings[-1] = 5
    assert len(pca("reduce", write(named(ratings).replace("s39", "Max"))).scores) == 40
    assert len(pca("reduce", write(pd.concat([named().replace("s3", "Average"), summaries("Average")]))).scores) == 41


@pytest.mark.parametrize(("units", "count"), [("", 1), ("unit,kg,m,s,K\n", 2)])
def test_a_total_on_top(pca, units, count):
    header, rows = pd.concat([summaries("Total"), named()]).to_csv(index=False).split("\n", 1)
    path = write(f"{header}\n{units}{rows}")
    says(pca("reduce", path, status=1), f"--skip-after-header {count},")
    close(pca("reduce", path, "--skip-after-header", count, "--save-model", "m.model").scores, full_svd(VALUES)[2])
    assert len(pca("transform", "-m", "m.model", path).scores) == 40
    assert len(pca("transform", "-m", "m.model", write(named())).scores) == 40


def test_a_source_line_is_no_row(pca):
    path = write(named().to_csv(index=False) + ",,,,\nSource: office,,,,\n")
    says(pca("reduce", path, status=1), "is a note", "--skip-footer 1.")


@pytest.mark.parametrize("code", ["-99.99", "-999", "-9999"])
def test_a_lone_code(pca, code):
    values = VALUES.copy()
    values[7, 3] = float(code)
    says(pca("reduce", write(values), status=1), f"--na {code}.")


def test_a_code_that_is_real_in_other_columns(pca):
    table = framed(VALUES.round()).assign(hours=[1, 2, 3, 99] * 10, humidity=np.arange(40) * 7 % 40 + 61)
    result = pca("reduce", write(table), status=1)
    says(result, "humidity, where --na would blank real values")
    assert result.err.index("--exclude hours") < result.err.index("--na 99")
    close(pca("reduce", "data.csv", "--exclude", "hours").scores, full_svd(table.drop(columns="hours").values)[2])


@pytest.mark.parametrize(("mark", "sep", "header"), [("# ", ";", True), ("", " ", False)])
def test_a_table_under_prose(pca, mark, sep, header):
    prose = [f"{mark}Part {at}: the {'very ' * (at % 7 + 3)}long story of these readings" for at in range(60)]
    table = framed(VALUES[:5]).to_csv(index=False, sep=sep, header=header)
    path = write("\n".join([*prose, mark + table]))
    says(pca("reduce", path, status=1), "--skip-rows 60.")
    close(pca("reduce", path, "--skip-rows", 60).scores, full_svd(VALUES[:5])[2])


def test_a_station_line_above_rows_without_a_header(pca):
    rows = framed(np.hstack([VALUES, VALUES[::-1]])).to_csv(index=False, header=False)
    says(pca("reduce", write("94255,2018,1000,7008,50,80,120,20\n" + rows), status=1), "--skip-rows 1.")


def test_scattered_notes_above_the_header(pca):
    rows = "".join(f"p{at},job {at % 3},{age},town {at % 2}\n" for at, age in enumerate(VALUES[:, 0]))
    says(pca("reduce", write("notes,,at the,\n,,top,here\nName,Job,Age,Town\n" + rows), "-k", 1), "header on line 3")


def test_other_sheets_are_named(pca):
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"About": ["words", "more words"]}).to_excel(book, sheet_name="README", index=False)
        named().to_excel(book, sheet_name="Readings", index=False)
    says(pca("reduce", "book.xlsx", status=1), "Readings", "--sheet")
    peeked = pca("peek", "book.xlsx")
    assert "Readings" in peeked.out + peeked.err


def test_columns_that_start_late(pca, blocks_of):
    blocks_of(100)
    path = write(framed(correlated(300, 3)).assign(late=[np.nan] * 290 + [1.5] * 10))
    says(pca("reduce", path, status=1), "--max-missing 0.5")
    close(pca("reduce", path, "--max-missing", 0.5).scores, full_svd(correlated(300, 3))[2])


@pytest.mark.parametrize(
    ("left_out", "fitted"),
    [
        ("YR MON", ""),
        ("Year Month Day Hour Minute", ""),
        ("MM DD HH", ""),
        ("pidnum Fid", ""),
        ("Year", "HR min mon tue"),
    ],
)
def test_parts_of_dates_and_keys(pca, left_out, fitted):
    random = np.random.default_rng(0)
    special = {"YR": 1990 + np.arange(40) // 4, "Year": 1990 + np.arange(40) // 4, "Fid": 234882.1 + 20 * np.arange(40)}
    table = pd.DataFrame(
        {name: special.get(name, random.integers(1, 13, 40)) for name in f"{left_out} {fitted}".split()}
    )
    table = table.join(framed(VALUES))
    close(pca("reduce", write(table)).scores, full_svd(table.drop(columns=left_out.split()).to_numpy(float))[2])
