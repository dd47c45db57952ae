"""Stage 1: get the data, keep a snapshot, and check all that can be checked before a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bootjack.records import Note
from bootjack.stages.compare import Job, plan_comparison
from bootjack.stages.inputs import check_subjects, checked_inputs, given_model, read_study, study_inputs
from bootjack.stages.load_prediction import check_files, load_prediction
from bootjack.stages.metric_choice import Wanted, find_metrics
from bootjack.stages.plan import plan_evaluation
from bootjack.stages.run import Run
from bootjack.stages.subgroups import subgroup_rows
from bootjack.store.snapshots import keep_snapshot
from bootjack.store.store import Store
from bootjack.study import AnyStudy, PredictionStudy, Study
from bootjack.tables.dataset import as_features, fingerprint
from bootjack.tables.formats import TableFormat


def load_study(study: AnyStudy, store: Store, *, write: bool = True) -> Job:
    """A new run of a study whose paths are anchored. With `write` off, the store is only read."""
    if isinstance(study, PredictionStudy):
        check_files(study)
    return load_table(*read_study(study), store, write=write)


def load_table(
    resolved: AnyStudy,
    table: pd.DataFrame,
    notes: list[Note],
    written: TableFormat,
    store: Store,
    *,
    write: bool = True,
    features: list[str] | None = None,
) -> Job:
    """`features` are chosen from the table unless given."""
    if isinstance(resolved, PredictionStudy):
        return load_prediction(resolved, table, notes, written, store, write, features)
    if resolved.by is not None:
        subgroup_rows(table[resolved.by])  # too many are refused before any fit
    snapshot, table = keep_snapshot(store if write else Store(None), fingerprint(table), table)

    def run_of(single: Study) -> Run:
        inputs = study_inputs(single, table, features)
        return plan_evaluation(replace(inputs, notes=notes + inputs.notes), store, snapshot)

    if isinstance(resolved, Study):
        return run_of(resolved)
    runs: dict[str, Run] = {}
    for label, single in resolved.evaluations().items():
        runs[label] = run_of(with_task_of(runs, single))
    return plan_comparison(runs)


def with_task_of(runs: Mapping[str, Run], study: Study) -> Study:
    """The first model of a comparison settles whether the target is a class or a number."""
    return next((study.model_copy(update={"task": run.study.task}) for run in runs.values()), study)


def load_objects(
    study: Study,
    store: Store,
    source: Any,
    X: Any,
    y: Any,
    roles: Mapping[str, Any],
    wanted: Sequence[Wanted] | Mapping[str, Wanted],
) -> Run:
    """A new run of Python objects. `roles` has the rows' group, weight and time. No column of X is screened out."""
    X, model = as_features(X), given_model(source, study)
    if model is None and isinstance(X, np.ndarray) and X.ndim == 2:
        X = pd.DataFrame(X, copy=False).add_prefix("x")  # as a rerun will read it from the snapshot
    inputs = checked_inputs(study, X, y, roles, model, find_metrics(wanted, study.python_path))
    if isinstance(X, pd.DataFrame):
        check_subjects(inputs, X, lambda name: f"pass groups=X[{name!r}], or groups=False if the rows are independent")
        for role, values in roles.items():
            if isinstance(values, pd.Series) and values.name in list(X.columns):
                message = f"X has the {role} column {values.name!r} among its features; drop it unless that is meant."
                inputs.notes.append(Note(code="id-column-kept", message=message))
    run = plan_evaluation(inputs, store, snapshot=None)
    if store.location is not None:
        table = inputs.dataset.as_table(str(study.target), study.roles())
        run.manifest.snapshot, _ = keep_snapshot(store, fingerprint(table), table)
        by_name = isinstance(wanted, Sequence) and all(isinstance(item, str) for item in [source, *wanted])
        run.manifest.rerunnable = by_name and inputs.dataset.is_table
    return run
