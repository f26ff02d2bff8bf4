"""The one table of file formats: the names and the first bytes by which each is known."""

import os
import re
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

from pca_cli import compression
from pca_cli.errors import PcaError

START_BYTES = 400  # enough to tell any format by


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
    MARKDOWN = "Markdown"
    LATEX = "LaTeX"
    UNSUPPORTED = "an unsupported format"


_READ_AND_WRITTEN = {
    **dict.fromkeys((".jsonl", ".ndjson"), Format.JSON_LINES),
    **dict.fromkeys((".parquet", ".pq", ".parq"), Format.PARQUET),
    **dict.fromkeys((".arrow", ".feather", ".ipc"), Format.ARROW),
    ".npy": Format.NPY,
    ".xlsx": Format.WORKBOOK,
}
_ONLY_READ = {
    ".json": Format.JSON_LINES,  # Spark and pandas often give JSON Lines this name
    ".arrows": Format.ARROW,
    **dict.fromkeys((".xlsm", ".xls", ".xlsb", ".ods"), Format.WORKBOOK),
    ".zip": Format.ZIP,
    **dict.fromkeys((".sav", ".zsav"), Format.SPSS),
    ".dta": Format.STATA,
}
_ONLY_WRITTEN = {".md": Format.MARKDOWN, ".tex": Format.LATEX}
# A name such as df.parquet.gzip says how the pages inside the file are compressed.
_PARQUET_CODECS = (".gzip", ".snappy", ".brotli", ".zstd", ".lz4")
# The binary formats that pca reads, by their first bytes.
_SIGNATURES = {
    b"PAR1\x15": ".parquet",  # with the first byte of a page, since a CSV's first column may be called PAR1
    b"ARROW1\0": ".arrow",
    b"FEA1\0": ".feather",
    b"\xff\xff\xff\xff": ".arrows",
    b"\x93NUMPY": ".npy",
    b"$FL2@": ".sav",
    b"$FL3@": ".zsav",
    b"<stata_dta>": ".dta",
}


class _Refused(NamedTuple):
    """A format that pca doesn't read. Some of these are text, and would give a wrong result if taken for a table."""

    description: str
    suffixes: str
    fix: str
    start: bytes | None = None  # a pattern for the first bytes


_SAVE_AS_TABLE = "Save the table as .csv, .parquet or .npy."
_EXPORT_GENOTYPES = "Export a table of allele counts with plink2 --export A, and give pca the .raw file."
_EXPORT_FEATURES = "Give pca a table of measurements, such as counts, with a row or a column for each sample."
_REFUSED = (
    _Refused("a file of variant calls", ".vcf .bcf .gvcf", _EXPORT_GENOTYPES, rb"##fileformat=VCF|BCF\x02"),
    _Refused(
        "a file of genotypes",
        ".ped .tped .pgen .bgen .bim .fam .pvar",
        _EXPORT_GENOTYPES,
        rb"\x6c\x1b[\x00\x01\x02\x10]",
    ),
    _Refused(
        "a file of PLINK genotypes or of genomic intervals",
        ".bed",
        f"{_EXPORT_GENOTYPES} If it is a table of measurements already, end its name with .tsv.",
    ),
    _Refused(
        "a file of sequences or their annotations",
        ".sam .bam .cram .fasta .fa .fastq .fq .gff .gff3 .gtf",
        _EXPORT_FEATURES,
        rb"##gff-version|@HD\tVN:|BAM\x01",
    ),
    _Refused(
        "a Matrix Market file",
        ".mtx",
        "Read it with scipy.io.mmread, and save the dense matrix with numpy.save.",
        rb"%%MatrixMarket",
    ),
    _Refused(
        "a sparse matrix in LIBSVM's format",
        ".libsvm .svmlight",
        "Read it with sklearn.datasets.load_svmlight_file, and save the dense matrix with numpy.save.",
    ),
    _Refused(
        "a single-cell data set",
        ".h5ad .h5mu .loom .h5seurat",
        "Save the matrix as a table, as with AnnData's to_df().to_parquet('cells.parquet').",
    ),
    _Refused(
        "an archive of NumPy arrays",
        ".npz",
        "Take one array from numpy.load, and save it as .npy with numpy.save.",
        rb"PK\x03\x04.{26}[^\0]{1,200}\.npy",
    ),
    _Refused(
        "a file of landmarks",
        ".tps .nts",
        "Superimpose the shapes first, as with geomorph's gpagen, and save a .csv with a row for each specimen.",
        rb"(?i:LM3?)=[0-9]+\s",
    ),
    _Refused(
        "a JCAMP-DX spectrum",
        ".jdx .dx .jcamp",
        "Export the spectra as one .csv, with a row for each spectrum.",
        rb"##TITLE=[^\n]*\n##JCAMP",
    ),
    _Refused("HDF5 or NetCDF", ".h5 .hdf5 .hdf .nc", _SAVE_AS_TABLE, rb"\x89HDF\r\n|CDF[\x01\x02\x05]\0"),
    _Refused("a MATLAB file", ".mat", "Save the matrix as .csv, with writematrix.", rb"MATLAB [57]\.[0-9] MAT-file"),
    _Refused("an R object", ".rds .rda .rdata", "Save the table with write.csv.", rb"(?:RDX[23]\n)?X\n\0\0\0"),
    _Refused("a Python pickle", ".pkl .pickle .joblib", _SAVE_AS_TABLE, rb"\x80[\x04\x05]\x95"),
    _Refused("a file of tensors", ".pt .pth .safetensors", "Save one matrix as .npy, with numpy.save."),
    _Refused("a SAS data set", ".sas7bdat .xpt", "Export it as .csv, .sav or .dta.", rb"HEADER RECORD\*{7}LIB"),
    _Refused("a database", ".sqlite .sqlite3 .duckdb .mdb .accdb .dbf", _SAVE_AS_TABLE, rb"SQLite format 3\0"),
    _Refused("ORC or Avro", ".orc .avro", _SAVE_AS_TABLE, rb"Obj\x01"),
    _Refused("an archive", ".tar .tgz .7z .rar .lz4", "Unpack it, and name the files to read.", rb".{257}ustar[\0 ]"),
    _Refused(
        "a document or a picture",
        ".pdf .png .jpg .jpeg .svg .html .htm .xml .docx .tex",
        _SAVE_AS_TABLE,
        rb"%PDF-[0-9]|\x89PNG|<\?xml |(?i:<!doctype html|<html[ >])",
    ),
)
_REFUSED_BY_SUFFIX = {suffix: refused for refused in _REFUSED for suffix in refused.suffixes.split()}
_FORMATS = dict.fromkeys(_REFUSED_BY_SUFFIX, Format.UNSUPPORTED) | _READ_AND_WRITTEN | _ONLY_READ


