"""A file or a pipe as text, cut into blocks of whole records that know their line numbers."""

import codecs
import io
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any, BinaryIO, NamedTuple, cast

from pca_cli import compression
from pca_cli.errors import PcaError
from pca_cli.formats import file_type
from pca_cli.read.formats.text import loop
from pca_cli.read.formats.text.cells import UTF8, Buffer
from pca_cli.read.formats.text.files import guarded
from pca_cli.read.formats.text.records import count_lines, last_record_end, scan
from pca_cli.read.formats.text.unreadable import not_text
from pca_cli.system import pages, pipes
from pca_cli.table import sizes
from pca_cli.wording import path_text

STDIN = "-"
_START_BYTES = 400
_GATHER_SECONDS = 0.2  # how long rows from a live pipe wait for more to join their block


def display_name(path: str) -> str:
    return "stdin" if path == STDIN else path_text(path)


def open_bytes(path: str, files: ExitStack) -> BinaryIO:
    """Open a file or stdin, and decompress it if its name says so."""
    # Not sys.stdin itself: Python can't exit cleanly while another thread waits on it.
    raw = open(sys.stdin.fileno() if path == STDIN else path, "rb", buffering=0, closefd=path != STDIN)  # noqa: SIM115
    file = guarded(raw, display_name(path))
    if file.seekable():  # Closing a pipe would wait for a read that may never return.
        files.enter_context(file)
    suffix = file_type(path).compression
    return compression.decompressing(file, suffix) if suffix else file


@cache
def raw_encoding(encoding: str | None) -> str | None:
    """Return the codec's name if the loop can read its bytes as they are, as with UTF-8 and most one-byte codecs."""
    codec = codecs.lookup(encoding or UTF8)
    if codec.name in (UTF8, "utf-8-sig"):
        return UTF8
    with suppress(UnicodeError):
        characters = [codec.incrementaldecoder("replace").decode(bytes([byte])) for byte in range(256)]
        is_ascii_below = characters[:0x80] == list(map(chr, range(0x80)))
        if is_ascii_below and all(len(character) == 1 and character >= "\x80" for character in characters[0x80:]):
            return codec.name
    return None


class Text(NamedTuple):
    """Some text that starts with a record. It is the first `size` bytes of `data`, which ends in `loop.SLACK`."""

    data: Buffer
    size: int
    encoding: str  # UTF-8, or a one-byte encoding
    name: str
    first_line: int
    is_last: bool  # nothing follows it
    is_paused: bool = False  # nothing more has arrived from a live pipe

    def line_at(self, position: int) -> int:
        return self.first_line + int(loop.survey(self.data, position)[0])

    def as_utf8(self, start: int = 0) -> bytes:
        try:
            return self.data[start : self.size].decode(self.encoding).encode()
        except UnicodeDecodeError as error:
            line = self.line_at(start + error.start)
            raise not_text(self.name, line, self.encoding, _bad_byte(error), b"") from error


