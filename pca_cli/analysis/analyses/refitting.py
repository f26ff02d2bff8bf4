"""What the analyses that refit a table many times have in common."""

from contextlib import AbstractContextManager
from typing import Any

from pca_cli.analysis.run import Run
from pca_cli.core.fit import Fit

_WORK_FOR_THREADS = 1e8  # multiplications in one refit; below it, BLAS's threads cost more than they save


def blas_threads_for_refits(run: Run, fit: Fit) -> AbstractContextManager[Any]:
    """Let BLAS use every core only if each refit is large."""
    pool, width = run.reader.engine.pool, fit.loadings.shape[1]
    return pool.blas_threads(pool.cores if min(fit.rows, width) ** 2 * width > _WORK_FOR_THREADS else 1)
