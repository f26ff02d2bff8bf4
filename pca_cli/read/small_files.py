"""Many small text files, read as one. Opening each and handing on a block for each would cost more than its rows.

This is only a short cut. Files are joined if they have the same header, and if anything is then amiss, Inputs reads
them one by one, which finds each one's own layout or reports the fault.
"""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Indices
from pca_cli.errors import PcaError
from pca_cli.formats import Format, file_type
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.file_source import FileSource
from pca_cli.read.formats.text.records import after_lines, count_lines, quote_of
from pca_cli.read.formats.text.stream import STDIN, TextStream, display_name, open_bytes, raw_encoding
from pca_cli.read.formats.text.table import TextTable
from pca_cli.read.layout.footers import Ending
from pca_cli.read.layout.text.rows import lay_out_text
from pca_cli.read.sources import Input
from pca_cli.table import sizes
from pca_cli.table.source import BlockLoader, ColumnRequest, Notation, Origin, Source, SourceBlock

_FILES_IN_A_BLOCK = 4  # at least; a larger file is worth opening by itself


class _NotAlike(PcaError):
    """Like any error from JoinedFiles, it only means that the files must be read one by one."""


class SmallFile(NamedTuple):
    name: str
    top: bytes  # its titles and its header
    rows: bytes


def read_alike(given: Sequence[Input], start: int, first: Source, options: ReadOptions) -> list[SmallFile]:
    """Read the inputs from `start` on, while they are small and have one header, where the `first` file has its own."""
    if not (isinstance(first, FileSource) and isinstance(first.table, TextTable)):
        return []
    layout = first.table.layout
    if layout.footer.most_rows or raw_encoding(options.encoding) is None:
        return []
    titles = first.margins.rows_above if layout.header else 0  # These may differ, as dates do.
    quote, most = (quote_of(options) or "").encode(), sizes.BLOCK_BYTES // _FILES_IN_A_BLOCK
    files, size, header = list[SmallFile](), 0, None
    for number in range(start, len(given)):
        if size > 4 * sizes.BLOCK_BYTES or (data := _read_if_small(path := given[number], most)) is None:
            break
        end = after_lines(data, layout.first_line - 1)
        top, rows = data[:end], data[end:]
        own_header = top[after_lines(top, titles) :]
        if header not in (None, own_header) or not rows.strip() or (quote and rows.count(quote) % 2):
            break
        files.append(SmallFile(display_name(str(path)), top, rows if rows.endswith(b"\n") else rows + b"\n"))
        size, header = size + len(data), own_header
    return files


def _read_if_small(path: Input, most: int) -> bytes | None:
    if not isinstance(path, str) or path == STDIN or file_type(path).format is not Format.TEXT:
        return None
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > most:
            return None
        with ExitStack() as stack:
            data = open_bytes(path, stack).read(most + 1)
    except Exception:  # it is reported when the file is opened by itself
        return None
    return data if len(data) <= most else None


class JoinedFiles(FileSource):
    def __init__(self, files: Sequence[SmallFile], options: ReadOptions, detected: Detected) -> None:
        text = b"".join([files[0].top, *(file.rows for file in files)])
        stream = TextStream(io.BytesIO(text), files[0].name, options.encoding)
        table, margins = lay_out_text(stream, options, detected)
        super().__init__(table, margins, options)
        self.file_names = [file.name for file in files]
        # The line of the joined text on which each file's rows start.
        self.starts: Indices = np.cumsum([count_lines(files[0].top) + 1, *(count_lines(file.rows) for file in files)])
        if table.layout.first_line != self.starts[0] or margins.warnings:
            raise _NotAlike
        self._expected, self._skip_footer = detected, options.skip_footer

    def loaders(self, request: ColumnRequest) -> Iterator[BlockLoader]:
        """Load all the blocks at once, so that any error is raised before any is handed on."""
        blocks = [loader.load() for loader in super().loaders(request)]
        if not self._has_expected_marks(self.notation(request)) or any(map(_is_amiss, blocks)):
            raise _NotAlike
        self._refuse_totals(blocks)
        locate = partial(_locate, self.file_names, self.starts)
        return (_Loaded(each._replace(origin=_JoinedOrigin(*each.origin)._replace(locate=locate))) for each in blocks)

    def _has_expected_marks(self, notation: Notation) -> bool:
        """Say whether each file would read the same alone. One file's 1,5 must not settle another's 1.234."""
        found, expected = notation.number_format, self._expected
        signs = {self.columns.all[at]: sign for at, sign in self.sample.signs(range(self.sample.width)).items()}
        if notation.warnings or found.bare_na != expected.bare_na or (found.signs and signs != expected.signs):
            return False
        if self._options.decimal or self._options.thousands:
            return True
        decimal = expected.decimal if expected.dialect == self.table.dialect else None
        if self.table.dialect in ", ":
            decimal = decimal or "."
        return found.decimal == decimal and found.thousands not in (".", ",")

    def _refuse_totals(self, blocks: list[SourceBlock]) -> None:
        endings: dict[int, Ending] = {}
        for block in blocks:
            for file, (start, stop) in enumerate(pairwise(np.searchsorted(block.lines, self.starts).tolist())):
                if start < stop:
                    texts = [column.slice(start, stop - start) for column in block.texts[:10]]
                    rows = SourceBlock(block.origin, block.lines[start:stop], block.numbers[start:stop], texts)
                    if (ending := Ending.of(rows, np.ones(stop - start, np.bool_))) is not None:
                        endings[file] = ending.after(endings.get(file))
        for ending in endings.values():
            ending.refuse_total(self._skip_footer)


def _is_amiss(block: SourceBlock) -> bool:
    return block.bad is not None or block.repeated_headers > 0 or len(block.refusals) > 0


def _locate(names: Sequence[str], starts: Indices, line: int, column: str | None) -> str:
    file = int(np.searchsorted(starts, line, "right")) - 1
    return Origin(names[file]).place(int(line - starts[file] + starts[0]), column)


class _JoinedOrigin(Origin):
    def place(self, line: int, column: str | None = None) -> str:
        return self.within(line, column)  # which names the row's own file


class _Loaded(NamedTuple):
    block: SourceBlock

    def load(self) -> SourceBlock:
        return self.block
