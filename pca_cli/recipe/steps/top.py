"""--top: keep the columns of greatest variance."""

from typing import Any, Self

import numpy as np

from pca_cli.core.moments import Moments, merged
from pca_cli.core.rows import Rows
from pca_cli.engine.dataset import Dataset
from pca_cli.options import PrepareOptions
from pca_cli.recipe.steps.step import ColumnSubset


class Top(ColumnSubset, frozen=True, tag="top"):
    @classmethod
    def fit(cls, dataset: Dataset, options: PrepareOptions) -> Self | None:
        if options.top is None:
            return None
        width = len(dataset.columns.fitted)
        variances = np.zeros(width)
        if options.top < width:
            moments = merged(dataset.map(lambda block: Moments.of(Rows(*block.training_rows()), with_products=False)))
            if moments is not None:
                variances = moments.squares / np.where(moments.counts > 0, moments.counts, np.inf)
        return cls(width, np.sort(np.argsort(-variances, kind="stable")[: options.top]).tolist())

    def keywords(self) -> dict[str, Any]:
        return {"top": len(self.keep)}

    def describe(self) -> list[str]:
        return [f"--top kept the {len(self.keep):,} columns of greatest variance, out of {self.of:,}"]

    def what_is_lost(self) -> str | None:
        return "The columns that --top left out can't be rebuilt." if len(self.keep) < self.of else None
