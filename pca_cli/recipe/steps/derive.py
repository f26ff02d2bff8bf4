"""--derive: add columns. Each is computed as a block is loaded, and only if something uses it."""

from collections.abc import Sequence

from pca_cli.recipe.expr.compiler import Compiler
from pca_cli.recipe.steps.step import Step


class Derive(Step, frozen=True, tag="derive"):
    assignments: Sequence[str]

    def add_to(self, compiler: Compiler) -> None:
        for assignment in self.assignments:
            compiler.derive(assignment)

    def describe(self) -> list[str]:
        return [f"--derive {assignment}" for assignment in self.assignments]
