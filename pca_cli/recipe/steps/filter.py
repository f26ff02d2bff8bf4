"""--filter and --drop-time: choose the rows, as each block is loaded."""

from collections.abc import Sequence
from typing import Any, Self

from pca_cli.options import Options
from pca_cli.recipe.expr.compiler import Compiler
from pca_cli.recipe.expr.filters import Filter
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.step import Step


class Filters(Step, frozen=True, tag="filter"):
    conditions: Sequence[str] = ()
    drop_times: Sequence[str] = ()

    @classmethod
    def fit_to(cls, stage: Stage, options: Options) -> tuple[Self | None, Stage]:
        if not (options.shape.filter or options.shape.drop_time):
            return None, stage
        step = cls(options.shape.filter, options.shape.drop_time)
        return step, step.apply_to(stage)

    def apply_to(self, stage: Stage) -> Stage:
        return stage._replace(table=stage.reader.table(self.compiled(stage.table.compiler)))

    def compiled(self, compiler: Compiler) -> list[Filter]:
        return [*map(compiler.filter, self.conditions), *map(compiler.drop_time, self.drop_times)]

    def keywords(self) -> dict[str, Any]:
        return {"filter": self.conditions, "drop_time": self.drop_times}

    def describe(self) -> list[str]:
        return [*(f"--filter {each}" for each in self.conditions), *(f"--drop-time {each}" for each in self.drop_times)]

    def reasons(self) -> list[str]:
        """Say why each filter drops a row, in words that can follow "dropped"."""
        reasons = [f"for not matching {condition}" for condition in self.conditions]
        return reasons + [f"by --drop-time {window}" for window in self.drop_times]
