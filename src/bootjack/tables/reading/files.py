"""Reading a table from a file or a folder."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.dataset

from bootjack.errors import InputError, one_line
from bootjack.limits import check_size
from bootjack.notes import Note
from bootjack.studies.study import BaseStudy
from bootjack.tables.cells import plain_spelling
from bootjack.tables.formats import ColumnFormat, TableFormat
from bootjack.tables.reading.column_types import pinned_columns, typed_columns
from bootjack.tables.reading.folders import Columns, files_at, is_parquet, stacked
from bootjack.tables.reading.grid import named_columns
lazy from bootjack.tables.reading.delimited import delimited_cells
lazy from bootjack.tables.reading.workbook import workbook_cells

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


class Table(NamedTuple):
    frame: pd.DataFrame
    notes: list[Note]
    format: TableFormat
    lines: pd.DataFrame | None = None  # each row's `line`, and its `file` if there are several


def read_file(path: Path, study: BaseStudy, pinned: TableFormat | None) -> Table:
    """Of one file, or of all those in a folder or a glob."""
    if all(map(is_parquet, files := files_at(path))):
        with parquet_at(path if path.exists() else files) as dataset:
            check_size(dataset.count_rows(), len(dataset.schema))
            table = dataset.to_table()
        return typed_table(table, study, pinned)
    parts = {file: cells_of(file, study, pinned) for file in files}
    _, notes, layout, separator, _ = parts[files[0]]
    lines = pd.DataFrame({"line": np.concatenate([part[-1] for part in parts.values()])})
    if len(files) > 1:
        shared = os.path.commonpath(files)
        names = [str(file.relative_to(shared)) for file in files]
        lines["file"] = pd.Categorical(names).repeat([len(part[-1]) for part in parts.values()])
    names, texts = stacked({file: parts.pop(file)[0] for file in files})
    if pinned is not None:
        typed, formats = pinned_columns(names, texts, study, pinned), pinned.columns
    elif len(names) == 1:
        raise InputError(f"{path} reads as a single column; separate its fields with commas, semicolons, tabs or bars.")
    else:
        typed, formats = typed_columns(names, texts, study, separator)
    return Table(frame_of(names, typed), notes, layout.model_copy(update={"columns": formats}), lines)


def frame_of(names: list[str], columns: list[pa.ChunkedArray]) -> pd.DataFrame:
    return pa.table(columns, names=[str(n) for n in range(len(names))]).to_pandas().set_axis(names, axis=1)


def cells_of(
    path: Path, study: BaseStudy, pinned: TableFormat | None, piece: bytes | None = None
) -> tuple[Columns, list[Note], TableFormat, Any, np.ndarray]:
    """The last are its separator and its rows' lines."""
    if (suffix := path.suffix.lower()) in {".json", ".zip", ".pkl", ".pickle", ".numbers"}:
        raise InputError(f"{path} is a {suffix} file; save the table as CSV, xlsx or Parquet.")
    if is_parquet(path):
        raise InputError(f"{path} is a Parquet file among others that are not; take those of one kind.")
    names = [study.target or "", *(pinned.columns if pinned else [])]
    # A target such as -1 is a position, and may well be a cell.
    expected = {plain_spelling(name) for name in names if name and not re.fullmatch(r"-?\d{1,3}", name)}
    skip = max(0, (study.header or 0) - 1)
    if suffix in WORKBOOKS:
        cells = workbook_cells(path, skip, study.sheet, expected)
    else:
        cells = delimited_cells(path, skip, expected, piece)
    names, texts, notes, layout, lines = named_columns(cells, study.header, expected, pinned)
    return (names, texts), notes, layout, cells.separator, lines


@contextmanager
def parquet_at(path: Path | list[Path]) -> Iterator[Any]:
    """Its files as one dataset."""
    try:
        layout = "hive" if isinstance(path, Path) and path.is_dir() else None
        files = pyarrow.dataset.dataset(path, partitioning=layout)
        # A folder's schema is otherwise its first file's, and the other files' extra columns would be lost.
        schemas = [files.schema, *(part.physical_schema for part in files.get_fragments())]
        schema = pa.unify_schemas(schemas, promote_options="permissive") if len(schemas) > 2 else files.schema
        yield pyarrow.dataset.dataset(path, schema, partitioning=layout)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path} as Parquet ({one_line(error, 200)}).") from error


def typed_table(table: pa.Table, study: BaseStudy, pinned: TableFormat | None) -> Table:
    """Its types are kept, but for text that is numbers or dates."""
    frame = table.to_pandas()
    formats: dict[str, ColumnFormat] = {}
    texts = {
        name: pc.utf8_trim_whitespace(text)
        for name, text in zip(table.column_names, table.columns, strict=True)
        if name in frame and (pa.types.is_string(text.type) or pa.types.is_large_string(text.type))
    }
    typed = {}
    if pinned is not None:
        typed = dict(zip(texts, pinned_columns(list(texts), list(texts.values()), study, pinned), strict=True))
    # One ? makes a writer store numbers as text. Few values, or leading zeros, are codes that were meant as text.
    for name, text in texts.items():
        if not pinned and len(text.unique()) > 10 and not pc.any(pc.match_substring_regex(text, r"^0\d+$")).as_py():
            [typed[name]], found = typed_columns([name], [text], study)
            formats |= found
        if typed.get(name, text).type != text.type:
            frame[name] = typed[name].to_pandas().array
    return Table(frame, [], TableFormat(columns=formats))
