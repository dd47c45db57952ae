"""A run's ledger: what became of each resample."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from bootjack.store.records import Summary
from bootjack.store.runs import run_path
from bootjack.store.store import Store

_SCHEMA = pa.schema(
    {
        "resample": pa.int32(),
        "seed": pa.int64(),
        "file": pa.string(),
        "status": pa.string(),
        "fits": pa.int32(),
        "seconds": pa.float64(),
        "error": pa.string(),
        "traceback": pa.string(),
    }
)


@dataclass(frozen=True)
class Entry:
    resample: int
    seed: int
    file: str
    status: Literal["waiting", "skipped", "refused", "cached", "fitted", "failed"]
    fits: int = 1  # more for a block of trees
    seconds: float | None = None
    error: str | None = None
    traceback: str | None = None

    @property
    def finished(self) -> bool:
        return self.status in ("cached", "fitted")


def write_ledger(store: Store, run: str, entries: Sequence[Entry], name: str = "fits") -> None:
    store.write_table(run_path(run, f"{name}.parquet"), pa.Table.from_pylist([vars(e) for e in entries], _SCHEMA))


def read_ledger(store: Store, run: str) -> list[Entry]:
    return [Entry(**row) for row in store.read_table(run_path(run, "fits.parquet")).to_pylist()]


def finished_resamples(store: Store, summary: Summary) -> list[Entry]:
    """Of an evaluation. A fit on all the rows is not one."""
    return [entry for entry in read_ledger(store, summary.run)[: summary.test_sets] if entry.finished]
