"""The cells of a spreadsheet, as the text that a CSV file would hold."""

from collections.abc import Set
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from bootjack.errors import InputError, listing, one_line, unknown
from bootjack.limits import check_size
from bootjack.options import option
from bootjack.tables.cells import plain_spelling
from bootjack.tables.reading.grid import TOP_ROWS, Cells
from bootjack.tables.reading.outline import DAMAGED, Outline


def workbook_cells(path: Path, skip: int, sheet: str | None, expected: Set[str]) -> Cells:
    """`expected` are column names, plainly spelt, by which the sheet can be told."""
    try:
        outline = Outline(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [found.name for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
            if sheet is not None and sheet not in names:
                raise unknown("sheet", sheet, names)
            for name in [sheet] if sheet else names:
                outline.check_sheet(name)
            sheet = sheet or _only_table(book, names, expected, path)
            chosen = book.get_sheet_by_name(sheet, load_merged_cells=not outline.is_ods)
            check_size(*(chosen.end or (0, 0)))
            rows = chosen.to_python(skip_empty_area=False) if chosen.height else []
            merges = outline.merges.get(sheet, []) if outline.is_ods else chosen.merged_cell_ranges
            for (top, left), (bottom, _) in merges:
                # A cell that is merged downwards stands for every row of it. pandas overstates how many, in .ods.
                for row in rows[top + 1 : bottom + 1] if rows and left < len(rows[0]) else []:
                    if outline.is_ods and row[left] != "":
                        break
                    row[left] = rows[top][left]
    except (CalamineError, OSError, *DAMAGED) as error:
        raise InputError(f"Cannot read {path} as a workbook ({one_line(error, 200)}).") from error
    texts = (pa.array(map(_as_text, column), pa.string()) for column in zip(*rows[skip:], strict=True))
    return Cells([pa.chunked_array([text]) for text in texts], [], np.arange(skip, len(rows)) + 1)


def _only_table(book: CalamineWorkbook, names: list[str], expected: Set[str], path: Path) -> str:
    matches = {}
    for name in names if len(names) > 1 else []:
        if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height > 1 and sheet.width > 1:
            # Notes may name the columns too, but one to a line.
            top = [{plain_spelling(str(cell)) for cell in row} for row in sheet.to_python(nrows=TOP_ROWS)]
            matches[name] = max(len(expected & row) for row in top)
    tables = [name for name, count in matches.items() if count == max(matches.values())]
    if len(tables) > 1:
        raise InputError(f"{path} has tables in the sheets {listing(tables)}; choose one with {option('sheet')}.")
    return (tables or names)[0]


def _as_text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." else text  # so that 1.125 cannot be taken for thousands
