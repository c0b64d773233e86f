"""What a worksheet's XML tells and fastexcel does not."""

import io
import re
import zlib
from collections.abc import Iterator
from functools import reduce
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from rulewood.errors import listing
from rulewood.notes import Note

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+(\d+):[A-Z]+(\d+))"')
_FILLED = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)\d+"[^>]*(?<!/)><(?!/)')
# A formula whose result is empty text is marked t="str".
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+(\d+))"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_LONG_NUMBER = re.compile(rb"v>(-?\d++(?:\.\d{10,}+|(?:\.\d*+)?[eE][-+]?\d++))<")
_FIGURES_AS_TEXT = re.compile(rb">-?[0-9][0-9.]*</(?:\w+:)?t>")


def may_be_rounded(xml: bytes) -> bool:
    """Whether any number has more than the nine decimals that fastexcel's text keeps."""
    numbers = (float(found[1]) for found in _LONG_NUMBER.finditer(xml))
    return not xml or any(round(it, 9) != it for it in numbers)


def may_have_figures_as_text(xml: bytes, strings: bytes) -> bool:
    """Whether any cell of text could pass for a number."""
    texts = [strings, xml if b"inlineStr" in xml else b""]
    return not xml or b't="str"' in xml or any(map(_FIGURES_AS_TEXT.search, texts))


def gap_notes(xml: bytes, name: str, header_row: int) -> Iterator[Note]:
    """Warnings of merged cells and of formulas without a result."""
    merged = [
        cells.decode()
        for cells, top, bottom in _MERGED.findall(xml)
        if header_row < int(top) < int(bottom)
    ]
    if merged:
        said = (
            f"{name} has merged cells ({listing(merged, 3)}), whose value counts only for their "
            "first row; in the others it is missing. Unmerge them and fill every row."
        )
        yield Note("merged-cells", said, important=True)
    formulas = _UNCALCULATED.findall(xml) if b"</f>" in xml else []
    if empty := [cell.decode() for cell, row in formulas if header_row < int(row)]:
        said = (
            f"{name} has formulas that were never calculated ({listing(empty, 3)}), so they are "
            "missing. Open it in a spreadsheet, and save it again."
        )
        yield Note("uncalculated-formulas", said, important=True)


def cells_without_value(xml: bytes) -> list[str]:
    """Where the errors are, and the formulas without a result."""
    errors = re.findall(rb'c r="([A-Z]+\d+)"[^>]* t="e"', xml) if b't="e"' in xml else []
    return [cell.decode() for cell in (*errors, *(it for it, _ in _UNCALCULATED.findall(xml)))]


def merged_ranges(xml: bytes) -> Iterator[tuple[int, int, int, int]]:
    """The slices of rows and of columns that are merged. Column 0 is the first with a value."""
    if ranges := _MERGED.findall(xml):
        first = min(map(_column_number, {*_FILLED.findall(xml)}), default=1)
        for cells, top, bottom in ranges:
            left, right = (_column_number(it) - first for it in re.findall(rb"[A-Z]+", cells))
            yield int(top) - 1, int(bottom), left, right + 1


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - 64, letters, 0)


def sheet_xml(content: bytes, title: str) -> tuple[bytes, bytes]:
    """The sheet and the shared strings; nothing for other formats, such as .xls."""
    try:
        with ZipFile(io.BytesIO(content)) as book:
            sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
            sheet = next(it for it in sheets if it.get("name") == title)
            key = next(value for field, value in sheet.items() if field.endswith("}id"))
            links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
            path = next(link.attrib["Target"] for link in links if link.get("Id") == key)
            strings = (book.read(it) for it in book.namelist() if "sharedstrings" in it.lower())
            return book.read(path[1:] if path.startswith("/") else f"xl/{path}"), b"".join(strings)
    except (BadZipFile, ElementTree.ParseError, KeyError, StopIteration, zlib.error):
        return b"", b""
