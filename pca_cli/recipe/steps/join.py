"""--metadata, as a model remembers it. The reader does the joining, and the file's name is never saved."""

from collections.abc import Sequence

from pca_cli.errors import PcaError
from pca_cli.recipe.steps.step import Step
from pca_cli.table.names import Names
from pca_cli.wording import listing


class Join(Step, frozen=True, tag="join"):
    on: str | None = None
    needed: Sequence[str] = ()  # the joined columns that later steps use

    def require_columns(self, columns: Names) -> None:
        if lacking := [name for name in self.needed if columns.find(name) is None]:
            raise PcaError(
                f"The model uses columns that came from a second table: {listing(lacking)}.\n"
                "Give that table, for these rows, with --metadata FILE."
            )

    def describe(self) -> list[str]:
        return ["--metadata: a second table is joined to the rows" + ("" if self.on is None else f" on {self.on}")]
