"""Joining blocks side by side in little more memory than the result takes."""

import mmap
from collections.abc import Sequence

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.system import pages
from pca_cli.table.source import WIDE, Runner

_BANDS = 16  # the blocks and the matrix both hold the bands of rows that are being copied
_SMALL = 1 << 16  # cells


def held(numbers: Floats) -> Floats:
    """Return a copy, row after row, whose memory `join_blocks` can give back to the system a few rows at a time."""
    if numbers.size < _SMALL:
        return numbers.copy()
    copy: Floats = np.ndarray(numbers.shape, np.float64, pages.allocate(numbers.nbytes))
    copy[...] = numbers
    return copy


def join_blocks(blocks: Sequence[Floats], runner: Runner) -> Floats:
    """Join blocks into a read-only matrix, in the order that suits its width. This wipes those that `held` made."""
    height, width = len(blocks[0]), sum(block.shape[1] for block in blocks)
    matrix = np.empty((height, width), order="C" if width > WIDE else "F")
    band = -(-height // _BANDS) if width > WIDE else height

    def fill(top: int) -> None:
        left = 0
        for block in blocks:
            matrix[top : top + band, left : (left := left + block.shape[1])] = block[top : top + band]
            if isinstance(block.base, mmap.mmap):
                pages.give_back(block.base, block[:top].nbytes, block[: top + band].nbytes)

    list(runner.map(fill, range(0, height, band)))
    matrix.flags.writeable = False
    return matrix
