"""Planning an evaluation: of a study's table, of Python objects, or of a stored run's snapshot."""

from collections.abc import Callable, Mapping, Sequence
from copy import replace
from typing import Any

import numpy as np
import pandas as pd

from bootjack.errors import InputError, listing
from bootjack.jobs.evaluate.aims import aims_of, settled_metrics, with_quantile
from bootjack.jobs.evaluate.importance import planned_shuffles
from bootjack.jobs.evaluate.memorising import refuse_memorising
from bootjack.jobs.evaluate.own_splits import with_own_splits
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.jobs.evaluate.subgroups import parts_left_out, subgroup_rows, subgroups
from bootjack.jobs.evaluate.summary import EvaluationManifest
from bootjack.methods.batches import BatchMeans
from bootjack.methods.given import Given
from bootjack.methods.method import Method
from bootjack.methods.registry import METHODS, method_named
from bootjack.metrics.choice import Wanted, find_metrics
from bootjack.models.fitting import Fitter
from bootjack.models.parts import input_tags
from bootjack.models.shuffling import ShufflingFitter
from bootjack.notes import Note
from bootjack.options import option
from bootjack.pipeline.inputs import Inputs, Source, check_subjects, checked_inputs, given_model
from bootjack.pipeline.load import held_manifest, stored_inputs
from bootjack.pipeline.plan import new_manifest, resume
from bootjack.store.snapshots import keep_snapshot
from bootjack.store.store import Store
from bootjack.tables.checks.alike_columns import shared_credit
from bootjack.tables.checks.time_series import check_time
from bootjack.tables.dataset import Dataset, as_features


def load(source: Source, store: Store, keeper: Store) -> EvaluationRun:
    if source.study.by is not None:
        subgroup_rows(source.table[source.study.by])  # too many are refused before any fit
    source = source.kept_in(keeper)
    if (tuned := source.study.tuned_on) is not None and tuned.snapshot == source.snapshot:
        message = (
            "These parameters were tuned on this very table, so these figures flatter them. The honest one is in "
            f"the run {tuned.run} of tune: {tuned.honest}."
        )
        source = replace(source, notes=[*source.notes, Note(code="tuned-on-this-table", message=message)])
    return _plan(source.inputs(), store, source.table)


def reopen(store: Store, run: str, overrides: dict[str, Any]) -> EvaluationRun:
    earlier = held_manifest(store, run)
    inputs = stored_inputs(store, earlier, overrides | earlier.summary.switches)
    return resume(_plan(inputs, store, None, earlier=earlier if earlier.summary.splits else None), earlier)


def load_objects(
    study: EvaluationStudy,
    store: Store,
    source: Any,
    X: Any,
    y: Any,
    roles: Mapping[str, Any],
    wanted: Sequence[Wanted] | Mapping[str, Wanted],
    cv: Any = None,
    fit_params: Mapping[str, Any] | None = None,
    plan: Callable[..., EvaluationRun] | None = None,
) -> EvaluationRun:
    """`roles` has the rows' group, weight, time and fold. No column of X is screened out."""
    X, model = as_features(X), given_model(source, study)
    if model is None and isinstance(X, np.ndarray) and X.ndim == 2:
        X = pd.DataFrame(X, copy=False).add_prefix("x")  # as a rerun will read it from the snapshot
    inputs = checked_inputs(study, X, y, roles, model, find_metrics(wanted, study.python_path))
    if fit_params:
        inputs = replace(inputs, model=replace(inputs.model, fit_params={**inputs.model.fit_params, **fit_params}))
    if isinstance(X, pd.DataFrame):
        check_subjects(inputs.study, inputs.dataset, X)
        for role, values in roles.items():
            if isinstance(values, pd.Series) and values.name in list(X.columns):
                message = f"X has the {role} column {values.name!r} among its features; drop it unless that is meant."
                inputs = replace(inputs, notes=[*inputs.notes, Note(code="id-column-kept", message=message)])
    run = (plan or _plan)(inputs, store, X if isinstance(X, pd.DataFrame) else None, cv)
    if store.location is None:
        return run
    snapshot, _ = keep_snapshot(store, inputs.dataset.as_table(str(study.target), study.roles()))
    by_name = isinstance(wanted, Sequence) and all(isinstance(item, str) for item in [source, *wanted])
    return run.with_manifest(
        snapshot=snapshot, rerunnable=run.manifest.rerunnable and by_name and inputs.dataset.is_table and not fit_params
    )


