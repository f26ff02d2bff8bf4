"""How many of a text's last rows are its footer."""

import numpy as np
import polars as pl

from pca_cli.arrays import Indices
from pca_cli.read.formats.text.records import Records
from pca_cli.read.layout.footers import count_footer_rows, is_note
from pca_cli.table.sample import Sample


def count_notes_and_totals(records: Records, last: Indices, head: Sample) -> int:
    """How many of the records in `last`, from the end, are not ordinary data."""
    rows = [records.cells(last[at : at + 1]).to_list() for at in range(len(last))]
    # Separators cut a note into pieces, so a line of another width is judged whole, unless it is mostly numbers.
    is_uneven = records.widths[last] != head.width
    for at in np.flatnonzero(is_uneven).tolist():
        pieces = [cell for cell in rows[at] if cell] or [""]
        is_worded = sum(cell.lstrip("-+.")[:1].isdigit() for cell in pieces) * 2 < len(pieces)
        rows[at] = [" ".join(pieces)] if is_worded or is_note(pieces[0]) else rows[at][: head.width]
    cells = pl.Series([cell for row in rows for cell in row + [""] * (head.width - len(row))], dtype=pl.String)
    return count_footer_rows(Sample.of(cells, head.width, head.options), head, is_uneven)
