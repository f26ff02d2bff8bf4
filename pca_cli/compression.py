"""Compressed files, known by their names."""

import importlib
import io
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_MODULES = {
    ".gz": "isal.igzip",  # about three times as fast as the standard library's
    ".bz2": "bz2",
    ".xz": "lzma",
    ".zst": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}
SUFFIXES = tuple(_MODULES)
_READ_BYTES = 1 << 17
_ZSTD_WINDOW_BITS = 31  # as `zstd --long=31` writes; the library refuses over 27 unless it is told


def decompressing(file: BinaryIO, suffix: str) -> BinaryIO:
    library = importlib.import_module(_MODULES[suffix])
    if suffix in (".bz2", ".xz"):
        decompressor = library.BZ2Decompressor if suffix == ".bz2" else library.LZMADecompressor
        return io.BufferedReader(_Streams(file, decompressor))
    options = (
        {"options": {library.DecompressionParameter.window_log_max: _ZSTD_WINDOW_BITS}} if suffix == ".zst" else {}
    )
    stream: BinaryIO = library.open(file, "rb", **options)
    return stream


def compress(data: bytes | bytearray, suffix: str) -> bytes:
    library = importlib.import_module(_MODULES[suffix])
    options: dict[str, Any] = {}
    if suffix == ".gz":
        options = {"mtime": 0}  # so that every run gives the same bytes
    elif suffix == ".xz":  # On scores, the default preset takes ten times as long, to save a seventh of the size.
        options = {"preset": 0}
    elif suffix == ".zst":  # The other formats always have a checksum. Without one, damage is read as other numbers.
        options = {"options": {library.CompressionParameter.checksum_flag: 1}}
    return bytes(library.compress(data, **options))


class _Streams(io.RawIOBase):
    """Compressed streams one after another, with any zeros that pad them.

    The standard library's readers stop without an error at the first later stream that they can't read.
    """

    def __init__(self, file: BinaryIO, new_decompressor: Callable[[], Any]) -> None:
        self._file, self._new_decompressor, self._decompressor = file, new_decompressor, new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view, data = memoryview(buffer), b""
        while len(view) and not data:
            packed = b""
            if self._decompressor.eof:
                packed = self._decompressor.unused_data
                while not (packed := packed.lstrip(b"\0")):
                    if not (packed := self._file.read(_READ_BYTES)):
                        return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (packed := self._file.read(_READ_BYTES)):
                raise EOFError("it ends in the middle of a compressed stream")
            data = self._decompressor.decompress(packed, len(view))
        view[: len(data)] = data
        return len(data)
