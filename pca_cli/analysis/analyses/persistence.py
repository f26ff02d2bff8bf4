"""How closely each row follows the row before it. Such rows hold less evidence than independent ones do."""

from functools import partial
from typing import Annotated, Self

import msgspec
import numpy as np

from pca_cli.analysis.finding import Deferred, Finding
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit
from pca_cli.core.fitting.passes import first_rows

_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 1_000, 2_000_000, 50
_HIGHEST = 0.999


class Persistence(Finding, frozen=True, tag="persistence"):
    """Correlations between consecutive rows. A correlation that chance could give is saved as 0."""

    is_saved = True
    is_shown = False

    components: Annotated[float, msgspec.Meta(ge=0, lt=1)]  # the highest among the kept components' scores
    columns: Floats  # (p,)

    def is_sound_for(self, fit: Fit) -> bool:
        return self.columns.shape == fit.scaling.scale.shape and 0 <= self.columns.min() <= self.columns.max() < 1


class PersistenceAnalysis(Analysis, frozen=True):
    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        return cls() if prepared.run.wanted.model and prepared.fitted is not None else None

    def conclude(self, total: None, prepared: Prepared) -> Deferred:
        """Take the first rows, which are enough for this."""
        assert prepared.fitted is not None
        count = int(np.clip(_MOST_CELLS // len(prepared.columns.fitted), _FEWEST_ROWS, _MOST_ROWS))
        values = first_rows(prepared.fitted.rows, count).values
        return Deferred(Persistence, partial(_persistence, prepared.model.fit, values))


def _persistence(fit: Fit, values: Floats) -> Persistence:
    values = np.asarray(values, np.float64)
    scores = fit.score(values, "mean").projected[:, : fit.rank]
    # Uncentred scores have a mean, so their eigenvalues are not their variances.
    means = fit.project((fit.scaling.mean - fit.scaling.origin)[None])[0, : fit.rank]
    of_scores = _serial_correlations(scores, np.sqrt(np.maximum(fit.eigenvalues[: fit.rank] - means**2, 0)))
    return Persistence(float(of_scores.max()), _serial_correlations(values, fit.scaling.deviation))


@np.errstate(all="ignore")
def _serial_correlations(values: Floats, deviations: Floats) -> Floats:
    """Estimate each column's correlation with its previous value, by von Neumann's ratio.

    The steps are measured against the deviations of all the rows, so that a slow drift counts too.
    """
    steps = np.diff(values, axis=0) / deviations
    counts = np.isfinite(steps).sum(axis=0)
    correlations = 1 - np.nansum(steps**2, axis=0) / counts / 2
    return np.where(correlations > 2 / np.sqrt(counts), np.minimum(correlations, _HIGHEST), 0).round(3)
