"""The one scanner of delimited text: where records end, and how many cells each has.

A quote opens a quoted cell only at the start of a cell; anywhere else it is text. The scanner works on
bitmaps, 64 bytes of text to a word, so that checking every row costs a fraction of parsing it.
"""

import re
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.errors import PcaError, counted, quoted
from pca_cli.options import ReadOptions
from pca_cli.table.numbers import clean

SPACES = " "  # as a separator: any run of spaces and tabs
_LF, _CR, _QUOTE, _SPACE, _TAB = b'\n\r" \t'
_LINE_END = re.compile(rb"\r\n?|\n")
_TAIL_BYTES = 1 << 15

Bytes = NDArray[np.uint8]
Bitmap = NDArray[np.uint64]
Positions = NDArray[np.intp]


class Records(NamedTuple):
    """The complete records of some text. Whatever follows the last of them is left over."""

    data: bytes
    sep: str
    ends: Positions  # of each record's line end
    widths: Positions  # cells in each
    lines: Positions  # lines before each
    blank: NDArray[np.bool_]  # nothing but separators, spaces and quotes
    separators: Bitmap  # those that part cells
    standard: bool  # RFC 4180 as it stands, so any parser cuts it alike
    splits_plainly: bool  # every separator parts cells, and every line end is an LF that parts records
    padded: bool  # some cell may have spaces around it
    runaway: int | None  # where a quote opens that swallowed lines and closed in mid-cell

    def start(self, record: int) -> int:
        return int(self.ends[record - 1]) + 1 if record else 0

    @property
    def size(self) -> int:
        return self.start(len(self.ends))

    def text(self, record: int) -> str:
        return self.data[self.start(record) : self.ends[record]].decode(errors="replace").strip()

    @property
    def quote(self) -> str | None:
        return '"'

    def raw_cells(self, chosen: Positions) -> pl.Series:
        """Every cell of the chosen records in one long column, with its quotes."""
        from pca_cli.read.text.parsing import raw_cells

        mask = np.zeros(len(self.ends), np.bool_)
        mask[chosen] = True
        return raw_cells(self, mask).str.strip_chars().fill_null("").alias("cell")

    def cells(self, chosen: Positions) -> pl.Series:
        """Every cell of the chosen records in one long column, without its padding and quotes."""
        return clean(self.raw_cells(chosen), b'"' in self.data)


def quote_of(options: ReadOptions) -> str | None:
    return None if options.quote == "none" else options.quote or '"'


def scan(data: bytes, sep: str, quote: str | None = '"') -> Records:
    text = np.frombuffer(data, np.uint8)
    feeds = line_ends = _where(text, _LF)
    returns = _where(text, _CR) if b"\r" in data else None
    if returns is not None:
        line_ends = feeds | (returns & ~_next(feeds))
    spaces = _spaces(data, text, sep)
    separators = _where(text, ord(sep)) if sep != SPACES else np.zeros_like(feeds)
    edges = separators | feeds if returns is None else separators | feeds | returns
    if sep == SPACES and spaces is not None:
        edges = edges | spaces

    ends, every_separator, standard, runaway = line_ends, separators, sep != SPACES, None
    outside = None
    if b'"' in data:
        quotes = _where(text, _QUOTE)
        edges = edges | quotes
        inside = _running_parity(quotes)
        # Counting quotes is right so long as each opens at a cell's start and closes at a cell's end.
        if (quotes & ~((inside & _previous(edges)) | (~inside & _next(edges)))).any():
            inside, runaway = _inside_quotes(data, text, sep)
            standard = False
        outside = ~inside
        ends, separators = ends & outside, separators & outside
    if sep == SPACES and spaces is not None:
        separators = _between_words(text, spaces if outside is None else spaces & outside, line_ends)

    positions = _positions(ends)
    one_line_each = outside is None or np.array_equal(ends, line_ends)
    starts = np.concatenate(([0], positions + 1))[:-1]
    blank = _blank(text, starts, positions, sep)
    tidy = not blank.any() and (returns is None or np.array_equal(line_ends, feeds))
    splits_plainly = sep != SPACES and one_line_each and np.array_equal(separators, every_separator)
    return Records(
        data=data,
        sep=sep,
        ends=positions,
        widths=np.diff(_count_before(separators, positions), prepend=0) + 1,
        lines=np.arange(len(positions)) if one_line_each else _count_before(line_ends, starts),
        blank=blank,
        separators=separators,
        standard=standard and tidy,
        splits_plainly=splits_plainly and tidy,
        padded=not one_line_each
        or b"\xa0" in data  # part of a no-break space
        or (spaces is not None and bool((spaces & (_previous(edges) | _next(edges))).any())),
        runaway=runaway,
    )


