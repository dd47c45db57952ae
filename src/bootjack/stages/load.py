"""Stage 1: get the data, keep a snapshot, and check all that can be checked before a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bootjack.errors import InputError
from bootjack.records import ComparisonManifest, Manifest
from bootjack.stages.compare import Comparison, plan_comparison
from bootjack.stages.inputs import checked_inputs, given_model, read_study, study_inputs
from bootjack.stages.load_prediction import load_prediction, plan_prediction
from bootjack.stages.metric_choice import Wanted, find_metrics
from bootjack.stages.plan import plan_evaluation, resume
from bootjack.stages.run import Run
from bootjack.store.runs import find_run
from bootjack.store.snapshots import keep_snapshot, read_snapshot
from bootjack.store.store import Store
from bootjack.study import AnyStudy, ComparisonStudy, PredictionStudy, Study, build_study
from bootjack.tables.dataset import as_features, fingerprint
from bootjack.yaml_text import from_yaml


def load_study(study: AnyStudy, store: Store, *, write: bool = True) -> Run | Comparison:
    """A new run of a study whose paths are anchored. With `write` off, the store is only read."""
    if isinstance(study, PredictionStudy):
        return load_prediction(study, store, write=write)
    resolved, table, notes = read_study(study)
    snapshot, table = keep_snapshot(store if write else Store(None), fingerprint(table), table)

    def run_of(single: Study) -> Run:
        inputs = study_inputs(single, table)
        return plan_evaluation(replace(inputs, notes=notes + inputs.notes), store, snapshot)

    if isinstance(resolved, Study):
        return run_of(resolved)
    assert isinstance(resolved, ComparisonStudy)
    runs: dict[str, Run] = {}
    for label, single in resolved.evaluations().items():
        runs[label] = run_of(with_task_of(runs, single))
    return plan_comparison(runs)


def with_task_of(runs: Mapping[str, Run], study: Study) -> Study:
    """The first model of a comparison settles whether the target is a class or a number."""
    return next((study.model_copy(update={"task": run.study.task}) for run in runs.values()), study)


def load_objects(
    study: Study, store: Store, source: Any, X: Any, y: Any, roles: Mapping[str, Any], wanted: Sequence[Wanted]
) -> Run:
    """A new run of Python objects. `roles` has the rows' group, weight and time. No column of X is screened out."""
    X, model = as_features(X), given_model(source, study)
    if model is None and isinstance(X, np.ndarray) and X.ndim == 2:
        X = pd.DataFrame(X, copy=False).add_prefix("x")  # as a rerun will read it from the snapshot
    inputs = checked_inputs(study, X, y, roles, model, find_metrics(wanted, study.python_path))
    run = plan_evaluation(inputs, store, snapshot=None)
    if store.location is not None:
        table = inputs.dataset.as_table(str(study.target), study.roles())
        run.manifest.snapshot, _ = keep_snapshot(store, fingerprint(table), table)
        by_name = all(isinstance(item, str) for item in [source, *wanted])
        run.manifest.rerunnable = by_name and inputs.dataset.is_table
    return run


def load_rerun(store: Store, run: str, **overrides: Any) -> Run | Comparison:
    """A stored run, on its own snapshot. If its model or a library has changed, a new run linked to it."""
    earlier = find_run(store, run)
    given = {name: value for name, value in overrides.items() if value is not None}
    if not isinstance(earlier, ComparisonManifest):
        return _reopened(store, earlier, given)
    manifests = {label: find_run(store, own) for label, own in earlier.summary.runs.items()}
    runs = {label: _reopened(store, own, given) for label, own in manifests.items() if isinstance(own, Manifest)}
    return plan_comparison(runs, earlier)


def _reopened(store: Store, earlier: Manifest, given: dict[str, Any]) -> Run:
    if not earlier.rerunnable or earlier.snapshot is None or earlier.params_yaml is None:
        raise InputError(
            f"Run {earlier.summary.run} was made from Python objects; repeat that call with the same store, "
            "and it fits only what is missing."
        )
    changes = {**given, "params": from_yaml(earlier.params_yaml), "refresh": False}
    study = build_study(type(earlier.study), earlier.study.model_dump() | changes)
    inputs = study_inputs(study, read_snapshot(store, earlier.snapshot), earlier.summary.features)
    if earlier.new_snapshot is None:
        return resume(plan_evaluation(inputs, store, earlier.snapshot), earlier)
    new = read_snapshot(store, earlier.new_snapshot)
    return resume(plan_prediction(inputs, new, store, earlier.snapshot, earlier.new_snapshot), earlier)
