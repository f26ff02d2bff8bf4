"""Opening one input, whatever its kind. Each format imports its own library, so that a CSV pays for none of them."""

import errno
import io
import os
import re
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

from pca_cli import compression
from pca_cli.errors import PcaError
from pca_cli.formats import FileType, Format, file_type, input_type, refuse_by_name, refuse_by_start, type_by_start
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.file_source import FileSource
from pca_cli.read.formats.text.stream import STDIN, TextStream, display_name, open_bytes
from pca_cli.read.layout.footers import footer_notes, footer_rule
from pca_cli.read.layout.start import TableMargins
from pca_cli.read.layout.text.rows import lay_out_text
from pca_cli.system.temporary import temporary_folder
from pca_cli.table import sizes
from pca_cli.table.source import Source
from pca_cli.wording import printable

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from numpy.typing import NDArray

    from pca_cli.read.formats.typed.table import TypedTable

Input: TypeAlias = "str | pd.DataFrame | pl.DataFrame | NDArray[Any]"

_JSON_OBJECT = rb'(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:'  # alone, or the first of an array
_JSON_NUMBER_LIST = rb"\[[-+0-9.eE nulNa]+(?:,[-+0-9.eE nulNa]+)+\] *\r?\n"
_JSON_START = re.compile(rb"\s*(?:%b|%b)" % (_JSON_OBJECT, _JSON_NUMBER_LIST))


def require_readable(path: str) -> None:
    if path != STDIN and not os.access(path, os.R_OK):
        raise PcaError(f"{display_name(path)}: {os.strerror(errno.EACCES if os.path.exists(path) else errno.ENOENT)}.")


def can_be_split(given: Input) -> bool:
    """Say whether a cluster's workers can each read a block from the middle of this input."""
    if not isinstance(given, str) or given == STDIN:
        return False
    kind = input_type(given)
    is_plain_file = os.path.isfile(given) and not kind.compression and kind.format in (Format.TEXT, Format.PARQUET)
    return is_plain_file or os.path.isdir(given)


def open_source(given: Input, options: ReadOptions, detected: Detected, files: ExitStack, live: bool = False) -> Source:
    """Open one input as a source. `live` asks that rows from a slow pipe be handed on as they arrive."""
    if not isinstance(given, str):
        from pca_cli.read.formats.typed.memory.inputs import open_in_memory

        return _typed_source(*open_in_memory(given, bool(options.transpose)), options, detected)
    name, kind = display_name(given), input_type(given)
    if given != STDIN and os.path.isdir(given):
        from pca_cli.read.formats.typed.arrow.folder import open_folder

        return _typed_source(open_folder(given, name), name, options, detected)

    path = given if os.path.isfile(given) and not kind.compression else None
    file = open_bytes(given, files)
    if path is None and kind.format is Format.TEXT and isinstance(file, io.BufferedReader) and not kind.compression:
        kind = type_by_start(file.peek()) or kind  # a pipe has no name to tell its format by
    if kind.format is Format.ZIP:
        from pca_cli.read.formats.archive import open_member

        file, member = open_member(path or _copied(file, name, files), name, files)
        name, kind, path = f"{name}/{printable(member)}", file_type(member), None
        file = compression.decompressing(file, kind.compression) if kind.compression else file

    refuse_by_name(name, kind)
    if kind.is_text:
        path_again = given if os.path.isfile(given) and name == display_name(given) else None
        return _open_text(TextStream(file, name, options.encoding, live), kind, options, detected, path_again)
    if kind.format is Format.WORKBOOK:
        from pca_cli.read.formats.workbook.sheet import read_sheet
        from pca_cli.read.layout.sheet import lay_out_sheet

        sheet = read_sheet(file.read(), name, options.sheet, bool(options.transpose))
        return FileSource(*lay_out_sheet(sheet, options, detected), options)
    table = _open_binary(path or _copied(file, name, files), name, kind.format, options)
    return _typed_source(table, name, options, detected)


def _open_text(
    stream: TextStream, kind: FileType, options: ReadOptions, detected: Detected, path: str | None
) -> Source:
    """Open delimited text or JSON. JSON is known by its start too, since read as CSV it would give a wrong answer."""
    stream.fill(sizes.HEAD_BYTES)
    refuse_by_start(stream.name, stream.pending)
    if kind.format is Format.JSON_LINES or (options.sep is None and _JSON_START.match(stream.pending)):
        from pca_cli.read.formats.typed.json.table import JsonLinesTable

        return _typed_source(JsonLinesTable(stream), stream.name, options, detected)
    return FileSource(*lay_out_text(stream, options, detected, path), options)


def _typed_source(table: "TypedTable", name: str, options: ReadOptions, detected: Detected) -> Source:
    from pca_cli.read.formats.typed.rows import TypedRows

    footer = footer_rule(options, detected)
    margins = TableMargins(detected, notes=footer_notes(footer, None))
    return FileSource(TypedRows(table, name, options, footer), margins, options)


def _open_binary(path: str, name: str, file_format: Format, options: ReadOptions) -> "TypedTable":
    from pca_cli.read.formats.typed.table import FileState

    state = FileState.of(path, name)
    if file_format is Format.NPY:
        from pca_cli.read.formats.typed.npy import NpyTable

        return NpyTable(state)
    if file_format is Format.PARQUET:
        from pca_cli.read.formats.typed.arrow.parquet import ParquetTable, Part

        return ParquetTable([Part(state)], state.name)
    if file_format is Format.ARROW:
        from pca_cli.read.formats.typed.arrow.ipc import IpcTable

        return IpcTable(state)
    from pca_cli.read.formats.typed.statistical import open_statistical

    return open_statistical(state, file_format, options.encoding)


def _copied(file: BinaryIO, name: str, files: ExitStack) -> str:
    """Copy a compressed or piped input into a temporary file, because binary formats are read out of order."""
    import shutil

    try:
        path = os.path.join(files.enter_context(temporary_folder()), "input")
        with open(path, "wb") as copy:
            shutil.copyfileobj(file, copy)
    except (PcaError, MemoryError):
        raise
    except Exception as error:  # each decompressor has its own kinds of error
        raise PcaError(f"{name} can't be unpacked into a temporary file: {printable(str(error))}.") from error
    return path
