"""What a model keeps of its training table, so that `pca show` can give the same tables as `pca reduce`."""

from collections.abc import Sequence

import msgspec
import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.adequacy import bartlett_test
from pca_cli.core.associations import p_values
from pca_cli.core.fit import Fit
from pca_cli.present.interpretation import Adequacy, Association, Centroid, ColumnStatistics, Interpretation


class _Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Level(_Record, frozen=True):
    name: str
    rows: int
    mean: Floats  # (k,), as is the next
    v_test: Floats


class Supplementary(_Record, frozen=True):
    column: str
    rows: int  # fitted rows in which it has a value
    r2: Floats  # (k,)
    r: Floats | None = None  # (k,) for a number column
    levels: Sequence[Level] = ()  # for a column of categories

    @property
    def predictors(self) -> int:
        return max(1, len(self.levels) - 1)

    @property
    def chance_r2(self) -> float:
        """Two standard deviations above the R² of an unrelated column: about p = 0.05, without importing SciPy."""
        mean = self.predictors / max(1, self.rows - 1)
        return float(mean + 2 * np.sqrt(2 * mean * (1 - mean) / (self.rows + 1)))

    def association(self) -> Association:
        centroids = [Centroid(level.name, level.rows, level.mean, level.v_test) for level in self.levels]
        p = p_values(self.r2, self.rows, self.predictors)
        return Association(self.column, self.r, self.r2, p, centroids)


class Statistics(_Record, frozen=True):
    """A model from format 1 has none of these."""

    rows: int = 0  # after any filtering and grouping
    missing: Floats | None = None  # (p,) cells of those rows
    kmo: float | None = None
    column_kmo: Floats | None = None  # of the columns that vary
    bartlett_chi2: float | None = None
    supplementary: Sequence[Supplementary] = ()

    def is_sound_for(self, fit: Fit) -> bool:
        by_component = [each.r2 for each in self.supplementary]
        by_component += [each.r for each in self.supplementary if each.r is not None]
        by_component += [
            array for each in self.supplementary for one in each.levels for array in (one.mean, one.v_test)
        ]
        return (
            all(array.shape == (fit.k,) for array in by_component)
            and (self.missing is None or self.missing.shape == fit.scaling.origin.shape)
            and (self.column_kmo is None or self.column_kmo.shape == (np.count_nonzero(fit.scaling.varies),))
        )

    def adequacy(self) -> Adequacy | None:
        if self.kmo is None or self.column_kmo is None or self.bartlett_chi2 is None:
            return None
        return Adequacy(self.kmo, self.bartlett_chi2, *bartlett_test(self.bartlett_chi2, len(self.column_kmo)))

    def interpretation(self, fit: Fit) -> Interpretation:
        scaling = fit.scaling
        kmo = np.full(len(scaling.origin), np.nan)
        missing = kmo.copy() if self.missing is None else self.missing
        kmo[scaling.varies] = np.nan if self.column_kmo is None else self.column_kmo
        columns = ColumnStatistics(
            self.rows - missing, missing, scaling.origin, scaling.deviation, fit.communalities, kmo
        )
        return Interpretation(columns, self.adequacy(), [each.association() for each in self.supplementary])
