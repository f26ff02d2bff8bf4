"""Choosing a table's writer by its name or --out-format. Each format imports its library only when it is chosen."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from pca_cli.errors import PcaError, UsageError
from pca_cli.formats import FileType, Format, file_type, output_type
from pca_cli.options import OutputOptions
from pca_cli.write.files import Staged, Target
from pca_cli.write.writers.base import Encoder, OutputBlock, TableStyle, TableWriter
from pca_cli.write.writers.delimited import Delimited
from pca_cli.write.writers.text import TextFormat, TextWriter

__all__ = ["Encoder", "OutputBlock", "TableStyle", "TableWriter", "open_table", "write_sheets", "write_whole"]

_NEAREST_SUFFIX = {Format.JSON_LINES: ".jsonl", Format.WORKBOOK: ".xlsx", Format.ZIP: ".csv.gz"}


def open_table(target: Target, options: OutputOptions, files: ExitStack) -> TableWriter:
    kind = _writable_type(target, options.out_format)
    if isinstance(target, Staged) and target.is_folder:
        if kind.format in (Format.WORKBOOK, Format.NPY, Format.MARKDOWN, Format.LATEX):
            raise PcaError(f"Can't write {target.name}: {kind.format.value} can't be made in parts.\nName it .parquet.")
        from pca_cli.write.writers.parts import PartsWriter

        return PartsWriter(target.staging, kind, _text_format(kind, options), options.precision)
    if kind.is_text:
        return TextWriter(target, _text_format(kind, options), kind.compression)
    if kind.format in (Format.MARKDOWN, Format.LATEX):
        from pca_cli.write.writers.documents import LatexWriter, MarkdownWriter

        writer = MarkdownWriter if kind.format is Format.MARKDOWN else LatexWriter
        return writer(target, options.precision, options.out_decimal)
    if kind.format is Format.NPY:
        from pca_cli.write.writers.npy import NpyWriter

        return NpyWriter(target, options, files)
    if kind.format is Format.WORKBOOK:
        from pca_cli.write.writers.workbook import WorkbookWriter

        return WorkbookWriter(target, options.precision, files)
    from pca_cli.write.writers.arrow import ArrowWriter

    return ArrowWriter(target, kind.format, options.precision)


def write_whole(table: TableWriter, names: Sequence[str], block: OutputBlock) -> None:
    """Write one of pca's own tables, such as the loadings."""
    table.write(table.start(names)(block._replace(kept_is_input=False), 0))
    table.finish()


def write_sheets(
    target: Target, tables: Mapping[str, tuple[Sequence[str], OutputBlock]], options: OutputOptions, files: ExitStack
) -> None:
    """Write one workbook, with a sheet for each table, formatted for reading."""
    from pca_cli.write.writers.formatted_sheets import FormattedWorkbook

    _writable_type(target)
    workbook = FormattedWorkbook(target, options.precision, files)
    for title, (names, block) in tables.items():
        workbook.add_table(title, names, block)
    workbook.finish()


def _writable_type(target: Target, out_format: str | None = None) -> FileType:
    kind = output_type(target.path)
    if out_format is not None:
        kind = _with_format(kind, out_format, target.name)
    if not kind.can_be_written:
        suffixes = _NEAREST_SUFFIX.get(kind.format, ".csv, .tsv, .jsonl, .parquet, .arrow, .npy, .xlsx, .md or .tex")
        raise PcaError(f"Can't write {target.name}: {kind.suffix} is not an output format.\nName it {suffixes}.")
    if kind.compression and not kind.is_text:
        raise PcaError(f"Can't write {target.name}: only text formats can be compressed.\nName it {kind.suffix}.")
    return kind


def _with_format(named: FileType, out_format: str, name: str) -> FileType:
    """Apply --out-format to the type that a name gives. The two may not contradict each other."""
    wanted = file_type(f"output.{out_format}")
    if named.format is wanted.format is Format.TEXT:
        return named
    says_nothing = named.format is Format.TEXT and named.suffix not in (".csv", ".tsv")
    if not says_nothing and named.format is not wanted.format:
        raise UsageError(
            f"--out-format {out_format} contradicts the name {name}.\nName it {wanted.suffix}, or drop --out-format."
        )
    return wanted._replace(compression=named.compression)


def _text_format(kind: FileType, options: OutputOptions) -> TextFormat:
    if kind.format is Format.JSON_LINES:
        from pca_cli.write.writers.json_lines import JsonLines

        return JsonLines(options.precision)
    if options.out_sep:
        sep = options.out_sep
    elif kind.suffix == ".tsv":
        sep = "\t"
    else:
        sep = ";" if options.out_decimal == "," else ","
    return Delimited(sep, options.out_decimal, options.precision, options.keep_formulas)
