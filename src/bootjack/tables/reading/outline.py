"""What a workbook's XML says that calamine does not: how far its cells reach, and which are merged in an .ods file.

calamine takes memory for every cell up to the farthest, so one stray cell can cost gigabytes.
"""

import re
import zlib
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, is_zipfile

from bootjack.errors import InputError
from bootjack.limits import MAX_TEXT_BYTES

DAMAGED = (BadZipFile, zlib.error, EOFError, KeyError, ElementTree.ParseError)

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_HARMLESS_CELLS = 2_000_000


class Outline:
    def __init__(self, path: Path) -> None:
        self.path, self.is_ods = path, False
        self.merges: dict[str, list[tuple[tuple[int, int], tuple[int, int]]]] = {}
        self._parts: dict[str, str] = {}
        if not is_zipfile(path):
            return
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_TEXT_BYTES:
                raise InputError(f"{path} unzips past the limit of {MAX_TEXT_BYTES / 1e9:g} GB; use a sample of it.")
            if "content.xml" in archive.namelist():
                self.is_ods = True
                self._scan_ods(archive)  # calamine loads all its sheets on opening it
            elif "xl/workbook.xml" in archive.namelist():
                links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
                parts = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
                for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
                    to = next((value for key, value in sheet.items() if key.endswith("}id")), None)
                    self._parts[sheet.attrib["name"]] = f"xl/{parts.get(to)}"

    def check_sheet(self, name: str) -> None:
        if name not in self._parts:
            return
        filled, height, letters, text = 0, 0, {b"A"}, b""
        with ZipFile(self.path) as archive, archive.open(self._parts[name]) as stream:
            while part := stream.read(1 << 22):
                if cells := _FILLED_CELL.findall(text := text[-100:] + part):
                    filled, height = filled + len(cells), int(cells[-1][1])
                    letters.update(column for column, _ in cells)
        width = max(sum(26**at * (letter - 64) for at, letter in enumerate(column[::-1])) for column in letters)
        self._refuse_stray(name, height, width, filled)

    def _scan_ods(self, archive: ZipFile) -> None:
        row = height = width = filled = 0
        merges = []
        with archive.open("content.xml") as stream:
            for _, element in ElementTree.iterparse(stream):
                if element.tag == f"{_ODS}table-row":
                    column, rows = 0, int(element.get(f"{_ODS}number-rows-repeated", 1))
                    for cell in element:
                        columns = int(cell.get(f"{_ODS}number-columns-repeated", 1))
                        if len(cell):
                            filled, height, width = filled + rows * columns, row + rows, max(width, column + columns)
                            if (span := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                                merges.append(((row, column), (row + span - 1, column)))
                        column += columns
                    row += rows
                    element.clear()
                elif element.tag == f"{_ODS}table":
                    self._refuse_stray(name := element.get(f"{_ODS}name", ""), height, width, filled)
                    self.merges[name], merges = merges, []
                    row = height = width = filled = 0

    def _refuse_stray(self, sheet: str, height: int, width: int, filled: int) -> None:
        if height * width > max(_HARMLESS_CELLS, 200 * filled):
            raise InputError(
                f"The sheet {sheet!r} of {self.path} reaches row {height:,} and column {width:,}, but only {filled:,} "
                "cells are filled; delete the stray cells far from the table."
            )
