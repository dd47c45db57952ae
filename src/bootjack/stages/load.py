"""Stage 1: get the data, keep a snapshot, and check all that can be checked before a fit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bootjack.errors import InputError
from bootjack.models.named import NAMED
from bootjack.models.resolve import Model, named_model, own_model
from bootjack.records import Manifest
from bootjack.resampling.groups import number_groups
from bootjack.stages.metric_choice import Wanted, find_metrics, implied_kind
from bootjack.stages.plan import Inputs, plan, resume
from bootjack.stages.run import Run
from bootjack.statistics.metrics import Metric
from bootjack.store.runs import find_run
from bootjack.store.snapshots import read_snapshot, save_snapshot, snapshot_path
from bootjack.store.store import Store
from bootjack.study import GENERATED_TARGET, Generator, Study, build_study
from bootjack.tables import columns
from bootjack.tables.dataset import Dataset, as_features, fingerprint
from bootjack.tables.sources import read_table
from bootjack.tables.target import make_target


def load_study(study: Study, store: Store, *, write: bool = True) -> Run:
    """A new run of a study whose paths are anchored. With `write` off, the store is only read."""
    if isinstance(study.data, Generator):
        study = study.model_copy(update=_generator_defaults(study, study.data))
    metrics = find_metrics(study.metrics, study.python_path)
    model = _own_model(study.model, study)
    table = read_table(study)
    columns.check_names(table, study)
    table, notes = columns.with_known_target(table, study)
    snapshot = snapshot_path(fingerprint(table))
    # Working from the snapshot makes this run and any rerun see the very same types.
    table = save_snapshot(store if write else Store(None), snapshot, table)
    features, screened = columns.choose_features(table, study, screen=model is None or not model.is_pipeline)
    inputs = _table_inputs(study, table, features, model, metrics)
    return plan(replace(inputs, notes=notes + screened + inputs.notes), store, snapshot)


def load_objects(study: Study, store: Store, source: Any, X: Any, y: Any, groups: Any, wanted: Sequence[Wanted]) -> Run:
    """A new run of Python objects. X reaches the model whole: no column is screened out."""
    X = as_features(X)
    if isinstance(source, str) and source in NAMED and isinstance(X, np.ndarray) and X.ndim == 2:
        X = pd.DataFrame(X, copy=False).add_prefix("x")  # as a rerun will read it from the snapshot
    inputs = _inputs(study, X, y, groups, _own_model(source, study), find_metrics(wanted, study.python_path))
    if store.location is None:
        return plan(inputs, store, snapshot=None)
    table = inputs.dataset.as_table(str(study.target), study.group)
    snapshot = snapshot_path(fingerprint(table))
    run = plan(inputs, store, snapshot)
    save_snapshot(store, snapshot, table)
    plain_params = all(isinstance(value, str | int | float | None) for value in study.params.values())
    by_name = plain_params and all(isinstance(item, str) for item in [source, *wanted])
    run.manifest.rerunnable = by_name and inputs.dataset.is_table
    return run


def load_rerun(store: Store, run: str, **overrides: Any) -> Run:
    """A stored run, on its own snapshot. If its model or a library has changed, a new run linked to it."""
    earlier = find_run(store, run)
    if not earlier.rerunnable or earlier.snapshot is None:
        raise InputError(
            f"Run {earlier.summary.run} was made from Python objects; repeat that call with the same store, "
            "and it fits only what is missing."
        )
    return resume(_stored_inputs(store, earlier, earlier.snapshot, overrides), store, earlier)


def _stored_inputs(store: Store, earlier: Manifest, snapshot: str, overrides: dict[str, Any]) -> Inputs:
    given = {name: value for name, value in overrides.items() if value is not None}
    study = build_study({**earlier.study.model_dump(), **given, "refresh": False})
    model, metrics = _own_model(study.model, study), find_metrics(study.metrics, study.python_path)
    return _table_inputs(study, read_snapshot(store, snapshot), earlier.summary.features, model, metrics)


def _generator_defaults(study: Study, data: Generator) -> dict[str, Any]:
    return {"target": study.target or GENERATED_TARGET, "task": study.task or data.generator.removeprefix("make_")}


def _own_model(source: Any, study: Study) -> Model | None:
    """None for a named model, which can only be built once the task is known."""
    if isinstance(source, str) and source in NAMED:
        return None
    return own_model(source, study.params, study.python_path)


def _table_inputs(
    study: Study, table: pd.DataFrame, features: list[str], model: Model | None, metrics: dict[str, Metric]
) -> Inputs:
    groups = None if study.group is None else table[study.group]
    return _inputs(study, as_features(table[features]), table[study.target], groups, model, metrics)


def _inputs(study: Study, X: Any, y: Any, groups: Any, model: Model | None, metrics: dict[str, Metric]) -> Inputs:
    if model is not None and study.task and model.kind not in (None, study.task):
        raise InputError(f"The task is {study.task}, but {study.model} is a model for {model.kind}.")
    kind = study.task or (model.kind if model else None)
    target, notes = make_target(y, str(study.target), kind, implied_kind(metrics), study.positive)
    if len(target.truth) != X.shape[0]:
        raise InputError(f"X has {X.shape[0]:,} rows, but y has {len(target.truth):,}.")
    dataset = Dataset(X, target, None if groups is None else number_groups(groups, X.shape[0]))
    model = model or named_model(study.model, target.task == "regression", study.params)
    return Inputs(study, dataset, model, metrics, notes)
