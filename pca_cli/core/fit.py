"""A finished fit, and what it says about rows. Arrays are (n rows, p columns, k components)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pca_cli.arrays import Floats, Indices, Singles
from pca_cli.core.gaps import MOST_WEIGHT, Imputer
from pca_cli.core.rows import has_no_values, take_rows
from pca_cli.core.scaling import Scaling
from pca_cli.options import CONVENTIONS, FitOptions

# An eigenvalue at or below this share of the largest is rounding: its component has no variance.
NO_VARIANCE = 1e-12
# A mean within this many deviations of 0 can be subtracted after the projection, at a cost of two digits at most.
_NEAR_ZERO = 100
# A float32 sum is precise enough while its terms are at most so many times as large as the scores.
_FLOAT32_TERMS = 5
_FLOAT32_TERMS_OF_SMALL_SCORES = 1_000  # for the scores of a lesser component, which T² divides by their deviation


class Distances(NamedTuple):
    t2: Floats  # (n,) from the mean, within the components, in their own deviations, squared
    q: Floats  # (n,) from the components, squared
    cos2: Floats  # (n,) the share of the row's squared length that the components hold


class Fit(Struct, frozen=True, eq=False, dict=True):
    options: FitOptions
    rows: int
    effective_rows: float  # fewer than `rows` if their weights differ
    scaling: Scaling
    loadings: Floats  # (k, p) unit eigenvectors, in row order so that a saved fit rounds alike. Never rotated
    eigenvalues: Floats  # all that were computed; exactly 0 where there is no variance
    relative_squares: float = 0.0  # Σ (λ / λ₁)² over the eigenvalues that weren't computed
    rotation: Floats | None = None  # (k, k): takes the loadings, each times √λ, to the rotated loadings

    @property
    def k(self) -> int:
        return len(self.loadings)

    @property
    def rank(self) -> int:
        """The number of kept components that have variance. T² and Q count the others as discarded."""
        return int(np.count_nonzero(self.eigenvalues[: self.k]))

    @cached_property
    def discards(self) -> bool:
        return self.rank < self.scaling.dimensions

    @property
    def freedom(self) -> int:
        """The most components that the rows allow. Subtracting the means costs one."""
        return self.rows if self.options.no_center else self.rows - 1

    # Variance

    @cached_property
    def variances(self) -> Floats:
        """(p,) of the scaled columns, with the covariance's divisor. Under --no-center they are taken about 0."""
        scaling, divisor = self.scaling, self.rows - CONVENTIONS[self.options.convention][1]
        of_means = ((scaling.mean - scaling.origin) / scaling.scale) ** 2 * (self.rows / divisor)
        return (scaling.deviation / scaling.scale) ** 2 * self._divisor_ratio + of_means

    @property
    def shares(self) -> Floats:
        """Each eigenvalue's share of the total variance."""
        return self.eigenvalues / float(self.variances.sum())

    @cached_property
    def sample_eigenvalues(self) -> Floats:
        """With n − 1 as the divisor, as the limits assume."""
        return self.eigenvalues * ((self.rows - CONVENTIONS[self.options.convention][1]) / (self.rows - 1))

    @property
    def discarded(self) -> tuple[Floats, Floats]:
        """The discarded eigenvalues as shares of the largest one, and how many times each counts."""
        relative = self.eigenvalues / self.eigenvalues[0]
        count, value = float(max(self.scaling.dimensions - len(relative), 0)), 0.0
        if self.relative_squares > 0 and (rest := self.variances.sum() / self.eigenvalues[0] - relative.sum()) > 0:
            # Those that weren't computed stand as equal ones with the same sum, and the same sum of squares.
            count = float(np.clip(rest**2 / self.relative_squares, 1, count))
            value = rest / count
        values = np.maximum(np.append(relative[self.rank :], value), NO_VARIANCE)  # so rounding makes no outlier
        return values, np.append(np.ones(len(values) - 1), count)

    @property
    def _divisor_ratio(self) -> float:
        for_deviation, for_covariance = (self.rows - less for less in CONVENTIONS[self.options.convention])
        return for_deviation / for_covariance

    # The components as they are written: rotated, if there is a rotation

    @cached_property
    def pattern(self) -> Floats:
        """(k, p): how far each scaled column moves for one deviation of each component."""
        unrotated = self.loadings * np.sqrt(self.eigenvalues[: self.k, None])
        return unrotated if self.rotation is None else self.rotation.T @ unrotated

    @property
    def directions(self) -> Floats:
        """(k, p) of unit length: the loadings, or what a rotation made of them."""
        if self.rotation is None:
            return self.loadings
        return np.asarray(self.pattern / np.linalg.norm(self.pattern, axis=1, keepdims=True))

    @property
    def correlations(self) -> Floats:
        """(k, p) between each component and each column. After an oblique rotation, it is the pattern."""
        return self.pattern / np.sqrt(np.where(self.scaling.varies, self.variances, 1))

    @property
    def reported_loadings(self) -> Floats:
        """(k, p): what every output calls the loadings. They are the eigenvectors, or else the rotated loadings."""
        return self.loadings if self.rotation is None else self.correlations

    @property
    def component_correlations(self) -> Floats:
        """(k, k): the identity, except after an oblique rotation."""
        if self.rotation is None or not self.options.is_oblique:
            return np.eye(self.k)
        return np.asarray(np.linalg.inv(self.rotation.T @ self.rotation), np.float64)

    @property
    def structure(self) -> Floats:
        """(k, p) between each component and each column, after an oblique rotation too."""
        return self.component_correlations @ self.correlations

    @property
    def cos2(self) -> Floats:
        """(k, p): the share of each column's variance that each component explains, taken alone."""
        return self.structure**2

    @property
    def contributions(self) -> Floats:
        """(k, p): each column's part in each component, in percent."""
        return 100 * self.directions**2

    @property
    def communalities(self) -> Floats:
        """(p,): the share of each column's variance that the kept components explain together."""
        return np.asarray((self.correlations * self.structure).sum(axis=0))

    @property
    def component_shares(self) -> Floats:
        """(k,) of the total variance. Correlated components split what they have in common, as in R's psych."""
        if self.rotation is None:
            return self.shares[: self.k]
        held = (self.pattern * (self.component_correlations @ self.pattern)).sum(axis=1)
        return np.asarray(held / self.variances.sum())

    @property
    def rotated_variance(self) -> Floats:
        """(k,) the variance that each component holds. A standardised column counts as 1 under every convention."""
        total = self.variances.sum() / (self._divisor_ratio if self.options.scale == "standard" else 1)
        return np.asarray(self.component_shares * total)

    def with_signs(self, signs: Floats) -> "Fit":
        if self.rotation is not None:
            return replace(self, rotation=self.rotation * signs)
        return replace(self, loadings=self.loadings * signs[:, None] + 0.0)  # adding 0 turns -0.0 into 0.0

    # Rows

    @np.errstate(all="ignore")  # a wild new value may overflow; it is then simply far out
    def score(self, values: Floats, missing: str | None = None) -> "Scored":
        """Score a block. Under "mean" and "impute" gaps are filled; otherwise a row with a gap scores NaN.

        "impute" works for any fit, and gives a row's T² and Q from the cells that it has.
        """
        centred = None
        if self._mean_projection is None:
            centred = self.scaling.centre(values)
            projected = self.project(centred)
        else:
            projected = self._project_uncentred(values)
            projected -= self._mean_projection
        # BLAS may skip a zero loading, and the NaN beside it.
        if not (np.isnan(projected.sum()) or np.isnan(values[:, self._unloaded].sum())):
            return Scored(self, values, centred, projected)
        if missing not in ("mean", "impute"):
            projected[np.isnan(values @ np.ones(values.shape[1]))] = np.nan
            return Scored(self, values, centred, projected)
        if missing == "impute":
            centred = self.imputer.centre_and_fill(values)
        else:
            self.scaling.fill_with_means(centred := self.scaling.centre(values))
        projected = self.project(centred)
        projected[has_no_values(values)] = np.nan
        return Scored(self, values, centred, projected)

    def project(self, centred: Floats) -> Floats:
        """Project centred rows on the loadings. The result is (n, k), before any whitening or rotation."""
        # Computed as (k, n), so that each component's scores lie together, as a column of the output does.
        return (self._projector @ centred.T).T

    def _project_uncentred(self, values: Floats) -> Floats:
        """Project rows as they are. Float32 rows are multiplied in float32, unless that would lose too much."""
        if values.dtype == np.float32 and self._float32_projector is not None:
            projected = (values @ self._float32_projector).astype(np.float64, order="F")
            if np.isfinite(projected.sum()):
                return projected
        return self.project(values.astype(np.float64, copy=False))

    def scores(self, projected: Floats) -> Floats:
        if self.rotation is None and not self.options.whiten:
            return projected
        whitened = projected / np.sqrt(self.eigenvalues[: self.k])
        return whitened if self.rotation is None else np.asarray(np.linalg.inv(self.rotation) @ whitened.T).T

    def reconstruct(self, scores: Floats, columns: slice = slice(None), *, as_imputed: bool = False) -> Floats:
        """Rebuild rows from their scores.

        `as_imputed` shrinks the components as the imputer does, and so gives back the values that filled gaps.
        """
        has_unit_variance = self.rotation is not None or self.options.whiten
        axes = self.pattern if has_unit_variance else self.loadings
        if as_imputed:
            axes = axes @ self.imputer.factors.T @ self.imputer.factors
        rebuilt: Floats = scores @ (axes * self.scaling.scale)[:, columns]
        rebuilt += self.scaling.offset[columns]
        rebuilt += self.scaling.origin[columns]
        return rebuilt

    def residuals(self, centred: Floats, projected: Floats) -> Floats:
        return centred / self.scaling.scale - projected[:, : self.rank] @ self.loadings[: self.rank]

    @cached_property
    def score_precision(self) -> Floats:
        """(rank, rank): the inverse covariance matrix of the training rows' projections, from which T² is measured."""
        eigenvalues, mean = self.sample_eigenvalues[: self.rank], self.mean_scores
        if not self.options.no_center:
            return np.diag(1 / eigenvalues)
        variances, axes = np.linalg.eigh(np.diag(eigenvalues) - np.outer(mean, mean) * (self.rows / (self.rows - 1)))
        return np.asarray(axes / np.maximum(variances, NO_VARIANCE * eigenvalues[0]) @ axes.T)

    @cached_property
    def mean_scores(self) -> Floats:
        """(rank,): the mean of the training rows' projections, which is 0 except under --no-center."""
        return self._projector[: self.rank] @ (self.scaling.mean - self.scaling.origin)

    @cached_property
    def imputer(self) -> Imputer:
        """Each component is shrunk by 1 − σ² / λ, where σ², the noise, is the mean of the discarded eigenvalues."""
        kept = self.eigenvalues[: self.rank]
        others = min(self.scaling.dimensions, self.freedom) - self.rank
        # With nothing discarded, the last component stands for the noise. That gives the regression on the other cells.
        noise = (self.variances.sum() - kept.sum()) / others if others > 0 else kept[-1]
        shrinkage = np.clip(1 - noise / kept, 0, MOST_WEIGHT)
        return Imputer(self.scaling, self.loadings[: self.rank] * np.sqrt(shrinkage)[:, None])

    @cached_property
    def _projector(self) -> Floats:
        return self.loadings / self.scaling.scale

    @cached_property
    def _float32_projector(self) -> Singles | None:
        """(p, k), or None if some component's scores are small differences of large terms."""
        terms = np.linalg.norm(self._projector * np.hypot(self.scaling.mean, self.scaling.deviation), axis=1)
        deviations = np.sqrt(self.eigenvalues[: self.k])
        has_unit_variance = self.rotation is not None or self.options.whiten
        own_limit = _FLOAT32_TERMS if has_unit_variance else _FLOAT32_TERMS_OF_SMALL_SCORES
        is_in_range = deviations[-1] > 1e-15 and deviations[0] < 1e15 and np.abs(self._projector).max() < 1e15
        if is_in_range and (terms <= np.minimum(_FLOAT32_TERMS * deviations[0], own_limit * deviations)).all():
            return self._projector.T.astype(np.float32, order="C")
        return None

    @cached_property
    def _unloaded(self) -> Indices:
        return np.flatnonzero(~self.loadings.any(axis=0))

    @cached_property
    def _mean_projection(self) -> Floats | None:
        """Subtracting it saves a centred copy of each block. It is None where that would lose digits."""
        origin, offset, deviation = self.scaling.origin, self.scaling.offset, self.scaling.deviation
        if (np.abs(origin) > _NEAR_ZERO * deviation)[self.scaling.varies].any():
            return None
        return self._projector @ (origin + offset)


