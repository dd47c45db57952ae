"""Runs: a manifest, and small tables beside it."""

import json
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import groupby

from bootjack.errors import InputError
from bootjack.store.records import Manifest, RunManifest
from bootjack.store.store import DamagedError, Store
from bootjack.studies.commands import command_named

RUN_ID = r"\d{8}-\d{6}-[0-9a-f]{6}"


def new_run_id(created: datetime) -> str:
    return f"{created:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def run_path(run: str, name: str) -> str:
    return f"runs/{run}/{name}"


def run_ids(store: Store) -> list[str]:
    """Oldest first."""
    return [name for name in store.files.names("runs") if re.fullmatch(RUN_ID, name)]


def write_manifest(store: Store, manifest: Manifest) -> None:
    store.write_text(run_path(manifest.summary.run, "run.json"), manifest.model_dump_json(indent=1, fallback=repr))


def read_manifest(store: Store, run: str) -> Manifest:
    path = run_path(run, "run.json")
    with store.checking(path):
        record = json.loads(store.read_text(path))
        return command_named(record["summary"]["command"]).Manifest.model_validate(record)


def all_manifests(store: Store, runs: Iterable[str] | None = None) -> list[Manifest]:
    """Every readable run, or those named, newest first."""
    manifests = []
    for run in run_ids(store) if runs is None else runs:
        with suppress(DamagedError):
            manifests.append(read_manifest(store, run))
    return sorted(manifests, key=lambda manifest: manifest.created, reverse=True)


def find_run(store: Store, text: str) -> Manifest:
    """The run with this id, or this start or end of one; `latest` is the newest."""
    if text == "latest":
        # Ids start with their second, so only the newest second's runs need be read.
        for _, runs in groupby(reversed(run_ids(store)), key=lambda run: run.rpartition("-")[0]):
            if manifests := all_manifests(store, runs):
                return manifests[0]
    matches = [run for run in run_ids(store) if run.startswith(text) or run.endswith(text)]
    if not matches:
        raise InputError(f"There is no run {text!r} in {store.location}; `bootjack runs` lists them.")
    if len(matches) > 1:
        raise InputError(f"{text!r} matches {len(matches)} runs; give more of the id.")
    return read_manifest(store, matches[0])


def pinned_run(store: Store, attempt: str) -> str | None:
    """The run that this attempt of a scheduler's made before. Its retries must stay on that run's snapshot."""
    with store.checking(path := f"pins/{attempt}"), suppress(FileNotFoundError):
        return store.files.read(path).decode()
    return None


def pin_run(store: Store, attempt: str, run: str) -> None:
    store.write_text(f"pins/{attempt}", run)


def manifests_of(store: Store, manifest: Manifest) -> dict[str, RunManifest]:
    """By model."""
    runs = manifest.summary.member_runs()
    members = {
        model: manifest if run == manifest.summary.run else read_manifest(store, run) for model, run in runs.items()
    }
    return {model: member for model, member in members.items() if isinstance(member, RunManifest)}


def first_run(store: Store, manifest: Manifest) -> RunManifest:
    """That of its first model. They all have the same table."""
    return next(iter(manifests_of(store, manifest).values()))
