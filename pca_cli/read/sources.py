"""Opening an input, whatever its kind. A file's name says which kind it is."""

import errno
import os
from contextlib import ExitStack
from typing import TYPE_CHECKING, TypeAlias

from pca_cli.errors import PcaError, UsageError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.text.source import TextSource
from pca_cli.read.text.stream import STDIN, TextStream, display_name, open_bytes, suffix
from pca_cli.table.blocks import Runner, Source

if TYPE_CHECKING:
    import pandas as pd

Input: TypeAlias = "str | pd.DataFrame"

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


def require_readable(path: str) -> None:
    if path != STDIN and (os.path.isdir(path) or not os.access(path, os.R_OK)):
        reason = errno.EISDIR if os.path.isdir(path) else errno.EACCES if os.path.exists(path) else errno.ENOENT
        raise PcaError(f"{display_name(path)}: {os.strerror(reason)}.")


def open_source(
    given: Input,
    options: ReadOptions,
    detected: Detected,
    files: ExitStack,
    pool: Runner | None = None,
    live: bool = False,
) -> Source:
    """Open one input of any kind. `live` asks that rows from a slow pipe be handed on as they arrive."""
    return _open(given, options, detected, files, live)


def _open(given: Input, spec: ReadOptions, detected: Detected, files: ExitStack, live: bool) -> Source:
    # Each kind imports its own library, so that a CSV pays for none of them.
    if isinstance(given, str):
        name, file = display_name(given), open_bytes(given, files)
        if suffix(given) in WORKBOOKS:
            from pca_cli.read.typed.workbook import open_sheet

            return open_sheet(file, name, spec, detected)
        if suffix(given) not in PARQUET:
            return TextSource(TextStream(file, name, spec.encoding, live), spec, detected)

    from pca_cli.read.typed.source import TypedSource

    if isinstance(given, str):
        from pca_cli.read.typed.parquet import ParquetTable

        return TypedSource(ParquetTable(file, name), name, spec, detected)

    import pandas as pd

    from pca_cli.read.typed.dataframe import PandasTable

    if not isinstance(given, pd.DataFrame):
        kind = type(given)
        raise UsageError(
            f"Give a pandas DataFrame, a path or a list of paths, not a {kind.__module__}.{kind.__name__}."
        )
    if spec.transpose and not isinstance(given.index, pd.RangeIndex):
        given = given.reset_index()  # the index names the new columns
    return TypedSource(PandasTable(given), "the DataFrame", spec, detected)
