"""The note on components whose eigenvalues are too close to be told apart."""

from typing import Self

from pca_cli.analysis.components import Components
from pca_cli.analysis.finding import Finding, Section
from pca_cli.analysis.interface import Analysis, Prepared
from pca_cli.core.criteria.rules import near_ties

_MOST_NAMED = 4  # runs of components


class NearTies(Finding, frozen=True):
    """North's rule needs only the eigenvalues, so this finding holds nothing."""

    def sections(self, components: Components) -> list[Section]:
        if not (runs := near_ties(components.fit)):
            return []
        sentences = [_sentence(components, run) for run in runs[:_MOST_NAMED]]
        if len(runs) > _MOST_NAMED:
            sentences.append("Some later components are as close.")
        return [Section("Near ties (North's rule)", sentences)]


class NearTiesAnalysis(Analysis, frozen=True):
    needs_rows = False

    reads_values = False

    @classmethod
    def plan(cls, prepared: Prepared) -> Self | None:
        return None if prepared.fitted is None else cls()

    def conclude(self, total: None, prepared: Prepared) -> NearTies:
        return NearTies()


def names_of(components: Components, run: range) -> str:
    """Name a run of neighbouring components, as in "PC2 and PC3" or "PC2 to PC5"."""
    names = components.computed_names
    return f"{names[run[0]]} {'and' if len(run) == 2 else 'to'} {names[run[-1]]}"


def _sentence(components: Components, run: range) -> str:
    tied = f"{names_of(components, run)} are too close in variance to be told apart"
    left_out = components.computed_names[run[-1]]
    if components.rotation is not None:
        return f"{tied}, and {left_out} is left out of the rotation. Another sample might give other components."
    advice = f"Look at their {'plane' if len(run) == 2 else 'space'}, and not at each"
    return f"{tied}. {advice}" + (f"; {left_out} is not kept." if run[-1] == components.k else ".")
