"""A study's history: one Parquet file for each night, with a row for each model and metric."""

from typing import Any

import pyarrow as pa

from bootjack.records import Summary
from bootjack.store.runs import all_manifests
from bootjack.store.store import DamagedError, Store

_SCHEMA = pa.schema(
    {
        "started": pa.timestamp("us", "UTC"),
        **dict.fromkeys(["night", "run", "status", "verdict", "reference", "changes"], pa.string()),
        "rows": pa.int64(),
        **dict.fromkeys(["model", "metric", "metric_verdict"], pa.string()),
        **dict.fromkeys(["estimate", "lower", "upper", "reference_estimate", "noise", "floor"], pa.float64()),
        "past_floor": pa.bool_(),
    }
)
Row = dict[str, Any]


def write_night(store: Store, summary: Summary) -> pa.Table:
    """A retry has the same night, and so replaces its rows."""
    night = summary.night
    assert night is not None
    shared = night.model_dump(include={"started", "verdict", "reference"})
    shared |= {"night": night.id, "run": summary.run, "changes": "; ".join(night.changes), "rows": summary.rows}
    shared["status"] = "incomplete" if night.reference is None else "complete"
    table = pa.Table.from_pylist([shared | check.model_dump() for check in night.checks], _SCHEMA)
    store.write_table(f"history/{night.study}/{night.id}.parquet", table)
    return table


def read_history(store: Store, study: str) -> list[Row]:
    """Oldest first."""
    rows = [row for name in store.files.names(f"history/{study}") for row in _night(store, study, name).to_pylist()]
    return sorted(rows, key=lambda row: row["started"])


def nights_of(history: list[Row]) -> list[Row]:
    """One row for each night."""
    return list({row["night"]: row for row in history}.values())


def references_in(history: list[Row]) -> list[Row]:
    return [night for night in nights_of(history) if night["verdict"] == "first"]


def _night(store: Store, study: str, name: str) -> pa.Table:
    path = f"history/{study}/{name}"
    try:
        return store.read_table(path)
    except DamagedError as error:
        for manifest in all_manifests(store):
            if manifest.summary.night is not None and f"{manifest.summary.night.id}.parquet" == name:
                return write_night(store, manifest.summary)
        raise DamagedError(f"{store.location}/{path} is damaged, and its run is gone; delete the file.") from error
