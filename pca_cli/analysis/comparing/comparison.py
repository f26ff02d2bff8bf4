"""What a comparison of two models found."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pca_cli.analysis.components import Components
from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.core.comparing.structure import Structures

MOST_LISTED = 5  # columns, of those that differ most
_LARGE_RATIO = 1.25  # of two deviations


class Side(NamedTuple):
    """One of the two models."""

    heading: str  # such as "A", above a column of a table
    phrase: str  # such as "the earlier model", within a sentence
    source: str  # its file's name, or nothing
    options: Sequence[str]  # those that made it, as they would be typed
    components: Components
    shared: Indices  # where the columns that both models have stand among its own
    loadings: Floats  # (matched components, shared columns), with the first model's signs

    @property
    def means(self) -> Floats:
        return self.components.fit.scaling.mean[self.shared]

    @property
    def deviations(self) -> Floats:
        return self.components.fit.scaling.deviation[self.shared]


class Shifts(NamedTuple):
    """How each shared column's values differ, from the first model to the second."""

    of_means: Floats  # in pooled deviations
    is_beyond_chance: Mask | None  # of each mean; None if that can't be judged
    ratios: Floats  # of the deviations

    @property
    def largest_of_means(self) -> list[int]:
        """The columns whose means differ most. Those that differ by more than chance come first."""
        is_real = np.zeros(len(self.of_means), np.bool_) if self.is_beyond_chance is None else self.is_beyond_chance
        return list(np.lexsort((-np.abs(self.of_means), ~is_real))[:MOST_LISTED].tolist())

    def deviations_beyond(self, least: float) -> list[int]:
        """List the columns whose deviations differ by a factor of `least` or more, from the largest factor."""
        with np.errstate(divide="ignore"):
            factors = np.maximum(self.ratios, 1 / self.ratios)
        return list(np.argsort(-factors, kind="stable")[: np.count_nonzero(factors >= least)].tolist())

    @property
    def largest_of_deviations(self) -> list[int]:
        return self.deviations_beyond(1)[:MOST_LISTED]


class Comparison(NamedTuple):
    first: Side
    second: Side
    columns: Sequence[str]  # those that both models have, as the first spells them
    structures: Structures
    shifts: Shifts | None  # None if the columns' values can't be compared
    obstacle: str  # why chance wasn't estimated, to follow "since"; empty if it was
    serial_correlation: float  # of consecutive rows' scores

    @property
    def loadings_title(self) -> str:
        is_rotated = any(side.components.rotation for side in (self.first, self.second))
        return "rotated loadings" if is_rotated else "unit eigenvectors"

    @property
    def pair_names(self) -> list[tuple[str, str]]:
        ours, theirs = self.first.components.names, self.second.components.names
        return [(ours[pair.first], theirs[pair.second]) for pair in self.structures.pairs]

    @property
    def largest_of_loadings(self) -> list[tuple[int, int]]:
        """The loadings that differ most, each as a pair of components and a column.

        Pairs that differ by more than chance come alone, or the wild loadings of an unstable pair would hide theirs.
        """
        sizes = np.abs(self.second.loadings - self.first.loadings)
        is_real = np.array([pair.likeness.is_beyond_chance for pair in self.structures.pairs])
        if is_real.any():
            sizes[~is_real] = -1
        largest = np.argsort(-sizes, axis=None, kind="stable")[:MOST_LISTED].tolist()
        return [divmod(place, sizes.shape[1]) for place in largest if sizes.flat[place] >= 0]

    @property
    def much_changed_deviations(self) -> list[int]:
        """The columns whose change of spread belongs in the headline.

        With few rows or many columns, the bar rises past what normal data often give. That is no test, since heavy
        tails give more.
        """
        if self.shifts is None:
            return []
        variance = sum(0.5 / max(side.components.fit.effective_rows - 1, 1) for side in (self.first, self.second))
        usual = np.exp(np.sqrt(2 * variance * np.log(100 * len(self.columns))))
        return self.shifts.deviations_beyond(max(_LARGE_RATIO, usual))

    @property
    def summary(self) -> dict[str, Any]:
        first, second, structures, shifts = self.first, self.second, self.structures, self.shifts
        pair_names = self.pair_names

        def of_column(at: int, ours: Floats, theirs: Floats) -> dict[str, Any]:
            return {"column": self.columns[at], "a": float(ours[at]), "b": float(theirs[at])}

        summary: dict[str, Any] = {
            "verdict": str(structures.verdict),
            "matches": [
                {"a": ours, "b": theirs, "congruence": pair.likeness.cosine, "by_chance": pair.likeness.by_chance}
                for (ours, theirs), pair in zip(pair_names, structures.pairs, strict=True)
            ],
            "angles": structures.angles.tolist(),
            "angle_by_chance": structures.space.angle_by_chance,
            "spaces_differ": structures.spaces_differ,
            "loadings": [
                {"component": pair_names[pair][0], **of_column(at, first.loadings[pair], second.loadings[pair])}
                for pair, at in self.largest_of_loadings
            ],
        }
        if shifts is not None:
            is_real = shifts.is_beyond_chance
            summary["means"] = [
                of_column(at, first.means, second.means)
                | {"beyond_chance": None if is_real is None else bool(is_real[at])}
                for at in shifts.largest_of_means
            ]
            summary["deviations"] = [
                of_column(at, first.deviations, second.deviations) for at in shifts.largest_of_deviations
            ]
        return summary
