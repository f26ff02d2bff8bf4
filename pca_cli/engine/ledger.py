"""The account of every row, added up from the blocks in their order."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from pca_cli.read.layout.footers import Ending
from pca_cli.read.layout.sentinels import Sentinels
from pca_cli.values.numbers import NumberFormat


class Ledger:
    """The blocks' tallies, added up by name, and the warnings that the steps gave."""

    def __init__(self, on_change: Callable[["Ledger"], None] = lambda ledger: None) -> None:
        self.tallies: dict[str, Any] = {}
        self.warnings: list[str] = []
        self._on_change = on_change

    def add(self, tallies: Mapping[str, Any]) -> None:
        for name, tally in tallies.items():
            self.tallies[name] = self.tallies[name] + tally if name in self.tallies else tally
        if tallies:
            self._on_change(self)

    def count(self, name: str) -> int:
        return int(self.tallies.get(name, 0))

    @property
    def reading(self) -> "ReadTally | None":
        return self.tallies.get("reading")


class ReadTally(Struct, frozen=True):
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

    def __add__(self, later: "ReadTally") -> "ReadTally":
        ending = self.ending
        if later.file != self.file:
            self.refuse_totals_row()
            ending = None
        return ReadTally(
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
