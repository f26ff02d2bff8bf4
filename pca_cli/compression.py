"""Compressed files, known by their names."""

import importlib
import sys
from typing import BinaryIO

_MODULES = {
    ".gz": "isal.igzip",  # about three times as fast as the standard library's
    ".bz2": "bz2",
    ".xz": "lzma",
    ".zst": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}
SUFFIXES = tuple(_MODULES)


def decompressing(file: BinaryIO, suffix: str) -> BinaryIO:
    stream: BinaryIO = importlib.import_module(_MODULES[suffix]).open(file, "rb")
    return stream


def compress(data: bytes, suffix: str) -> bytes:
    options = {"mtime": 0} if suffix == ".gz" else {}  # so that every run gives the same bytes
    return bytes(importlib.import_module(_MODULES[suffix]).compress(data, **options))
