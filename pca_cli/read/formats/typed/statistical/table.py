"""Opening an SPSS or Stata file. It is read whole, since a compressed one can only be read from its start."""

import codecs
import struct
from typing import Any

import polars as pl
import pyreadstat

from pca_cli.errors import PcaError
from pca_cli.formats import Format
from pca_cli.read.formats.typed.memory.polars_frames import PolarsTable
from pca_cli.read.formats.typed.statistical import calendars
from pca_cli.read.formats.typed.statistical.spss_weight import weight_position
from pca_cli.read.formats.typed.table import FileState, TypedTable
from pca_cli.table.declarations import Declarations
from pca_cli.wording import printable

_ICONV_NAMES = {"mac-roman": "macintosh", "utf-8-sig": "utf-8"}


def open_statistical(state: FileState, file_format: Format, encoding: str | None) -> TypedTable:
    """Read the table and what it declares. Declared missing values are missing, and labelled values are codes."""
    is_spss = file_format is Format.SPSS
    read = pyreadstat.read_sav if is_spss else pyreadstat.read_dta
    try:
        with open(state.path, "rb") as file:
            frame, metadata = read(
                file,
                output_format="polars",
                user_missing=False,
                disable_datetime_conversion=True,  # pyreadstat knows few of the formats, and wraps durations at a day
                encoding=encoding and _iconv_name(encoding),
            )
            weight = weight_position(file) if is_spss else None
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError, struct.error) as error:
        state.require_unchanged()
        reason = printable(str(error))
        raise PcaError(f"{state.name} can't be read as {file_format.value}: {reason}.\n{_fix(error)}") from error
    state.require_unchanged()

    as_declared = calendars.from_spss if is_spss else calendars.from_stata
    formats = {name: display or "" for name, display in metadata.original_variable_types.items()}
    numeric = [name for name in frame.columns if metadata.readstat_variable_types[name] != "string"]
    columns = {column.name: column for column in frame}
    for name in numeric:
        if metadata.readstat_variable_types[name] == "float":  # pyreadstat widens Stata's 32-bit floats
            columns[name] = columns[name].cast(pl.Float32)
        columns[name] = as_declared(columns[name], formats[name])

    table = PolarsTable(pl.DataFrame(columns))
    periods = {position for position, name in enumerate(table.names) if calendars.numbers_periods(formats[name])}
    table.types = table.types._replace(categories={*table.types.categories, *periods})
    number_columns = [name for name in numeric if not columns[name].dtype.is_temporal()]
    declared = _declarations(metadata, number_columns, None if weight is None else numeric[weight])
    table.declares = declared._replace(texts=table.declares.texts)
    return table


def _declarations(metadata: Any, number_columns: list[str], weights: str | None) -> Declarations:
    value_labels = {}
    for name in number_columns:
        # Stata's missing values, .a to .z, may have labels too. Their codes are letters.
        labels = metadata.variable_value_labels.get(name, {}).items()
        if of_numbers := {float(code): label for code, label in labels if not isinstance(code, str) and label}:
            value_labels[name] = of_numbers
    return Declarations(
        weights=weights,
        value_labels=value_labels,
        nominal=frozenset(name for name in number_columns if metadata.variable_measure.get(name) == "nominal"),
        descriptions={name: text for name, text in metadata.column_names_to_labels.items() if text},
    )


def _iconv_name(encoding: str) -> str:
    """Spell Python's name for an encoding as iconv does."""
    name = codecs.lookup(encoding).name.replace("_", "-").replace("iso8859", "iso-8859").replace("iso2022", "iso-2022")
    return _ICONV_NAMES.get(name, name)


def _fix(error: Exception) -> str:
    if isinstance(error, UnicodeError) or "encoding" in str(error) or "character set" in str(error):
        return "Say how its text was saved, such as --encoding cp1252."
    if "version" in str(error):
        return "Save it in an older version of the format, or as CSV."
    return "Is it damaged?"
