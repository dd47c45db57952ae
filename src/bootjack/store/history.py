"""A study's history: one Parquet file for each night, with a row for each model and metric."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import pyarrow as pa

from bootjack.options import set_reference
from bootjack.store.records import Manifest, Summary
from bootjack.store.runs import RUN_ID, all_manifests, manifests_of, read_manifest, run_ids
from bootjack.store.store import DamagedError, Store

_SCHEMA = pa.schema(
    {
        "started": pa.timestamp("us", "UTC"),
        **dict.fromkeys(["night", "run", "status", "verdict", "reference", "changes"], pa.string()),
        "rows": pa.int64(),
        **dict.fromkeys(["model", "metric", "metric_verdict"], pa.string()),
        **dict.fromkeys(["estimate", "lower", "upper", "reference_estimate", "noise", "floor"], pa.float64()),
        "past_floor": pa.bool_(),
        **dict.fromkeys(["drift", "alarm"], pa.string()),  # older files lack these
    }
)
_MOST_UNINDEXED = 10
Row = dict[str, Any]


class LostReferenceError(DamagedError):
    def __str__(self) -> str:
        return f"The reference run {self.args[0]} has a missing or damaged file; start anew with {set_reference()}."


def write_night(store: Store, summary: Summary) -> pa.Table:
    """A retry has the same night, and so replaces its rows."""
    night = summary.night
    assert night is not None
    shared = night.model_dump(include={"started", "verdict", "reference"})
    shared |= {"night": night.id, "run": summary.run, "changes": "; ".join(night.changes), "rows": summary.rows}
    shared["status"] = "incomplete" if night.reference is None else "complete"
    shared["drift"] = "; ".join(drift.message for drift in night.drift) or None
    shared["alarm"] = " ".join(summary.alarms()) or None
    table = pa.Table.from_pylist([shared | check.model_dump() for check in night.checks], _SCHEMA)
    store.write_table(f"history/{night.study}/{night.id}.parquet", table)
    if night.verdict == "first":
        store.write_text(f"references/{night.study}.run", summary.run)  # to tell a study that lost it from a new one
    return table


def read_history(store: Store, study: str) -> list[Row]:
    """Oldest first."""
    indexed, others = _read(store, study)
    return sorted(indexed + others, key=lambda row: row["started"])


def index_history(store: Store, study: str) -> None:
    """Copies the finished nights, which never change, to one file, so that a night need not open them all."""
    indexed, others = _read(store, study)
    if len(nights_of(finished := [row for row in others if row["status"] == "complete"])) >= _MOST_UNINDEXED:
        store.write_table(f"indexes/{study}.parquet", pa.Table.from_pylist(indexed + finished, _SCHEMA))


def _read(store: Store, study: str) -> tuple[list[Row], list[Row]]:
    """The rows that came from the index, and the others. The folder says which nights there are."""
    names = [name for name in store.files.names(f"history/{study}") if re.fullmatch(rf"{RUN_ID}\.parquet", name)]
    nights, indexed = {name.removesuffix(".parquet") for name in names}, []
    with suppress(DamagedError):
        indexed = [row for row in store.read_table(f"indexes/{study}.parquet").to_pylist() if row["night"] in nights]
    others = sorted(nights - {row["night"] for row in indexed})
    return indexed, [row for night in others for row in _night(store, study, f"{night}.parquet").to_pylist()]


def nights_of(history: list[Row]) -> list[Row]:
    """One row for each night."""
    return list({row["night"]: row for row in history}.values())


def references_in(history: list[Row]) -> list[Row]:
    return [night for night in nights_of(history) if night["verdict"] == "first"]


def read_reference(store: Store, study: str, before: datetime) -> Manifest | None:
    """The reference of a night that starts at `before`. None only if nothing in the store says that there was one."""
    nights = nights_of(read_history(store, study))
    listed = {night["run"]: night["started"] for night in references_in(nights)}
    run = next((run for run, started in reversed(listed.items()) if started < before), None)
    # A night that is missing from the history may still have its run.
    # Older ones need not be read: a later night would name their reference.
    since = "" if run is None else nights[-1]["night"].rpartition("-")[0]
    unlisted = all_manifests(store, {own for own in run_ids(store) if own >= since} - {row["run"] for row in nights})
    nights += [
        night.model_dump(include={"started", "reference"})
        for night in (manifest.summary.night for manifest in unlisted)
        if night and night.study == study and not any(row["night"] == night.id for row in nights)
    ]
    named = [night["reference"] for night in nights if run is None or night["started"] > listed[run]]
    with suppress(DamagedError):
        named.append(store.read_text(f"references/{study}.run"))
    for other in named:
        if other and other not in listed:
            raise LostReferenceError(other)
    if run is None:
        return None
    try:
        manifests_of(store, reference := read_manifest(store, run))
    except DamagedError as error:
        raise LostReferenceError(run) from error
    return reference


def _night(store: Store, study: str, name: str) -> pa.Table:
    path = f"history/{study}/{name}"
    try:
        return store.read_table(path)
    except DamagedError as error:
        for manifest in all_manifests(store):
            if manifest.summary.night is not None and f"{manifest.summary.night.id}.parquet" == name:
                return write_night(store, manifest.summary)
        raise DamagedError(
            f"{store.location}/{path} is damaged, and its run is gone; delete the file, "
            f"and use {set_reference()} if that night was the reference."
        ) from error
