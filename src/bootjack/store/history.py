"""A study's history: one Parquet file for each night, with a row for each model and metric."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import pyarrow as pa
lazy import pyarrow.compute as pc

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
_OF_NIGHT = ["started", "night", "run", "status", "verdict", "reference"]
_NIGHT_FILE, _MOST_UNINDEXED = re.compile(rf"{RUN_ID}\.parquet"), 10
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
    return _oldest_first(store, study).to_pylist()


def read_nights(store: Store, study: str) -> list[Row]:
    """One short row for each night, oldest first. Every night reads this, so it must stay quick as they mount up."""
    table = _oldest_first(store, study).select(_OF_NIGHT)
    return table.take(pc.index_in(table["night"].unique(), table["night"])).to_pylist()


def index_history(store: Store, study: str) -> None:
    """Copies the finished nights, which never change, to one file, so that a night need not open them all."""
    indexed, others = _read(store, study)
    if len(finished := [own for own in others if "complete" in own["status"].to_pylist()]) >= _MOST_UNINDEXED:
        store.write_table(f"indexes/{study}.parquet", _joined(indexed, finished))


def _oldest_first(store: Store, study: str) -> pa.Table:
    return _joined(*_read(store, study)).sort_by("started")


def _joined(indexed: pa.Table, others: list[pa.Table]) -> pa.Table:
    return pa.concat_tables([indexed, *others], promote_options="default")


def _read(store: Store, study: str) -> tuple[pa.Table, list[pa.Table]]:
    """The rows that came from the index, and each other night's. The folder says which nights there are."""
    names = filter(_NIGHT_FILE.fullmatch, store.files.names(f"history/{study}"))
    nights, indexed = {name.removesuffix(".parquet") for name in names}, _SCHEMA.empty_table()
    with suppress(DamagedError):
        indexed = store.read_table(f"indexes/{study}.parquet")
    indexed = indexed.filter(pc.is_in(indexed["night"], pa.array(nights, pa.string())))
    others = sorted(nights - {*indexed["night"].unique().to_pylist()})
    return indexed, [_night(store, study, f"{night}.parquet") for night in others]


def nights_of(history: list[Row]) -> list[Row]:
    """One row for each night."""
    return list({row["night"]: row for row in history}.values())


def references_in(nights: list[Row]) -> list[Row]:
    return [night for night in nights if night["verdict"] == "first"]


def read_reference(store: Store, study: str, before: datetime, nights: list[Row]) -> Manifest | None:
    """The reference of a night that starts at `before`. None only if nothing in the store says that there was one."""
    listed = {night["run"]: night["started"] for night in references_in(nights)}
    run = next((run for run, started in reversed(listed.items()) if started < before), None)
    # A night that is missing from the history may still have its run.
    # Older ones need not be read: a later night would name their reference.
    since = "" if run is None else nights[-1]["night"].rpartition("-")[0]
    unlisted = all_manifests(store, {own for own in run_ids(store) if own >= since} - {row["run"] for row in nights})
    nights = nights + [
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
