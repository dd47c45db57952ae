"""Planning an evaluation: of a study's table, of Python objects, or of a stored run's snapshot."""

from collections.abc import Mapping, Sequence
from copy import replace
from typing import Any

import numpy as np
import pandas as pd

from bootjack.errors import InputError, listing
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.jobs.evaluate.subgroups import subgroup_rows, subgroups
from bootjack.jobs.evaluate.summary import EvaluationManifest
from bootjack.methods.method import Method
from bootjack.methods.registry import METHODS, method_named
from bootjack.metrics.choice import Wanted, checked_metrics, default_metrics, find_metrics
from bootjack.models.fitting import Fitter
from bootjack.notes import Note
from bootjack.pipeline.inputs import Inputs, Source, check_subjects, checked_inputs, given_model
from bootjack.pipeline.load import held_manifest, stored_inputs
from bootjack.pipeline.plan import new_manifest, resume
from bootjack.store.snapshots import keep_snapshot
from bootjack.store.store import Store
from bootjack.tables.checks.time_series import check_time
from bootjack.tables.dataset import Dataset, as_features


def load(source: Source, store: Store, keeper: Store) -> EvaluationRun:
    if source.study.by is not None:
        subgroup_rows(source.table[source.study.by])  # too many are refused before any fit
    source = source.kept_in(keeper)
    inputs = source.inputs()
    check_time(inputs.study, inputs.dataset, source.table)
    return _plan(inputs, store)


def reopen(store: Store, run: str, overrides: dict[str, Any]) -> EvaluationRun:
    earlier = held_manifest(store, run)
    return resume(_plan(stored_inputs(store, earlier, overrides | earlier.summary.switches), store), earlier)


def load_objects(
    study: EvaluationStudy,
    store: Store,
    source: Any,
    X: Any,
    y: Any,
    roles: Mapping[str, Any],
    wanted: Sequence[Wanted] | Mapping[str, Wanted],
) -> EvaluationRun:
    """`roles` has the rows' group, weight and time. No column of X is screened out."""
    X, model = as_features(X), given_model(source, study)
    if model is None and isinstance(X, np.ndarray) and X.ndim == 2:
        X = pd.DataFrame(X, copy=False).add_prefix("x")  # as a rerun will read it from the snapshot
    inputs = checked_inputs(study, X, y, roles, model, find_metrics(wanted, study.python_path))
    if isinstance(X, pd.DataFrame):
        check_subjects(
            inputs.study,
            inputs.dataset,
            X,
            lambda name: f"pass groups=X[{name!r}], or groups=False if the rows are independent",
        )
        check_time(inputs.study, inputs.dataset, X, in_python=True)
        for role, values in roles.items():
            if isinstance(values, pd.Series) and values.name in list(X.columns):
                message = f"X has the {role} column {values.name!r} among its features; drop it unless that is meant."
                inputs = replace(inputs, notes=[*inputs.notes, Note(code="id-column-kept", message=message)])
    run = _plan(inputs, store)
    if store.location is None:
        return run
    snapshot, _ = keep_snapshot(store, inputs.dataset.as_table(str(study.target), study.roles()))
    by_name = isinstance(wanted, Sequence) and all(isinstance(item, str) for item in [source, *wanted])
    return run.with_manifest(snapshot=snapshot, rerunnable=by_name and inputs.dataset.is_table)


def _plan(inputs: Inputs, store: Store) -> EvaluationRun:
    study, dataset, target = inputs.study, inputs.dataset, inputs.dataset.target
    method = _method(study, dataset)
    fitter = Fitter(inputs.model, dataset.X, target, dataset.groups, dataset.times)
    defaults = {name: m for name, m in default_metrics(target, fitter.offers).items() if not method.refusal(m)}
    metrics = checked_metrics(inputs.metrics or defaults, target, fitter.offers)
    refusals = [refusal for metric in metrics.values() if (refusal := method.refusal(metric))]
    if len(refusals) == len(metrics):
        raise InputError(refusals[0].reason.replace("{}", next(iter(metrics))))
    options = ("resamples", "folds")
    ignored = [
        Note(code="option-ignored", message=f"{option} does not apply to the method {method.name}, and was ignored.")
        for option in options
        if option not in method.settings and getattr(study, option) is not None
    ]
    counts = dict.fromkeys(options) | method.settings | ({"resamples": None} if study.precision else {})
    study = replace(study, method=method.name, metrics=study.metrics or list(metrics), **counts)
    inputs = replace(inputs, study=study, notes=inputs.notes + ignored)
    manifest, identity = new_manifest(
        EvaluationManifest,
        inputs,
        store,
        fitter.estimator,
        method,
        {},
        folds=method.folds,
        stratified=method.strata is not None,
        time_checked=not study.no_time,
    )
    return EvaluationRun(
        store=store,
        manifest=manifest,
        dataset=dataset,
        metrics=metrics,
        fitter=fitter,
        identity=identity,
        closing=() if study.by is None else (subgroups,),
    )


def _method(study: EvaluationStudy, dataset: Dataset) -> Method:
    kind = method_named(study.method, has_time=study.time is not None)
    if study.precision is not None and (study.resamples or kind.option != "resamples"):
        takers = listing(name for name, other in METHODS.items() if other.option == "resamples")
        raise InputError(f"precision takes the place of resamples, with one of the methods auto, {takers}.")
    if study.gap and study.time is None:
        raise InputError("A gap needs the column that orders the rows; name it with --time, or times= in Python.")
    strata = dataset.target.strata if kind.stratifies and not study.no_stratify else None
    method = kind(dataset.units, 0, dataset.groups, dataset.times, strata=strata if np.any(strata) else None)
    method = replace(method, folds=study.folds if kind.takes_folds else None, moments=dataset.moments, gap=study.gap)
    method = method.planned(kind.option and getattr(study, kind.option))
    # A Monte Carlo error takes two repeats.
    return replace(method, count=max(method.count, 2 * (method.folds or 0))) if study.precision else method
