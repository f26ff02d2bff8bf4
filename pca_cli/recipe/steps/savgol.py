"""--savgol: a Savitzky–Golay filter along each row, which smooths a spectrum or takes its derivative."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from pca_cli import sequences
from pca_cli.arrays import Floats
from pca_cli.engine.dataset import Dataset
from pca_cli.errors import PcaError
from pca_cli.options import PrepareOptions
from pca_cli.recipe.steps.step import PreparingStep, require_sound
from pca_cli.system import memory
from pca_cli.table.block import Block
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, quoted

_TILE = 32  # columns filtered by one matrix product, which is far quicker than a convolution of each row


class Savgol(PreparingStep, frozen=True, tag="savgol"):
    window: int
    order: int
    derivative: int
    runs: Sequence[int]  # the length of each run of wavelengths; they are filtered separately

    @classmethod
    def fit(cls, dataset: Dataset, options: PrepareOptions) -> Self | None:
        if options.savgol is None:
            return None
        window, order, derivative = options.savgol
        names = dataset.columns.fitted
        runs = [range(len(names))[run] for run in sequences.runs(names)]
        if len(shortest := min(runs, key=len)) < window:
            place = f"the run from {quoted(names[shortest[0]])} to {quoted(names[shortest[-1]])}" if names else "it"
            widest = len(shortest) - 1 + len(shortest) % 2
            smaller = f"Give --savgol {widest},{order},{derivative}, or leave" if widest > order else "Leave"
            raise PcaError(
                f"--savgol has a window of {window}, but {place} has only {counted(len(shortest), 'column')}.\n"
                f"{smaller} those columns out with --exclude."
            )
        return cls(window, order, derivative, [len(run) for run in runs])

    def output_columns(self, columns: Columns) -> Columns:
        require_sound(0 <= self.derivative <= self.order < self.window <= min(self.runs) and self.window % 2)
        require_sound(sum(self.runs) == len(columns.fitted))
        memory.require(24 * self.window**2, f"A --savgol window of {self.window:,}", "Choose a smaller window.")
        return columns

    def apply(self, block: Block) -> Block:
        block = block.with_gaps_marked()
        filtered = np.empty_like(block.values)
        for start, stop in pairwise([0, *accumulate(self.runs)]):
            self._filter(block.values[:, start:stop], filtered[:, start:stop])
        if block.gaps is not None:  # a gap would otherwise spread over whichever columns share its tile
            filtered[np.isnan(block.values).any(axis=1)] = np.nan
        return block._replace(values=filtered)

    def keywords(self) -> dict[str, Any]:
        return {"savgol": (self.window, self.order, self.derivative)}

    def describe(self) -> list[str]:
        action = f"derivative {self.derivative}" if self.derivative else "smoothing"
        runs = f", in {len(self.runs)} separate runs of columns" if len(self.runs) > 1 else ""
        return [f"--savgol: Savitzky–Golay {action}, of order {self.order} over a window of {self.window}{runs}"]

    def what_is_lost(self) -> str:
        return "--savgol can't be undone: these are the filtered values."

    def _filter(self, values: Floats, out: Floats) -> None:
        half, width = self.window // 2, values.shape[1]
        weights, band = _weights(self.window, self.order, self.derivative)
        # Near each end, the polynomial of the outermost window is used, as in SciPy's mode "interp".
        out[:, :half] = values[:, : self.window] @ weights[:half].T
        out[:, width - half :] = values[:, -self.window :] @ weights[half + 1 :].T
        for start in range(half, width - half, _TILE):
            count = min(_TILE, width - half - start)
            around = values[:, start - half : start + count + half]
            np.matmul(around, band[: count + 2 * half, :count], out=out[:, start : start + count])


@lru_cache(maxsize=4)
def _weights(window: int, order: int, derivative: int) -> tuple[Floats, Floats]:
    """Return the filter's weights as two matrices.

    Row i of the first gives the result at place i of a window. The second repeats that matrix's middle row as a band.
    """
    from numpy.polynomial import legendre  # whose basis stays well conditioned at high orders

    half = window // 2
    places = np.linspace(-1, 1, window)
    coefficients = np.linalg.pinv(legendre.legvander(places, order))
    derived = legendre.legder(coefficients, derivative, scl=1 / max(half, 1))
    weights = legendre.legvander(places, order - derivative) @ derived
    band = np.zeros((_TILE + 2 * half, _TILE))
    for column in range(_TILE):
        band[column : column + window, column] = weights[half]
    return np.asarray(weights, np.float64), band
