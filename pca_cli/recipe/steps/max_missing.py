"""--max-missing: leave out the columns with many gaps."""

from typing import Any, Self

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.engine.dataset import Dataset
from pca_cli.errors import PcaError
from pca_cli.options import PrepareOptions
from pca_cli.recipe.steps.step import ColumnSubset, column_sums
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, quoted


class MaxMissing(ColumnSubset, frozen=True, tag="max_missing"):
    share: float

    @classmethod
    def fit(cls, dataset: Dataset, options: PrepareOptions) -> Self | None:
        if options.max_missing is None:
            return None
        totals = np.asarray(sum(dataset.map(_count_gaps)))
        shares = totals[1:] / (totals[0] or 1)
        keep = np.flatnonzero(shares <= options.max_missing * (1 + 1e-12))
        if not len(keep) and not dataset.columns.categorical:
            fullest = int(np.argmin(shares))
            raise PcaError(
                f"--max-missing {options.max_missing:g} leaves no column. The fullest is "
                f"{quoted(dataset.columns.fitted[fullest])}, with {shares[fullest]:.1%} of its cells missing.\n"
                "Allow a larger share."
            )
        return cls(len(shares), keep.tolist(), options.max_missing)

    def output_columns(self, columns: Columns) -> Columns:
        remaining = super().output_columns(columns)
        kept, reason = set(remaining.fitted), f"over {self.share * 100:g}% missing"
        dropped = {name: reason for name in columns.fitted if name not in kept}
        return remaining._replace(left_out={**columns.left_out, **dropped})

    def keywords(self) -> dict[str, Any]:
        return {"max_missing": self.share}

    def describe(self) -> list[str]:
        dropped = counted(self.of - len(self.keep), "column")
        return [f"--max-missing left out {dropped} with over {self.share * 100:g}% of the cells missing"]

    def what_is_lost(self) -> str | None:
        return "The columns that --max-missing left out can't be rebuilt." if len(self.keep) < self.of else None


def _count_gaps(block: Block) -> Floats:
    """Add up the weight of all the training rows, and then the weight of each column's gaps."""
    values, weights = block.training_rows()
    return np.append(len(values) if weights is None else weights.sum(), column_sums(np.isnan(values) * 1.0, weights))
