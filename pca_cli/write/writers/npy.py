"""Writing the numbers alone, as a NumPy array. Its header holds the number of rows, so it is written last."""

import io
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pca_cli.errors import PcaError
from pca_cli.options import OutputOptions
from pca_cli.write.files import Staged, Target
from pca_cli.write.writers.base import Encoder, OutputBlock, TableWriter, rounded

_COPY_BYTES = 1 << 20


class NpyWriter(TableWriter):
    takes_kept_columns = False

    def __init__(self, target: Target, options: OutputOptions, files: ExitStack) -> None:
        if options.diagnostics or options.keep not in ((), ("none",)):
            raise _scores_only(target.name, "--diagnostics" if options.diagnostics else "--keep")
        self._target, self._precision = target, options.precision
        self._rows = 0
        self._empty: NDArray[Any] | None = None  # an array with no rows, of the width and type of the output
        with target.failing():  # a pipe can't be rewound, so its rows wait in a temporary file
            file = open(target.staging, "r+b") if isinstance(target, Staged) else tempfile.TemporaryFile()  # noqa: SIM115
        self._file: IO[bytes] = files.enter_context(file)

    def start(self, names: Sequence[str]) -> Encoder:
        name, precision = self._target.name, self._precision

        def encode(block: OutputBlock, _: int) -> NDArray[Any]:
            if not block.kept_is_input:
                raise _scores_only(name, "a table with named rows")
            if block.verdicts:
                raise _scores_only(name, "the verdicts of check")
            numbers = rounded(block.numbers, precision)
            return np.ascontiguousarray(numbers, np.float32 if block.single_precision else np.float64)

        return encode

    def write(self, encoded: NDArray[Any], /) -> None:
        with self._target.failing():
            if self._empty is None:
                self._empty = encoded[:0].copy()
                self._file.write(self._header())
            self._file.write(encoded.astype(self._empty.dtype, copy=False).data)
        self._rows += len(encoded)

    def finish(self) -> None:
        with self._target.failing():
            self._file.seek(0)
            self._file.write(self._header())  # numpy leaves room in it for any number of rows
            self._file.seek(0)
            while not isinstance(self._target, Staged) and (data := self._file.read(_COPY_BYTES)):
                self._target.write(data)
            self._file.close()

    def _header(self) -> bytes:
        empty, header = np.empty((0, 0)) if self._empty is None else self._empty, io.BytesIO()
        fields = np.lib.format.header_data_from_array_1_0(empty) | {"shape": (self._rows, empty.shape[1])}
        np.lib.format.write_array_header_1_0(header, fields)
        return header.getvalue()


def _scores_only(name: str, extra: str) -> PcaError:
    return PcaError(f"Can't write {name}: a .npy file holds only scores, so not {extra}.\nName it .parquet or .csv.")
