"""What a model keeps of its training table, so that `pca show` can give the same tables as `pca reduce`."""

from collections.abc import Sequence

import msgspec
import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.adequacy import Adequacy
from pca_cli.core.associations import Supplementary
from pca_cli.core.fit import Fit
from pca_cli.present.interpretation import ColumnStatistics, Interpretation


class Statistics(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The counts and tests of the training table. A model from format 1 has none of them."""

    rows: int = 0  # after any filtering and grouping
    missing: Floats | None = None  # (p,) cells of those rows
    kmo: float | None = None
    column_kmo: Floats | None = None  # of the columns that vary
    bartlett_chi2: float | None = None
    supplementary: Sequence[Supplementary] = ()
    censored: Floats | None = None  # (p,) cells that --below-limit read

    def is_sound_for(self, fit: Fit) -> bool:
        """Return whether every array has the shape that the fit calls for."""
        by_component: list[Floats | None] = []
        for each in self.supplementary:
            by_component += [each.r2, each.r, each.weighted_p]
            by_component += [array for level in each.levels for array in (level.mean, level.v_test)]
        return (
            all(array is None or array.shape == (fit.k,) for array in by_component)
            and all(array is None or array.shape == fit.scaling.origin.shape for array in (self.missing, self.censored))
            and (self.column_kmo is None or self.column_kmo.shape == (np.count_nonzero(fit.scaling.varies),))
        )

    def adequacy(self) -> Adequacy | None:
        if self.kmo is None or self.column_kmo is None or self.bartlett_chi2 is None:
            return None
        return Adequacy(self.kmo, self.column_kmo, self.bartlett_chi2)

    def interpretation(self, fit: Fit) -> Interpretation:
        scaling = fit.scaling
        kmo = np.full(len(scaling.origin), np.nan)
        missing = kmo.copy() if self.missing is None else self.missing
        kmo[scaling.varies] = np.nan if self.column_kmo is None else self.column_kmo
        columns = ColumnStatistics(
            self.rows - missing, missing, scaling.origin, scaling.deviation, fit.communalities, kmo, self.censored
        )
        return Interpretation(columns, self.adequacy(), self.supplementary)
