import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, framed, full_svd, published, says, write

import pca_cli

VALUES = correlated(40, 3)
SCORES = full_svd(VALUES)[2]
KEYS = [f"{at:03}" for at in range(40)]
DATA = pd.concat([pd.DataFrame({"sample": KEYS}), framed(VALUES)], axis=1)
SHEET = pd.DataFrame({"name": KEYS, "group": ["a", "b"] * 20, "dose": np.arange(40) % 7 + 0.125})[::-1]


@pytest.mark.parametrize("block", [None, 300])
def test_joined_columns_are_used_like_any_other(pca, blocks_of, block):
    blocks_of(block)
    join = (write(DATA), "--metadata", write(SHEET, "sheet.csv", sep=";", decimal=","))
    run = pca("reduce", *join, "--label", "group")
    close(run.scores, SCORES)
    assert list(run.cells["group"]) == ["a", "b"] * 20
    close(pca("reduce", *join, "--on", "sample=name", "--filter", "group == 'a'").scores, full_svd(VALUES[::2])[2])
    with_dose = np.column_stack((VALUES[:, 0], SHEET["dose"][::-1], VALUES[:, 2]))
    close(pca("reduce", *join, "--cols", "x0,dose,x2").scores, full_svd(with_dose)[2])


def test_the_second_table_may_be_of_any_kind(pca):
    SHEET.to_excel("sheet.xlsx", index=False, startrow=2)
    SHEET.to_parquet("sheet.parquet", index=False)
    for sheet in ("sheet.xlsx", "sheet.parquet"):
        assert (
            list(pca("reduce", write(DATA), "--metadata", sheet, "--label", "group").cells["group"]) == ["a", "b"] * 20
        )
    scores = pca_cli.reduce(DATA, metadata=SHEET, on="sample=name", label="group").scores
    assert list(scores["group"]) == ["a", "b"] * 20


def test_unmatched_rows(pca):
    join = (write(DATA), "--metadata", write(SHEET[3:], "sheet.csv"))
    says(pca("reduce", *join, status=1), 'line 39, column "sample": "037" has no row in sheet.csv', '"038", "039"')
    says(pca("reduce", *join, "--filter", "group == 'a'", status=1), '"037"')
    close(pca("reduce", *join, "--filter", "sample not in ['037', '038', '039']").scores, full_svd(VALUES[:37])[2])
    says(pca("reduce", join[0], "--metadata", write(SHEET.assign(name=range(40)), "sheet.csv"), status=1), '"000"')


def test_a_faulty_second_table(pca):
    def refused(sheet, *options):
        return pca("reduce", write(DATA), "--metadata", write(sheet, "sheet.csv"), *options, status=1)

    says(refused(pd.concat([SHEET, SHEET[:2]])), 'sheet.csv, line 42, column "name"', "also on line 2", '"039", "038"')
    says(refused(SHEET, "--on", "sample"), "--on sample=name")
    says(refused(SHEET, "--on", "other=name"), 'data.csv has no column "other"')
    says(refused(SHEET.replace({6.125: "high"}), "--cols", "x0,dose"), 'sheet.csv, line 35, column "dose": "high"')
    says(pca("reduce", "data.csv", "--on", "sample", status=2), "--metadata")


def test_a_joined_name_that_is_taken(summarised):
    sheet = write(SHEET.rename(columns={"dose": "x1"}), "sheet.csv")
    run = summarised("reduce", write(DATA), "--metadata", sheet)
    close(run.scores, SCORES)
    says(run, "x1_2")


def test_joining_after_transposing(pca):
    table = framed(VALUES).set_axis([f"s{key}" for key in KEYS]).T
    sheet = write(SHEET.assign(name="s" + SHEET["name"]), "sheet.csv")
    for on in ((), ("--on", "name")):
        run = pca("reduce", write(table.to_csv()), "--transpose", "--metadata", sheet, "--label", "group", *on)
        close(run.scores, SCORES)
        assert list(run.cells["group"]) == ["a", "b"] * 20


def test_airway_counts_and_their_sample_sheet(summarised):
    counts, sheet = published("airway_counts.csv"), published("airway_samples.csv")
    recipe = shlex.split("--transpose --row-norm size-factors --log-base 2 --top 500 --scale none -k 4 --label dex")
    run = summarised("reduce", counts, "--metadata", sheet, *recipe, "--save-model", "m.json")
    assert dict(run.cells[["row", "dex"]].to_numpy()) == dict(pd.read_csv(sheet)[["id", "dex"]].to_numpy())
    says(run, "PC1  celltype (R² 1.00)", "PC4  dex (R² 0.96)")
    two_samples = write(pd.read_csv(counts).iloc[:, [0, 3, 8]])
    close(summarised("transform", two_samples, "-m", "m.json").scores, run.scores[[2, 7]])


def test_the_file_column(pca):
    files = write(VALUES[:15], "1"), write(VALUES[15:], "2")
    run = pca("reduce", *files, "--file-column", "from")
    close(run.scores, SCORES)
    assert list(run.cells["from"]) == ["1"] * 15 + ["2"] * 25
    sheet = write("file,site\n1,north\n2,south\n", "sheet.csv")
    run = pca(
        "reduce", *files, "--file-column", "file", "--metadata", sheet, "--on", "file", "--group-by", "site", "-k", 1
    )
    assert list(run.cells["site"]) == ["north", "south"]
    says(pca("reduce", *files, "--file-column", "x1", status=1), '--file-column "x1"')


