"""Freeing the space of old runs."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from bootjack.records import ComparisonManifest, Manifest
from bootjack.store.files import FolderFiles
from bootjack.store.history import nights_of, read_history, references_in
from bootjack.store.leases import PRUNE
from bootjack.store.runs import AnyManifest, read_manifest, run_path
from bootjack.store.store import DamagedError, Store

_UNITS = re.compile(
    r"runs/\d{8}-\d{6}-[0-9a-f]{6}(?=/)|fits/[0-9a-f]{32}/\d{6}(-[0-9a-f]{8})?(?=/)"
    r"|answers/[0-9a-f]{32}\.json$|(snapshots|resamples)/([0-9a-f]{32}\.parquet|\.[0-9a-f]{16}\.tmp)$"
)
Manifests = dict[str, AnyManifest]


class Pruned(BaseModel):
    removed: list[str] = []
    kept: int = 0
    bytes_freed: int = 0
    dry_run: bool = False


def prune(
    store: Store, days: float | None, study: str | None = None, *, spared: Sequence[str] = (), dry_run: bool = False
) -> Pruned:
    """Removes runs older than `days`, and the nights past their study's `keep`. Given `study`, only its nights."""
    if not isinstance(store.files, FolderFiles) or not store.exists:
        return Pruned(dry_run=dry_run)
    store.leases.take_turn(PRUNE)  # new jobs now wait
    try:
        while (running := store.leases.running()) is None:
            time.sleep(0.2)
        sizes = store.files.sizes()
        manifests = _manifests(store, sizes)
        old = _expired(store, manifests, days, study) - running - set(spared)
        # A comparison and its models' runs stay or go together.
        old |= _members(manifests, old) - running
        old -= _members(manifests, set(manifests) - old)
        kept = [manifest for run, manifest in manifests.items() if run not in old]
        is_needed = _needs(kept, sizes, bool(running))
        doomed: dict[str, int] = {}
        # Runs go first, so that an interrupted prune leaves none that lacks its artefacts.
        for path in sorted(sizes, key=lambda path: not path.startswith("runs/")):
            if (unit := _unit_of(path)) is not None and not is_needed(unit):
                doomed[unit] = doomed.get(unit, 0) + sizes[path]
        for unit in [] if dry_run else doomed:
            store.files.delete(unit, is_folder=unit not in sizes)
        return Pruned(
            removed=sorted(old & set(manifests)), kept=len(kept), bytes_freed=sum(doomed.values()), dry_run=dry_run
        )
    finally:
        store.leases.drop(PRUNE)


def _manifests(store: Store, sizes: dict[str, int]) -> Manifests:
    manifests = {}
    for run in store.files.names("runs"):
        if (path := run_path(run, "run.json")) in sizes and _unit_of(path):
            try:
                manifests[run] = read_manifest(store, run)
            except DamagedError as error:
                folder = f"{store.location}/runs/{run}"
                raise DamagedError(
                    f"Cannot tell what {folder} needs, as its run.json is damaged; delete it."
                ) from error
    return manifests


def _members(manifests: Manifests, runs: set[str]) -> set[str]:
    found = [manifests[run] for run in runs if run in manifests]
    return {member for m in found if isinstance(m, ComparisonManifest) for member in m.summary.runs.values()}


def _expired(store: Store, manifests: Manifests, days: float | None, only: str | None) -> set[str]:
    now = datetime.now(UTC)
    old = {run for run, m in manifests.items() if days is not None and now - m.created > timedelta(days)}
    for study in store.files.names("history"):
        history = read_history(store, study)
        nights = [night["run"] for night in nights_of(history)]
        own = {
            run: m.summary.night for run, m in manifests.items() if m.summary.night and m.summary.night.study == study
        }
        keep = own[nights[-1]].rules.keep if nights and nights[-1] in own else None
        if keep is not None and only in (None, study):
            old |= set(own)
        old -= {*nights[-(keep or 1) :], *(night["run"] for night in references_in(history))}
    # By their own word too, in case their history is lost.
    return old - {run for run, m in manifests.items() if m.summary.night and m.summary.night.verdict == "first"}


def _unit_of(path: str) -> str | None:
    """The file or folder that is kept or deleted whole. None for what is never deleted, or is not ours."""
    found = _UNITS.match(path)
    return found[0] if found else None


def _needs(kept: list[AnyManifest], sizes: dict[str, int], busy: bool) -> Callable[[str], bool]:
    needed = {path for manifest in kept for path in _artefacts(manifest)}
    # Were the newest generation to go, later runs would fall back on fits that --refresh had replaced.
    newest = {
        path.split("/")[1]: _unit_of(path) for path in sorted(sizes) if path.startswith("fits/") and _unit_of(path)
    }
    needed |= {str(newest.get(path.split("/")[1])) for path in needed if path.startswith("fits/")}
    # A running job may yet draw more resamples, or be halfway through writing a file.
    return lambda unit: unit in needed or (busy and (unit.startswith("resamples/") or unit.endswith(".tmp")))


def _artefacts(manifest: AnyManifest) -> Iterator[str]:
    yield f"runs/{manifest.summary.run}"
    if isinstance(manifest, Manifest):
        yield from filter(None, [manifest.snapshot, manifest.new_snapshot, manifest.resamples, manifest.fits])
