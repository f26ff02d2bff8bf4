"""Writing a text format to a file, a pipe or a terminal. Nothing is buffered, so each block goes out at once."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from pca_cli.compression import compress
from pca_cli.write.files import Target
from pca_cli.write.writers.base import Encoder, OutputBlock, TableWriter


class EncodedText(NamedTuple):
    data: bytes | bytearray
    escaped_formulas: int = 0  # cells from the input that got an apostrophe

    def compressed(self, suffix: str) -> bytes | bytearray:
        """Compress this piece alone. In all four formats, streams that follow one another are read as one."""
        return compress(self.data, suffix) if suffix else self.data


class TextFormat(Protocol):
    def header(self, names: Sequence[str], from_input: Sequence[int]) -> EncodedText:
        """Encode the names. `from_input` holds the positions of the columns that pass through from the input."""

    def rows(self, names: Sequence[str], block: OutputBlock) -> EncodedText: ...


class TextWriter(TableWriter):
    def __init__(self, target: Target, text_format: TextFormat, compression: str) -> None:
        self._target, self._format, self._compression = target, text_format, compression
        self._names: Sequence[str] | None = None  # until the header has been written

    def start(self, names: Sequence[str]) -> Encoder:
        self._names = names  # the header waits for the first block, so that a failure there prints nothing
        text_format, compression = self._format, self._compression

        def encode(block: OutputBlock, _: int) -> tuple[bytes | bytearray, int, Sequence[int]]:
            rows = text_format.rows(names, block)
            return rows.compressed(compression), rows.escaped_formulas, block.input_positions()

        return encode

    def write(self, encoded: tuple[bytes | bytearray, int, Sequence[int]], /) -> None:
        rows, escaped_formulas, from_input = encoded
        self._write_header(from_input)
        self._target.write(rows)
        self.escaped_formulas += escaped_formulas

    def finish(self) -> None:
        self._write_header(())

    def _write_header(self, from_input: Sequence[int]) -> None:
        if self._names is not None:
            header = self._format.header(self._names, from_input)
            self._target.write(header.compressed(self._compression))
            self.escaped_formulas += header.escaped_formulas
            self._names = None
