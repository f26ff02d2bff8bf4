import datetime as dt
import struct
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from support import ROOT, close, correlated, framed, full_svd, says, write

NUMBERS = [[1.5, 20], [2.25, 31], [1e-12, 27], [4, 52], [3.5, 40], [6.125, 66]]
TABLE = [["a", "b"], *NUMBERS]
SCORES = full_svd(np.array(NUMBERS))[2]


def workbook(rows, then=lambda book, sheet: None, name="d.xlsx"):
    with xlsxwriter.Workbook(name) as book:
        sheet = book.add_worksheet("Data")
        formats = {dt.time: "hh:mm", dt.timedelta: "[h]:mm:ss", dt.datetime: "yyyy-mm-dd hh:mm"}
        formats = {kind: book.add_format({"num_format": text}) for kind, text in formats.items()}
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if cell == "#DIV/0!":
                    sheet.write_formula(row, column, "=1/0", None, cell)
                else:
                    sheet.write(row, column, cell, formats.get(type(cell)))
        then(book, sheet)
    return name


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as source, zipfile.ZipFile("new.xlsx", "w") as target:
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return "new.xlsx"


@pytest.mark.parametrize("block", [None, 300])
def test_a_sheet_reads_as_its_csv_does(pca, blocks_of, block):
    blocks_of(block)
    values = correlated(60, 4).round(9)
    body = [[f"r{at}", *row] for at, row in enumerate(values.tolist())]
    body[7][2], body[9][1] = str(body[7][2]), "NA"
    header = ["name", "a", "b", "c", "d"]
    rows = [["Survey"], [], header, [None, "kg", "m", "s", "K"], *body[:30], [], *body[30:], ["A note"]]
    padded = [row + [None] * (len(header) - len(row)) for row in rows]
    text = pd.DataFrame(padded).to_csv(index=False, header=False)
    run = pca("reduce", workbook(rows), "--skip-footer", 1)
    pd.testing.assert_frame_equal(run.table, pca("reduce", write(text), "--skip-footer", 1).table)
    close(np.delete(run.scores, 9, axis=0), full_svd(np.delete(values, 9, axis=0))[2])
    says(run, "header on row 3", "1 row skipped under the header", "1 row skipped at the end")


def test_a_repeated_header_is_skipped(pca):
    close(pca("reduce", workbook([*TABLE[:4], *TABLE[:1], *TABLE[4:]])).scores, SCORES)
    spectra, header = correlated(8, 5), [400, 410, 420, 430, 440]
    rows = [header, *spectra[:4].tolist(), header, *spectra[4:].tolist()]
    close(pca("reduce", workbook(rows)).scores, full_svd(spectra)[2])


def test_true_numbers_are_not_read_with_the_marks_of_the_text(summarised):
    rows = [["a", "b"], [1.501, "2,5"], [2.125, "3,25"], [7.001, 1.234], ["1,5", "8"]]
    close(summarised("reduce", workbook(rows)).summary["mean"], [12.127 / 4, 14.984 / 4])


def test_errors_speak_of_rows(pca):
    says(pca("reduce", workbook([["Title"], [], *TABLE, [1, "#DIV/0!"]]), status=1), 'row 10, column "b": "#DIV/0!"')
    run = pca("reduce", workbook([[10, 20, 30], [11, 25, 33], [30, 2, 50], [4, 4, 9]]), status=1)
    says(run, "row 1: can't tell", "10 | 20 | 30")
    assert "line" not in run.err


def test_merged_cells_fill_their_rows(pca):
    def merge(book, sheet):
        sheet.merge_range("A1:D2", "A title over two rows")
        sheet.merge_range("A4:A6", "north")
        sheet.merge_range("A7:A9", "south")
        sheet.merge_range("B4:B5", 10, book.add_format())
        sheet.merge_range("B6:B9", 25, book.add_format())
        sheet.merge_range("A10:D12", "A note over three rows")

    rows = [[], [], ["field", "dose", "a", "b"], *([None, None, *row] for row in NUMBERS)]
    run = pca("reduce", workbook(rows, merge), "--skip-footer", 1)
    assert list(run.cells["field"]) == ["north"] * 3 + ["south"] * 3
    close(run.scores, full_svd(np.column_stack(([10, 10, 25, 25, 25, 25], NUMBERS)))[2])
    says(run, "5 merged cells")


