"""A table on its way through the steps of a recipe."""

from collections.abc import Sequence
from typing import NamedTuple

from pca_cli.engine.stream import Stream
from pca_cli.options import Options
from pca_cli.recipe.query import OpenTable
from pca_cli.recipe.reader import Reader
from pca_cli.recipe.selection.choose import Choice, choose, require_something_to_fit, require_spectrum_alone
from pca_cli.recipe.selection.roles import PassThrough


class Stage(NamedTuple):
    """What each step takes and gives.

    The shaping steps say which rows and columns to load, and `Select` loads them. The preparing steps that follow it
    work on `rows`.
    """

    reader: Reader
    passing: PassThrough
    table: OpenTable
    choice: Choice | None = None  # the columns to fit, once they are chosen
    hidden: Sequence[str] = ()  # columns that grouping made, which aren't kept by default
    loaded: Stream | None = None

    @classmethod
    def start(cls, reader: Reader, passing: PassThrough) -> "Stage":
        return cls(reader, passing, reader.table())

    @property
    def rows(self) -> Stream:
        assert self.loaded is not None, "There are no rows before the Select step."
        return self.loaded

    def with_rows(self, rows: Stream) -> "Stage":
        return self._replace(loaded=rows)

    def chosen(self, options: Options) -> Choice:
        """Return the columns to fit, choosing them now if no earlier step has."""
        if self.choice is not None:
            return self.choice
        inputs = self.reader.inputs
        choice = choose(self.table, options, inputs.unused_exclude, inputs.joined)
        require_something_to_fit(self.table, choice, options)
        require_spectrum_alone(self.table, choice, options)
        self.reader.engine.ledger.warnings += choice.warnings
        return choice
