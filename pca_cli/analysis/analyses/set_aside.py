"""Marking in the output the rows that --robust left out of the fit."""

from typing import Self

import polars as pl

from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.scoring import ScoredBlock

SET_ASIDE = "set_aside"


class SetAsideAnalysis(Analysis, frozen=True):
    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        return cls() if prepared.scorer.is_outlying is not None and prepared.run.wanted.kept_columns else None

    @property
    def added_names(self) -> list[str]:
        return [SET_ASIDE]

    def added_columns(self, scored: ScoredBlock) -> list[pl.Series]:
        return [pl.Series(scored.set_aside)]
