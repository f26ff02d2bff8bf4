"""A finished fit, and what it says about rows. Arrays are (n rows, p columns, k components)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.moments import Floats, Moments
from pca_cli.errors import PcaError, quoted
from pca_cli.options import CONVENTIONS, FitOptions

# An eigenvalue at or below this share of the largest is rounding: its component has no variance.
NO_VARIANCE = 1e-12
# A column whose standard deviation is at or below this share of its mean is constant.
CONSTANT = 1e-14
_SAFE_RANGE = 1e-140, 1e140  # squares of numbers outside it can't be summed


class Scaling(NamedTuple):
    origin: Floats
    offset: Floats
    scale: Floats  # 1 for a constant column
    deviation: Floats  # 0 for a constant column

    @classmethod
    def of(cls, moments: Moments, spec: FitOptions, columns: list[str]) -> "Scaling":
        with np.errstate(all="ignore"):
            mean = moments.origin + moments.offset
            deviation = np.sqrt(np.maximum(moments.squares, 0) / (moments.rows - CONVENTIONS[spec.convention][0]))
            size = np.maximum(np.abs(mean), deviation)
        for column in np.flatnonzero((size != 0) & ~((size > _SAFE_RANGE[0]) & (size < _SAFE_RANGE[1]))):
            raise PcaError(
                f"The values of {quoted(columns[column])} are too large or too small to square: the limits are "
                "1e-140 and 1e140.\nRescale the column with --derive, or name a missing-value code with --na."
            )
        deviation[deviation <= CONSTANT * np.abs(mean)] = 0
        scale = {"standard": deviation, "pareto": np.sqrt(deviation), "none": np.ones_like(deviation)}[spec.scale]
        return cls(mean, (moments.origin - mean) + moments.offset, np.where(deviation > 0, scale, 1.0), deviation)

    @property
    def varies(self) -> NDArray[np.bool_]:
        return self.deviation > 0

    def centre(self, values: Floats, fill: bool, columns: slice = slice(None), out: Floats | None = None) -> Floats:
        """With `fill`, a missing value stands at its column's mean."""
        centred = np.subtract(values, self.origin[columns], out=out)
        if (np.abs(self.offset) > 1e-15 * self.deviation).any():
            centred -= self.offset[columns]
        if fill:
            np.copyto(centred, 0, where=np.isnan(centred))
        return centred


class Distances(NamedTuple):
    t2: Floats  # (n,) from the centre, within the components, in their own deviations, squared
    q: Floats  # (n,) from the components, squared
    cos2: Floats  # (n,) the share of the row's squared length that the components hold


class Fit:
    def __init__(
        self,
        spec: FitOptions,
        rows: int,
        scaling: Scaling,
        loadings: Floats,
        eigenvalues: Floats,
        uncomputed_squares: float = 0.0,
    ) -> None:
        self.spec = spec
        self.rows = rows
        self.scaling = scaling
        self.loadings = np.ascontiguousarray(loadings)  # (k, p), in one order, so that a saved fit rounds alike
        self.eigenvalues = eigenvalues  # all that were computed; exactly 0 where there is no variance
        self.uncomputed_squares = uncomputed_squares  # an estimate of the sum of the other ones' squares
        self.k = len(loadings)

    @cached_property
    def variances(self) -> Floats:
        """(p,) of the scaled columns, with the covariance's divisor."""
        for_deviation, for_covariance = (self.rows - less for less in CONVENTIONS[self.spec.convention])
        return (self.scaling.deviation / self.scaling.scale) ** 2 * (for_deviation / for_covariance)

    @property
    def shares(self) -> Floats:
        return self.eigenvalues / float(self.variances.sum())

    @property
    def correlations(self) -> Floats:
        """(k, p) between each component and each column."""
        spread = np.sqrt(np.where(self.scaling.varies, self.variances, 1))
        return self.loadings * np.sqrt(self.eigenvalues[: self.k, None]) / spread

    @cached_property
    def sample_eigenvalues(self) -> Floats:
        """With n − 1 as the divisor, as the limits assume."""
        return self.eigenvalues * ((self.rows - CONVENTIONS[self.spec.convention][1]) / (self.rows - 1))

    @property
    def rank(self) -> int:
        """Kept components that have variance. T² and Q count the others as discarded."""
        return int(np.count_nonzero(self.eigenvalues[: self.k]))

    @property
    def discards(self) -> bool:
        return self.rank < int(np.count_nonzero(self.scaling.varies))

    def project(self, centred: Floats) -> Floats:
        """(n, k) before any whitening."""
        # Computed as (k, n), so that each component's scores lie together, as a column of the output does.
        return (self._projector @ centred.T).T

    def scores(self, projected: Floats) -> Floats:
        return projected / np.sqrt(self.eigenvalues[: self.k]) if self.spec.whiten else projected

    def reconstruct(self, scores: Floats, columns: slice = slice(None)) -> Floats:
        projected = scores * np.sqrt(self.eigenvalues[: self.k]) if self.spec.whiten else scores
        origin, offset, scale, _ = (each[columns] for each in self.scaling)
        rebuilt: Floats = (projected @ self.loadings[:, columns] * scale + offset) + origin
        return rebuilt

    def distances(self, centred: Floats, projected: Floats) -> Distances:
        squares = projected[:, : self.rank] ** 2
        held = squares @ np.ones(self.rank)
        q = np.zeros_like(held) * held  # NaN for an incomplete row
        if self.discards:
            q = np.einsum("ij,ij,j->i", centred, centred, self.scaling.scale**-2) - held
            q[np.isinf(held)] = np.inf
            # The difference is quick, but has no digits left where the components hold nearly all of a row.
            if len(close := np.flatnonzero(q < 1e-4 * held)):
                residuals = self.residuals(centred[close], projected[close])
                q[close] = np.einsum("ij,ij->i", residuals, residuals)
        with np.errstate(invalid="ignore"):
            return Distances(squares @ (1 / self.sample_eigenvalues[: self.rank]), q, held / (held + q))

    def residuals(self, centred: Floats, projected: Floats) -> Floats:
        return centred / self.scaling.scale - projected[:, : self.rank] @ self.loadings[: self.rank]

    def with_signs(self, signs: Floats) -> "Fit":
        loadings = self.loadings * signs[:, None] + 0.0  # adding 0 turns -0.0 into 0.0
        return Fit(self.spec, self.rows, self.scaling, loadings, self.eigenvalues, self.uncomputed_squares)

    @cached_property
    def _projector(self) -> Floats:
        return self.loadings / self.scaling.scale
