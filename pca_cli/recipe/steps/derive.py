"""--derive: add columns. Each is computed as a block is loaded, and only if something uses it."""

from collections.abc import Sequence
from typing import Any, Self

from pca_cli.options import Options
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.step import Step


class Derive(Step, frozen=True, tag="derive"):
    assignments: Sequence[str]

    @classmethod
    def fit_to(cls, stage: Stage, options: Options) -> tuple[Self | None, Stage]:
        if not options.shape.derive:
            return None, stage
        step = cls(options.shape.derive)
        return step, step.apply_to(stage)

    def apply_to(self, stage: Stage) -> Stage:
        for assignment in self.assignments:
            stage.table.compiler.derive(assignment)
        return stage

    def keywords(self) -> dict[str, Any]:
        return {"derive": self.assignments}

    def describe(self) -> list[str]:
        return [f"--derive {assignment}" for assignment in self.assignments]
