"""The rules of delimited text, applied one character at a time, and random text to try them on."""

import io
import math
import re

from pca_cli.errors import PcaError
from pca_cli.read.formats.text.cuts import Cutter
from pca_cli.read.formats.text.loader import ColumnPlan, Dialect, TextLoader
from pca_cli.read.formats.text.stream import TextStream
from pca_cli.table import sizes
from pca_cli.table.source import ColumnRequest, Origin
from pca_cli.values.numbers import NumberFormat

CELLS = [
    *(
        "1",
        "-2.5",
        ".",
        "-.",
        "-12345678",
        "1234567.12345678",
        "+.5",
        "7.",
        "1e3",
        "-1.25E-7",
        "0.12345678901234567",
        "123456789012345678901234",
        "1e400",
    ),
    *("", "", "NA", "null", "-", "1e", "1.2.3", "a", "two words", "é", "\xa0x", "ÿes, à long cell; of text|", "\x01"),
    *('5" disk', '"', "it's", "a\nb", "c\r\nd", " 3 ", "4,5"),
]


def records(text, sep, quote):
    """Each record's line, cells and blankness. The cells are None where a quote is never properly closed."""
    padding = " \t" if sep == " " else " \t".replace(sep, "")
    enders = "\r\n" + (padding if sep == " " else sep)
    at, line = 0, 1
    while at < len(text):
        start, cells = at, []
        while True:
            while text[at] in padding:
                at += 1
            first, inside = at, None
            if text[at] == quote:
                at += 1
                while at < len(text) and (text[at] != quote or text[at + 1] == quote):
                    at += 1 + (text[at] == quote)
                if at == len(text):
                    yield line, None, False
                    return
                inside, at = text[first + 1 : at], at + 1
            closed = at
            while text[at] not in enders:
                at += 1
            if inside is not None and not text[closed:at].strip(padding):
                cells.append(inside.replace(quote * 2, quote).strip())
            else:
                cells.append(text[first:at].strip())
                if inside and re.search("[\r\n]", inside):
                    cells[-1] = None
            while sep == " " and text[at] in padding:
                at += 1
            if text[at] in "\r\n":
                break
            at += sep != " "
        at += 1 + text.startswith("\r\n", at)
        is_blank = all(mark <= " " or mark in (sep, quote) for mark in text[start:at])
        yield line, None if None in cells else cells, is_blank
        line += len(re.findall("\r\n?|\n", text[start:at]))


def number(cell, decimal):
    """A float, None if the cell is missing, or the cell itself if it is bad."""
    if cell.lower() in ("", "na", "null", "-"):
        return None
    if re.fullmatch(rf"[-+]?([0-9]+[{decimal}]?[0-9]*|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?", cell):
        value = float(cell.replace(",", "."))
        return value if math.isfinite(value) else cell
    return cell


def expected_rows(text, sep, quote, decimal, width, request):
    """As `loaded_rows`."""
    rows = []
    for line, cells, is_blank in records(text + "\n", sep, quote):
        if is_blank:
            continue
        if cells is None or len(cells) != width:
            return "refused"
        texts = [cells[column] or None for column in [*request.texts, *request.coded]]
        rows.append((line, *(number(cells[column], decimal) for column in request.numbers), *texts))
    return rows


def loaders(data, sep, quote, decimal, width, request, encoding=None):
    dialect = Dialect(Origin("text", "line", NumberFormat(decimal)), sep, quote, width, trusts_quotes=True)
    blocks = TextStream(io.BytesIO(data), "text", encoding).blocks(Cutter(sep, quote).cut, sizes.BLOCK_BYTES)
    return (TextLoader(dialect, ColumnPlan.of(request, dialect), *block) for block in blocks)


def loaded_rows(*arguments):
    """Each row's line, numbers, texts and coded texts, as the product reads them."""
    rows = []
    try:
        for block in map(TextLoader.load, loaders(*arguments)):
            numbers = [[None if math.isnan(value) else value for value in row] for row in block.numbers.tolist()]
            for row, column, text in zip(*block.bad or ((), (), ()), strict=True):
                numbers[row][column] = text
            texts = [column.to_list() for column in [*block.texts, *(coded.decoded() for coded in block.coded)]]
            for row, line in enumerate(block.lines.tolist()):
                rows.append((line, *numbers[row], *(column[row] for column in texts)))
    except PcaError:
        return "refused"
    return rows


def random_case(rng):
    """The text of a small table in some dialect, now and then damaged, and the other arguments of `expected_rows`."""
    sep, quote, decimal = rng.choice(",,;\t |-e"), rng.choice(['"', '"', "'", None]), rng.choice("..,")
    width, end = rng.choice([1, 2, 3, 5]), rng.choice(["\n", "\n", "\r\n", "\r"])
    padding, quotes_all = rng.choice(["", "", " ", "  "]), rng.random() < 0.2

    def cell():
        text = rng.choice(CELLS).replace(".", decimal)
        needs_quotes = re.search(f"[\r\n{re.escape(sep)}]", text) or text == quote or (sep == " " and not text)
        if quote and (needs_quotes or quotes_all):
            return quote + text.replace(quote, quote * 2) + quote + padding
        return "8" if needs_quotes else padding + text

    rows = [sep.join(cell() for _ in range(width)) for _ in range(rng.randint(0, 30))]
    text = "".join(row + end + (rng.choice(["", " ", sep * 7]) + end) * (rng.random() < 0.1) for row in rows)
    for _ in range(rng.choice([0, 0, 0, 1, 3])):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice(["", sep, '"', "'", " ", "\n", "\r", "9"]) + text[at + rng.randint(0, 1) :]
    request = ColumnRequest(*(rng.choices(range(width), k=rng.randint(0, width)) for _ in range(3)))
    return text, sep, quote, decimal, width, request