def test_labels_merged_across_samples(pca):
    def merge(book, sheet):
        sheet.merge_range("B2:D2", "control")
        sheet.merge_range("E2:G2", "treated")

    rows = [
        ["gene", *"uvwxyz"],
        ["group"],
        *([name, *row] for name, row in zip("ab", np.transpose(NUMBERS), strict=True)),
    ]
    run = pca("reduce", workbook(rows, merge), "--transpose", "--label", "group")
    assert list(run.cells["group"]) == ["control"] * 3 + ["treated"] * 3
    close(run.scores, SCORES)


def test_an_empty_margin_names_nothing(summarised):
    genes = [[None, name, *row] for name, row in zip("ab", np.transpose(NUMBERS), strict=True)]
    data = workbook([["Counts"], [], [None, "gene", *"uvwxyz"], *genes])
    keys = [[None, name, "old" if name < "x" else "new", at**2 + 0.5] for at, name in enumerate("uvwxyz")]
    sheet = workbook([["Samples"], [], [None, "name", "group", "mass"], *keys], name="sheet.xlsx")
    run = summarised("reduce", data, "--transpose", "--metadata", sheet)
    assert run.summary["columns"] == ["a", "b"]
    assert list(run.cells["group"]) == ["old"] * 3 + ["new"] * 3


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_other_formats(pca, suffix):
    run = pca("reduce", ROOT / f"tests/reference/workbooks/plots.{suffix}")
    close(run.scores, SCORES)
    assert list(run.cells["field"]) == ["north"] * 3 + ["south"] * 3
    assert list(pd.to_timedelta(run.cells["took"]) / pd.Timedelta(hours=1)) == [6, 30, 12, 60, 3, 25]
    assert ("1 hidden row" in run.err) == (suffix == "ods")


def test_xlsb(pca):
    def record(kind, data=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(data)]) + data

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    sheet = record(129) + record(148, struct.pack("<4I", 0, 6, 0, 1)) + record(145)
    for row, cells in enumerate(TABLE):
        sheet += record(0, struct.pack("<I", row) + bytes(13))
        for column, cell in enumerate(cells):
            place = struct.pack("<II", column, 0)
            sheet += record(6, place + text(cell)) if row == 0 else record(5, place + struct.pack("<d", cell))
    book = record(131) + record(143) + record(156, struct.pack("<II", 0, 1) + text("rId1") + text("Data")) + record(144)
    link = '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    with zipfile.ZipFile("d.xlsb", "w") as file:
        file.writestr("_rels/.rels", link.format(kinds + "officeDocument", "xl/workbook.bin"))
        file.writestr("xl/workbook.bin", book + record(157, bytes(26)) + record(132))
        file.writestr("xl/_rels/workbook.bin.rels", link.format(kinds + "worksheet", "worksheets/sheet1.bin"))
        file.writestr("xl/worksheets/sheet1.bin", sheet + record(146) + record(130))
    close(pca("reduce", "d.xlsb").scores, SCORES)


@pytest.mark.parametrize("cell", ["XFD1048576", "XFD5000", "Z1048576"])
def test_a_far_cell_is_refused_by_name(pca, cell):
    says(pca("reduce", workbook(TABLE, lambda book, sheet: sheet.write(cell, " ")), status=1), f"as far out as {cell}")


def test_a_far_format_or_a_near_space_does_no_harm(pca):
    def stray(book, sheet):
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
        sheet.write("Z900", " ")

    run = pca("reduce", workbook(TABLE, stray))
    close(run.scores, SCORES)
    says(run, "2 columns")


