"""Writing a folder with a file for each block, on whichever machine computed the block."""

import os
from collections.abc import Sequence

from pca_cli.formats import FileType, Format
from pca_cli.write.files import PART_NAME
from pca_cli.write.writers.base import Encoder, OutputBlock, TableWriter
from pca_cli.write.writers.text import EncodedText, TextFormat


class PartsWriter(TableWriter):
    def __init__(self, folder: str, kind: FileType, text_format: TextFormat, precision: int | None) -> None:
        self._folder, self._kind, self._text_format, self._precision = folder, kind, text_format, precision

    def start(self, names: Sequence[str]) -> Encoder:
        folder, kind, text_format, precision = self._folder, self._kind, self._text_format, self._precision
        suffix = (".csv" if kind.format is Format.TEXT and kind.suffix != ".tsv" else kind.suffix) + kind.compression

        def write_part(block: OutputBlock, number: int) -> int:
            """Write one part, and return how many of its cells got an apostrophe."""
            if kind.format is Format.JSON_LINES and not len(block.numbers):
                return 0  # it would be an empty file, which names no columns
            # A task that is run again, after its worker died, replaces the part that was begun.
            with open(os.path.join(folder, PART_NAME.format(number, suffix)), "wb") as file:
                if kind.is_text:
                    header, rows = text_format.header(names, block.input_positions()), text_format.rows(names, block)
                    file.write(EncodedText(header.data + rows.data).compressed(kind.compression))
                    return header.escaped_formulas + rows.escaped_formulas
                from pca_cli.write.writers.arrow import arrow_table, open_writer

                table = arrow_table(block, names, precision)
                with open_writer(file, kind.format, table.schema) as writer:
                    writer.write_table(table)
                return 0

        return write_part

    def write(self, escaped_formulas: int, /) -> None:
        """Add up the part's count. The part itself is in place already."""
        self.escaped_formulas += escaped_formulas
