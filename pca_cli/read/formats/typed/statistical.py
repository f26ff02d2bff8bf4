"""SPSS and Stata files. They are read whole, since a compressed one can only be read from its start."""

import codecs

import pyreadstat

from pca_cli.errors import PcaError
from pca_cli.formats import Format
from pca_cli.read.formats.typed.memory.polars_frames import PolarsTable
from pca_cli.read.formats.typed.table import FileState, TypedTable
from pca_cli.wording import listing, printable


def open_statistical(state: FileState, file_format: Format, encoding: str | None) -> TypedTable:
    """Declared missing values are missing. Labelled values keep their codes, so that ratings can be fitted."""
    read = pyreadstat.read_sav if file_format is Format.SPSS else pyreadstat.read_dta
    try:
        with open(state.path, "rb") as file:
            frame, metadata = read(file, output_format="polars", user_missing=False, encoding=_iconv_name(encoding))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        state.require_unchanged()
        is_encoding = isinstance(error, UnicodeError) or "encoding" in str(error)
        fix = "Say how its text was saved, such as --encoding cp1252." if is_encoding else "Is it damaged?"
        raise PcaError(f"{state.name} can't be read as {file_format.value}: {printable(str(error))}.\n{fix}") from error
    state.require_unchanged()
    table = PolarsTable(frame)
    if labelled := list(metadata.variable_value_labels):
        table.notes = [f"labelled values are read as their codes: {listing(labelled)}"]
    return table


def _iconv_name(encoding: str | None) -> str | None:
    return encoding and codecs.lookup(encoding).name.replace("iso8859", "iso-8859")