def test_files_that_are_not_workbooks(pca):
    says(pca("reduce", write("a,b\n1,2\n", "d.xls"), status=1), "can't be read as a workbook", ".csv")
    cut = write(Path(workbook(TABLE)).read_bytes()[:-200], "cut.xlsx")
    says(pca("reduce", cut, status=1), "can't be read as a workbook", "save it again")


def test_a_chart_comes_first(pca):
    with xlsxwriter.Workbook("d.xlsx") as book:
        first, sheet, chart = book.add_chartsheet(), book.add_worksheet("Data"), book.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!$A$2:$A$7"})
        first.set_chart(chart)
        for row, cells in enumerate(TABLE):
            sheet.write_row(row, 0, cells)
    close(pca("reduce", "d.xlsx").scores, SCORES)
    says(pca("reduce", "d.xlsx", "--sheet", "Chart1", status=1), "has no rows", "Data")


def test_a_new_kind_of_error_in_an_unused_column(pca):
    rows = [[*row, note] for row, note in zip(TABLE, ["note", "x", "#DIV/0!", "y", "z", "x", "y"], strict=True)]
    run = pca("reduce", rewritten(workbook(rows), b"#DIV/0!", b"#SPILL!"))
    close(run.scores, SCORES)
    assert run.cells["note"][1] == "#SPILL!"


def test_hidden_rows_and_unsaved_formulas_are_mentioned(pca):
    says(pca("reduce", workbook(TABLE, lambda book, sheet: sheet.set_row(2, options={"hidden": 1}))), "1 hidden row")
    says(pca("reduce", workbook([*TABLE, [1, "=A2*2"]])), "1 formula with no saved value")
    book = openpyxl.Workbook()
    for row in [*TABLE, [1, "=A2*2"], [2, "=A3*2"]]:
        book.active.append(row)
    book.save("d.xlsx")
    says(pca("reduce", "d.xlsx"), "2 formulas with no saved value")
    saved = workbook(TABLE, lambda book, sheet: sheet.write_formula("B2", "=4*5", None, 20))
    assert "formula" not in pca("reduce", saved).err
    empty_text = rewritten(saved, b"><f>4*5</f><v>20</v>", b' t="str"><f>""</f><v></v>')
    assert "formula" not in pca("reduce", empty_text).err


def test_times_keep_their_days(pca):
    rows = [
        ["a", "b", "took", "at", "ok"],
        *(
            [*row, dt.timedelta(hours=hours), dt.datetime(2024, 1, 1) + dt.timedelta(hours=hours), hours > 9]
            for row, hours in zip(NUMBERS, [6, 30, 24, 60, 3, 25], strict=True)
        ),
    ]
    run = pca("reduce", workbook(rows), "--filter", "took > '20:00:00'")
    assert list(run.cells["took"]) == ["30:00:00", "24:00:00", "60:00:00", "25:00:00"]
    assert list(run.cells["at"][:2]) == ["2024-01-02 06:00:00", "2024-01-02 00:00:00"]
    assert set(run.cells["ok"]) == {"true"}


def test_rows_without_scores_survive_reconstruct(pca):
    table = framed(correlated(8, 3))
    table.iloc[[0, 3, 6, 7], 1] = np.nan
    pca("reduce", write(table), "--save-model", "m.json", "-o", "scores.xlsx")
    rebuilt = pca("reconstruct", "-m", "m.json", "scores.xlsx").table
    assert list(rebuilt["x0"].isna()) == list(table["x1"].isna())


def test_a_saved_footer_rule_spares_ordinary_rows(pca):
    rows = [["name", "a", "b"], *([f"r{at}", *row] for at, row in enumerate(NUMBERS))]
    pca("reduce", workbook([*rows, ["Source: synthetic"]]), "--skip-footer", 1, "--save-model", "m.json")
    close(pca("transform", "-m", "m.json", "d.xlsx").scores, SCORES)
    close(pca("transform", "-m", "m.json", workbook(rows)).scores, SCORES)