def _plan(
    inputs: Inputs, store: Store, table: pd.DataFrame | None, cv: Any = None, earlier: EvaluationManifest | None = None
) -> EvaluationRun:
    inputs, method = laid_out(inputs, store, table, cv, earlier)
    dataset, target = inputs.dataset, inputs.dataset.target
    fitter = Fitter(inputs.model, dataset.X, target, dataset.groups, dataset.times)
    study = with_quantile(inputs.study, inputs.metrics, fitter.estimator)
    metrics = settled_metrics(study, inputs.metrics, target, fitter.offers, inputs.earlier_metrics, method)
    refusals = [refusal for metric in metrics.values() if (refusal := method.refusal(metric))]
    if len(refusals) == len(metrics):
        raise InputError(refusals[0].reason.replace("{}", next(iter(metrics))))
    shuffles = planned_shuffles(study, dataset, method, input_tags(fitter.estimator).pairwise)
    options = ("resamples", "folds")
    ignored = [
        Note(code="option-ignored", message=f"{key} does not apply to the method {method.name}, and was ignored.")
        for key in options
        if key not in method.settings and getattr(study, key) is not None
    ]
    counts = dict.fromkeys(options) | method.settings | ({"resamples": None} if study.precision else {})
    study = replace(
        study,
        method="auto" if isinstance(method, Given) else method.name,
        metrics=study.metrics or list(metrics),
        **counts,
    )
    inputs = replace(inputs, study=study, notes=inputs.notes + ignored + (shared_credit(dataset.X) if shuffles else []))
    manifest, identity = new_manifest(
        EvaluationManifest,
        inputs,
        store,
        fitter.estimator,
        method,
        {},
        shuffles=shuffles,
        **setup_of(study, method),
    )
    parts = parts_left_out(dataset, method, study)
    run = EvaluationRun(
        store=store,
        manifest=manifest,
        dataset=dataset,
        metrics=metrics,
        fitter=ShufflingFitter(fitter) if shuffles else fitter,
        identity=identity,
        splits=getattr(method, "splits", ()),
        parts=parts,
        closing=() if study.by is None and parts is None else (subgroups,),
    )
    if method.scores_training_rows:
        refuse_memorising(run, inputs.model)
    return run


def setup_of(study: EvaluationStudy, method: Method) -> dict[str, Any]:
    """The fields of an evaluation's summary that are known beforehand."""
    layout = {"folds": method.folds, "stratified": method.strata is not None, "splits": getattr(method, "layout", None)}
    return layout | aims_of(study) | {"time_checked": not study.no_time}


def laid_out(
    inputs: Inputs, store: Store, table: pd.DataFrame | None, cv: Any, earlier: EvaluationManifest | None
) -> tuple[Inputs, Method]:
    """`table` is searched for the dates of a time series. `cv` and `earlier` are where given splits may come from."""
    method: Method
    if cv is not None or earlier is not None or inputs.study.cv is not None:
        inputs, method = with_own_splits(inputs, cv, store, earlier)
    else:
        method = _method(inputs.study, inputs.dataset)
    if table is not None and not isinstance(method, BatchMeans):
        check_time(inputs.study, inputs.dataset, table)
    return inputs, method


def _method(study: EvaluationStudy, dataset: Dataset) -> Method:
    kind = method_named(study.method, has_time=study.time is not None)
    if study.precision is not None and (study.resamples or kind.option != "resamples"):
        takers = listing(name for name, other in METHODS.items() if other.option == "resamples")
        raise InputError(f"precision takes the place of resamples, with one of the methods auto, {takers}.")
    if study.gap and study.time is None:
        raise InputError(f"A gap needs the column that orders the rows; name it with {option('time')}.")
    strata = dataset.target.strata if kind.stratifies and not study.no_stratify else None
    method = kind(dataset.units, 0, dataset.groups, dataset.times, strata=strata if np.any(strata) else None)
    method = replace(method, folds=study.folds if kind.takes_folds else None, moments=dataset.moments, gap=study.gap)
    method = method.planned(kind.option and getattr(study, kind.option))
    # A Monte Carlo error takes two repeats.
    return replace(method, count=max(method.count, 2 * (method.folds or 0))) if study.precision else method
