"""Reading CSV and its relatives: DuckDB finds the layout, and each column's type is settled on all its cells."""

import glob
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bootjack.cells import MISSING_MARKERS
from bootjack.errors import InputError

# In a text column these can be real categories.
_MISSING_AMONG_NUMBERS = ["None", "none", "na", "-", "."]
_COMMA_DECIMAL = r"^[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][+-]?\d+)?$"
_COMMA_THOUSANDS = r"^[+-]?([1-9]\d{0,2}(,\d{3})+|\d+)$"


def read_delimited(path: Path, as_text: Mapping[str, set[str]] | None = None) -> pd.DataFrame:
    """The columns `as_text` are known to be text, with these values, even if one is spelt NA."""
    as_text = as_text or {}
    if path.stat().st_size == 0:
        return pd.DataFrame()
    cells = _read_cells(path)
    filled: Any = np.column_stack([column.is_valid().to_numpy() for column in cells])
    # Spreadsheets pad a title, and save empty rows and columns, with bare separators.
    rows = filled.any(axis=1)
    if filled.any(axis=0).sum() > 2:
        rows[: np.argmax(filled.sum(axis=1) > 1)] = False
    cells = [column.filter(rows) for column, used in zip(cells, filled[rows].any(axis=0), strict=True) if used]
    if not cells or len(cells[0]) == 1:
        return pd.DataFrame()
    if len(cells) == 1 and set(cells[0][0].as_py()) & set(",;\t|"):
        raise InputError(
            f"{path} reads as a single column; every row needs the same number of fields, "
            "separated by commas, semicolons, tabs or bars."
        )
    names = [column[0].as_py() or f"column_{number}" for number, column in enumerate(cells, start=1)]
    if not pd.to_numeric(pd.Series(names), errors="coerce").isna().any() and len(set(names)) < len(names):
        raise InputError(f"The first row of {path} holds numbers, not column names; add a header row.")
    texts = [
        _without(column[1:], [marker for marker in MISSING_MARKERS if marker not in as_text.get(name, ())])
        for name, column in zip(names, cells, strict=True)
    ]
    decimal_commas = any(_has_decimal_commas(_without(text, _MISSING_AMONG_NUMBERS)) for text in texts)
    typed = [text if name in as_text else _typed(text, decimal_commas) for name, text in zip(names, texts, strict=True)]
    table = pa.table(typed, names=[str(n) for n in range(len(names))])
    return table.to_pandas().set_axis(names, axis=1)


def _read_cells(path: Path) -> list[pa.ChunkedArray]:
    """Every column as trimmed text with empty cells as null, the header included."""
    try:
        with duckdb.connect() as connection:
            connection.execute("SET enable_progress_bar = false")
            # Left to guess, the sniffer can take # for a comment and ' for a quote, and lose rows.
            table = connection.read_csv(
                glob.escape(str(path)),
                header=False,
                all_varchar=True,
                comment="",
                quotechar='"',
                hive_partitioning=False,
            ).to_arrow_table()
    except duckdb.Error as error:
        if "unicode" in str(error).lower():
            raise InputError(f"{path} is not UTF-8 text; save it again as CSV UTF-8.") from error
        cause = "; ".join(line.strip() for line in str(error).splitlines()[:3] if line.strip())[:300]
        raise InputError(f"Cannot read {path} as a table ({cause}).") from error
    return [_without(pc.utf8_trim_whitespace(column), [""]) for column in table.columns]


def _has_decimal_commas(digits: pa.ChunkedArray) -> bool:
    """Whether the column is numbers with commas, not all of which could mark thousands."""
    if not _all_match(digits, _COMMA_DECIMAL) or _all_match(digits, _COMMA_THOUSANDS):
        return False
    return bool(pc.any(pc.match_substring(digits, ",")).as_py())


def _typed(text: pa.ChunkedArray, decimal_commas: bool) -> pa.ChunkedArray:
    """In a file with `decimal_commas`, 3.750 is three thousand and more."""
    digits = _without(text, _MISSING_AMONG_NUMBERS)
    if _all_match(digits, r"^\d{19,}$"):
        return text  # long identifiers would merge as floats
    if decimal_commas and _all_match(digits, _COMMA_DECIMAL):
        digits = pc.replace_substring(pc.replace_substring(digits, ".", ""), ",", ".")
    for number_type in (pa.int64(), pa.float64()):
        try:
            return digits.cast(number_type)
        except pa.ArrowInvalid:
            continue
    return text


def _without(cells: pa.ChunkedArray, markers: list[str]) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(cells, pa.array(markers, pa.string())), None, cells)


def _all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    # The first cells rule out most columns, at no cost.
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in (cells[:50], cells))
