"""Stage 1: a new job from a study, or a stored one from its snapshot."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from bootjack.errors import InputError
from bootjack.pipeline.inputs import Inputs, read_source, study_inputs
from bootjack.pipeline.job import Job
from bootjack.store.records import RunManifest
from bootjack.store.runs import find_run
from bootjack.store.snapshots import read_snapshot
from bootjack.store.store import DamagedError, Store
from bootjack.studies.commands import command_named
from bootjack.studies.study import BaseStudy, build_study
from bootjack.studies.yaml_text import from_yaml


def load_study(study: BaseStudy, store: Store, *, write: bool = True) -> Job:
    """Its paths are anchored. With `write` off, the store is only read."""
    command = command_named(study.command)
    if study.data is None:
        return command.load_fitted(study, store)
    return command.load(read_source(study), store, store if write else Store(None))


def load_rerun(store: Store, run: str, **overrides: Any) -> Job:
    """If the run's model or a library has changed, this is a new run linked to it."""
    found, given = find_run(store, run).summary, {key: value for key, value in overrides.items() if value is not None}
    return command_named(found.commands[0]).reopen(store, found.run, given)


def held_manifest(store: Store, run: str) -> Any:
    """As it is now that no prune can take what it names."""
    store.hold()
    return find_run(store, run)


def stored_inputs(store: Store, earlier: RunManifest, overrides: dict[str, Any]) -> Inputs:
    if not earlier.rerunnable or earlier.params_yaml is None:
        raise InputError(
            f"Run {earlier.summary.run} was made from Python objects; repeat that call with the same store, "
            "and it fits only what is missing."
        )
    changes = overrides | {"params": from_yaml(earlier.params_yaml), "refresh": False, "refit": True}
    study = build_study(type(earlier.study), earlier.study.model_dump() | changes)
    inputs = study_inputs(study, stored_table(store, str(earlier.snapshot), study), earlier.summary.features)
    return replace(inputs, lines=earlier.lines)


def stored_table(store: Store, snapshot: str, study: BaseStudy) -> pd.DataFrame:
    with suppress(DamagedError):
        return read_snapshot(store, snapshot)
    # A snapshot is named by its content, so loading the source restores it only if that has not changed.
    with suppress(InputError):
        load_study(study, store)
    return read_snapshot(store, snapshot)
