"""Makes the synthetic plots.xls and plots.ods, with LibreOffice. Run it in this folder."""

import datetime as dt
import os
import subprocess

import xlsxwriter

ROWS = [(1.5, 20, 6), (2.25, 31, 30), (1e-12, 27, 12), (4, 52, 60), (3.5, 40, 3), (6.125, 66, 25)]

with xlsxwriter.Workbook("plots.xlsx") as book:
    chart_sheet, sheet, chart = book.add_chartsheet(), book.add_worksheet("Plots"), book.add_chart({"type": "line"})
    chart.add_series({"values": "=Plots!$C$4:$C$9"})
    chart_sheet.set_chart(chart)
    sheet.merge_range("B1:E1", "Field trial")
    sheet.write_row("B3", ["field", "a", "b", "took"])
    sheet.merge_range("B4:B6", "north")
    sheet.merge_range("B7:B9", "south")
    duration = book.add_format({"num_format": "[h]:mm:ss"})
    for row, (a, b, hours) in enumerate(ROWS, 3):
        sheet.write_row(row, 2, [a, b])
        sheet.write_datetime(row, 4, dt.timedelta(hours=hours), duration)
    sheet.set_row(4, options={"hidden": True})
for suffix in ("xls", "ods"):
    subprocess.run(["soffice", "--headless", "--convert-to", suffix, "plots.xlsx"], check=True)
os.remove("plots.xlsx")
