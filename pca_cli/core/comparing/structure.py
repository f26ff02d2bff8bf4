"""Whether two fits have the same structure: their components' congruences, and the angles between their spaces."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.comparing.chance import MOST_COMPONENTS, KeptSpace, spread_by_chance, weighted_turn
from pca_cli.core.fit import Fit
from pca_cli.core.matching import match_components

# Lorenzo-Seva and ten Berge (2006): components count as equal from 0.95, and as fairly similar from 0.85.
EQUAL, SIMILAR = 0.95, 0.85
# Where chance alone can take a cosine lower than this, the simulated limit can't be trusted, since the gaps between a
# sample's eigenvalues overstate the population's.
_LEAST_LIMIT = 0.75


class Verdict(StrEnum):
    SAME = "same"
    SAME_SPACE = "same space"  # the components differ, but together they span the same space
    DIFFERENT = "different"  # by more than chance
    UNDECIDED = "undecided"  # unlike, but not shown to be so by more than chance


class Likeness(NamedTuple):
    """How near two directions or two spaces are, and how near two samples of one population would be."""

    cosine: float
    by_chance: float | None  # the lowest cosine of such samples, or None if it isn't known

    @property
    def angle_by_chance(self) -> float | None:
        """The largest angle of such samples, in degrees."""
        return None if self.by_chance is None else float(np.degrees(np.arccos(self.by_chance)))

    @property
    def is_beyond_chance(self) -> bool:
        return self.by_chance is not None and self.cosine < self.by_chance - 1e-9

    @property
    def verdict(self) -> Verdict:
        if self.cosine >= EQUAL:
            return Verdict.SAME
        return Verdict.DIFFERENT if self.is_beyond_chance else Verdict.UNDECIDED


class Pair(NamedTuple):
    """A component of the first fit, and its counterpart in the second. Both are counted from 0."""

    first: int
    second: int
    sign: float  # −1 if the two point in opposite directions
    likeness: Likeness


class Structures(NamedTuple):
    pairs: list[Pair]  # in the first fit's order
    angles: Floats  # the principal angles in degrees, from the smallest
    space: Likeness  # of the largest angle
    weighted_space: Likeness  # of all the angles, weighted by the components' firmness
    is_whole_space: bool  # a fit keeps every dimension, so the angles are 0 whatever the data

    @property
    def spaces_differ(self) -> bool:
        """Whether the spaces are unlike, and by more than chance."""
        return Verdict.DIFFERENT in (self.space.verdict, self.weighted_space.verdict)

    @property
    def verdict(self) -> Verdict:
        verdicts = {pair.likeness.verdict for pair in self.pairs}
        if verdicts == {Verdict.SAME}:
            return Verdict.SAME
        if Verdict.DIFFERENT in verdicts or self.spaces_differ:
            return Verdict.DIFFERENT
        if self.space.verdict == Verdict.SAME and not self.is_whole_space:
            return Verdict.SAME_SPACE
        return Verdict.UNDECIDED


def compare_structures(
    first: Fit,
    second: Fit,
    shared: Mapping[int, int],
    sizes: tuple[float, float] | None,
    on_draw: Callable[[], None] = lambda: None,
) -> Structures:
    """Match the components that have variance, over the columns that `shared` maps from the first fit to the second.

    `sizes` has each fit's equivalent rows. Without them, the differences are not judged against chance.
    """
    ours = _unit_rows(first.directions[: first.rank, list(shared)])
    theirs = _unit_rows(second.directions[: second.rank, list(shared.values())])
    matches, angles = match_components(ours @ theirs.T), principal_angles(ours, theirs)
    limits: list[float | None] = [None] * (len(matches) + 1)
    most_turn = None
    if sizes is not None and max(first.rank, second.rank) <= MOST_COMPONENTS:
        around_first, around_second = (spread_by_chance(fit, sizes, on_draw) for fit in (first, second))
        squared_sines = [
            (around_first.components[ours], around_second.components[theirs]) for ours, theirs, _ in matches
        ]
        # Of two spaces, the smaller one has to lie in the larger, so its own spread is what counts.
        of_spaces = (
            around_first.space if first.rank <= second.rank else around_second.space,
            around_second.space if second.rank <= first.rank else around_first.space,
        )
        limits = [_lowest_cosine(each, sizes) for each in (*squared_sines, of_spaces)]
        if first.rank == second.rank:
            most_turn = _combined((around_first.weighted_turn, around_second.weighted_turn), sizes)
    pairs = [
        Pair(component, counterpart, -1.0 if cosine < 0 else 1.0, Likeness(min(abs(cosine), 1.0), limit))
        for (component, counterpart, cosine), limit in zip(matches, limits, strict=False)
    ]
    is_whole_space = not (first.discards and second.discards)
    space = Likeness(float(np.cos(angles[-1])), limits[-1])
    weighted = _weighted_likeness(
        _kept_space(first, list(shared)), _kept_space(second, list(shared.values())), most_turn
    )
    return Structures(pairs, np.degrees(angles), space, weighted, is_whole_space)


def principal_angles(first: Floats, second: Floats) -> Floats:
    """Return the angles between the spaces that two sets of rows span, in radians, from the smallest."""
    smaller, larger = (np.linalg.qr(rows.T)[0] for rows in sorted((first, second), key=len))
    within = larger.T @ smaller
    # A cosine alone would lose half the digits of a small angle.
    cosines = np.linalg.svd(within, compute_uv=False)
    sines = np.linalg.svd(smaller - larger @ within, compute_uv=False)[::-1]
    return np.asarray(np.arctan2(sines, cosines))


def _unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300))


def _kept_space(fit: Fit, columns: list[int]) -> KeptSpace:
    return KeptSpace.of(fit.loadings[: fit.rank, columns], fit.eigenvalues)


def _weighted_likeness(first: KeptSpace, second: KeptSpace, most_turn: float | None) -> Likeness:
    """Express the spaces' weighted turn, and its limit, as the cosine of a mean angle."""
    firmness = first.firmness.sum() + second.firmness.sum()

    def cosine(turn: float) -> float:
        return float(np.sqrt(max(1 - turn / firmness, 0))) if firmness else 1.0

    limit = cosine(most_turn) if most_turn is not None and first.firmness.any() and second.firmness.any() else None
    return Likeness(cosine(weighted_turn(first, second)), limit)


def _combined(limits: tuple[float, float], sizes: tuple[float, float]) -> float:
    """Combine the limits that were simulated around the two fits. The larger sample says more about the population."""
    return float(np.exp(np.average(np.log(limits), weights=sizes)))


def _lowest_cosine(squared_sines: tuple[float, float], sizes: tuple[float, float]) -> float | None:
    """Turn the two fits' limits into one cosine, or into None if that is too low to be trusted."""
    cosine = float(np.sqrt(1 - _combined(squared_sines, sizes)))
    return cosine if cosine >= _LEAST_LIMIT else None
