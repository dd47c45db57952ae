"""Freeing the space of old runs."""

import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from bootjack.store.checksum import has_checksum
from bootjack.store.files import FolderFiles
from bootjack.store.fits import GENERATION
from bootjack.store.history import read_nights, references_in
from bootjack.store.leases import PRUNE
from bootjack.store.local import DRAFT
from bootjack.store.records import Manifest, RunManifest
from bootjack.store.runs import RUN_ID, read_manifest, run_ids, run_path
from bootjack.store.store import DamagedError, Store

_FOLDERS = ("runs", "fits", "snapshots", "resamples", "answers")  # earlier releases wrote the last
_DIGEST, _TABLES = "[0-9a-f]{32}", "fits|scores|metrics|influence|outcomes|over_time|differences|predictions|search"
# The names that we give files. The group is the file or folder that is kept or deleted whole.
_NAMES = re.compile(
    rf"(runs/{RUN_ID})/(?:run\.json|report\.html|study\.yaml|(?:{_TABLES})\.parquet|{DRAFT})"
    rf"|(fits/{_DIGEST}/{GENERATION})/(?:[\w-]+-(?:{_DIGEST}|apparent)\.parquet|{DRAFT})"
    rf"|((?:snapshots|resamples)/(?:{_DIGEST}\.parquet|{DRAFT})|answers/{_DIGEST}\.json)"
)
Manifests = dict[str, Manifest]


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
        sizes = {path: size for folder in _FOLDERS for path, size in store.files.sizes(folder).items()}
        manifests = _manifests(store, sizes)
        old = _expired(store, manifests, days, study) - running - set(spared)
        # A comparison and its models' runs stay or go together.
        old |= _members(manifests, old) - running
        old -= _members(manifests, set(manifests) - old)
        kept = [manifest for run, manifest in manifests.items() if run not in old]
        is_needed = _needs(kept, sizes, bool(running))
        made = {path for manifest in manifests.values() for path in _artefacts(manifest)}
        doomed = {
            path: unit
            for path in sizes
            if (unit := _unit_of(path)) and not is_needed(unit) and (unit in made or _looks_ours(store, path))
        }
        if not dry_run:
            # Runs go first and their manifests last, so that the next prune can finish an interrupted one.
            for path in sorted(doomed, key=lambda path: (not path.startswith("runs/"), path.endswith("/run.json"))):
                store.files.delete(path)
            for folder in set(doomed.values()) - set(doomed):
                store.files.delete_if_empty(folder)
        freed = sum(sizes[path] for path in doomed)
        return Pruned(removed=sorted(old & set(manifests)), kept=len(kept), bytes_freed=freed, dry_run=dry_run)
    finally:
        store.leases.drop(PRUNE)


def _manifests(store: Store, sizes: dict[str, int]) -> Manifests:
    manifests = {}
    for run in run_ids(store):
        if (path := run_path(run, "run.json")) in sizes:
            try:
                manifests[run] = read_manifest(store, run)
            except DamagedError as error:
                keys = _json_keys(store, path)
                if keys is None or "summary" in keys:  # otherwise another program wrote it
                    raise DamagedError(
                        f"Nothing was pruned: {store.location}/{path} is damaged or not bootjack's, "
                        "so what it needs is unknown; restore it, or move its folder out of the store."
                    ) from error
    return manifests


def _looks_ours(store: Store, path: str) -> bool:
    """For a file that no run names. The store may share its folder, and other programs name files by digests too."""
    folder = path.partition("/")[0]
    if folder == "fits" or path.endswith(".tmp"):
        return True
    if folder == "answers":
        return _json_keys(store, path) == {"run", "state"}
    if folder != "runs":
        with suppress(DamagedError), store.parquet_reader(path) as reader:
            return has_checksum(reader.schema_arrow) or reader.schema_arrow.names[:2] == ["resample", "fingerprint"]
    return False


def _json_keys(store: Store, path: str) -> set[str] | None:
    """None if the file is not JSON."""
    text = store.files.read(path)
    with suppress(ValueError):
        return set(value) if isinstance(value := json.loads(text), dict) else set()
    return None


def _members(manifests: Manifests, runs: set[str]) -> set[str]:
    found = [manifests[run] for run in runs if run in manifests]
    return {member for m in found for member in m.summary.member_runs().values() if member != m.summary.run}


def _expired(store: Store, manifests: Manifests, days: float | None, only: str | None) -> set[str]:
    now = datetime.now(UTC)
    old = {run for run, m in manifests.items() if days is not None and now - m.created > timedelta(days)}
    for study in store.files.names("history"):
        history = read_nights(store, study)
        nights = [night["run"] for night in history]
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
    found = _NAMES.fullmatch(path)
    return next(filter(None, found.groups())) if found else None


def _needs(kept: list[Manifest], sizes: dict[str, int], busy: bool) -> Callable[[str], bool]:
    needed = {path for manifest in kept for path in _artefacts(manifest)}
    # Were the newest generation to go, later runs would fall back on fits that --refresh had replaced.
    newest = {
        path.split("/")[1]: _unit_of(path) for path in sorted(sizes) if path.startswith("fits/") and _unit_of(path)
    }
    needed |= {str(newest.get(path.split("/")[1])) for path in needed if path.startswith("fits/")}
    # A running job may yet draw more resamples, or be halfway through writing a file.
    return lambda unit: unit in needed or (busy and (unit.startswith("resamples/") or unit.endswith(".tmp")))


def _artefacts(manifest: Manifest) -> Iterator[str]:
    yield f"runs/{manifest.summary.run}"
    if isinstance(manifest, RunManifest):
        yield from filter(
            None, [manifest.snapshot, manifest.new_snapshot, manifest.lines, manifest.resamples, manifest.fits]
        )
