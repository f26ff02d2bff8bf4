"""What calamine doesn't report, from the XML of .xlsx and .ods files."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

Cell = tuple[int, int]  # the row and the column, from 0
Span = tuple[Cell, Cell]  # the first and the last cell

_REFERENCE = rb"([A-Z]{1,3})([0-9]{1,7})"
_TRUE = rb"""["'](?:1|true)["']"""


class Markup(NamedTuple):
    merged: Sequence[Span] = ()
    hidden_rows: int = 0
    unsaved_formulas: int = 0  # formulas whose result is not in the file


class XlsxSheet:
    def __init__(self, archive: ZipFile, position: int) -> None:
        self._archive = archive
        self._members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        book = self._linked("", "Type", "/officeDocument")
        self._book = archive.read(self._members[book])
        entry = ElementTree.fromstring(self._book).findall("{*}sheets/{*}sheet")[position]
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        self._member = archive.getinfo(self._members[self._linked(book, "Id", link)])

    def stray_extent(self, most_cells: int) -> tuple[Cell, Cell] | None:
        """The lowest and the rightmost value, if they enclose over `most_cells` cells that are nearly all empty."""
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

    def markup(self) -> Markup:
        xml = self._archive.read(self._member)
        below = xml[xml.rfind(b"sheetData") :]
        spans = re.findall(rb"mergeCell\s+ref=." + _REFERENCE + b":" + _REFERENCE, below)
        merged = [(_cell(*span[:2]), _cell(*span[2:])) for span in spans]
        hidden = len(re.findall(rb"row\s[^<>]*hidden=" + _TRUE, xml)) if b"hidden=" in xml else 0
        return Markup(merged, hidden, self._count_unsaved_formulas(xml))

    def _count_unsaved_formulas(self, xml: bytes) -> int:
        prefix = b"".join(re.findall(rb"<(\w+:)worksheet\b", xml[:4096]))
        formula = rb"<%bf\b[^<>]*(?:/>|>[^<]*</%bf>)\s*(?:<%bv>([^<]*))?" % ((prefix,) * 3)
        values = re.findall(formula, xml)
        # Libraries that can't calculate save 0 for every result, and ask for a calculation on opening.
        if set(values) == {b"0"} and re.search(b"fullCalcOnLoad=" + _TRUE, self._book):
            return len(values)
        # The empty text, as from =IF(A1, A1, ""), is a result.
        return values.count(b"") and values.count(b"") - re.findall(rb't="str"[^<>]*>\s*' + formula, xml).count(b"")

    def _linked(self, member: str, attribute: str, ending: str) -> str:
        """The member that one of another's relationships points to."""
        folder, name = posixpath.split(member)
        links = ElementTree.fromstring(self._archive.read(self._members[posixpath.join(folder, f"_rels/{name}.rels")]))
        matching = [each for each in links if each.get(attribute, "").endswith(ending)]
        target = min(matching, key=lambda each: len(each.attrib[attribute])).attrib["Target"]
        return posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/").lower()


def ods_markup(archive: ZipFile, position: int) -> Markup:
    xml = archive.read("content.xml").split(b"<table:table ")[position + 1]
    formulas = re.findall(rb"table:formula=", xml) and re.findall(rb"<table:table-cell\s[^>]*table:formula=[^>]*", xml)
    merged, hidden, row = list[Span](), 0, 0
    for text in re.split(rb"<table:table-row(?=[\s/>])", xml)[1:]:
        attributes, _, cells = text.partition(b">")
        height = _count(b"rows-repeated", attributes)
        if re.search(b'visibility="(?:collapse|filter)"', attributes) and b"value-type" in cells:
            hidden += height
        column = 0
        for cell in re.findall(rb"<table:(?:covered-)?table-cell([^>]*)", cells) if b"-spanned" in cells else ():
            if b"-spanned" in cell:
                last = (row + _count(b"rows-spanned", cell) - 1, column + _count(b"columns-spanned", cell) - 1)
                merged.append(((row, column), last))
            column += _count(b"columns-repeated", cell)
        row += height
    return Markup(merged, hidden, sum(b"value-type" not in cell and cell.endswith(b"/") for cell in formulas))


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
