"""Cronbach's alpha of each component's columns, for the publication table."""

from functools import partial
from typing import Self

import numpy as np
from msgspec import Struct

from pca_cli.analysis.finding import Deferred, Finding, with_none
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit
from pca_cli.core.moments import Moments, merged
from pca_cli.core.reliability import alpha_of_covariances, alpha_of_moments, item_moments, scoring_keys
from pca_cli.core.rows import Rows


class Reliability(Finding, frozen=True, tag="reliability"):
    is_saved = True

    alphas: list[float | None]  # for each component; None if fewer than two columns belong to it

    def is_sound_for(self, fit: Fit) -> bool:
        return len(self.alphas) == fit.k


class _ItemSums(Struct, frozen=True):
    by_component: list[Moments | None]

    def __add__(self, later: "_ItemSums") -> "_ItemSums":
        return _ItemSums(list(map(merged, zip(self.by_component, later.by_component, strict=True))))


class ReliabilityAnalysis(Analysis, frozen=True):
    needs_rows = False

    keys: Floats  # (k, p) they turn the columns into the items of each component, scaled as they were fitted
    reads_rows: bool  # False if the fit has the columns' covariances

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        if (fitted := prepared.fitted) is None or not prepared.run.wanted.statistics:
            return None
        fit, (_, moments) = prepared.model.fit, fitted.before_imputing
        # A category's levels follow from each other, so they aren't items of a scale.
        keys = scoring_keys(fit.correlations) * ~fit.scaling.is_indicator / fit.scaling.scale
        return cls(keys, moments.products is None or moments.gaps > 0)

    def gather(self, scored: ScoredBlock) -> _ItemSums | None:
        if not self.reads_rows:
            return None
        rows = Rows(scored.block.values, scored.block.weights)
        if (fitted := scored.fitted) is not None:
            rows = rows.where(fitted)
        return _ItemSums([item_moments(rows, key) for key in self.keys])

    def conclude(self, total: _ItemSums, prepared: Prepared) -> Reliability | Deferred:
        if self.reads_rows:
            return Reliability(with_none(np.array(list(map(alpha_of_moments, total.by_component)))))
        assert prepared.fitted is not None
        return Deferred(Reliability, partial(_from_products, prepared.fitted.moments, self.keys))


def _from_products(moments: Moments, keys: Floats) -> Reliability:
    products = moments.all_products()
    assert products is not None
    return Reliability(with_none(np.array([alpha_of_covariances(products, key) for key in keys])))
