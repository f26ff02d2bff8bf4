"""How each column is centred and scaled before the fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.moments import Moments
from pca_cli.core.rows import zero_gaps
from pca_cli.errors import PcaError
from pca_cli.options import CONVENTIONS, FitOptions
from pca_cli.wording import quoted

# A column whose standard deviation is at or below this share of its mean is constant.
CONSTANT = 1e-14
_SAFE_RANGE = 1e-140, 1e140  # squares of numbers outside it can't be summed


class Scaling(NamedTuple):
    """Each field is (p,)."""

    origin: Floats  # what is subtracted: the mean, rounded, or 0 under --no-center
    offset: Floats  # what that rounding lost
    scale: Floats  # 1 for a constant column
    deviation: Floats  # about the mean; 0 for a constant column
    is_indicator: Mask  # a 0/1 column for one level of a category. A category's levels stand side by side
    unsubtracted_mean: Floats | None = None  # under --no-center

    @classmethod
    def of(cls, moments: Moments, options: FitOptions, columns: Sequence[str], is_indicator: Mask) -> "Scaling":
        correction = moments.rows / (moments.rows - CONVENTIONS[options.convention][0])
        with np.errstate(all="ignore"):
            mean = moments.origin + moments.offset
            deviation = np.sqrt(np.maximum(moments.squares, 0) / moments.weight * correction)
            size = np.maximum(np.abs(mean), deviation)
        for column in np.flatnonzero((size != 0) & ~((size > _SAFE_RANGE[0]) & (size < _SAFE_RANGE[1]))).tolist():
            raise PcaError(
                f"The values of {quoted(columns[column])} are too large or too small to square: the limits are "
                "1e-140 and 1e140.\nRescale the column with --derive, or name a missing-value code with --na."
            )
        deviation[deviation <= CONSTANT * np.abs(mean)] = 0
        scale = deviation ** {"standard": 1, "pareto": 0.5, "none": 0}[options.scale]
        # As in FAMD: a category of L levels then weighs as much as L − 1 standardised columns.
        scale[is_indicator] = np.sqrt(np.abs(mean[is_indicator]) * correction)
        scale[deviation == 0] = 1
        if options.no_center:
            return cls(np.zeros_like(mean), np.zeros_like(mean), scale, deviation, is_indicator, mean)
        return cls(mean, (moments.origin - mean) + moments.offset, scale, deviation, is_indicator)

    @property
    def mean(self) -> Floats:
        return self.origin if self.unsubtracted_mean is None else self.unsubtracted_mean

    @property
    def varies(self) -> Mask:
        """Mark the columns that depart from the origin. Under --no-center, a constant other than 0 does too."""
        return np.asarray((self.deviation > 0) | (self.mean != self.origin))

    @property
    def categories(self) -> list[Indices]:
        """The positions of each category's indicators, of those that vary."""
        indicators = np.flatnonzero(self.is_indicator & self.varies)
        if not len(indicators):
            return []
        # The levels' shares add up to 1, so a category ends where the running total reaches a whole number.
        shares = self.origin[indicators]
        category = np.floor(np.cumsum(shares) - shares / 2)
        return np.split(indicators, np.flatnonzero(np.diff(category)) + 1)

    @property
    def dimensions(self) -> int:
        """The most components that the columns allow. A category's last level follows from its others."""
        # Each category's shares add up to 1.
        category_count = round(float(self.origin[self.is_indicator & self.varies].sum()))
        return int(np.count_nonzero(self.varies)) - category_count

    def centre(self, values: Floats, columns: slice = slice(None), out: Floats | None = None) -> Floats:
        if out is None and values.dtype != np.float64:  # numpy is slow to convert and subtract in one call
            values = out = values.astype(np.float64)
        centred: Floats = np.subtract(values, self.origin[columns], out=out)
        if (np.abs(self.offset[columns]) > 1e-13 * self.deviation[columns]).any():
            centred -= self.offset[columns]
        return centred

    def fill_with_means(self, centred: Floats, columns: slice = slice(None)) -> None:
        """Overwrite each gap in the result of `centre` with its column's mean."""
        if self.unsubtracted_mean is None:
            zero_gaps(centred)
        else:
            np.copyto(centred, self.unsubtracted_mean[columns], where=np.isnan(centred))
