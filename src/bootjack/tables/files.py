"""Reading a table from a file or a folder, and settling the type of each column of text."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bootjack.cells import MISSING_AMONG_NUMBERS, MISSING_MARKERS, plain_spelling
from bootjack.errors import InputError, one_line
from bootjack.limits import check_size
from bootjack.records import Note
from bootjack.study import BaseStudy
from bootjack.tables.dates import as_dates
from bootjack.tables.grid import named_columns
from bootjack.tables.numbers import as_numbers, decimal_mark, without

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
# For new rows: the training table's columns, and the values of those that are text.
Known = Mapping[str, set[str] | None]


def read_file(path: Path, study: BaseStudy, known: Known | None = None) -> tuple[pd.DataFrame, list[Note]]:
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    if suffix in {".json", ".zip", ".pkl", ".pickle", ".numbers"}:
        raise InputError(f"{path} is a {suffix} file; save the table as CSV, xlsx or Parquet.")
    if path.is_dir() or suffix in {".parquet", ".pq"}:
        return _read_parquet(path, study, known), []
    expected = {plain_spelling(name) for name in [study.target or "", *(known or [])] if name}
    skip = max(0, (study.header or 0) - 1)
    if suffix in _WORKBOOKS:
        from bootjack.tables.workbook import workbook_cells

        cells = workbook_cells(path, skip, study.sheet, expected)
    else:
        from bootjack.tables.delimited import delimited_cells

        cells = delimited_cells(path, skip)
    names, texts, notes = named_columns(cells, study.header, expected)
    if len(names) == 1 and known is None:
        raise InputError(f"{path} reads as a single column; separate its fields with commas, semicolons, tabs or bars.")
    typed = pa.table(_typed(names, texts, study, known), names=[str(n) for n in range(len(names))])
    return typed.to_pandas().set_axis(names, axis=1), notes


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
            is_due = (known or {}).get(name, ()) is None
            if is_due or (len(text.unique()) > 10 and not pc.any(pc.match_substring_regex(text, r"^0\d+$")).as_py()):
                [typed] = _typed([name], [text], study, known)
                if typed.type != text.type:
                    frame[name] = typed.to_pandas().array
    return frame


def _typed(
    names: list[str], texts: Sequence[pa.ChunkedArray], study: BaseStudy, known: Known | None
) -> list[pa.ChunkedArray]:
    mark = study.decimal or decimal_mark(texts)
    by_name = {plain_spelling(name): values for name, values in (known or {}).items()}
    untouched = {plain_spelling(name) for name in [*study.drop, *study.keep, study.group or ""]} - by_name.keys()
    typed = []
    for name, text in zip(names, texts, strict=True):
        key = plain_spelling(name)
        # A column that was text in training stays so, and a category that was spelt NA stays one.
        categories = by_name.get(key)
        found = as_numbers(text, mark) if categories is None else None
        if found is None and categories is None and key not in untouched and (known is None or key in by_name):
            found = as_dates(without(text, MISSING_AMONG_NUMBERS), name, study.dates)
        typed.append(
            without(text, [m for m in MISSING_MARKERS if m not in (categories or ())]) if found is None else found
        )
    return typed
