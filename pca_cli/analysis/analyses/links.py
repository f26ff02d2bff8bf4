"""Which supplementary columns go with a component. The terminal and the report both follow this rule."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Mask
from pca_cli.core.associations import Level, Supplementary, p_values_of
from pca_cli.rounding import SIGNIFICANT, beside, p_value
from pca_cli.wording import counted, printable

MOST_DESCRIBED = 10  # components
_LEAST_R2 = 0.1  # with many rows, far weaker associations are significant too
_MOST_LINKS = 4

Verdict = Literal["clear", "small", "doubtful"]


class Link(NamedTuple):
    """A supplementary column that goes with one component, or may do."""

    column: str
    verdict: Verdict
    rows: int
    is_weighted: bool
    r: float | None  # None for categories
    r2: float
    p: float
    ends: tuple[str, ...]  # the levels with the highest and the lowest mean score
    standout: str | None  # the level with the largest v-test
    v_test: float

    @property
    def measure(self) -> str:
        """The strength, with enough decimals that a small one doesn't show as 0 or as reaching the limit."""
        if self.r is None:
            return beside(self.r2, _LEAST_R2, 0.01, 0.001)
        return beside(self.r, _LEAST_R2**0.5, 0.01, 0.001)

    @property
    def doubt(self) -> str:
        """Why a strong association isn't stated as a finding."""
        rows = counted(self.rows, "weighted row" if self.is_weighted else "row")
        return f"with {rows}, that could be chance ({p_value(self.p)})"


def links(supplementary: Sequence[Supplementary], count: int) -> list[list[Link]]:
    """Return the columns worth naming for each of the first `count` components, strongest first.

    Those are the clear ones. Without any, they are the strongest doubtful one, and the ones that are small but real.
    """
    if not supplementary:
        return [[] for _ in range(count)]
    r2, p_values = np.array([each.r2 for each in supplementary]), p_values_of(supplementary)
    named = []
    for component in range(count):
        p = p_values[:, component]
        chosen = _worth_naming(r2[:, component], p)
        named.append([_link(supplementary[at], component, verdict, p[at]) for at, verdict in chosen])
    return named


def _worth_naming(r2: Floats, p: Floats) -> list[tuple[int, Verdict]]:
    """Choose among the columns for one component. Return the position and the verdict of each."""

    def strongest(among: Mask, verdict: Verdict) -> list[tuple[int, Verdict]]:
        places = np.flatnonzero(among)
        return [(at, verdict) for at in places[np.argsort(-r2[places], kind="stable")[:_MOST_LINKS]]]

    is_strong = r2 >= _LEAST_R2
    if clear := strongest(is_strong & (p < SIGNIFICANT), "clear"):
        return clear
    # Among many columns of noise, a few are always significant, so the level is divided among them (Bonferroni).
    small = strongest(~is_strong & (p < SIGNIFICANT / len(p)), "small")
    return (strongest(is_strong, "doubtful")[:1] + small)[:_MOST_LINKS]


def _link(result: Supplementary, component: int, verdict: Verdict, p: float) -> Link:
    by_mean = [level.name for level in sorted(result.levels, key=lambda level: -level.mean[component])]
    standout: Level | None = max(result.levels, key=lambda level: abs(level.v_test[component]), default=None)
    return Link(
        column=result.column,
        verdict=verdict,
        rows=result.rows,
        is_weighted=result.weighted_p is not None,
        r=None if result.r is None else result.r[component],
        r2=result.r2[component],
        p=p,
        ends=(*by_mean[:1], *by_mean[-1:]),
        standout=None if standout is None else standout.name,
        v_test=0.0 if standout is None else standout.v_test[component],
    )


def phrase_for(link: Link) -> str:
    """Name the column, with its strength and any doubt."""
    sign = "+" if link.r is not None and link.r > 0 else ""
    phrase = f"{printable(link.column, 40)} ({'R²' if link.r is None else 'r'} {sign}{link.measure})"
    if link.verdict == "doubtful":
        return f"{phrase}, but {link.doubt}"
    if link.verdict == "clear":
        return phrase
    if link.standout is None:
        return f"{phrase}, small but real"
    return f"{phrase}, small but real: {printable(link.standout, 40)} has a v-test of {link.v_test:+.1f}"
