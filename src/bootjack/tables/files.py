"""Reading a table from a file or a folder, and settling the type of each column of text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bootjack.cells import MISSING_AMONG_NUMBERS, MISSING_MARKERS, plain_spelling
from bootjack.errors import InputError, one_line
from bootjack.limits import check_size
from bootjack.records import Note
from bootjack.study import BaseStudy, PredictionStudy
from bootjack.tables.dates import as_dates
from bootjack.tables.grid import named_columns
from bootjack.tables.numbers import as_numbers, has_bare_integers, own_mark, without

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


class Known(NamedTuple):
    """What the training table says of how to read new rows."""

    columns: Mapping[str, set[str] | None]  # with the values of those that are text
    habits: Mapping[str, str]  # its `decimal` mark and order of `dates`, for a file too short to show its own


def read_file(path: Path, study: BaseStudy, known: Known | None = None) -> tuple[pd.DataFrame, list[Note]]:
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    if suffix in {".json", ".zip", ".pkl", ".pickle", ".numbers"}:
        raise InputError(f"{path} is a {suffix} file; save the table as CSV, xlsx or Parquet.")
    if path.is_dir() or suffix in {".parquet", ".pq"}:
        return _read_parquet(path, study, known), []
    expected = {plain_spelling(name) for name in [study.target or "", *(known.columns if known else [])] if name}
    skip = max(0, (study.header or 0) - 1)
    if suffix in _WORKBOOKS:
        from bootjack.tables.workbook import workbook_cells

        cells = workbook_cells(path, skip, study.sheet, expected)
    else:
        from bootjack.tables.delimited import delimited_cells

        cells = delimited_cells(path, skip, expected)
    names, texts, notes = named_columns(cells, study.header, expected)
    if len(names) == 1 and known is None:
        raise InputError(f"{path} reads as a single column; separate its fields with commas, semicolons, tabs or bars.")
    typed, habits = _typed(names, texts, study, known, cells.separator)
    table = pa.table(typed, names=[str(n) for n in range(len(names))]).to_pandas().set_axis(names, axis=1)
    if isinstance(study, PredictionStudy):
        table.attrs["habits"] = habits
    return table, notes


def _read_parquet(path: Path, study: BaseStudy, known: Known | None) -> pd.DataFrame:
    import pyarrow.dataset

    try:
        files = pyarrow.dataset.dataset(path, partitioning="hive" if path.is_dir() else None)
        # A folder's schema is otherwise its first file's, and the other files' extra columns would be lost.
        schemas = [files.schema, *(part.physical_schema for part in files.get_fragments())]
        schema = pa.unify_schemas(schemas, promote_options="permissive") if len(schemas) > 2 else files.schema
        check_size(files.count_rows(), len(schema))
        table = pyarrow.dataset.dataset(path, schema, partitioning="hive" if path.is_dir() else None).to_table()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path} as Parquet ({one_line(error, 200)}).") from error
    frame = table.to_pandas()
    # One ? makes a writer store numbers as text. Few values, or leading zeros, are codes that were meant as text.
    for name, text in zip(table.column_names, table.columns, strict=True):
        if name in frame and (pa.types.is_string(text.type) or pa.types.is_large_string(text.type)):
            text = pc.utf8_trim_whitespace(text)
            is_due = known is not None and known.columns.get(name, ()) is None
            if is_due or (len(text.unique()) > 10 and not pc.any(pc.match_substring_regex(text, r"^0\d+$")).as_py()):
                [typed], _ = _typed([name], [text], study, known)
                if typed.type != text.type:
                    frame[name] = typed.to_pandas().array
    return frame


def _typed(
    names: list[str],
    texts: Sequence[pa.ChunkedArray],
    study: BaseStudy,
    known: Known | None,
    separator: str | None = None,
) -> tuple[list[pa.ChunkedArray], dict[str, str]]:
    """The columns, and the decimal mark and order of dates that they showed."""
    by_name = {plain_spelling(name): values for name, values in (known.columns if known else {}).items()}
    unused = {plain_spelling(name) for name in [*study.drop, *study.keep, study.group or ""]} - by_name.keys()
    keys = [plain_spelling(name) for name in names]
    in_use = [key not in unused and (known is None or key in by_name) for key in keys]
    own_marks = [own_mark(text) if by_name.get(key) is None else None for key, text in zip(keys, texts, strict=True)]
    shown = {mark for mark, used in zip(own_marks, in_use, strict=True) if used and mark and mark != "open"}
    habits = dict(known.habits if known else {}) | ({"decimal": min(shown)} if len(shown) == 1 else {})
    typed = []
    for name, key, text, mark, used in zip(names, keys, texts, own_marks, in_use, strict=True):
        # A column that was text in training stays so, and a category that was spelt NA stays one.
        categories, found = by_name.get(key), None
        if categories is None:
            mark = study.decimal or (_settled_mark(name, text, mark, shown, habits, separator) if used else None)
            found = as_numbers(text, mark)
        if found is None and categories is None and used:
            found = as_dates(without(text, MISSING_AMONG_NUMBERS), name, study.dates, habits)
        typed.append(
            without(text, [m for m in MISSING_MARKERS if m not in (categories or ())]) if found is None else found
        )
    return typed, habits


def _settled_mark(
    name: str, text: pa.ChunkedArray, own: str | None, shown: set[str], habits: dict[str, str], separator: str | None
) -> str | None:
    """None leaves a column with commas as text, which is refused later."""
    if own == "comma" and separator == "," and "point" in shown:
        return None  # a list such as 1,2
    if own != "open":
        return own or "point"
    mark = habits.get("decimal") if len(shown) < 2 else None
    if with_commas := pc.sum(pc.match_substring(text, ",")).as_py():
        return None if with_commas == 1 and mark == "point" else mark
    if (mark, separator) == ("comma", ",") or (mark is None and separator == ";" and has_bare_integers(text)):
        raise InputError(
            f"The points in column {name!r} may mark decimals or thousands; pass --decimal point or comma."
        )
    return mark
