"""Reading the loadings: which columns matter, in what order, and whether they lie along a sequence."""

from collections.abc import Sequence

import numpy as np

from pca_cli import sequences
from pca_cli.arrays import Floats, Indices
from pca_cli.present.findings import Components, Findings

MOST_PANELS, MOST_BAR_PANELS = 4, 6  # of curves, and of bars; a questionnaire often has five or six components
_FEWEST_COUNTED = 16  # fewer numbered columns can look smooth by chance


def sequence_of(components: Components) -> sequences.Axis | None:
    """Return where the columns stand, if they are a sequence. Numbered columns count only if neighbours load alike."""
    axis = sequences.positions(components.columns)
    if axis is None or axis.kind != "count":
        return axis
    # Without its mean, or every table whose columns rise together would look smooth.
    leading = components.loadings[:2] - components.loadings[:2].mean(axis=1, keepdims=True)
    is_smooth = np.square(np.diff(leading)).sum() < 0.5 * np.square(leading).sum()
    return axis if is_smooth and len(components.columns) >= _FEWEST_COUNTED else None


def most_panels(findings: Findings, side: int, inches_each: float, most: int = MOST_PANELS) -> int:
    """Count the panels that fit across (side 0) or down (side 1) the figure. Each component of --axes gets a panel."""
    size = findings.options.plot_size
    return most if size is None else int(np.clip(size[side] / inches_each, len(findings.axes), most))


def shown_components(findings: Findings, most: int) -> list[int]:
    return first_components(findings.axes, findings.components.k, most)


def first_components(axes: Sequence[int], k: int, most: int) -> list[int]:
    """Choose the components for a plot with a panel for each: those of --axes, and then the first components."""
    return sorted(list(dict.fromkeys([*axes, *range(min(k, most))]))[:most])


def strongest(weights: Floats, most: int) -> Indices:
    """Return the positions of the weights that are farthest from zero, from the highest to the lowest."""
    chosen = np.argsort(-np.abs(weights), kind="stable")[:most]
    return chosen[np.argsort(-weights[chosen], kind="stable")]


def sorted_columns(weights: Floats, most: int) -> Indices:
    """Choose each component's strongest columns in turn, and group them by the component that they load most on."""
    sizes = np.abs(weights)
    by_turns = np.argsort(-sizes, axis=1, kind="stable")[:, :most].T.ravel()
    chosen = np.array(list(dict.fromkeys(by_turns.tolist()))[:most], np.intp)
    return chosen[np.lexsort((chosen, -sizes[:, chosen].max(axis=0), sizes[:, chosen].argmax(axis=0)))]
