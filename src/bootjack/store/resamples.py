"""Drawn resamples: one Parquet row each, in row groups small enough to read one at a time."""

import threading
from collections.abc import Iterable
from itertools import accumulate, chain
from typing import Self

import numpy as np
import pyarrow as pa

from bootjack.resampling.resample import Resample, Split
from bootjack.store.store import Store

_SCHEMA = pa.schema(
    {
        "resample": pa.int32(),
        "fingerprint": pa.string(),
        "held_out": pa.list_(pa.int32()),
        "repeated": pa.list_(pa.int32()),
        "unused": pa.list_(pa.int32()),
    }
)
_POSITIONS_PER_GROUP = 1 << 20


def write_resamples(store: Store, path: str, resamples: Iterable[Resample]) -> None:
    first = next(rest := iter(resamples))
    schema = _SCHEMA.append(pa.field("order", pa.list_(pa.int32()))) if isinstance(first, Split) else _SCHEMA
    encoding = {f"{name}.list.element": "DELTA_BINARY_PACKED" for name in schema.names[2:]}
    with store.parquet_writer(path, schema, use_dictionary=False, column_encoding=encoding) as writer:
        waiting, positions = [], 0
        for k, resample in enumerate(chain([first], rest)):
            lists = {name: getattr(resample, name) for name in schema.names[2:]}
            waiting.append({"resample": k, "fingerprint": resample.fingerprint(), **lists})
            positions += sum(map(len, lists.values()))
            if positions >= _POSITIONS_PER_GROUP:
                writer.write_table(pa.Table.from_pylist(waiting, schema))
                waiting, positions = [], 0
        if waiting:
            writer.write_table(pa.Table.from_pylist(waiting, schema))


class StoredResamples:
    def __init__(self, store: Store, path: str, rows: int) -> None:
        self._store, self._path, self._rows = store, path, rows
        self._lock = threading.Lock()
        self._loaded: tuple[int, pa.Table] | None = None
        self.fingerprints: list[str] = []
        self.testable: list[int] = []  # the resamples that hold some row out
        with store.parquet_reader(path) as reader:
            sizes = (reader.metadata.row_group(group).num_rows for group in range(reader.num_row_groups))
            self._starts = [0, *accumulate(sizes)]

    def surveyed(self) -> Self:
        """Fills in `fingerprints` and `testable`. That reads the whole file, so damage is found before any fit."""
        with self._store.parquet_reader(self._path) as reader:
            for group, start in enumerate(self._starts[:-1]):
                table = reader.read_row_group(group)
                self.fingerprints += table["fingerprint"].to_pylist()
                self.testable += [start + i for i, held_out in enumerate(table["held_out"]) if len(held_out)]
        return self

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, k: int) -> Resample:
        if not 0 <= k < len(self):
            raise IndexError(f"There is no resample {k}; they run from 0 to {len(self) - 1}.")
        group = int(np.searchsorted(self._starts, k, side="right")) - 1
        with self._lock:
            if self._loaded is None or self._loaded[0] != group:
                with self._store.parquet_reader(self._path) as reader:
                    self._loaded = group, reader.read_row_group(group, use_threads=False)
            table = self._loaded[1]
        at = k - self._starts[group]
        lists = {name: table[name][at].values.to_numpy() for name in table.column_names[2:]}
        return (Split if "order" in lists else Resample)(self._rows, **lists)