class Scored:
    """A block's scores. Its centred values and distances are computed only if they are asked for."""

    def __init__(self, fit: Fit, values: Floats, centred: Floats | None, projected: Floats) -> None:
        self._fit = fit
        self._values = values
        self._centred = centred
        self._distances: Distances | None = None
        self.projected = projected  # (n, k) on the loadings
        self.scores = fit.scores(projected)  # (n, k) as they are written: whitened or rotated, if the fit is

    @property
    def centred(self) -> Floats:
        """(n, p), not scaled, with any gaps filled."""
        if self._centred is None:
            with np.errstate(all="ignore"):
                self._centred = self._fit.scaling.centre(self._values)
        return self._centred

    @np.errstate(all="ignore")
    def centred_cells(self, rows: Indices, columns: slice = slice(None)) -> Floats:
        """Return a few rows of `centred`, without centring the others."""
        if self._centred is None:
            return self._fit.scaling.centre(take_rows(self._values[:, columns], rows), columns)
        return take_rows(self._centred[:, columns], rows)

    @property
    def distances(self) -> Distances:
        if self._distances is None:
            self._distances = self._measure()
        return self._distances

    @np.errstate(all="ignore")
    def _measure(self) -> Distances:
        fit, projected = self._fit, self.projected
        squares = projected[:, : fit.rank] ** 2
        held = squares @ np.ones(fit.rank)
        q = np.zeros_like(held) * held  # NaN for a row that has no score
        if fit.discards:
            cells = fit.scaling.centre(self._values) if self._centred is None else self._centred.copy("K")
            q = np.square(cells, out=cells) @ fit.scaling.scale**-2 - held
            q[np.isinf(held)] = np.inf
            # The difference is quick, but has no digits left where the components hold nearly all of a row.
            least_share = 1e-2 if self._values.dtype == np.float32 else 1e-4
            if len(close := np.flatnonzero(q < least_share * held)):
                residuals = fit.residuals(self.centred_cells(close), projected[close])
                q[close] = np.einsum("ij,ij->i", residuals, residuals)
        if fit.options.no_center:  # the scores then have a mean, and are correlated about it
            departures = projected[:, : fit.rank] - fit.mean_scores
            t2 = np.where(np.isinf(held), np.inf, np.einsum("ij,ij->i", departures @ fit.score_precision, departures))
        else:
            t2 = squares @ (1 / fit.sample_eigenvalues[: fit.rank])
        return Distances(t2, q, held / (held + q))
