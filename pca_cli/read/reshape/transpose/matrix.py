"""Joining blocks side by side in little more memory than the result takes."""

import mmap
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.table.source import WIDE, Runner

_BANDS = 16  # the blocks and the matrix both hold the bands of rows that are being copied
_SMALL = 1 << 16  # cells


def held(numbers: Floats) -> Floats:
    """A copy, row after row, whose memory `join_blocks` can give back to the system a few rows at a time."""
    if numbers.size < _SMALL:
        return numbers.copy()
    pages = mmap.mmap(-1, numbers.nbytes, mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # where it exists, this halves the cost of filling them
        pages.madvise(mmap.MADV_HUGEPAGE)
    copy: Floats = np.ndarray(numbers.shape, np.float64, pages)
    copy[...] = numbers
    return copy


def join_blocks(blocks: Sequence[Floats], runner: Runner) -> Floats:
    """One read-only matrix, in the memory order that suits its width. This wipes the blocks that `held` made."""
    height, width = len(blocks[0]), sum(block.shape[1] for block in blocks)
    matrix = np.empty((height, width), order="C" if width > WIDE else "F")
    band = -(-height // _BANDS) if width > WIDE else height

    def fill(top: int) -> None:
        left = 0
        for block in blocks:
            matrix[top : top + band, left : (left := left + block.shape[1])] = block[top : top + band]
            _give_back(block, block[:top].nbytes, block[: top + band].nbytes)

    list(runner.map(fill, range(0, height, band)))
    matrix.flags.writeable = False
    return matrix


def _give_back(block: Floats, start: int, stop: int) -> None:
    """Free the pages that lie wholly between two byte positions."""
    start, stop = start + -start % mmap.PAGESIZE, stop - stop % mmap.PAGESIZE
    if isinstance(block.base, mmap.mmap) and start < stop:
        block.base.madvise(mmap.MADV_DONTNEED, start, stop - start)
