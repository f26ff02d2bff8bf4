"""The columns that aren't fitted and pass through: to the output, or to the plots."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pca_cli.errors import PcaError, quoted
from pca_cli.expr.compiler import Compiler
from pca_cli.expr.terms import CLOCK
from pca_cli.steps.choice import Choice
from pca_cli.table.names import Names
from pca_cli.table.sample import EMPTY, NUMBER


class Passing(NamedTuple):
    keep: Sequence[str] = ()  # as --keep gives them
    extras: Sequence[tuple[str, str]] = ()  # each with its option

    def to_aggregate(self, compiler: Compiler, choice: Choice) -> list[str]:
        """In a grouping, those that aren't keys pass through as aggregates."""
        asked = [*(name for name, _ in self.extras), *(each for each in self.keep if each not in ("all", "none"))]
        taken = {*choice.keys, *(choice.inputs if choice.pivot is None else ())}
        names = [name for name in compiler.columns.select_known(asked, "--keep")[0] if name not in taken]
        for name in names:
            if compiler.term(name, "--keep").kind not in (NUMBER, CLOCK, EMPTY):
                raise PcaError(f"{quoted(name)} is text, so it is lost in the grouping.\nAdd it to --group-by.")
        return names

    def settle(self, table: Names, choice: Choice, fitted: Collection[str]) -> tuple[list[str], list[str]]:
        """The columns of the shaped table that go to the output; and those, followed by the extras."""
        keep = list(self.keep)
        if keep in (["all"], ["none"]) and table.find(keep[0]) is None:
            chosen = list(table.all) if keep == ["all"] else []
        elif keep or choice.pivot is not None:
            chosen = table.select(keep, "--keep")
        else:
            unwanted = {*fitted, *choice.ignored}
            chosen = [name for name in table.all if name not in unwanted]
        kept = list(dict.fromkeys([*choice.keys, *chosen]))
        return kept, list(dict.fromkeys([*kept, *(table.spelling(name, option) for name, option in self.extras)]))
