"""The checked data, model and metrics that a run is planned from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bootjack.errors import InputError
from bootjack.metrics.choice import find_metrics, implied_kind
from bootjack.metrics.registry import Metric
from bootjack.models.named import NAMED
from bootjack.models.objectives import kind_of_objective
from bootjack.models.resolve import Model, named_model, own_model, takes_plain_numbers
from bootjack.notes import Note
from bootjack.resampling.groups import number_groups
from bootjack.store.snapshots import keep_snapshot
from bootjack.store.store import Store
from bootjack.studies.study import BASELINE, GENERATED_TARGET, BaseStudy, Generator, OneModelStudy
from bootjack.tables.checks.columns import choose_features
from bootjack.tables.checks.duplicates import groups_with_copies
from bootjack.tables.checks.features import refuse_huge_numbers, refuse_only_free_text
from bootjack.tables.checks.row_roles import checked_weights, time_order
from bootjack.tables.checks.rows import latest_rows, usable_rows
from bootjack.tables.checks.subjects import refuse_repeated_subjects
from bootjack.tables.checks.warning_signs import warning_signs
from bootjack.tables.dataset import Dataset, as_features
from bootjack.tables.formats import TableFormat
from bootjack.tables.names import alike_names, with_exact_names
from bootjack.tables.reading.sources import read_table
from bootjack.targets.inference import make_target
from bootjack.targets.target import Target


@dataclass(frozen=True)
class Inputs:
    study: Any  # the command's own kind, of one model
    dataset: Dataset
    model: Model
    metrics: dict[str, Metric]
    notes: list[Note]
    snapshot: str | None = None
    lines: str | None = None
    earlier_metrics: Sequence[str] = ()


@dataclass(frozen=True)
class Source:
    """A study, with its table less the rows that have no target."""

    study: Any  # the command's own kind
    table: pd.DataFrame
    notes: list[Note]
    written: TableFormat
    features: list[str] | None = None  # chosen from the table unless given
    snapshot: str | None = None
    classes: list[Any] | None = None  # if they are known from an earlier run
    earlier_metrics: Sequence[str] = ()  # the defaults of such a run
    lines: pd.DataFrame | None = None  # where each row stands in the source
    kept_lines: str | None = None

    def kept_in(self, store: Store) -> Source:
        if self.snapshot is not None:
            return self
        snapshot, table = keep_snapshot(store, self.table)
        lines = None if self.lines is None else keep_snapshot(store, self.lines.reset_index(drop=True))[0]
        return replace(self, table=table, snapshot=snapshot, kept_lines=lines)

    def inputs(self) -> Inputs:
        inputs = study_inputs(self.study, self.table, self.features)
        return replace(
            inputs,
            notes=self.notes + inputs.notes,
            snapshot=self.snapshot,
            lines=self.kept_lines,
            earlier_metrics=self.earlier_metrics,
        )


def read_source(study: BaseStudy) -> Source:
    return with_usable_rows(read_all_rows(study))


def with_usable_rows(source: Source) -> Source:
    table, notes = usable_rows(source.table, source.study)
    lines = None if source.lines is None else source.lines[source.table[source.study.target].notna().to_numpy()]
    return replace(source, table=table, notes=source.notes + notes, lines=lines)


def read_all_rows(study: BaseStudy, may_lack_target: bool = False) -> Source:
    """With those that have no target."""
    study.check()
    if isinstance(study.data, Generator):
        task = study.task or study.data.generator.removeprefix("make_")
        study = study.model_copy(update={"target": study.target or GENERATED_TARGET, "task": task})
    table, notes, written, lines = read_table(study.data, study)
    lines = pd.DataFrame({"row": np.arange(1, len(table) + 1)}) if lines is None else lines
    if may_lack_target and re.search(r"[^-\d]", name := study.target or "") and not alike_names([name], [*table]):
        table = table.assign(**{name: np.nan})
    study = with_exact_names(study, table)
    kept, more = latest_rows(table, study)
    if kept is not None:
        table, lines = table[kept].reset_index(drop=True), lines[kept]
    return Source(study, table, notes + more, written, lines=lines)


def study_inputs(study: OneModelStudy, table: pd.DataFrame, features: list[str] | None) -> Inputs:
    """`features` are chosen from the table unless given, and only then is it checked for repeated subjects."""
    model, metrics = given_model(study.model, study), find_metrics(study.metrics, study.python_path)
    notes: list[Note] = []
    if is_new := features is None:
        features, notes = choose_features(table, study, screen=model is None or not model.is_pipeline)
    roles = {role: table[name] for role, name in study.roles().items()}
    inputs = checked_inputs(study, as_features(table[features]), table[study.target], roles, model, metrics)
    if is_new:
        check_subjects(inputs.study, inputs.dataset, table.drop(columns=[study.target, *study.roles().values()]))
    return replace(inputs, notes=notes + inputs.notes)


def check_subjects(study: BaseStudy, dataset: Dataset, columns: pd.DataFrame) -> None:
    """With a time column, the later rows of a known subject are what is to be predicted."""
    if not study.no_group and not study.roles().keys() & {"group", "time"}:
        refuse_repeated_subjects(columns, dataset.X, pd.Series(dataset.target.truth))


def given_model(source: Any, study: OneModelStudy) -> Model | None:
    """None for a named model, which can only be built once the task is known."""
    if isinstance(source, str) and source in NAMED:
        return None
    return own_model(source, study.params, study.python_path, study.refit)


def checked_inputs(
    study: OneModelStudy,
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
    dataset = checked_dataset(X, target, roles, str(study.target))
    if takes_plain_numbers(model):
        refuse_huge_numbers(X)
        refuse_only_free_text(X)
    copies: list[Note] = []
    if study.duplicates != "apart" and dataset.times is None:
        groups, copies = groups_with_copies(X, target, dataset.groups, forced=study.duplicates == "together")
        dataset = replace(dataset, groups=groups)
    study = study.model_copy(update={"duplicates": "together" if copies else "apart"})
    notes += [*copies, *warning_signs(dataset)]
    model = model or named_model(study.model, target.kind, study.params or _baseline_params(study))
    return Inputs(study, dataset, model, metrics, notes)


def _baseline_params(study: Any) -> dict[str, Any]:
    """Against a model of a quantile, the mean would be too easy to beat."""
    is_aimed = study.model == BASELINE and study.metrics[:1] == ["pinball"]
    return {"strategy": "quantile", "quantile": getattr(study, "quantile", None) or 0.5} if is_aimed else {}


def checked_dataset(X: Any, target: Target, roles: Mapping[str, Any], target_name: str) -> Dataset:
    if len(target.truth) != X.shape[0]:
        raise InputError(f"X has {X.shape[0]:,} rows, but y has {len(target.truth):,}.")
    checks: dict[str, Any] = {"group": number_groups, "weight": checked_weights, "time": time_order}
    checked = {role: checks[role](values, X.shape[0]) for role, values in roles.items() if role in checks}
    labels = {role: pd.Series(roles[role]).reset_index(drop=True) for role in ("group", "cv") if role in roles}
    refuse_huge_numbers(pd.DataFrame({target_name: target.truth, "weight": checked.get("weight")}, copy=False))
    times, moments = checked.get("time", (None, None))
    return Dataset(X, replace(target, weights=checked.get("weight")), checked.get("group"), times, moments, labels)
