"""The largest eigenpairs of a symmetric matrix that can only be multiplied by: seeded block Lanczos."""

from collections.abc import Callable

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.errors import PcaError

TOLERANCE = 1e-10  # of each residual, relative to the largest eigenvalue
MAX_PASSES = 300
_BASIS_BLOCKS = 30
_HALFWAY_RESIDUAL = 1e-3


class NotConverged(PcaError):
    pass


def block_size(k: int) -> int:
    return max(16, k + 6)


def basis_size(size: int, k: int) -> int:
    """Return the most vectors to hold. Past this number, the search restarts from the best vectors so far."""
    return min(size, max(5 * block_size(k), _BASIS_BLOCKS * block_size(0)))


def largest(
    multiply: Callable[[Floats], Floats], size: int, k: int, tolerance: float, passes: int | None = None
) -> tuple[Floats, Floats]:
    """Return the k largest eigenvalues (k,) and their eigenvectors (k, size).

    `multiply` takes vectors as rows (b, size) and returns their images, in the same shape.
    `passes` makes it a quick try on a small matrix: it takes no more, gives up halfway if it has made little
    progress, and uses narrow blocks, since a pass then costs less than the work between passes.
    """
    random, width, most = np.random.default_rng(0), k + 2 if passes else block_size(k), basis_size(size, k)
    basis, reduced = np.empty((most, size)), np.zeros((most, most))
    block, used = _orthonormal(random.standard_normal((width, size)), basis[:0]), 0
    for done in range(passes or MAX_PASSES):
        basis[used : used + width] = block
        used += width
        images = multiply(block)
        coupling = images @ basis[:used].T
        reduced[used - width : used, :used] = coupling
        values, mixes = np.linalg.eigh(reduced[:used, :used])  # reads the lower triangle
        values, mixes = values[::-1], np.ascontiguousarray(mixes[:, ::-1].T)
        # Only the newest block's images reach outside the basis, so they give every residual.
        outside = images - coupling @ basis[:used]
        worst = float(np.linalg.norm(mixes[:k, -width:] @ outside, axis=1).max() / values[0])
        if worst <= tolerance:
            return values[:k], mixes[:k] @ basis[:used]
        if passes and 2 * (done + 1) >= passes and worst > _HALFWAY_RESIDUAL:
            break
        # Where the images add nothing new, the trace of noise supplies a fresh direction.
        noise = random.standard_normal(outside.shape) * (1e-15 * values[0] / np.sqrt(size))
        block = _orthonormal(outside + noise, basis[:used])
        if used + width > most:
            kept = 2 * width
            basis[:kept] = mixes[:kept] @ basis[:used]
            reduced[:kept, :kept], used = np.diag(values[:kept]), kept
    raise NotConverged(
        f"The fit did not converge: after {done + 1} passes its residual is {worst:.1e}, not {tolerance:.0e}.\n"
        "Ask for fewer components, or for the exact fit with -k all."
    )


def _orthonormal(vectors: Floats, basis: Floats) -> Floats:
    for _ in range(2):  # once is not enough when most of a vector cancels
        vectors = np.linalg.qr((vectors - (vectors @ basis.T) @ basis).T)[0].T
    return np.ascontiguousarray(vectors)


def other_squares(multiply: Callable[[Floats], Floats], found: Floats) -> float:
    """Estimate the sum of the other eigenvalues' squares, by Hutchinson's method.

    That sum is the expected squared length of a random vector's image.
    """
    probes = np.random.default_rng(1).standard_normal((block_size(0), found.shape[1]))
    return float((multiply(probes - (probes @ found.T) @ found) ** 2).sum() / len(probes))
