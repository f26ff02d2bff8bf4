"""A file or a pipe as UTF-8 text, cut into runs of whole records that know their line numbers."""

import codecs
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import BinaryIO

import numpy as np

from pca_cli import compression
from pca_cli.errors import PcaError, path_text
from pca_cli.read.text.records import count_lines, last_record_end, scan
from pca_cli.table import sizes

STDIN = "-"


def suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def is_compressed(path: str) -> bool:
    return suffix(path) in compression.SUFFIXES


def display_name(path: str) -> str:
    return "stdin" if path == STDIN else path_text(path)


def open_bytes(path: str, files: ExitStack) -> BinaryIO:
    # Not sys.stdin: Python can't exit cleanly while another thread waits on it.
    file: BinaryIO = open(sys.stdin.fileno() if path == STDIN else path, "rb", closefd=path != STDIN)  # noqa: SIM115
    if file.seekable():
        files.enter_context(file)
    else:  # closing would wait for a read that may never return
        with suppress(AttributeError, OSError):  # on Linux, a larger pipe means fewer, faster reads
            import fcntl

            fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, 1 << 20)
    if is_compressed(path):
        file = compression.decompressing(file, suffix(path))
    return file


class TextStream:
    """Reads go by fixed amounts, so the cuts depend on the bytes alone, not on how a pipe delivers them."""

    def __init__(self, read: Callable[[int], bytes], name: str, encoding: str | None, line: int = 1) -> None:
        self.name = name
        self.pending = b""  # read, and not yet taken
        self.line = line  # where `pending` starts
        self.ended = False
        self.paused = False
        self._read = read
        self._encoding = codecs.lookup(encoding or "utf-8").name
        self._decoder = codecs.getincrementaldecoder(self._encoding)()
        self._at_start = line == 1

    def fill(self, size: int) -> None:
        try:
            raw = self._read(size)
        except (PcaError, MemoryError):
            raise
        except Exception as error:  # each decompressor has its own kinds of error
            raise PcaError(f"{self.name} can't be read: {error}.\nIs it damaged or cut short?") from error
        self.ended = len(raw) < size
        self.pending += self._recode(raw)
        if self._at_start and (len(self.pending) >= 3 or self.ended):
            self.pending, self._at_start = self.pending.removeprefix(codecs.BOM_UTF8), False
        if self.ended:
            self.pending = self.pending.removesuffix(b"\x1a")  # the end-of-file mark of DOS programs
            if self.pending and not self.pending.endswith(b"\n"):
                self.pending += b"\n"

    def take(self, size: int) -> tuple[bytes, int]:
        """Remove the first `size` bytes. Returns them, and their first line."""
        taken, line = self.pending[:size], self.line
        self.pending = self.pending[size:]
        self.line += count_lines(taken)
        return taken, line

    def runs(self, sep: str, footer_rows: int) -> Iterator[tuple[bytes, int]]:
        """The rest of the text, each run with its first line."""
        while True:
            if size := self.table_end(sep, footer_rows):
                yield self.take(size)
            if self.ended:
                return
            self.fill(max(sizes.BLOCK_BYTES, len(self.pending) // 2))

    def table_end(self, sep: str, footer_rows: int, quote: str | None = '"') -> int:
        """How much of `pending` is whole records that are sure not to be in the footer."""
        size = last_record_end(self.pending, sep)
        self.refuse_long_record(size)
        if self.ended and size < len(self.pending):
            return len(self.pending)  # an unclosed quote, which whoever parses this will report
        return without_footer(self.pending[:size], sep, footer_rows) if footer_rows else size

    def refuse_long_record(self, start: int) -> None:
        if len(self.pending) - start > sizes.MAX_RECORD_BYTES:
            raise record_too_long(self.name, self.line + count_lines(self.pending[:start]))

    def _recode(self, raw: bytes) -> bytes:
        state = self._decoder.getstate()
        if self._encoding == "utf-8" and not state[0] and raw.isascii():
            return raw
        try:
            return self._decoder.decode(raw, self.ended).encode()
        except UnicodeError as error:
            line, problem = self.line + count_lines(self.pending), str(error)
            if isinstance(error, UnicodeDecodeError):
                self._decoder.setstate(state)
                self._decoder.errors = "ignore"
                sound = raw[: max(0, len(raw) - len(error.object) + error.start)]
                with suppress(UnicodeError):
                    line = self.line + count_lines(self.pending + self._decoder.decode(sound).encode())
                problem = f"byte 0x{error.object[error.start : error.start + 1].hex()}"
            raise undecodable(self.name, line, self._encoding, problem) from error


def without_footer(data: bytes, sep: str, footer_rows: int) -> int:
    """The size of `data` less its last rows. Blank rows don't count."""
    records = scan(data, sep)
    rows = np.flatnonzero(~records.blank)
    return records.start(int(rows[-footer_rows])) if len(rows) >= footer_rows else 0


def undecodable(name: str, line: int, encoding: str, problem: str) -> PcaError:
    return PcaError(
        f"{name}, line {line}: the text is not {encoding} ({problem}).\n"
        "Say how it was saved, such as --encoding latin-1, --encoding cp1252 or --encoding utf-16.\n"
        "If it is compressed, Parquet or a workbook, its name must say so."
    )


def record_too_long(name: str, line: int) -> PcaError:
    return PcaError(
        f"{name}, line {line}: this record runs past the limit of {sizes.MAX_RECORD_BYTES >> 20} MB.\n"
        "Look there for a quote that is never closed."
    )
