"""A fit of more components than were kept, so that every number of them can be tried."""

from pca_cli.core.fit import Fit
from pca_cli.core.fitting.decompose import Problem, decompose
from pca_cli.core.fitting.method import Fitted
from pca_cli.system import memory


def most_components(fit: Fit) -> int:
    """Return how many components to try: as many as the options keep, or all if they don't say."""
    if fit.options.k is None and fit.options.variance is None:
        return min(fit.rows, len(fit.scaling.scale))
    return fit.k


def unrotated_fit(fitted: Fitted, most: int) -> Fit:
    """Fit up to `most` components to the rows that were fitted, with any gaps filled as they were."""
    fit = fitted.fit
    problem = Problem(fit.options, fitted.columns, fit.scaling.is_indicator, memory.require)
    return decompose(fitted.rows, fitted.moments, problem.draft(most)).fit
