"""--metadata, as a model remembers it. The reader does the joining, and the file's name is never saved."""

from collections.abc import Sequence
from typing import Any, Self

from pca_cli.errors import PcaError
from pca_cli.options import Options
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.step import Step
from pca_cli.wording import listing


class Join(Step, frozen=True, tag="join"):
    on: str | None = None
    needed: Sequence[str] = ()  # the joined columns that later steps use

    @classmethod
    def fit_to(cls, stage: Stage, options: Options) -> tuple[Self | None, Stage]:
        return None if options.join.metadata is None else cls(options.join.on), stage

    def apply_to(self, stage: Stage) -> Stage:
        columns = stage.table.source.columns
        if lacking := [name for name in self.needed if columns.find(name) is None]:
            raise PcaError(
                f"The model uses columns that came from a second table: {listing(lacking)}.\n"
                "Give that table, for these rows, with --metadata FILE."
            )
        return stage

    def keywords(self) -> dict[str, Any]:
        return {"on": self.on}

    def describe(self) -> list[str]:
        return ["--metadata: a second table is joined to the rows" + ("" if self.on is None else f" on {self.on}")]
