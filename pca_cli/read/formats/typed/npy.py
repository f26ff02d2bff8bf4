"""A .npy file, a block at a time. Its header is parsed by numpy, and nothing is ever unpickled."""

from collections.abc import Iterator, Sequence
from functools import partial
from tokenize import TokenError
from typing import Any

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.read.formats.typed.memory.arrays import NUMBER_KINDS, ArrayBlock, array_columns, not_a_table
from pca_cli.read.formats.typed.table import FileState, TypedBlock, TypedTable, UnreadBlock, rows_for_columnar
from pca_cli.table.sizes import refuse_many_columns


class NpyTable(TypedTable):
    has_header = False
    is_bare_matrix = True
    in_memory = True  # reading the file again costs less than keeping a copy of it
    rows: int

    def __init__(self, state: FileState) -> None:
        self._state, name = state, state.name
        try:
            with open(state.path, "rb") as file:
                is_first_version = np.lib.format.read_magic(file) == (1, 0)
                read = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
                shape, self._is_fortran, self._dtype = read(file)
                self._start = file.tell()
        except (ValueError, TypeError, SyntaxError, TokenError) as error:
            raise PcaError(f"{name} can't be read as a NumPy array: {str(error).splitlines()[0]}") from error
        _require_table(name, shape, self._dtype)
        self.rows, self._width = shape
        refuse_many_columns(self._width, name)
        if state.size != (size := self._start + self.rows * self._width * self._dtype.itemsize):
            raise PcaError(
                f"{name} has {state.size:,} bytes, but its header describes {size:,}.\n"
                + ("Is it cut short?" if state.size < size else "Save one array in a file, joined by numpy.vstack.")
            )
        self.names, self.types = array_columns(self._width, self._dtype)

    def blocks(self, positions: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        rows = rows_for_columnar(rows) if self._is_fortran else rows
        for start in range(0, self.rows, rows):
            lines = range(start + 1, min(start + rows, self.rows) + 1)
            yield UnreadBlock(lines, partial(self._read, lines, positions))

    def _read(self, lines: range, positions: Sequence[int]) -> TypedBlock:
        """Read some rows. A memory map would count as memory in use, and crash if the file were truncated."""
        block = np.empty((len(lines), self._width), self._dtype, order="F" if self._is_fortran else "C")
        first, size = lines.start - 1, self._dtype.itemsize
        data = block.ravel("K").view(np.uint8).data
        if self._is_fortran:
            length = len(lines) * size
            pieces = [(data[at * length : (at + 1) * length], at * self.rows + first) for at in positions]
        else:
            pieces = [(data, first * self._width)]
        missing = 0
        self._state.require_unchanged()
        with open(self._state.path, "rb", buffering=0) as file:  # Each thread needs a position of its own.
            for piece, at in pieces:
                file.seek(self._start + at * size)
                missing += len(piece) - (file.readinto(piece) or 0)
            self._state.require_unchanged(file.fileno())
        if missing:
            raise PcaError(f"{self._state.name} can't be read to its end.")
        return ArrayBlock(block, lines.start)


def _require_table(name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if dtype.hasobject:
        raise PcaError(
            f"{name} holds Python objects, which are stored as a pickle and are not safe to load.\n"
            "Save the numbers alone, as in numpy.save(FILE, numpy.stack(array).astype(float))."
        )
    if dtype.names:
        raise PcaError(
            f"{name} holds records with named fields.\nSave it with pandas.DataFrame(array).to_parquet(FILE)."
        )
    if dtype.kind not in NUMBER_KINDS:
        raise PcaError(f"{name} holds {dtype.name} values.\nSave an array of real numbers.")
    if len(shape) != 2 or min(shape) < 0:
        raise PcaError(f"{name} {not_a_table(shape)}")
