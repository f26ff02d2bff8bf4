"""What a component means, as the makings of a few sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.analysis.analyses.bootstrap import STABLE, Bootstrap
from pca_cli.analysis.analyses.links import MOST_DESCRIBED, Link, links
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats
from pca_cli.present.loadings import sequence_of
from pca_cli.sequences import Axis

_MOST_NAMED, _NAMED_OF_MANY, _MOST_RUNS = 8, 4, 4


class ComponentEnd(NamedTuple):
    """The strong columns of one sign."""

    runs: Sequence[tuple[str, ...]]  # the strongest: each is one column, or the first and last of some neighbours
    others: int  # strong columns that `runs` leaves out


class Meaning(NamedTuple):
    name: str
    share: float
    high: ComponentEnd
    low: ComponentEnd
    common: ComponentEnd  # the levels of fitted categories that go with a high score
    rare: ComponentEnd
    is_overall: bool  # nearly all columns move together, so that naming a few would mislead
    links: Sequence[Link]
    is_unstable: bool  # under --bootstrap, some resamples give another component


def meanings(result: Result) -> list[Meaning]:
    sequence = sequence_of(result.components)
    by_component = links(result.supplementary, min(result.components.k, MOST_DESCRIBED))
    return [_meaning(result, index, sequence, linked) for index, linked in enumerate(by_component)]


def _meaning(result: Result, index: int, sequence: Axis | None, linked: Sequence[Link]) -> Meaning:
    components = result.components
    weights, columns = components.fit.reported_loadings[index], components.columns
    sizes = np.abs(weights)
    # In a sequence, a narrow peak must not drown a long stretch, so there the typical weight sets the bar.
    is_strong = sizes >= (0.6 * np.sqrt(np.mean(weights**2)) if sequence else 0.5 * sizes.max())
    if (bootstrap := result.find(Bootstrap)) is not None:
        is_strong &= bootstrap.excludes_zero[index]
    is_unstable = bootstrap is not None and bool(bootstrap.congruence_low[index] < STABLE)
    is_level = components.fit.scaling.is_indicator
    high, low, common, rare = (
        _side(columns, np.where(is_strong & kind, sign * weights, 0), sequence)
        for kind in (~is_level, is_level)
        for sign in (1, -1)
    )
    is_one_sided = not (high.runs and low.runs) and not is_level.any()
    is_overall = len(weights) >= _MOST_NAMED and is_strong.mean() >= 0.8 and is_one_sided
    share = components.fit.component_shares[index]
    return Meaning(components.names[index], share, high, low, common, rare, bool(is_overall), linked, is_unstable)


def _side(columns: Sequence[str], weights: Floats, sequence: Axis | None) -> ComponentEnd:
    """Describe the columns whose weight is positive."""
    places = np.flatnonzero(weights > 0)
    if sequence and len(places):
        # A gap in the sequence ends a stretch. In a long sequence, a dip of one column doesn't.
        run_of = np.searchsorted([run.stop for run in sequence.runs], places, side="right")
        ends = (np.diff(places) > 1 + (len(columns) > 30)) | (np.diff(run_of) > 0)
        stretches = np.split(places, np.flatnonzero(ends) + 1)
        strongest = sorted(stretches, key=lambda run: -np.square(weights[run]).sum())[:_MOST_RUNS]
        runs = sorted(run.tolist() for run in strongest)
    else:
        most = _MOST_NAMED if len(places) <= _MOST_NAMED else _NAMED_OF_MANY
        runs = [[place] for place in places[np.argsort(-weights[places], kind="stable")[:most]]]
    names = [tuple(columns[place] for place in sorted({run[0], run[-1]})) for run in runs]
    return ComponentEnd(names, len(places) - sum(map(len, runs)))
