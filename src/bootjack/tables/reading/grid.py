"""From a file's cells to named columns of text: finding the header, and leaving out titles and empty rows."""

import re
from collections.abc import Set
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bootjack.errors import InputError, counted
from bootjack.limits import check_size
from bootjack.notes import Note
from bootjack.options import option
from bootjack.tables.cells import LOOKS_LIKE_A_NUMBER, MISSING_AMONG_NUMBERS, plain_spelling
from bootjack.tables.formats import TableFormat

TOP_ROWS, _SAMPLE_ROWS, _SAMPLE_COLUMNS = 50, 300, 300
_NUMBER_OR_DATE = re.compile(rf"{LOOKS_LIKE_A_NUMBER}|\d[\d/.:T -]+")

Row = list[str | None]


class Cells(NamedTuple):
    columns: list[pa.ChunkedArray]
    titles: list[str]  # lines above these, already left out
    lines: np.ndarray  # on which each row starts, from 1
    separator: str | None = None


def named_columns(
    cells: Cells, header: int | None, expected: Set[str], pinned: TableFormat | None
) -> tuple[list[str], list[pa.ChunkedArray], list[Note], TableFormat, np.ndarray]:
    """`header` is 0 for none, and any other number for the first row. `expected` are column names, plainly spelt."""
    everything, is_filled = _without_empty_rows(cells.columns)
    if not (columns := [column for column in everything if column.null_count < len(column)]):
        return [], [], [], TableFormat(), cells.lines[:0]
    check_size(len(columns[0]) - 1, len(columns))
    half = _SAMPLE_COLUMNS // 2
    some = columns if len(columns) <= _SAMPLE_COLUMNS else columns[:half] + columns[-half:]
    rows = [list(row) for row in zip(*(column[:_SAMPLE_ROWS].to_pylist() for column in some), strict=True)]
    if header is not None:
        start, has_header = 0, bool(header)
    elif pinned is None:
        start, has_header = _find_start(rows, expected)
    else:
        # A few new rows are too few to tell names from data by their looks.
        counts = [len(expected & {plain_spelling(cell) for cell in row if cell}) for row in rows[:TOP_ROWS]]
        start, has_header = int(np.argmax(counts)), any(counts) or pinned.has_header
    titles = cells.titles + [next(filter(None, row), "") for row in rows[:start]]
    notes = []
    if titles:
        message = f"Skipped {counted(len(titles), 'line')} above the table, from {titles[0][:40]!r}; "
        message += f"{option('header')} changes that."
        notes.append(Note(code="title-skipped", message=message))
    empty = {at for at, column in enumerate(everything) if column[start:].null_count == len(column) - start}
    if pinned is not None and not has_header:
        empty &= {*pinned.empty_columns}  # any other is a column with no values, which keeps its number
    used = [column[start:] for at, column in enumerate(everything) if at not in empty]
    names = [(column[0].as_py() if has_header else None) or f"column_{n}" for n, column in enumerate(used, start=1)]
    if header is None and not has_header:
        message = (
            f"The first row is data, so columns are column_1 to column_{len(used)}; {option('header', 1)} changes that."
        )
        notes.append(Note(code="no-header", message=message))
    layout = TableFormat(has_header=has_header, empty_columns=tuple(sorted(empty)))
    return (
        names,
        [column[int(has_header) :] for column in used],
        notes,
        layout,
        cells.lines[is_filled][start + has_header :],
    )


def _without_empty_rows(columns: list[pa.ChunkedArray]) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Trimmed, with empty cells as null. Spreadsheets save empty rows as bare separators."""
    filled = np.zeros(len(columns[0]) if columns else 0, dtype=bool)
    for at in range(len(columns)):  # in place, to free each in turn
        column = pc.utf8_trim(columns[at], " \t\n\0\u00a0\u200b\u3000\ufeff")
        mask = pc.binary_length(column).to_numpy() > 0
        columns[at] = column if mask.all() else pc.if_else(mask, column, None)
        filled |= mask
    return columns if filled.all() else [column.filter(filled) for column in columns], filled


def _find_start(rows: list[Row], expected: Set[str]) -> tuple[int, bool]:
    """The table's first row, and whether it holds names."""
    body = list(zip(*rows[min(TOP_ROWS, len(rows) // 2) :], strict=True))
    numeric = [at for at, cells in enumerate(body) if sum(map(_is_number, cells)) > 4 * sum(map(_is_word, cells))]

    usual = np.median([sum(map(bool, row)) for row in rows[len(rows) // 2 :]])

    def is_title(row: Row, below: Row) -> bool:
        filled, distinct = list(filter(None, row)), set(filter(None, row))
        if len(filled) == 1 and (len(row) > 2 or row[0]):  # of two names, the first may be an unnamed index's
            return bool(usual > 1 and not (_is_number(filled[0]) and any(row[at] for at in numeric)))
        if any(_is_word(below[at]) for at in numeric) and not any(_is_number(below[at]) for at in numeric):
            # Export details, or the names of groups of columns, come before a fuller row of names.
            return bool(len(distinct) < min(len(set(filter(None, below))), len(row) - 1) or len(filled) == 2 < usual)
        is_data = any(_is_number(row[at]) for at in numeric) and not (_is_word(row[0]) and row[1])
        return 1 < len(filled) <= min(2, usual / 2) and not is_data

    start = 0
    while start < min(TOP_ROWS, len(rows) - 1) and is_title(rows[start], rows[start + 1]):
        start += 1
    return start, _holds_names(rows[start], rows[start + 1 :], numeric, expected)


def _holds_names(first: Row, later: list[Row], numeric: list[int], expected: Set[str]) -> bool:
    if not later or any(_is_word(first[at]) for at in numeric):
        return True
    words = [at for at, cell in enumerate(first) if _is_word(cell)]
    recurring = [at for at in words if any(row[at] == first[at] for row in later)]
    if any(plain_spelling(str(first[at])) in expected for at in words if at not in recurring):
        return True
    if numeric and words and not recurring and all(len({row[at] for row in later}) < len(later) / 5 for at in words):
        raise InputError(f"The first row is numbers and {first[words[0]]!r}, so it may be names or data; {_settle()}.")
    if len(first) > 2 and first in [[str(n + origin) for n in range(len(first))] for origin in (0, 1)]:
        raise InputError(f"The first row counts upwards, so it may be names or data; {_settle()}.")
    return not numeric and len(recurring) <= len(words) / 2


def _settle() -> str:
    return f"pass {option('header', 1)} or {option('header', 0)}"


def _is_number(cell: str | None) -> bool:
    return cell is not None and _NUMBER_OR_DATE.fullmatch(cell) is not None


def _is_word(cell: str | None) -> bool:
    return cell is not None and cell not in MISSING_AMONG_NUMBERS and not _is_number(cell)
