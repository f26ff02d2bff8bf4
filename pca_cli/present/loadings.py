"""Reading the loadings: which columns matter, in what order, and whether they lie along a sequence."""

import numpy as np

from pca_cli import sequences
from pca_cli.analysis.analyses.points import MOST_PANELS, first_components
from pca_cli.analysis.components import Components
from pca_cli.analysis.result import Result
from pca_cli.arrays import Floats, Indices
from pca_cli.core.fit import Fit

MOST_BAR_PANELS = 6  # more than of curves, since a questionnaire often has five or six components
_FEWEST_COUNTED = 16  # fewer numbered columns can look smooth by chance


def sequence_of(components: Components) -> sequences.Axis | None:
    """Return where the columns stand, if they are a sequence. Numbered columns count only if neighbours load alike."""
    axis = sequences.positions(components.columns)
    if axis is None or axis.kind != "count":
        return axis
    # Without its mean, or every table whose columns rise together would look smooth.
    leading = components.fit.loadings[:2] - components.fit.loadings[:2].mean(axis=1, keepdims=True)
    is_smooth = np.square(np.diff(leading)).sum() < 0.5 * np.square(leading).sum()
    return axis if is_smooth and len(components.columns) >= _FEWEST_COUNTED else None


def most_panels(result: Result, side: int, inches_each: float, most: int = MOST_PANELS) -> int:
    """Count the panels that fit across (side 0) or down (side 1) the figure. Each component of --axes gets a panel."""
    size = result.options.plot_size
    return most if size is None else int(np.clip(size[side] / inches_each, len(result.axes), most))


def shown_components(result: Result, most: int) -> list[int]:
    return first_components(result.axes, result.components.k, most)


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


def score_covariance(fit: Fit) -> Floats:
    """Return the (k, k) covariance of the fitted rows' scores, as they are written."""
    if fit.rotation is None and not fit.options.whiten:
        return np.diag(fit.eigenvalues[: fit.k])
    return fit.component_correlations
