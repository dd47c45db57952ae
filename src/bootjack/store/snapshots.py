"""Copies of the tables that runs were made on."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from bootjack.store.checksum import verify_checksum, with_checksum
from bootjack.store.store import DamagedError, Store
from bootjack.tables.dataset import fingerprint


def keep_snapshot(store: Store, table: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """The snapshot's path, and the table as read back from it, so that a run and its rerun see the same types."""
    path = f"snapshots/{fingerprint(table)}.parquet"
    store.hold()
    with suppress(DamagedError):
        return path, read_snapshot(store, path)
    plain = table.copy(deep=False) if _arrow_holds(table.index.to_flat_index()) else table.reset_index(drop=True)
    categories = {}  # Parquet keeps only categories of text
    for name, column in table.items():
        if isinstance(column.dtype, pd.SparseDtype):
            plain[name] = column.sparse.to_dense().array
        elif not isinstance(column.dtype, pd.CategoricalDtype):
            if not _arrow_holds(column):
                plain[name] = column.astype(object).astype("str").array
        elif column.dtype.categories.dtype.kind in "biuf":
            categories[name] = [column.dtype.categories.tolist(), column.dtype.ordered]
        elif not types.is_string_dtype(column.dtype.categories):
            plain[name] = column.cat.rename_categories(str).array
    stored = pa.Table.from_pandas(plain)
    store.write_table(path, with_checksum(stored, {"categories": json.dumps(categories)}))
    return path, read_snapshot(store, path)


def read_snapshot(store: Store, path: str) -> pd.DataFrame:
    with store.checking(path):
        stored = store.read_table(path)
        verify_checksum(stored)
        categories = json.loads(stored.schema.metadata[b"categories"])
        return stored.to_pandas().astype({name: pd.CategoricalDtype(*kind) for name, kind in categories.items()})


def snapshot_columns(store: Store, path: str) -> list[str]:
    with store.parquet_reader(path) as reader:
        return [name for name in reader.schema_arrow.names if not name.startswith("__index_level_")]


def read_columns(store: Store, path: str, names: list[str]) -> pa.Table:
    with store.parquet_reader(path) as reader:
        return reader.read(names)


def places_of(store: Store, lines: str | None, rows: np.ndarray) -> list[str]:
    """As the owner of the table would look for them. Without `lines`, that is by position."""
    if lines is None:
        return [f"position {row}" for row in rows]
    table = store.read_table(lines).take(rows)
    unit = table.column_names[0]
    return [f"{own.get('file', '')} {unit} {own[unit]}".strip() for own in table.to_pylist()]


def _arrow_holds(column: pd.Series | pd.Index) -> bool:
    try:
        pa.array(column, from_pandas=True)
    except pa.ArrowException, TypeError, OverflowError:
        return False
    return True
