"""The commands that only read a stored run. What fits or draws is imported only if it is needed."""

from pathlib import Path

from bootjack.anchoring import check_report_file
from bootjack.locations import absolute, store_location
from bootjack.records import Summary
from bootjack.store.runs import AnyManifest, find_run, manifests_of
from bootjack.store.store import Store
lazy from bootjack.stages.report import add_subgroups, write_report
lazy from bootjack.stages.subgroups import scorable


def opened_run(run: str, location: str | None, by: str | None) -> tuple[Store, AnyManifest]:
    store = Store(store_location(location))
    manifest = find_run(store, run)
    if by is not None:
        members = manifests_of(store, manifest).items()
        scored = {model: own for model, own in members if own.summary.is_scored or own.summary.command == "predict"}
        add_subgroups(manifest, {model: scorable(store, own) for model, own in scored.items()}, by)
    return store, manifest


def reported(run: str, location: str | None, by: str | None = None, file: str | None = None) -> Summary:

    if file is not None:
        check_report_file(file)
    store, manifest = opened_run(run, location, by)
    manifest.summary.report = write_report(store, manifest, file and absolute(file, Path.cwd()))
    return manifest.summary
