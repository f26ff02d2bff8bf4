"""What became of the rows that were read, and what their ends and extremes show."""

from pca_cli.read.layout.footers import Ending
from pca_cli.read.layout.sentinels import Sentinels
from pca_cli.table.counts import Count
from pca_cli.values.numbers import NumberFormat


class ReadCounts(Count, frozen=True):
    """What became of the rows that were read."""

    rows: int
    blank: int
    repeated_headers: int
    dropped: list[int]  # by each filter, of the rows that passed those before it
    sentinels: Sentinels
    # The rest describe the last file so far.
    file: int
    number_format: NumberFormat
    ending: Ending | None
    skip_footer: int | None

    def __add__(self, later: "ReadCounts") -> "ReadCounts":
        ending = self.ending
        if later.file != self.file:
            self.refuse_totals_row()
            ending = None
        return ReadCounts(
            self.rows + later.rows,
            self.blank + later.blank,
            self.repeated_headers + later.repeated_headers,
            [before + more for before, more in zip(self.dropped, later.dropped, strict=True)],
            self.sentinels.merge(later.sentinels),
            later.file,
            later.number_format,
            ending if later.ending is None else later.ending.after(ending),
            self.skip_footer,
        )

    def refuse_totals_row(self) -> None:
        if self.ending is not None:
            self.ending.refuse_total(self.skip_footer)
