"""Finding the table in a sheet. Titles, headers and footers follow the rules of a text file."""

from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.formats.workbook.sheet import Worksheet
from pca_cli.read.formats.workbook.table import SheetTable
from pca_cli.read.layout.footers import footer_notes, footer_rule
from pca_cli.read.layout.header import could_be_data
from pca_cli.read.layout.remembered import MOST_LINES, rows_above
from pca_cli.read.layout.start import (
    TableMargins,
    TableTop,
    below_another_table,
    end_of_other_table,
    with_skipped_lines,
)
from pca_cli.table import sizes

_ROWS_OF_TITLES = 30  # These are looked at beyond the usual sample.


def lay_out_sheet(sheet: Worksheet, given: ReadOptions, detected: Detected) -> tuple[SheetTable, TableMargins]:
    """Cut a sheet down to the rows of its table."""
    table, options = SheetTable(sheet, given), given
    if given.skip_rows is None and detected.skipped_above:
        options = given.replace(skip_rows=rows_above(table.lines(2 * detected.skipped_above[0] + 1), detected))
    table.drop_rows_to(options.skip_rows or 0)
    table.drop_last(options.skip_footer or 0)
    if not len(table.row_numbers):
        raise PcaError(f"{table.name} has no rows but the skipped ones.")

    head = table.rows(0, sizes.head_rows(sheet.cells.numbers.shape[1]) + _ROWS_OF_TITLES)
    numbers = table.row_numbers[: head.rows]
    start = TableTop(head, numbers, numbers - 1, table.name, "row").find_start(options, detected)
    under_header = []
    if start.header is not None:
        if options.skip_rows is None and (end := end_of_other_table([*map(head.row, range(start.header))])) is not None:
            fix = f"--skip-footer {(options.skip_footer or 0) + len(table.row_numbers) - end - 1}"
            raise below_another_table(f"{table.name}, row", int(numbers[start.header]), head.width, fix)
        under_header = [" | ".join(head.row(row)).strip(" |") for row in range(start.header + 1, start.first_data)]
    above = table.lines(min(given.skip_rows, MOST_LINES)) if given.skip_rows else []
    margins = with_skipped_lines(start, above, under_header, options)
    table.start_at(start.header, start.first_data)
    if start.header is not None:
        is_repeat, header = table.find_repeated_headers(), head.from_row(start.header).take_rows(slice(1))
        if is_repeat.any() and not could_be_data(header, table.rows(0, head.rows, ~is_repeat)):
            table.drop_repeated_headers(is_repeat)
    if (footer := footer_rule(options, detected)).judge is not None:
        last = table.rows(max(0, len(table.row_numbers) - footer.most_rows), len(table.row_numbers))
        table.drop_last(count := footer.judge(last, table.rows(0, head.rows)))
        margins = margins._replace(notes=[*margins.notes, *footer_notes(footer, count)])
    table.finish()
    return table, margins
