"""Stage 1 of a rerun: a stored run, on its own snapshot."""

from contextlib import suppress
from typing import Any

import pandas as pd

from bootjack.errors import InputError
from bootjack.records import ComparisonManifest, Manifest
from bootjack.stages.compare import Job, plan_comparison
from bootjack.stages.inputs import study_inputs
from bootjack.stages.load import load_study
from bootjack.stages.load_prediction import plan_prediction
from bootjack.stages.nightly import take_turn
from bootjack.stages.plan import plan_evaluation, resume
from bootjack.stages.run import Run
from bootjack.store.history import read_history
from bootjack.store.runs import find_run
from bootjack.store.snapshots import read_snapshot
from bootjack.store.store import DamagedError, Store
from bootjack.study import PredictionStudy, Study, build_study
from bootjack.yaml_text import from_yaml


def load_rerun(store: Store, run: str, **overrides: Any) -> Job:
    """If the run's model or a library has changed, this is a new run linked to it."""
    found = find_run(store, run).summary
    if found.night is not None:
        take_turn(store, found.night.study)
    store.hold()
    earlier = find_run(store, found.run)  # it may have moved on, or been pruned, during the wait
    given = {name: value for name, value in overrides.items() if value is not None}
    job: Job
    if isinstance(earlier, ComparisonManifest):
        manifests = {label: find_run(store, own) for label, own in earlier.summary.runs.items()}
        runs = {label: _reopened(store, own, given) for label, own in manifests.items() if isinstance(own, Manifest)}
        job = plan_comparison(runs, earlier)
    else:
        job = _reopened(store, earlier, given)
    job.manifest.summary.night = night = earlier.summary.night
    # A night that has its verdict keeps it. Any other run made for it since is just a run.
    for row in [] if night is None else read_history(store, night.study):
        if night is not None and row["night"] == night.id and row["status"] == "complete" and row["run"] != job.id:
            job.manifest.summary.night = None
    return job


def _reopened(store: Store, earlier: Manifest, given: dict[str, Any]) -> Run:
    if not earlier.rerunnable or earlier.snapshot is None or earlier.params_yaml is None:
        raise InputError(
            f"Run {earlier.summary.run} was made from Python objects; repeat that call with the same store, "
            "and it fits only what is missing."
        )
    changes = {**given, "params": from_yaml(earlier.params_yaml), "refresh": False, "refit": True}
    study = build_study(type(earlier.study), earlier.study.model_dump() | changes)
    inputs = study_inputs(study, _snapshot(store, earlier.snapshot, study), earlier.summary.features)
    if earlier.new_snapshot is None:
        run = plan_evaluation(inputs, store, earlier.snapshot)
    else:
        new = _snapshot(store, earlier.new_snapshot, study)
        run = plan_prediction(inputs, new, store, earlier.snapshot, earlier.new_snapshot)
    run.isolate = not earlier.summary.fits.planned  # it never reached its end, and a fit may be why
    return resume(run, earlier)


def _snapshot(store: Store, path: str, study: Study | PredictionStudy) -> pd.DataFrame:
    with suppress(DamagedError):
        return read_snapshot(store, path)
    # A snapshot is named by its content, so loading the source restores it only if that has not changed.
    with suppress(InputError):
        load_study(study, store)
    return read_snapshot(store, path)