class FileType(NamedTuple):
    format: Format
    suffix: str  # in lower case, such as ".tsv" for x.tsv.gz; empty if the name has none
    compression: str  # such as ".gz"; empty if the file is not compressed

    @property
    def can_be_written(self) -> bool:
        return self.format is Format.TEXT or self.suffix in _READ_AND_WRITTEN or self.suffix in _ONLY_WRITTEN

    @property
    def is_text(self) -> bool:
        """Whether the format is a table in text. That is read and written in order, so it can be compressed whole."""
        return self.format in (Format.TEXT, Format.JSON_LINES)


def file_type(path: str) -> FileType:
    """Return the type that a name promises. No ending, or one that is not in the table, means delimited text."""
    stem, suffix = os.path.splitext(path.rstrip(os.sep).lower())
    inner_suffix, packing = os.path.splitext(stem)[1], ""
    if suffix in compression.SUFFIXES:
        suffix, packing = inner_suffix, suffix
    elif suffix in _PARQUET_CODECS and _FORMATS.get(inner_suffix) is Format.PARQUET:
        suffix = inner_suffix
    return FileType(_FORMATS.get(suffix, Format.TEXT), suffix, packing)


def input_type(path: str) -> FileType:
    """Return the type of an input. A file such as df.parquet.gz may be compressed only inside, as its start shows."""
    kind = file_type(path)
    if kind.compression and kind.format in (Format.PARQUET, Format.ARROW) and os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:  # whoever reads the file reports the error
            return type_by_start(file.read(START_BYTES)) or kind
    return kind


def output_type(path: str) -> FileType:
    """Return the type of an output."""
    kind = file_type(path)
    return kind._replace(format=_ONLY_WRITTEN.get(kind.suffix, kind.format))


def type_by_start(start: bytes) -> FileType | None:
    """Return the binary format that these first bytes belong to, if pca reads it."""
    suffix = next((suffix for signature, suffix in _SIGNATURES.items() if start.startswith(signature)), None)
    return None if suffix is None else FileType(_FORMATS[suffix], suffix, "")


def refuse_by_name(name: str, kind: FileType) -> None:
    """Raise an error if the name of an input promises a format that pca doesn't read."""
    if refused := _REFUSED_BY_SUFFIX.get(kind.suffix):
        raise PcaError(f"{name} is {refused.description}, and pca doesn't read {kind.suffix} files.\n{refused.fix}")


def refuse_by_start(name: str, start: bytes) -> None:
    """Raise an error if the first bytes of an input, once decompressed, show a format that pca doesn't read."""
    for refused in _REFUSED:
        if refused.start is not None and re.match(refused.start, start[:START_BYTES], re.DOTALL):
            raise PcaError(f"{name} is {refused.description}, which pca doesn't read.\n{refused.fix}")
