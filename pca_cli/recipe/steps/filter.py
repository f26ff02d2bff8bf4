"""--filter and --drop-time: choose the rows, as each block is loaded."""

from collections.abc import Sequence

from pca_cli.recipe.expr.compiler import Compiler
from pca_cli.recipe.expr.filters import Filter
from pca_cli.recipe.steps.step import Step


class Filters(Step, frozen=True, tag="filter"):
    conditions: Sequence[str] = ()
    drop_times: Sequence[str] = ()

    def compiled(self, compiler: Compiler) -> list[Filter]:
        return [*map(compiler.filter, self.conditions), *map(compiler.drop_time, self.drop_times)]

    def describe(self) -> list[str]:
        return [*(f"--filter {each}" for each in self.conditions), *(f"--drop-time {each}" for each in self.drop_times)]

    def reasons(self) -> list[str]:
        """Say why each filter drops a row, in words that can follow "dropped"."""
        reasons = [f"for not matching {condition}" for condition in self.conditions]
        return reasons + [f"by --drop-time {window}" for window in self.drop_times]
