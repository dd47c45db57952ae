"""Copies of the tables that runs were made on."""

from contextlib import suppress

import pandas as pd
import pyarrow as pa
from pandas.api import types

from bootjack.store.store import DamagedError, Store


def snapshot_path(fingerprint: str) -> str:
    return f"snapshots/{fingerprint}.parquet"


def save_snapshot(store: Store, path: str, table: pd.DataFrame) -> pd.DataFrame:
    """Keeps the table, and returns it as every later reader will see it."""
    with suppress(DamagedError):
        return read_snapshot(store, path)
    changed = {name: _as_text(column) for name, column in table.items() if not _parquet_holds(column)}
    store.write_table(path, pa.Table.from_pandas(table.assign(**changed)))
    return read_snapshot(store, path)


def read_snapshot(store: Store, path: str) -> pd.DataFrame:
    with store.checking(path):
        return store.read_table(path).to_pandas()


def _parquet_holds(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        # Other categories would come back as plain numbers, and be modelled as such.
        return types.is_string_dtype(column.dtype.categories)
    try:
        pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        return False
    return True


def _as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.rename_categories(str)
    return column.astype(object).astype("str")
