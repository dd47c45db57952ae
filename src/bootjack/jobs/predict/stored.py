"""Members' predictions: one Parquet file for each block, in row groups that can be read side by side."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from bootjack.ensembles.packing import Packed
from bootjack.jobs.predict.blocks import MemberPredictions
from bootjack.store.store import Store

_ROWS_PER_GROUP, _BYTES_PER_CELL = 4096, 1 << 24


class StoredBlocks:
    """The first row group holds training rows, and the others the new rows."""

    def __init__(self, store: Store, folder: str, outputs: int) -> None:
        self._store, self._folder, self._outputs = store, folder, outputs

    def write(self, name: str, block: MemberPredictions) -> None:
        if (kept := block.kept) is not None:
            pieces = [kept.content[at : at + _BYTES_PER_CELL] for at in range(0, len(kept.content), _BYTES_PER_CELL)]
            table = pa.table({"content": pa.array(pieces, pa.large_binary())}, metadata={"suffix": kept.suffix})
            self._store.write_table(
                f"{self._folder}/members-{name}", table, write_batch_size=1, use_dictionary=False, compression="none"
            )
        members, rows, outputs = block.values.shape
        training = len(block.training_rows)
        columns = {
            "is_new": np.arange(rows) >= training,
            "row": np.append(block.training_rows, np.arange(rows - training)).astype(np.int32),
            **{f"member_{b}_{k}": block.values[b, :, k] for b in range(members) for k in range(outputs)},
        }
        table = pa.table(columns, metadata={"bootjack": json.dumps({"name": name, "remarks": block.remarks})})
        with self._store.parquet_writer(f"{self._folder}/{name}", table.schema, write_statistics=False) as writer:
            writer.write_table(table[:training])
            if rows > training:
                writer.write_table(table[training:], row_group_size=_ROWS_PER_GROUP)

    def check(self, name: str) -> None:
        with self._store.parquet_reader(f"{self._folder}/{name}") as reader:
            if json.loads(reader.schema_arrow.metadata[b"bootjack"])["name"] != name:
                raise ValueError("the file is not the block that its name promises")
            for group in range(reader.num_row_groups):
                reader.read_row_group(group, use_threads=False)

    def members(self, name: str) -> Packed:
        """Only a run that saves its ensemble keeps them."""
        table = self._store.read_table(f"{self._folder}/members-{name}")
        return Packed(table.schema.metadata[b"suffix"].decode(), b"".join(table["content"].to_pylist()))

    def training_rows(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The rows, and the members' predictions of them."""
        with self._store.parquet_reader(f"{self._folder}/{name}") as reader:
            table = reader.read_row_group(0, use_threads=False)
        return table["row"].to_numpy(), self._values(table)

    def remarks(self, name: str) -> dict[str, list[str]]:
        with self._store.parquet_reader(f"{self._folder}/{name}") as reader:
            return json.loads(reader.schema_arrow.metadata[b"bootjack"])["remarks"]

    def new_rows(self, names: Sequence[str]) -> Iterator[np.ndarray]:
        """(members, rows, outputs) for each run of new rows, with the members of all the named blocks."""
        footers = {}
        for name in names:
            with self._store.parquet_reader(f"{self._folder}/{name}") as reader:
                footers[name] = reader.metadata
        for group in range(1, footers[names[0]].num_row_groups):
            parts = []
            for name, footer in footers.items():
                with self._store.parquet_reader(f"{self._folder}/{name}", footer) as reader:
                    parts.append(self._values(reader.read_row_group(group, use_threads=False)))
            yield np.concatenate(parts)

    def _values(self, table: pa.Table) -> np.ndarray:
        values = np.array([column.to_numpy() for column in table.columns[2:]])
        return values.reshape(-1, self._outputs, len(table)).swapaxes(1, 2)
