"""The one table of file names. A name's ending says which format is read or written."""

import os
from enum import Enum
from typing import NamedTuple

from pca_cli import compression


class Format(Enum):
    """Each value is the format's name in messages."""

    TEXT = "delimited text"
    JSON_LINES = "JSON Lines"
    PARQUET = "Parquet"
    ARROW = "Arrow"
    NPY = "a NumPy array"
    WORKBOOK = "a workbook"
    ZIP = "a zip archive"
    SPSS = "an SPSS file"
    STATA = "a Stata file"
    UNSUPPORTED = "an unsupported format"


_READ_AND_WRITTEN = {
    **dict.fromkeys((".jsonl", ".ndjson"), Format.JSON_LINES),
    **dict.fromkeys((".parquet", ".pq"), Format.PARQUET),
    **dict.fromkeys((".arrow", ".feather", ".ipc"), Format.ARROW),
    ".npy": Format.NPY,
    ".xlsx": Format.WORKBOOK,
}
_ONLY_READ = {
    ".json": Format.JSON_LINES,  # Spark and pandas often give JSON Lines this name
    **dict.fromkeys((".xlsm", ".xls", ".xlsb", ".ods"), Format.WORKBOOK),
    ".zip": Format.ZIP,
    **dict.fromkeys((".sav", ".zsav"), Format.SPSS),
    ".dta": Format.STATA,
}
# These names promise something other than delimited text, so they are refused rather than taken for it.
_UNSUPPORTED = (
    *(".npz", ".pkl", ".pickle", ".h5", ".hdf5", ".h5ad", ".nc", ".mat", ".rds", ".rda", ".rdata"),
    *(".sas7bdat", ".xpt", ".orc", ".avro", ".sqlite", ".duckdb", ".tar", ".tgz", ".7z", ".rar", ".lz4"),
    *(".pdf", ".png", ".svg", ".html", ".xml", ".docx"),
)
_FORMATS = _READ_AND_WRITTEN | _ONLY_READ | dict.fromkeys(_UNSUPPORTED, Format.UNSUPPORTED)


class FileType(NamedTuple):
    format: Format
    suffix: str  # in lower case, such as ".tsv" for x.tsv.gz; empty if the name has none
    compression: str  # such as ".gz"; empty if the file is not compressed

    @property
    def can_be_written(self) -> bool:
        return self.format is Format.TEXT or self.suffix in _READ_AND_WRITTEN

    @property
    def is_text(self) -> bool:
        """Text is read and written from start to end, so it can be compressed as a whole."""
        return self.format in (Format.TEXT, Format.JSON_LINES)


def file_type(path: str) -> FileType:
    """A name with no ending, or with one that is not in the table, means delimited text."""
    stem, suffix = os.path.splitext(path.rstrip(os.sep).lower())
    packing = suffix if suffix in compression.SUFFIXES else ""
    if packing:
        suffix = os.path.splitext(stem)[1]
    return FileType(_FORMATS.get(suffix, Format.TEXT), suffix, packing)
