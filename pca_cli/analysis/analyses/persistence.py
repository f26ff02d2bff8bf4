"""How closely each timed row follows the row before it. Such rows hold less evidence than independent ones do."""

from typing import Annotated, Self

import msgspec
import numpy as np

from pca_cli.analysis.finding import Finding
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.analysis.scoring import ScoredBlock
from pca_cli.arrays import Floats

_HIGHEST = 0.9999


class Persistence(Finding, frozen=True, tag="persistence"):
    is_saved = True
    is_shown = False

    correlation: Annotated[float, msgspec.Meta(ge=0, lt=1)]  # of consecutive rows' scores, on the steadiest component


class _Steps(msgspec.Struct, frozen=True):
    """Sums over some consecutive rows' scores. Each array has an entry for each component."""

    rows: int
    first: Floats
    last: Floats
    sums: Floats
    squares: Floats
    squared_steps: Floats  # from each row to the next

    def __add__(self, later: "_Steps") -> "_Steps":
        return _Steps(
            self.rows + later.rows,
            self.first,
            later.last,
            self.sums + later.sums,
            self.squares + later.squares,
            self.squared_steps + later.squared_steps + (later.first - self.last) ** 2,
        )


class PersistenceAnalysis(Analysis, frozen=True):
    rank: int

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        if not prepared.run.wanted.model or prepared.fitted is None or prepared.columns.time is None:
            return None
        return cls(prepared.model.fit.rank)

    def gather(self, scored: ScoredBlock) -> _Steps | None:
        scores = np.asarray(scored.fitted_scores().values[:, : self.rank], np.float64)
        if not len(scores):
            return None
        squares, squared_steps = (np.einsum("ij,ij->j", each, each) for each in (scores, np.diff(scores, axis=0)))
        return _Steps(len(scores), scores[0].copy(), scores[-1].copy(), scores.sum(axis=0), squares, squared_steps)

    def conclude(self, total: _Steps, prepared: Prepared) -> Persistence:
        about_mean = np.maximum(total.squares - total.sums**2 / total.rows, 1e-12 * total.squares)
        correlation = 1 - (total.squared_steps / about_mean).min() / 2  # by von Neumann's ratio
        return Persistence(round(float(np.clip(correlation, 0, _HIGHEST)), 4))