def test_only_the_first_file_ends_its_lines_with_a_separator(pca):
    first = write(framed(VALUES[:15]).to_csv(index=False).replace("\n", ",\n"), "a.csv")
    close(pca("reduce", first, write(VALUES[15:], "b.csv")).scores, SCORES)
    close(pca("reduce", "b.csv", first).scores, np.roll(SCORES, -15, axis=0))


def test_many_files_are_described_briefly(pca):
    files = [write(VALUES[at : at + 2], f"{at:02}.csv", sep=";" if at == 10 else ",") for at in range(0, 40, 2)]
    run = pca("reduce", *files)
    close(run.scores, SCORES)
    says(run, "the same for 18 more files", "10.csv: 3 columns between semicolons")
    assert "38.csv" not in run.err


def small_files(change=lambda number, text: text, values=VALUES):
    """Ten files of four rows, each under a title of its own."""
    tables = (framed(values[at : at + 4]).assign(name="n").to_csv(index=False) for at in range(0, 40, 4))
    return [write(change(at, f"Run {at}\n{text}"), f"{at}.csv") for at, text in enumerate(tables)]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\nAnother title\n", 1),
        lambda text: text.partition("\n")[2],
        lambda text: text.replace("name\n", "name\nkg,m,s,\n"),
        lambda text: text.replace(",n\n", ',"two\nlines"\n\n'),
        lambda text: re.sub(r"(-?\d+)\.([\de-]+)", r'"\1,\2"', text),
        lambda text: re.sub(r"(?m)^([^,\n]+),([^,\n]+)", r"\2,\1", text),
    ],
)
def test_small_files_keep_their_own_layouts(pca, blocks_of, change):
    blocks_of(1400)  # so that the joined files take two blocks
    files = small_files(lambda number, text: change(text) if number in (4, 5) else text)
    run = pca("reduce", *files, "--file-column", "file")
    close(run.scores, SCORES)
    assert list(run.cells["file"]) == list(np.repeat(files, 4))


def test_small_files_keep_their_own_places(pca):
    def with_line(line, *options):
        return pca("reduce", *small_files(lambda number, text: text + line * (number == 6)), *options, status=1)

    says(with_line("1,x,3,n\n"), '6.csv, line 7, column "x1"')
    says(with_line("1,2\n"), "6.csv, line 7")
    says(with_line("1,,3,n\n", "--missing", "error"), 'error: 6.csv, line 7, column "x1"')
    says(with_line(",".join(map(str, VALUES[24:28].sum(axis=0))) + ",Total\n"), "6.csv, line 7", "total")


SPELLINGS = {
    "json": lambda row: json.dumps(row.tolist()),
    "compact": lambda row: json.dumps(row.tolist(), separators=",:"),
    "numpy on one line": lambda row: np.array2string(row, precision=17, max_line_width=200),
    "numpy": lambda row: np.array2string(row, precision=17, max_line_width=50),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_vectors_in_text_cells(summarised, blocks_of, spelling):
    blocks_of(500)
    table = pd.DataFrame({"tags": "[a, b]", "v": list(map(SPELLINGS[spelling], VALUES)), "name": KEYS})
    run = summarised("reduce", write(table))
    assert run.summary["columns"] == ["v_1", "v_2", "v_3"]
    assert list(run.cells["name"]) == KEYS
    close(run.scores, SCORES)
    close(summarised("reduce", "data.csv", "--cols", "v_3,v_1").scores, full_svd(VALUES[:, [2, 0]])[2])
    close(summarised("reduce", "data.csv", "--cols", "v").scores, SCORES)
    for columns in (["v"], ["name", "v"]):
        close(summarised("reduce", write(table[columns].replace("^0", "r", regex=True))).scores, SCORES)


def test_vectors_beside_decimal_commas_and_other_vectors(pca):
    cells = {
        name: [json.dumps(row) for row in values.tolist()] for name, values in (("u", VALUES[:, :2]), ("v", VALUES**2))
    }
    path = write(pd.DataFrame({"u": cells["u"], "x": VALUES[:, 2], "v": cells["v"]}), sep=";", decimal=",")
    close(pca("reduce", path).scores, full_svd(np.hstack((VALUES, VALUES**2)))[2])


@pytest.mark.parametrize("row", [0, 30])
def test_faulty_vectors(pca, blocks_of, row):
    def run(cell, *options, status=1):
        cells = [json.dumps(each) for each in VALUES.tolist()]
        cells[row] = cell
        return pca("reduce", write(pd.DataFrame({"name": KEYS, "v": cells})), *options, status=status)

    blocks_of(500)
    says(run("[0.5, 1.5]"), f'line {row + 2}, column "v": this list has 2 numbers, but the others have 3')
    says(run("[0.5, 1.5, x]"), f'line {row + 2}, column "v_3": "x"')
    says(run("[]"), "0 numbers", "--na '[]'")
    rest = full_svd(np.delete(VALUES, row, axis=0))[2]
    for cell, *options in (("",), ("[]", "--na", "[]"), ("[0.5, NaN, 1]",)):
        close(run(cell, *options, "--missing", "drop", status=0).scores, rest)


def test_lists_that_are_not_vectors(pca):
    table = framed(VALUES).assign(cites=[str(list(range(at % 5))) for at in range(40)])
    run = pca("reduce", write(table))
    close(run.scores, SCORES)
    assert list(run.cells["cites"]) == list(table["cites"])
    table = framed(VALUES).astype(object)
    table.iloc[3, 1] = "[0.1, 0.2]"
    says(pca("reduce", write(table), status=1), 'line 5, column "x1"', "is a list, not one number")
    shortened = [np.array2string(row, threshold=5) for row in correlated(5, 20)]
    says(pca("reduce", write(pd.DataFrame({"name": list("abcde"), "v": shortened})), status=1), "shortened", "tolist")
