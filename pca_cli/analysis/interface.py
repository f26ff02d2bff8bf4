"""What every analysis has in common."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import polars as pl
from msgspec import Struct

from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Deferred, Finding
from pca_cli.analysis.model import Model
from pca_cli.analysis.run import Run
from pca_cli.analysis.scoring import ScoredBlock, Scorer
from pca_cli.core.fitting.method import Fitted
from pca_cli.engine.stream import Stream
from pca_cli.table.columns import Columns


class Prepared(NamedTuple):
    """A model, and the rows that are ready to be scored with it."""

    run: Run
    model: Model
    rows: Stream  # a repeatable Dataset, if the model was fitted on them
    fitted: Fitted | None = None  # how the fit came about; None if the model is a saved one

    @property
    def columns(self) -> Columns:
        """The roles of the columns. A report gets passed on, so with one, only kept columns name the rows unasked."""
        columns = self.rows.columns
        if self.run.options.output.report is None:
            return columns
        return columns._replace(keys=[name for name in columns.keys if name in columns.kept])

    @property
    def components(self) -> Components:
        """The fit, with its columns as these rows spell them."""
        return Components(self.model.fit, self.columns.fitted, self.model.prefix, descriptions=self.descriptions)

    @property
    def descriptions(self) -> Mapping[str, str]:
        """The variable labels of the columns that the training file labels and the fit uses."""
        if self.fitted is None:
            return self.model.descriptions
        declared, columns = self.run.reader.source.declares.descriptions, self.columns
        if not declared:
            return {}
        used = (*columns.fitted, *columns.categorical, *columns.supplementary)
        found = {name: declared[name] for name in used if declared.get(name, name) != name}
        for indicator, category in columns.indicators.items():
            if category in found:
                found[indicator] = found[category] + indicator.removeprefix(category)
        return found

    @property
    def scorer(self) -> Scorer:
        is_outlying = None if self.fitted is None else self.fitted.is_outlying
        return Scorer(self.model.fit, self.model.recipe.missing, is_outlying)


class Analysis(Struct, frozen=True):
    """Work that is fed by the scoring pass. Its fields are all that `gather` needs, since a cluster gets a copy."""

    needs_rows: ClassVar[bool] = True  # False if it also works under --matrix, which has no rows
    reads_values: ClassVar[bool] = True  # False spares it the conversion of a block's float32 values to float64

    @classmethod
    def observe(cls, rows: Stream, run: Run) -> Stream:
        """Attach any counts of the training rows' own values, before the preparing steps change those."""
        return rows

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        """Return the analysis, or None if this run doesn't use it. On training rows, it may make passes of its own."""
        raise NotImplementedError

    @property
    def added_names(self) -> Sequence[str]:
        """The columns that it adds to the output."""
        return ()

    def added_columns(self, scored: ScoredBlock) -> Sequence[pl.Series]:
        """Compute those columns for one block."""
        return ()

    def gather(self, scored: ScoredBlock) -> Any:
        """Return what one block adds to the analysis, or None. The blocks' parts are added with +, in their order."""
        return None

    def conclude(self, total: Any, prepared: Prepared) -> Finding | Deferred | None:
        """Turn the sum of the parts into a finding. Any warning goes to `prepared.run.journal`."""
        return None
