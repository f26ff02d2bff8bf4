"""--adjust-for: remove the linear effect of some columns from every fitted column, and keep its mean."""

import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from pca_cli.arrays import Floats
from pca_cli.core.adjusting import Design, RegressionSums
from pca_cli.engine.dataset import Dataset
from pca_cli.engine.ledger import Ledger
from pca_cli.engine.stream import Stream
from pca_cli.errors import PcaError
from pca_cli.options import Options
from pca_cli.recipe.confounding import warn_of_confounding
from pca_cli.recipe.covariates import Covariate, are_numbers, design_of, learn_covariates, rows_to_learn_from
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.step import PreparingStep, require_sound
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.table.counts import Count
from pca_cli.table.names import Names
from pca_cli.wording import counted, listing

# A residual this small beside a column's effects is rounding, which scaling would otherwise magnify into noise.
_ROUNDING = 1e-10


class RowsWithoutCovariates(Count, frozen=True):
    """The rows that lack a value in a column of --adjust-for."""

    rows: int = 0


class Adjust(PreparingStep, frozen=True, tag="adjust_for"):
    is_reversible = True

    covariates: Sequence[Covariate]
    effects: Floats  # (design's columns, p). A row of the design times this is that row's departure from `means`
    means: Floats  # (p,)
    freedom: int  # the degrees of freedom that the covariates take

    @classmethod
    def fit_to(cls, stage: Stage, options: Options) -> tuple[Self | None, Stage]:
        if not stage.passing.covariates:
            return None, stage
        if not stage.rows.columns.fitted:
            raise PcaError("--adjust-for changes number columns, and none is fitted.\nLeave it out.")
        dataset = Dataset.of(stage.rows)
        covariates = learn_covariates(dataset, stage.passing.covariates)
        sums: RegressionSums = reduce(operator.add, dataset.map(partial(_regression_sums, covariates)))
        means, slopes, design_means, rank = sums.solve()
        if rank >= sums.rows - 1:
            raise PcaError(
                f"--adjust-for {listing([each.name for each in covariates])} would fit all {sums.rows:,} rows exactly, "
                "and leave nothing to analyse.\nAdjust for fewer columns, or for ones whose levels several rows share."
            )
        warn_of_confounding(dataset, covariates)
        step = cls(covariates, np.vstack((-design_means @ slopes, slopes)), means, rank)
        return step, step.apply_to(stage.with_rows(dataset))

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.covariates]

    def keywords(self) -> dict[str, Any]:
        return {"adjust_for": self.names, "categorical": [each.name for each in self.covariates if each.levels]}

    def output_columns(self, columns: Columns) -> Columns:
        width = 1 + sum(each.width for each in self.covariates)
        require_sound(self.effects.shape == (width, len(columns.fitted)) and self.means.shape == self.effects[0].shape)
        require_sound(self.covariates and all(each.deviation > 0 for each in self.covariates))
        return columns

    def attach(self, rows: Stream) -> Stream:
        return PreparingStep.attach(self.as_spelled_in(rows.columns.table), rows)

    def as_spelled_in(self, table: Names) -> Self:
        """Return the step with its covariates named as another table spells them."""
        spelled = [replace(each, name=table.spelling(each.name, "The model")) for each in self.covariates]
        return replace(self, covariates=spelled)

    def apply(self, block: Block) -> Block:
        design, is_lacking = design_of(self.covariates, block)
        residuals = block.values - self._departures(design)
        residuals -= self.means
        rounding = _ROUNDING * np.abs(self.effects).max(axis=0) + 1e-15 * np.abs(self.means)
        residuals[np.abs(residuals) <= rounding] = 0
        residuals += self.means
        if is_lacking.any():
            block = block.with_gaps_marked().counting(RowsWithoutCovariates(int(np.count_nonzero(is_lacking))))
            residuals[is_lacking] = np.nan
        return block._replace(values=residuals)

    def invert(self, block: Block) -> Block:
        design, is_lacking = design_of(self.covariates, block)
        return block._replace(values=np.where(is_lacking[:, None], np.nan, block.values + self._departures(design)))

    def for_columns(self, positions: Sequence[int]) -> Self:
        """Return the step for the columns that a later step kept."""
        return replace(self, effects=self.effects[:, list(positions)], means=self.means[list(positions)])

    def describe(self) -> list[str]:
        terms = [
            f"{each.name} ({counted(len(each.levels), 'level') if each.levels else 'a straight line'})"
            for each in self.covariates
        ]
        return [f"--adjust-for: the effect of {listing(terms)} is removed from each column"]

    def warnings(self, ledger: Ledger) -> list[str]:
        if not (count := ledger.total(RowsWithoutCovariates).rows):
            return []
        names = " or ".join(self.names)
        return [f"--adjust-for has no result for {counted(count, 'row')} in which {names} is missing."]

    def _departures(self, design: Design) -> Floats:
        return np.asarray(design.matrix() @ self.effects)


def _regression_sums(covariates: Sequence[Covariate], block: Block) -> RegressionSums:
    block = rows_to_learn_from(are_numbers(covariates), block)
    return RegressionSums.of(design_of(covariates, block)[0], block.values, block.weights)
