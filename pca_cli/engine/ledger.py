"""The account of every row, added up from the parts in their order."""

from collections.abc import Sequence

import numpy as np

from pca_cli.engine.plan import Gaps, Tally
from pca_cli.errors import printable
from pca_cli.table.numbers import Indices, NumberFormat
from pca_cli.table.sentinels import Sentinels
from pca_cli.table.suspects import Ending


class Ledger:
    def __init__(self, filters: Sequence[str], skip_footer: int | None) -> None:
        self.filters = filters
        self.read = 0
        self.blank = 0
        self.dropped = [0] * len(filters)
        self.groups: int | None = None
        self.rows = 0  # after filtering and grouping
        self.incomplete = 0
        self.number_format = NumberFormat()
        self._gaps: Indices | int = 0
        self._skip_footer = skip_footer
        self._file = 0
        self._ending: Ending | None = None
        self._sentinels: Sentinels | None = None

    @property
    def filtered(self) -> int:
        return sum(self.dropped)

    def add(self, tally: Tally) -> None:
        if tally.file != self._file:
            self.end_file()
        self._file, self.number_format = tally.file, tally.number_format
        self.read += tally.read
        self.blank += tally.blank
        self.dropped = [before + more for before, more in zip(self.dropped, tally.dropped, strict=True)]
        if tally.ending is not None:
            self._ending = tally.ending.after(self._ending)
        self._sentinels = tally.sentinels if self._sentinels is None else self._sentinels.merge(tally.sentinels)

    def add_gaps(self, gaps: Gaps) -> None:
        self.rows += gaps.rows
        self.incomplete += gaps.incomplete
        if gaps.by_column is not None:
            self._gaps = self._gaps + gaps.by_column

    def end_file(self) -> None:
        if self._ending is not None:
            self._ending.refuse_total(self._skip_footer)
        self._ending = None

    def worst_columns(self, columns: Sequence[str]) -> str:
        gaps = np.broadcast_to(self._gaps, len(columns))
        worst = np.argsort(-gaps, kind="stable")[:3]
        return ", ".join(f"{printable(columns[at], 60)} ({gaps[at]:,})" for at in worst.tolist() if gaps[at])

    def sentinel_warnings(self, columns: Sequence[str]) -> list[str]:
        return [] if self._sentinels is None else self._sentinels.conclude(columns, self.number_format, False)

    def entries(self) -> list[tuple[str, int]]:
        entries = [("read", self.read)]
        if self.blank:
            entries.insert(0, ("blank, skipped", self.blank))
        entries += [(f"dropped by {label}", count) for label, count in zip(self.filters, self.dropped, strict=True)]
        if self.groups is not None:
            entries.append((f"groups, from {self.read - self.filtered:,} rows", self.groups))
        return entries
