"""Copying a stored table to the file that the user asked for."""

import json
from functools import cache, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from bootjack.store.local import output_file
from bootjack.store.store import Store

# A spreadsheet runs text that starts with one of these, unless it is just a number.
_FORMULA, _NUMBER = r"^[=+\-@\t\r]", r"^[+-]?\d+(\.\d+)?$"


def export(store: Store, path: str, out: Path) -> None:
    with output_file(out) as stream:
        with store.parquet_reader(path) as reader:
            schema, groups = reader.schema_arrow, reader.num_row_groups
        if as_csv := out.suffix.lower() == ".csv":
            schema = _for_csv(schema.empty_table()).schema
        with (pyarrow.csv.CSVWriter if as_csv else pq.ParquetWriter)(stream, schema) as writer:
            for group in range(groups):
                with store.parquet_reader(path) as reader:
                    table = reader.read_row_group(group)
                writer.write_table(_for_csv(table) if as_csv else table)


def _for_csv(table: pa.Table) -> pa.Table:
    return pa.table([_inert(column) for column in table.columns], names=table.column_names)


def _inert(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_list(column.type):  # as JSON, which no label can break out of
        spelt = cache(partial(json.dumps, ensure_ascii=False, default=str))
        return pa.array([spelt(tuple(cell)) for cell in column.to_pylist()], pa.string())
    if not pa.types.is_string(column.type) and not pa.types.is_large_string(column.type):
        return column
    risky = pc.and_not(pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