class TextStream:
    """Reads a file or a pipe as text, by fixed amounts, so that the cuts don't depend on how a pipe delivers it.

    The start of the text is held in `pending`, as UTF-8, while its layout is worked out. `blocks` gives the rest.
    With `live`, a read from a pipe ends early when nothing more has arrived, so that rows are not held up.
    """

    def __init__(self, file: BinaryIO, name: str, encoding: str | None, live: bool = False) -> None:
        self.file: Any = file
        self.name = name
        self.start = b""  # the first bytes, undecoded, for messages
        self.pending = b""  # read, and not yet taken
        self.line = 1  # where `pending` starts
        self.ended = False
        self.paused = False  # the last read ended early
        self.has_paused = False  # some read did
        self.raw_encoding = raw_encoding(encoding)
        self._arrivals = pipes.Arrivals(cast(io.BufferedReader, file)) if live and _is_pipe(file) else None
        self._encoding = codecs.lookup(encoding or UTF8).name
        self._decoder = codecs.getincrementaldecoder(self._encoding)()
        self._at_start = True
        self._added_line_feed = False

    def fill(self, size: int) -> None:
        """Read up to `size` more bytes into `pending`."""
        raw = self._read(size)
        self.start += raw[: _START_BYTES - len(self.start)]
        self.pending += self._recode(raw)
        if self._at_start and (len(self.pending) >= len(codecs.BOM_UTF8) or self.ended):
            self.pending, self._at_start = self.pending.removeprefix(codecs.BOM_UTF8), False
        if self.ended:
            self.pending = finished(self.pending)

    def take(self, size: int) -> None:
        """Remove the first `size` bytes from `pending`."""
        self.line += count_lines(self.pending[:size])
        self.pending = self.pending[size:]

    def table_end(self, sep: str, footer_rows: int, quote: str | None = '"') -> int:
        """Return how much of `pending` is whole records that are sure not to be in the footer."""
        size = last_record_end(self.pending, len(self.pending), sep, quote)
        self.refuse_long_record(size)
        if self.ended and size < len(self.pending):
            return len(self.pending)  # an unclosed quote, which whoever scans this will report
        if footer_rows:
            records = scan(self.pending[:size], sep, quote)
            (rows,) = (~records.blank).nonzero()
            size = records.start(int(rows[-footer_rows])) if len(rows) >= footer_rows else 0
        return size

    def refuse_long_record(self, start: int) -> None:
        if len(self.pending) - start > sizes.MAX_RECORD_BYTES:
            raise record_too_long(self.name, self.line + count_lines(self.pending[:start]))

    def blocks(self, cut: Callable[[Text], int], block_bytes: int) -> Iterator[tuple[Text, int, bool]]:
        """Yield the rest of the text: each block, its number of lines, and whether it is ASCII.

        `cut` says how much of the text that has been read can go into a block.
        """
        encoding, start = self.raw_encoding or UTF8, self.pending
        if self.raw_encoding:  # The decoder may hold the first bytes of a character.
            start = (start if encoding == UTF8 else start.decode().encode(encoding)) + self._decoder.getstate()[0]
        data: Buffer = start + loop.SLACK
        size, self.pending = len(start), b""
        while True:
            text = Text(data, size, encoding, self.name, self.line, self.ended, self.paused)
            if end := cut(text):
                lines, is_ascii = loop.survey(data, end)
                self.line += lines
                yield text._replace(size=end), lines, is_ascii
            if self.ended:
                return
            data, size = self._read_on(bytes(data[end:size]), block_bytes)

    def _read_on(self, left_over: bytes, block_bytes: int) -> tuple[Buffer, int]:
        wanted = max(block_bytes, len(left_over) // 2)
        if not self.raw_encoding:
            self.pending = left_over
            self.fill(wanted)
            return self.pending + loop.SLACK, len(self.pending)
        size = len(left_over)
        data = pages.unset_bytearray(size + wanted + 1 + len(loop.SLACK))
        data[:size] = left_over
        size += self._read_into(memoryview(data)[size : size + wanted])
        if self.ended:
            ending = finished(bytes(data[(tail := max(0, size - 2)) : size]))
            data[tail : (size := tail + len(ending))] = ending
        data[size:] = loop.SLACK
        return data, size

    def _read(self, size: int) -> bytes:
        if self._arrivals is not None:
            view = memoryview(bytearray(size))
            return bytes(view[: self._read_into(view)])
        raw: bytes = self._checked(self.file.read, size)
        self.ended = len(raw) < size
        return raw

    def _read_into(self, view: memoryview) -> int:
        if self._arrivals is None:
            count: int = self._checked(self.file.readinto, view)
            self.ended = count < len(view)
            return count
        # After a pause nothing is waiting to be handed on, so the clock starts only when something arrives.
        count, deadline = 0, None if self.paused or not self.start else time.monotonic() + _GATHER_SECONDS
        self.paused = False
        while count < len(view) and not self.ended:
            if not self._arrivals.wait(None if deadline is None else max(0, deadline - time.monotonic())):
                self.paused = self.has_paused = True
                break
            arrived = self._checked(self.file.read1, len(view) - count)
            self.ended = not arrived
            if self._added_line_feed:
                arrived, self._added_line_feed = arrived.removeprefix(b"\n"), False
            view[count : count + len(arrived)] = arrived
            count, deadline = count + len(arrived), deadline or time.monotonic() + _GATHER_SECONDS
        if self.paused and self.raw_encoding and count and view[count - 1] == ord("\r"):
            # The row that this ends must not wait for a line feed.
            view[count], count, self._added_line_feed = ord("\n"), count + 1, True
        return count

    def _checked(self, read: Callable[[Any], Any], argument: Any) -> Any:
        try:
            return read(argument)
        except (PcaError, MemoryError):
            raise
        except Exception as error:  # Each decompressor has its own kinds of error.
            raise PcaError(f"{self.name} can't be read: {error}.\nIs it damaged or cut short?") from error

    def _recode(self, raw: bytes) -> bytes:
        state = self._decoder.getstate()
        if self._encoding == UTF8 and not state[0] and raw.isascii():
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
                problem = _bad_byte(error)
            raise not_text(self.name, line, self._encoding, problem, self.start) from error


def finished(end: bytes) -> bytes:
    """Return the end of a text, with a last line end and without the end-of-file mark of DOS programs."""
    end = end.removesuffix(b"\x1a")
    return end + b"\n" if end and not end.endswith(b"\n") else end


def record_too_long(name: str, line: int) -> PcaError:
    return PcaError(
        f"{name}, line {line}: this record runs past the limit of {sizes.MAX_RECORD_BYTES >> 20} MB.\n"
        "Look there for a quote that is never closed. If quotes are ordinary text in this file, give --quote none."
    )


def _bad_byte(error: UnicodeDecodeError) -> str:
    return f"byte 0x{error.object[error.start : error.start + 1].hex()}"


def _is_pipe(file: BinaryIO) -> bool:
    """Return whether the file is a pipe or a terminal, and so can be waited on."""
    try:
        file.fileno()
    except (OSError, ValueError):
        return False
    return not file.seekable()
