"""Cells of a workbook that show something other than the number that is saved in them."""

import zipfile
from pathlib import Path

import pytest
import xlsxwriter
from support import fault, says

from pca_cli.read.formats.workbook.sheet import read_sheet

SPACES = " ".join(
    f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in ("office", "table", "text")
)


def cell(value, kind="float", shown=None, more=""):
    shown = value if shown is None else shown
    attributes = f'{more} office:value-type="{kind}" office:value="{value}"'
    return f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"


def ods(rows):
    """The table starts at B3."""
    lines = ['<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>']
    lines += [f"<table:table-row><table:table-cell/>{''.join(row)}</table:table-row>" for row in rows]
    body = f'<office:spreadsheet><table:table table:name="S">{"".join(lines)}</table:table></office:spreadsheet>'
    with zipfile.ZipFile("d.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        content = f"<office:document-content {SPACES}><office:body>{body}</office:body></office:document-content>"
        archive.writestr("content.xml", content)
    return "d.ods"


def percent_columns(name):
    return read_sheet(Path(name).read_bytes(), name, None, False).percent_columns


def test_an_error_that_was_saved_as_zero_is_an_error(pca):
    says(pca("reduce", fault("error-saved-as-zero.ods"), status=1), "#DIV/0!")
    rows = [[cell(row), cell(row**2), cell(row % 3)] for row in range(1, 9)]
    rows[4][1:] = [cell(0, shown="#VALUE!", more='table:formula="of:=A1+1" table:number-columns-repeated="2"')]
    says(pca("reduce", ods(rows), "--cols", "c1,c3", status=1), "row 7", "#VALUE!")
    rows[4][1:] = [cell(0, shown="#N/A", more='table:formula="of:=NA()"'), cell(0, more='table:formula="of:=0"')]
    assert pca("reduce", ods(rows)).table["PC1"].isna().tolist() == [row == 4 for row in range(8)]


def test_percentages_in_ods():
    rows = [[cell(row), cell(row / 10, "percentage"), cell(row, "float" if row else "percentage")] for row in range(5)]
    assert percent_columns(ods(rows)) == {1}


@pytest.mark.parametrize(
    ("code", "scales"), [(9, True), (10, True), ("0.0%", True), ('0.0"%"', False), ("0\\%", False), ("0.00", False)]
)
def test_percentages_in_xlsx(code, scales):
    with xlsxwriter.Workbook("d.xlsx") as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": code})
        sheet.write_row(0, 2, ["a", "b", "c"], style)
        for row in range(1, 5):
            sheet.write(row, 2, row)
            sheet.write(row, 3, row / 10, style)
            sheet.write(row + 4, 4, None, style)
            sheet.write(row, 4, row)
    assert percent_columns("d.xlsx") == ({1} if scales else set())