def last_record_end(data: bytes, sep: str) -> int:
    """The size of the complete records in `data`, found from its tail where that can be done."""
    stop = len(data) - data.endswith(b"\r")  # its line feed may be still to come
    if b'"' not in data:
        feed = data.rfind(b"\n", 0, stop)
        return max(feed, data.rfind(b"\r", feed + 1, stop)) + 1
    # Whatever came before it, the text is outside quotes after a lone quote that can't open a cell.
    lone_quote = re.compile(rb'[^\s"' + re.escape(sep.encode()) + rb']"[^"]')
    found = lone_quote.search(data, max(0, stop - _TAIL_BYTES), stop)
    if found and (size := scan(data[found.start() : stop], sep).size):
        return found.start() + size
    return scan(data[:stop], sep).size


def count_lines(data: bytes) -> int:
    text = np.frombuffer(data, np.uint8)
    if b"\r" not in data:
        return int(np.count_nonzero(text == _LF))
    feeds = _where(text, _LF)
    return int(np.bitwise_count(feeds | (_where(text, _CR) & ~_next(feeds))).sum())


def after_lines(data: bytes, count: int) -> int:
    """The position after the first `count` lines."""
    position = 0
    for _ in range(count):
        if not (found := _LINE_END.search(data, position)):
            return len(data)
        position = found.end()
    return position


def require_sound_quotes(records: Records, width: int, name: str, first_line: int, first: int = 0) -> None:
    wrong = np.flatnonzero((records.widths != width)[first:] & ~records.blank[first:]) + first
    stray = records.runaway if records.runaway is not None else records.size
    if stray < len(records.data) and not (len(wrong) and records.ends[wrong[0]] < stray):
        line = first_line + count_lines(records.data[:stray])
        start = _LINE_END.split(records.data[stray : stray + 200])[0].decode(errors="ignore")
        raise PcaError(
            f"{name}, line {line}: a quote opens a cell and is never properly closed: {quoted(start)}.\n"
            "Close it, or remove it. Inside a quoted cell, a quote is written twice."
        )


def require_width(records: Records, width: int, name: str, first_line: int, first: int = 0) -> None:
    """Refuse the text if a record, from `first` on, isn't one whole row."""
    require_sound_quotes(records, width, name, first_line, first)
    wrong = np.flatnonzero((records.widths != width)[first:] & ~records.blank[first:]) + first
    if len(wrong):
        record = int(wrong[0])
        found = int(records.widths[record])
        fix = "Quote any cell that holds the separator" if found > width else "Add the missing cells"
        raise PcaError(
            f"{name}, line {first_line + records.lines[record]}: {counted(found, 'cell')} where the table "
            f"has {width:,}: {quoted(records.text(record))}.\n"
            f"{fix}, or check --sep. Leave out notes below the table with --skip-footer N."
        )


def rewrite(records: Records, chosen: NDArray[np.bool_], cell_end: int, row_end: int) -> bytes:
    """The chosen records, with unmistakable marks after each cell and row. Quotes stay in their cells."""
    size = records.size
    text = np.frombuffer(records.data, np.uint8, size)
    parts_cells = np.unpackbits(records.separators.view(np.uint8), count=size, bitorder="little")
    # Arithmetic on every byte is several times faster than assigning through a mask.
    text = text ^ ((text ^ np.uint8(cell_end)) * parts_cells)
    text[records.ends] = row_end
    if not chosen.all():
        text = text[np.repeat(chosen, np.diff(records.ends, prepend=-1))]
    return text.tobytes()


def _inside_quotes(data: bytes, text: Bytes, sep: str) -> tuple[Bitmap, int | None]:
    """The full rule, for text in which some quotes are just text.

    A run of an even number of quotes changes nothing. An odd run at the start of a cell opens or closes;
    an odd run elsewhere closes or is text, and so always leaves the scanner outside.
    """
    quotes = np.flatnonzero(text == _QUOTE)
    firsts = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
    runs = quotes[firsts[np.diff(firsts, append=len(quotes)) % 2 == 1]]
    before = runs - 1
    padding = [space for space in (_SPACE, _TAB) if space != ord(sep)]
    if sep != SPACES and np.isin(text[before], padding).any():
        solid = np.flatnonzero((text != padding[0]) & (text != padding[-1]))
        before = np.concatenate(([-1], solid))[np.searchsorted(solid, runs)]
    starters = [_LF, _CR, ord(sep), *(padding if sep == SPACES else [])]
    can_open = (before < 0) | np.isin(text[before], starters)
    openers = np.cumsum(can_open)
    inside_after = (openers - np.maximum.accumulate(np.where(can_open, 0, openers))) % 2
    turns = runs[np.diff(inside_after, prepend=0) != 0]
    marks = np.zeros(len(text), np.bool_)
    marks[turns] = True

    opens, closes = turns[:-1:2], turns[1::2]
    breaks = _where(text, _LF) | _where(text, _CR)
    spans_lines = _count_before(breaks, opens) < _count_before(breaks, closes)
    cell_end = re.compile(rb'"+[ \t]*(?:[\r\n' + re.escape(sep.encode()) + rb"]|\Z)")
    spans = zip(opens[spans_lines].tolist(), closes[spans_lines].tolist(), strict=True)
    runaway = next((start for start, stop in spans if not cell_end.match(data, stop)), None)
    return _running_parity(_pack(marks)), runaway


