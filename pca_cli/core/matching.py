"""Pairing the components of two fits, which may have changed places or signs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pca_cli.arrays import Floats
from pca_cli.core.fit import Fit


class Match(NamedTuple):
    """A component of one fit, and its counterpart in another. Both are counted from 0."""

    component: int
    counterpart: int
    congruence: float  # negative if the two point in opposite directions


def congruences(fit: Fit, other: Fit, shared: Mapping[int, int] | None = None) -> Floats:
    """Return the cosine between each component of `fit` (down) and each component of `other` (across).

    `shared` maps the positions of `fit`'s columns to those of `other`'s, unless the columns are the same. A column that
    one fit lacks counts as having loadings of 0 there.
    """
    if shared is None:
        return fit.directions @ other.directions.T
    return np.asarray(fit.directions[:, list(shared)] @ other.directions[:, list(shared.values())].T)


def match_components(cosines: Floats) -> list[Match]:
    """Pair the components so that their squared congruences add up to the most. The pairs are in the first fit's order.

    If one fit has more components than the other, some of them are in no pair.
    """
    best = np.abs(cosines).argmax(axis=1)
    if len(set(best.tolist())) == len(best):  # no two components want the same counterpart, so nothing could do better
        return [Match(row, int(column), float(cosines[row, column])) for row, column in enumerate(best)]
    from scipy.optimize import linear_sum_assignment

    pairs = zip(*linear_sum_assignment(cosines**2, maximize=True), strict=True)
    return [Match(int(row), int(column), float(cosines[row, column])) for row, column in pairs]


def in_counterparts_order(fit: Fit, matches: Sequence[Match]) -> Fit:
    """Put a rotated fit's components in the order of their counterparts.

    A component takes its counterpart's very place if the fit has that many components. The others fill the gaps.
    """
    assert fit.rotation is not None
    placed = {match.counterpart: match.component for match in matches if match.counterpart < fit.k}
    others = (component for component in range(fit.k) if component not in placed.values())
    order = [placed[place] if place in placed else next(others) for place in range(fit.k)]
    return replace(fit, rotation=np.ascontiguousarray(fit.rotation[:, order]))
