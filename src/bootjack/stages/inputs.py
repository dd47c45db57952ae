"""The checked data, model and metrics that a run is planned from."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from bootjack.errors import InputError
from bootjack.models.named import NAMED
from bootjack.models.objectives import kind_of_objective
from bootjack.models.parts import parts_of
from bootjack.models.resolve import Model, named_model, own_model
from bootjack.records import Note
from bootjack.resampling.groups import number_groups
from bootjack.stages.metric_choice import find_metrics, implied_kind
from bootjack.statistics.metrics import Metric
from bootjack.study import GENERATED_TARGET, Generator, OneModelStudy, PredictionStudy, S, Study
from bootjack.tables.checks.columns import choose_features
from bootjack.tables.checks.duplicates import groups_with_copies
from bootjack.tables.checks.features import refuse_huge_numbers, refuse_only_free_text
from bootjack.tables.checks.row_roles import checked_weights, time_order
from bootjack.tables.checks.rows import usable_rows
from bootjack.tables.checks.subjects import refuse_repeated_subjects
from bootjack.tables.checks.warning_signs import warning_signs
from bootjack.tables.dataset import Dataset, as_features
from bootjack.tables.formats import TableFormat
from bootjack.tables.names import with_exact_names
from bootjack.tables.reading.sources import read_table
from bootjack.tables.target import make_target


@dataclass(frozen=True)
class Inputs:
    study: Study | PredictionStudy
    dataset: Dataset
    model: Model
    metrics: dict[str, Metric]
    notes: list[Note]


def read_study(study: S) -> tuple[S, pd.DataFrame, list[Note], TableFormat]:
    """The study with what its generator implies, and its table less the rows that have no target."""
    if isinstance(study.data, Generator):
        task = study.task or study.data.generator.removeprefix("make_")
        study = study.model_copy(update={"target": study.target or GENERATED_TARGET, "task": task})
    table, notes, written = read_table(study.data, study)
    study = with_exact_names(study, table)
    table, row_notes = usable_rows(table, study)
    return study, table, notes + row_notes, written


def study_inputs(study: Study | PredictionStudy, table: pd.DataFrame, features: list[str] | None = None) -> Inputs:
    """`features` are chosen from the table unless given, and only then is it checked for repeated subjects."""
    model, metrics = given_model(study.model, study), find_metrics(study.metrics, study.python_path)
    notes: list[Note] = []
    if is_new := features is None:
        features, notes = choose_features(table, study, screen=model is None or not model.is_pipeline)
    roles = {role: table[name] for role, name in study.roles().items()}
    inputs = checked_inputs(study, as_features(table[features]), table[study.target], roles, model, metrics)
    if is_new:
        check_subjects(
            inputs,
            table.drop(columns=[study.target, *study.roles().values()]),
            lambda name: f"pass --group {shlex.quote(name)}, or --no-group if the rows are independent",
        )
    return replace(inputs, notes=notes + inputs.notes)


def check_subjects(inputs: Inputs, columns: pd.DataFrame, advice: Callable[[str], str]) -> None:
    """With a time column, the later rows of a known subject are what is to be predicted."""
    if not inputs.study.no_group and not inputs.study.roles().keys() & {"group", "time"}:
        refuse_repeated_subjects(columns, inputs.dataset.X, pd.Series(inputs.dataset.target.truth), advice)


def given_model(source: Any, study: OneModelStudy) -> Model | None:
    """None for a named model, which can only be built once the task is known."""
    if isinstance(source, str) and source in NAMED:
        return None
    return own_model(source, study.params, study.python_path, study.refit)


def takes_plain_numbers(model: Model | None) -> bool:
    """Of a Pipeline, or a class of the user's own, that is not known."""
    if model is None:
        return True
    libraries = {type(part).__module__.partition(".")[0] for part in parts_of(model.estimator)}
    return not model.is_pipeline and set() < libraries <= {"sklearn", "xgboost", "lightgbm"}


def checked_inputs(
    study: Study | PredictionStudy,
    X: Any,
    y: Any,
    roles: Mapping[str, Any],
    model: Model | None,
    metrics: dict[str, Metric],
) -> Inputs:
    suited = model.kind if model else kind_of_objective(study.params)
    if study.task and suited not in (None, study.task):
        raise InputError(f"The task is {study.task}, but {study.model} is set up for {suited}.")
    kind = study.task or suited
    target, notes = make_target(y, str(study.target), kind, implied_kind(metrics), study.positive)
    if len(target.truth) != X.shape[0]:
        raise InputError(f"X has {X.shape[0]:,} rows, but y has {len(target.truth):,}.")
    checks = {"group": number_groups, "weight": checked_weights, "time": time_order}
    checked = {role: checks[role](values, X.shape[0]) for role, values in roles.items()}
    refuse_huge_numbers(pd.DataFrame({study.target: target.truth, "weight": checked.get("weight")}, copy=False))
    if takes_plain_numbers(model):
        refuse_huge_numbers(X)
        refuse_only_free_text(X)
    copies: list[Note]
    groups, copies = checked.get("group"), []
    if study.duplicates != "apart" and "time" not in checked:
        groups, copies = groups_with_copies(X, target, groups, forced=study.duplicates == "together")
    study = study.model_copy(update={"duplicates": "together" if copies else "apart"})
    dataset = Dataset(X, replace(target, weights=checked.get("weight")), groups, checked.get("time"))
    notes += [*copies, *warning_signs(dataset)]
    model = model or named_model(study.model, target.task == "regression", study.params)
    return Inputs(study, dataset, model, metrics, notes)
