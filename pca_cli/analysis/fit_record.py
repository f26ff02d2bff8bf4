"""A fit and its calibration, as a model file holds them."""

from typing import Annotated, Any

import msgspec
import numpy as np

from pca_cli.arrays import Floats, Mask
from pca_cli.core.calibration import Calibration
from pca_cli.core.fit import Fit
from pca_cli.core.scaling import Scaling
from pca_cli.options import FitOptions

_RowCount = Annotated[int, msgspec.Meta(gt=0, lt=2**62)]


class CalibrationRecord(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rows: _RowCount
    cross_validated: bool
    ranks: Floats
    t2: Floats
    q: Floats


class FitRecord(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    fit: FitOptions
    rows: _RowCount
    effective_rows: float
    origin: Floats
    offset: Floats
    scale: Floats
    deviation: Floats
    eigenvalues: Floats
    relative_squares: float
    components: Floats
    rotation: Floats | None
    calibration: CalibrationRecord | None = None  # None under --matrix
    unsubtracted_mean: Floats | None = None

    def to_fit(self, is_indicator: Mask) -> Fit:
        """Build the fit. Raise ValueError if the numbers don't make one."""
        for name in ("origin", "offset", "scale", "deviation"):
            require(getattr(self, name).shape == is_indicator.shape, name)
        mean = self.unsubtracted_mean
        require((mean is not None) == self.fit.no_center, "unsubtracted_mean")
        require(mean is None or mean.shape == is_indicator.shape, "unsubtracted_mean")
        scaling = Scaling(self.origin, self.offset, self.scale, self.deviation, is_indicator, mean)
        require((scaling.scale > 0).all(), "scale")
        require((scaling.deviation >= 0).all() and scaling.varies.any(), "deviation")
        loadings, eigenvalues, k = self.components, self.eigenvalues, len(self.components)
        require(loadings.shape == (k, len(is_indicator)), "components")
        require(np.allclose(loadings @ loadings.T, np.eye(k), rtol=0, atol=1e-8), "components")
        require(eigenvalues.ndim == 1 and k <= len(eigenvalues) <= np.count_nonzero(scaling.varies), "eigenvalues")
        require(eigenvalues[0] > 0 and (np.diff(eigenvalues, append=0) <= 0).all(), "eigenvalues")
        require(not (self.fit.whiten or self.fit.rotate) or eigenvalues[k - 1] > 0, "eigenvalues")
        require(len(eigenvalues) <= (self.rows if self.fit.no_center else self.rows - 1), "rows")
        require(0 < self.effective_rows < 2 * self.rows, "effective_rows")
        require(self.relative_squares >= 0, "relative_squares")
        rotation = self.rotation
        require((rotation is None) == (self.fit.rotate is None), "rotation")
        require(rotation is None or (rotation.shape == (k, k) and np.linalg.matrix_rank(rotation) == k), "rotation")
        return Fit(
            self.fit, self.rows, self.effective_rows, scaling, loadings, eigenvalues, self.relative_squares, rotation
        )

    def to_calibration(self) -> Calibration:
        if (seen := self.calibration) is None:
            raise ValueError("the field 'calibration' is missing")
        require(seen.ranks.ndim == 1 and seen.ranks.shape == seen.t2.shape == seen.q.shape, "calibration")
        require(seen.ranks[0] == 1 and (np.diff(seen.ranks) > 0).all() and seen.rows == self.rows, "calibration")
        return Calibration(*msgspec.structs.astuple(seen))


def fit_fields(fit: Fit) -> dict[str, Any]:
    return {
        "fit": msgspec.structs.asdict(fit.options),
        "rows": fit.rows,
        "effective_rows": fit.effective_rows,
        **{
            name: getattr(fit.scaling, name) for name in ("origin", "offset", "scale", "deviation", "unsubtracted_mean")
        },
        "eigenvalues": fit.eigenvalues,
        "relative_squares": fit.relative_squares,
        "components": fit.loadings,
        "rotation": fit.rotation,
    }


def require(holds: object, name: str) -> None:
    if not holds:
        raise ValueError(f"the field '{name}' can't be right")