def _spaces(data: bytes, text: Bytes, sep: str) -> Bitmap | None:
    spaces = _where(text, _SPACE) if b" " in data else None
    if sep != "\t" and b"\t" in data:
        spaces = _where(text, _TAB) if spaces is None else spaces | _where(text, _TAB)
    return spaces


def _between_words(text: Bytes, spaces: Bitmap, line_ends: Bitmap) -> Bitmap:
    """The first space of each run, unless the run starts or ends a line."""
    firsts = spaces & ~_previous(spaces | line_ends)
    trailing = _positions(spaces & _next(line_ends | _where(text, _CR)))
    while len(trailing := trailing[(trailing >= 0) & np.isin(text[trailing], (_SPACE, _TAB))]):
        np.bitwise_and.at(firsts, trailing >> 6, ~(np.uint64(1) << (trailing & 63).astype(np.uint64)))
        trailing = trailing - 1
    return firsts


def _blank(text: Bytes, starts: Positions, ends: Positions, sep: str) -> NDArray[np.bool_]:
    def is_content(characters: Bytes) -> NDArray[np.bool_]:
        content: NDArray[np.bool_] = (characters > _SPACE) & (characters != _QUOTE) & (characters != ord(sep))
        return content

    # Nearly every row shows itself by its second byte.
    blank = ~is_content(text[np.minimum(starts + 1, ends)])
    if len(doubtful := np.flatnonzero(blank)):
        content = _pack(is_content(text))
        blank[doubtful] = _count_before(content, starts[doubtful]) == _count_before(content, ends[doubtful])
    return blank


def _where(text: Bytes, character: int) -> Bitmap:
    return _pack(text == character)


def _pack(mask: NDArray[np.bool_]) -> Bitmap:
    bitmap = np.zeros(len(mask) // 64 + 1, np.uint64)
    packed = np.packbits(mask, bitorder="little")
    bitmap.view(np.uint8)[: len(packed)] = packed
    return bitmap


def _positions(bitmap: Bitmap) -> Positions:
    eights = bitmap.view(np.uint8)
    occupied = np.flatnonzero(eights != 0)
    values = eights[occupied]
    below = values - np.uint8(1)
    if (values & below).any():  # two within eight bytes: the short cut below doesn't hold
        return np.flatnonzero(np.unpackbits(eights, bitorder="little").view(np.bool_))
    positions: Positions = occupied * 8 + np.bitwise_count(below)
    return positions


def _previous(bitmap: Bitmap) -> Bitmap:
    """Set where the byte before is set, and at the start of the text."""
    moved = bitmap << np.uint64(1)
    moved[1:] |= bitmap[:-1] >> np.uint64(63)
    moved[0] |= np.uint64(1)
    return moved


def _next(bitmap: Bitmap) -> Bitmap:
    """Set where the byte after is set."""
    moved = bitmap >> np.uint64(1)
    moved[:-1] |= bitmap[1:] << np.uint64(63)
    return moved


def _running_parity(bitmap: Bitmap) -> Bitmap:
    """Set where an odd number of bits is set so far."""
    parity = bitmap.copy()
    for distance in (1, 2, 4, 8, 16, 32):
        parity ^= parity << np.uint64(distance)
    parity[1:] ^= -np.bitwise_xor.accumulate(parity[:-1] >> np.uint64(63))
    return parity


def _count_before(bitmap: Bitmap, positions: Positions) -> Positions:
    words = positions >> 6
    through_word = np.cumsum(np.bitwise_count(bitmap).astype(np.intp))[words]
    counts: Positions = through_word - np.bitwise_count(bitmap[words] >> (positions & 63).view(np.uint64))
    return counts
