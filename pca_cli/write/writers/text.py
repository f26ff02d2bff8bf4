"""Writing a text format to a file, a pipe or a terminal. Nothing is buffered, so each block goes out at once."""

from collections.abc import Sequence
from typing import Protocol

from pca_cli.compression import compress
from pca_cli.write.files import Target
from pca_cli.write.writers.base import Encoder, OutputBlock, TableWriter


class TextFormat(Protocol):
    def header(self, names: Sequence[str], unchanged: Sequence[int]) -> bytes:
        """`unchanged` holds the positions of the columns that pass through from the input."""

    def rows(self, names: Sequence[str], block: OutputBlock) -> bytes: ...


def compressed(data: bytes, suffix: str) -> bytes:
    """Each block is compressed alone. In all four formats, streams that follow one another are read as one."""
    return compress(data, suffix) if suffix else data


class TextWriter(TableWriter):
    def __init__(self, target: Target, text_format: TextFormat, compression: str) -> None:
        self._target, self._format, self._compression = target, text_format, compression
        self._names: Sequence[str] | None = None  # until the header has been written

    def start(self, names: Sequence[str]) -> Encoder:
        self._names = names  # the header waits for the first block, so that a failure there prints nothing
        text_format, compression = self._format, self._compression
        return lambda block, _: (compressed(text_format.rows(names, block), compression), block.input_positions())

    def write(self, encoded: tuple[bytes, Sequence[int]], /) -> None:
        rows, unchanged = encoded
        self._write_header(unchanged)
        self._target.write(rows)

    def finish(self) -> None:
        self._write_header(())

    def _write_header(self, unchanged: Sequence[int]) -> None:
        if self._names is not None:
            self._target.write(compressed(self._format.header(self._names, unchanged), self._compression))
            self._names = None
