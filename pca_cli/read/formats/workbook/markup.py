"""What calamine doesn't report, from the XML of .xlsx and .ods files."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

Cell = tuple[int, int]  # the row and the column, from 0
Span = tuple[Cell, Cell]  # the first and the last cell

_REFERENCE = rb"([A-Z]{1,3})([0-9]{1,7})"
_TRUE = rb"""["'](?:1|true)["']"""
_BUILT_IN_PERCENT_FORMATS = ("9", "10")
_LITERAL_IN_FORMAT = r'"[^"]*"|[\\_*].|\[[^\]]*\]'  # a % in here is only shown, and doesn't scale the number
_MOST_ODS_COLUMNS = 16_384
_ODS_CELL = rb"(?s)<table:(?:covered-)?table-cell([^>]*)>(.*?)(?=<table:(?:covered-)?table-cell|\Z)"
_ODS_ERROR = rb"<text:p[^>]*>(#[A-Z][A-Z/0_]+[!?]?|Err:[0-9]{3})</text:p>"


class Markup(NamedTuple):
    merged: Sequence[Span] = ()
    hidden_rows: int = 0
    unsaved_formulas: int = 0  # formulas whose result is not in the file


class Displayed(NamedTuple):
    """The cells that show something other than the value that calamine gives."""

    percentages: Mapping[int, int] = {}  # for each column, how many of its numbers are formatted as percentages
    errors: Sequence[tuple[Span, str]] = ()  # those that calamine takes for 0 or for empty, such as #DIV/0!


class XlsxSheet:
    def __init__(self, archive: ZipFile, position: int) -> None:
        self._archive = archive
        self._members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        self._book_name = book = self._linked("", "Type", "/officeDocument")
        self._book = archive.read(self._members[book])
        entry = ElementTree.fromstring(self._book).findall("{*}sheets/{*}sheet")[position]
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        self._member = archive.getinfo(self._members[self._linked(book, "Id", link)])

    def stray_extent(self, most_cells: int) -> tuple[Cell, Cell] | None:
        """Return the lowest and the rightmost value, if they enclose over `most_cells` mostly empty cells."""
        with self._archive.open(self._member) as file:
            declared = re.search(rb'dimension ref="(?:\w+:)?' + _REFERENCE, file.read(4096))
        # A cell with a value takes 20 bytes or more, so this many would be at least 95% empty.
        most_cells = max(most_cells, self._member.file_size)
        if declared is None and self._member.file_size > 1 << 20:
            return None
        if declared is not None and _area(_cell(*declared.groups())) <= most_cells:
            return None
        # The declared size also counts cells that only have a format, which cost nothing.
        found = re.findall(rb'\br="' + _REFERENCE + rb'"[^<>]*(?<!/)><(?!/)', self._archive.read(self._member))
        cells = [_cell(*each) for each in found] or [(0, 0)]
        lowest, rightmost = max(cells), max(cells, key=lambda cell: cell[1])
        return (lowest, rightmost) if _area((lowest[0], rightmost[1])) > most_cells else None

    def markup(self) -> tuple[Markup, Displayed]:
        xml = self._archive.read(self._member)
        below = xml[xml.rfind(b"sheetData") :]
        spans = re.findall(rb"mergeCell\s+ref=." + _REFERENCE + b":" + _REFERENCE, below)
        merged = [(_cell(*span[:2]), _cell(*span[2:])) for span in spans]
        hidden = len(re.findall(rb"row\s[^<>]*hidden=" + _TRUE, xml)) if b"hidden=" in xml else 0
        return Markup(merged, hidden, self._count_unsaved_formulas(xml)), Displayed(self._count_percentages(xml))

    def _count_percentages(self, xml: bytes) -> dict[int, int]:
        if not (styles := self._percent_styles()):
            return {}
        has_style = rb'(?=[^<>]*\ss="(?:%b)")' % "|".join(map(str, styles)).encode()
        is_number = rb'(?![^<>]*\st="[^n])'
        cell = rb'<(?:\w+:)?c%b%b[^<>]*\sr="([A-Z]{1,3})[^<>]*(?<!/)>(?!</)' % (has_style, is_number)
        return {_cell(letters, b"1")[1]: count for letters, count in Counter(re.findall(cell, xml)).items()}

    def _percent_styles(self) -> list[int]:
        """Return the numbers of the cell styles that show 0.25 as 25%."""
        try:
            member = self._members[self._linked(self._book_name, "Type", "/styles")]
        except (KeyError, ValueError):  # a workbook needs no styles
            return []
        styles = ElementTree.fromstring(self._archive.read(member))
        is_percent = dict.fromkeys(_BUILT_IN_PERCENT_FORMATS, True)
        for custom in styles.findall("{*}numFmts/{*}numFmt"):
            is_percent[custom.get("numFmtId", "")] = "%" in re.sub(_LITERAL_IN_FORMAT, "", custom.get("formatCode", ""))
        formats = [style.get("numFmtId", "") for style in styles.findall("{*}cellXfs/{*}xf")]
        return [number for number, format_id in enumerate(formats) if is_percent.get(format_id)]

    def _count_unsaved_formulas(self, xml: bytes) -> int:
        prefix = b"".join(re.findall(rb"<(\w+:)worksheet\b", xml[:4096]))
        formula = rb"<%bf\b[^<>]*(?:/>|>[^<]*</%bf>)\s*(?:<%bv>([^<]*))?" % ((prefix,) * 3)
        values = re.findall(formula, xml)
        # Libraries that can't calculate save 0 for every result, and ask for a calculation on opening.
        if set(values) == {b"0"} and re.search(b"fullCalcOnLoad=" + _TRUE, self._book):
            return len(values)
        if not (without_value := values.count(b"")):
            return 0
        # The empty text, as from =IF(A1, A1, ""), is a result.
        return without_value - re.findall(rb't="str"[^<>]*>\s*' + formula, xml).count(b"")

    def _linked(self, member: str, attribute: str, ending: str) -> str:
        """Return the member that is the target of the relationship of `member` whose `attribute` has this ending."""
        folder, name = posixpath.split(member)
        links = ElementTree.fromstring(self._archive.read(self._members[posixpath.join(folder, f"_rels/{name}.rels")]))
        matching = [each for each in links if each.get(attribute, "").endswith(ending)]
        target = min(matching, key=lambda each: len(each.attrib[attribute])).attrib["Target"]
        return posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/").lower()


def ods_markup(archive: ZipFile, position: int) -> tuple[Markup, Displayed]:
    xml = archive.read("content.xml").split(b"<table:table ")[position + 1]
    merged, errors, percentages = list[Span](), list[tuple[Span, str]](), Counter[int]()
    hidden = unsaved_formulas = row = 0
    for text in re.split(rb"<table:table-row(?=[\s/>])", xml)[1:]:
        row_attributes, _, cells = text.partition(b">")
        height = _count(b"rows-repeated", row_attributes)
        if re.search(b'visibility="(?:collapse|filter)"', row_attributes) and b"value-type" in cells:
            hidden += height
        for columns, attributes, content in _notable_ods_cells(cells):
            first = (row, columns.start)
            if b"-spanned" in attributes:
                down, across = _count(b"rows-spanned", attributes), _count(b"columns-spanned", attributes)
                merged.append((first, (row + down - 1, columns.start + across - 1)))
            if b'value-type="percentage"' in attributes:
                percentages.update(dict.fromkeys(columns[:_MOST_ODS_COLUMNS], height))
            if b"table:formula=" in attributes:
                if error := re.search(_ODS_ERROR, content):
                    errors.append(((first, (row + height - 1, columns[-1])), error[1].decode()))
                elif b"value-type" not in attributes and attributes.endswith(b"/"):
                    unsaved_formulas += 1
        row += height
    return Markup(merged, hidden, unsaved_formulas), Displayed(percentages, errors)


def _notable_ods_cells(row: bytes) -> Iterator[tuple[range, bytes, bytes]]:
    """Yield the columns, the attributes and the content of each cell in a row, unless all its cells are plain."""
    if not any(mark in row for mark in (b"-spanned", b'"percentage"', b"table:formula=")):
        return
    column = 0
    for attributes, content in re.findall(_ODS_CELL, row):
        width = max(1, _count(b"columns-repeated", attributes))
        yield range(column, column + width), attributes, content
        column += width


def cell_name(cell: Cell) -> str:
    row, column = cell
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"


def _cell(letters: bytes, digits: bytes) -> Cell:
    column = 0
    for letter in letters:
        column = column * 26 + letter - ord("A") + 1
    return int(digits) - 1, column - 1


def _area(last: Cell) -> int:
    return (last[0] + 1) * (last[1] + 1)


def _count(attribute: bytes, attributes: bytes) -> int:
    found = re.search(attribute + rb'="([0-9]{1,9})"', attributes)
    return int(found[1]) if found else 1
