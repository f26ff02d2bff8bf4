"""Finding the Parquet parts in a folder, and the partition columns in paths such as year=2024/part-0.parquet."""

import os
import re
from typing import NoReturn
from urllib.parse import unquote

from pca_cli.errors import PcaError
from pca_cli.formats import Format, file_type, input_type
from pca_cli.read.formats.typed.arrow.parquet import ParquetTable, Part
from pca_cli.read.formats.typed.table import FileState
from pca_cli.wording import argument, listing, path_text

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_INTEGER = re.compile("0|-?[1-9][0-9]{0,17}")  # not 007, which would lose its zeros
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


def open_folder(folder: str, name: str) -> ParquetTable:
    paths = sorted(_visible_files(folder, name), key=_natural_order)
    parts = [path for path in paths if _is_parquet(path)]
    others = sorted({*paths} - {*parts})
    if not parts:
        ending = file_type(others[0]) if others else None
        pattern = f"{argument(folder.rstrip(os.sep))}/*{ending.suffix + ending.compression if ending else '.csv'}"
        raise PcaError(f"{name} is a folder with no Parquet files.\nName the files in it, as in {pattern}.")
    states = [FileState.of(path, path_text(path)) for path in parts]
    partitions = [_partition(os.path.relpath(path, folder)) for path in parts]
    table = ParquetTable(list(map(Part, states, partitions)), name, folder)
    if others:
        names = [path_text(os.path.relpath(path, folder)) for path in others]
        table.warnings = [f"{name} has files that are not Parquet, which went unused: {listing(names)}."]
    return table


def _visible_files(folder: str, name: str) -> list[str]:
    """List the files under a folder, except those that Spark and Hive hide by starting a name with _ or a dot."""

    def fail(error: OSError) -> NoReturn:
        raise PcaError(f"{path_text(error.filename)}: {error.strerror}.") from error

    paths = []
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        kinds = [_TABLE_LOGS[each] for each in folders if each in _TABLE_LOGS]
        if kinds := kinds + ["Iceberg" for file in files if file.endswith(".metadata.json")]:
            raise PcaError(
                f"{name} is a table of {kinds[0]}, whose files can hold rows that were deleted or replaced.\n"
                "Export the table as plain Parquet."
            )
        folders[:] = [each for each in folders if "=" in each or not each.startswith(("_", "."))]
        paths += [os.path.join(parent, file) for file in files if not file.startswith(("_", "."))]
    return paths


def _is_parquet(path: str) -> bool:
    kind = input_type(path)
    is_from_hive = not kind.suffix and os.path.basename(path)[0].isdecimal()  # such as 000000_0
    return is_from_hive or (kind.format is Format.PARQUET and not kind.compression)


def _natural_order(path: str) -> list[str | int]:
    """Return a sort key that puts part.2 before part.10."""
    return [int(text) if place % 2 else text for place, text in enumerate(re.split("([0-9]+)", path))]


def _partition(path: str) -> dict[str, str | int | None]:
    values: dict[str, str | int | None] = {}
    for folder in os.path.dirname(path).split(os.sep):
        key, has_value, value = map(unquote, os.fsencode(folder).decode(errors="replace").partition("="))
        if not has_value:
            continue
        if value == _HIVE_NULL:
            values[key] = None
        else:
            values[key] = int(value) if _INTEGER.fullmatch(value) else value
    return values
