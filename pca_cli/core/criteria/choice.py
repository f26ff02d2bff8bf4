"""-k auto and -k cv: the criterion that decides how many components are kept."""

from pca_cli.core.criteria.cross_validation import CrossValidation, cross_validate, needed_bytes, obstacle
from pca_cli.core.criteria.parallel import ParallelAnalysis, parallel_analysis
from pca_cli.core.fit import Fit
from pca_cli.core.moments import Moments
from pca_cli.core.rows import Progress, RequireMemory, RowPass
from pca_cli.errors import PcaError

Choice = ParallelAnalysis | CrossValidation


def choose_k(fit: Fit, moments: Moments, map_rows: RowPass, reserve: RequireMemory, progress: Progress) -> Choice:
    """Apply the criterion that -k names to a fit that has all its eigenvalues."""
    if fit.options.k == "auto":
        return parallel_analysis(fit, moments, progress)
    if reason := obstacle(fit, moments):
        raise PcaError(f"-k cv can't be used here: {reason}.\nGive -k auto, or a number of components.")
    reserve(needed_bytes(fit), "Cross-validating this table", "Give -k auto, or choose fewer columns.")
    return cross_validate(fit, map_rows, moments.mean_weight, progress)
