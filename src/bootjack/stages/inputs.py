"""The checked data, model and metrics that a run is planned from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from bootjack.errors import InputError
from bootjack.models.named import NAMED
from bootjack.models.resolve import Model, named_model, own_model
from bootjack.records import Note
from bootjack.resampling.groups import number_groups
from bootjack.stages.metric_choice import find_metrics, implied_kind
from bootjack.statistics.metrics import Metric
from bootjack.study import GENERATED_TARGET, Generator, OneModelStudy, PredictionStudy, S, Study
from bootjack.tables import columns
from bootjack.tables.dataset import Dataset, as_features
from bootjack.tables.row_roles import checked_weights, time_order
from bootjack.tables.sources import read_table
from bootjack.tables.target import make_target


@dataclass(frozen=True)
class Inputs:
    study: Study | PredictionStudy
    dataset: Dataset
    model: Model
    metrics: dict[str, Metric]
    notes: list[Note]


def read_study(study: S) -> tuple[S, pd.DataFrame, list[Note]]:
    """The study with what its generator implies, and its table less the rows that have no target."""
    if isinstance(study.data, Generator):
        task = study.task or study.data.generator.removeprefix("make_")
        study = study.model_copy(update={"target": study.target or GENERATED_TARGET, "task": task})
    table = read_table(study.data, study)
    columns.check_names(table, study)
    return study, *columns.with_known_target(table, study)


def study_inputs(study: Study | PredictionStudy, table: pd.DataFrame, features: list[str] | None = None) -> Inputs:
    """`features` are chosen from the table unless given."""
    model, metrics = given_model(study.model, study), find_metrics(study.metrics, study.python_path)
    notes: list[Note] = []
    if features is None:
        features, notes = columns.choose_features(table, study, screen=model is None or not model.is_pipeline)
    roles = {role: table[name] for role, name in study.roles().items()}
    inputs = checked_inputs(study, as_features(table[features]), table[study.target], roles, model, metrics)
    return replace(inputs, notes=notes + inputs.notes)


def given_model(source: Any, study: OneModelStudy) -> Model | None:
    """None for a named model, which can only be built once the task is known."""
    if isinstance(source, str) and source in NAMED:
        return None
    return own_model(source, study.params, study.python_path)


def checked_inputs(
    study: Study | PredictionStudy,
    X: Any,
    y: Any,
    roles: Mapping[str, Any],
    model: Model | None,
    metrics: dict[str, Metric],
) -> Inputs:
    if model is not None and study.task and model.kind not in (None, study.task):
        raise InputError(f"The task is {study.task}, but {study.model} is a model for {model.kind}.")
    kind = study.task or (model.kind if model else None)
    target, notes = make_target(y, str(study.target), kind, implied_kind(metrics), study.positive)
    if len(target.truth) != X.shape[0]:
        raise InputError(f"X has {X.shape[0]:,} rows, but y has {len(target.truth):,}.")
    checks = {"group": number_groups, "weight": checked_weights, "time": time_order}
    checked = {role: checks[role](values, X.shape[0]) for role, values in roles.items()}
    dataset = Dataset(X, replace(target, weights=checked.get("weight")), checked.get("group"), checked.get("time"))
    model = model or named_model(study.model, target.task == "regression", study.params)
    return Inputs(study, dataset, model, metrics, notes)
