"""Principal component regression for every number of components at once, and what its held-out errors show."""

from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats

# How many standard errors the best number of components must gain on the mean. In simulations, a target of pure noise
# passes under 2% of the time, though the best is chosen from many: each useless component adds to the error.
_CLEAR_GAIN = 2.0


class NestedRegressions(NamedTuple):
    """The least-squares fits of a target on the first 0, 1, … m scores, each with an intercept."""

    target_mean: float
    score_means: Floats  # (m,)
    steps: Floats  # (m, m) upper triangular: column j is what score j + 1 adds to the coefficients

    @classmethod
    def of(cls, scores: Floats, target: Floats, weights: Floats) -> "NestedRegressions":
        shares = weights / weights.sum()
        target_mean, score_means, roots = float(shares @ target), shares @ scores, np.sqrt(shares)
        centred = np.column_stack((scores - score_means, target - target_mean)) * roots[:, None]
        count = scores.shape[1]
        triangle = np.zeros((count + 1, count + 1))
        triangle[: len(centred)] = np.linalg.qr(centred, mode="r")
        # From the first score that repeats the earlier ones in these rows, nothing more can be learned.
        is_new = np.abs(triangle.diagonal()[:count]) > 1e-9 * np.linalg.norm(centred[:, :count], axis=0)
        usable, steps = int(np.cumprod(is_new).sum()), np.zeros((count, count))
        steps[:usable, :usable] = np.linalg.inv(triangle[:usable, :usable]) * triangle[:usable, -1]
        return cls(target_mean, score_means, steps)

    def predict(self, scores: Floats, most: int) -> Floats:
        """Return the predictions, (n, most + 1), from 0 to `most` components. Past m, they stay those of m."""
        added = np.zeros((len(scores), most + 1))
        added[:, 1 : len(self.steps) + 1] = (scores - self.score_means) @ self.steps
        return np.asarray(self.target_mean + added.cumsum(axis=1))


class PredictionErrors(NamedTuple):
    """The cross-validated errors. Each array runs from 0 components, which predict the training rows' mean."""

    rmse: Floats
    rmse_error: Floats  # its standard error
    r2: Floats
    best: int  # the number of components, from 1, with the least error
    fewest: int  # the least number whose error is near that
    beats_mean: bool  # by more than chance

    @classmethod
    def of(cls, predicted: Floats, target: Floats, weights: Floats) -> "PredictionErrors":
        shares = weights / weights.sum()
        unit = float(np.sqrt(shares @ (target - shares @ target) ** 2))
        squares = ((predicted - target[:, None]) / unit) ** 2
        mse, mse_error = _mean_and_error(squares, shares)
        best = 1 + int(mse[1:].argmin())
        gain, gain_error = _mean_and_error(squares[:, 0] - squares[:, best], shares)
        rmse = np.sqrt(mse)
        # The "one sigma" rule of R's pls, whose sigma is the residuals' deviation over the root of their number.
        fewest = 1 + int(np.argmax(rmse[1:] <= rmse[best] * (1 + np.sqrt(shares @ shares)) + 1e-10))
        rmse_error = np.sqrt(mse + mse_error) - rmse
        return cls(rmse * unit, rmse_error * unit, 1 - mse, best, fewest, bool(gain > _CLEAR_GAIN * gain_error))


def _mean_and_error(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Return the weighted mean down the rows, and its standard error."""
    mean = shares @ values
    return mean, np.sqrt(shares**2 @ (values - mean) ** 2 / max(1 - float(shares @ shares), 1e-12))
