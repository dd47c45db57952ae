"""Planning a scoring. The predictions are made and stored at once, so a rerun never needs the model."""

from collections.abc import Mapping, Sequence
from copy import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bootjack import __version__
from bootjack.digest import digest
from bootjack.errors import InputError
from bootjack.jobs.compare.plan import plan_comparison
from bootjack.jobs.compare.study import with_baseline
from bootjack.jobs.evaluate.aims import aims_of, settled_metrics, with_quantile
from bootjack.jobs.evaluate.importance import planned_shuffles, shuffled_file
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.jobs.evaluate.study import EvaluationStudy, RowStudy
from bootjack.jobs.evaluate.subgroups import subgroup_rows, subgroups
from bootjack.jobs.score.predictors import Fitted, Given, NoSkill, Predictor, load_model
from bootjack.jobs.score.study import ScoreStudy
from bootjack.jobs.score.summary import ScoreManifest, ScoresManifest
from bootjack.methods.fixed import Fixed
from bootjack.metrics.choice import Wanted, find_metrics, implied_kind
from bootjack.metrics.metric import Metric
from bootjack.models.identity import DATA, Identity
from bootjack.models.preparation import take_rows
from bootjack.models.shuffling import shuffled_predictions
from bootjack.notes import Note
from bootjack.pipeline.aggregate import aggregate
from bootjack.pipeline.inputs import Source, check_subjects, checked_dataset
from bootjack.pipeline.job import Job
from bootjack.pipeline.load import held_manifest
from bootjack.pipeline.plan import new_setup
from bootjack.store.fits import StoredFits, fit_name, fits_folder
from bootjack.store.ledger import Entry, write_ledger
from bootjack.store.runs import manifests_of
from bootjack.store.snapshots import keep_snapshot, read_snapshot
from bootjack.store.store import Store
from bootjack.tables.checks.alike_columns import shared_credit
from bootjack.tables.checks.time_series import check_time
from bootjack.tables.dataset import Dataset, as_features, fingerprint
from bootjack.tables.names import alike_names, find_column
from bootjack.targets.inference import distinct_values, make_target
from bootjack.targets.matching import absent_classes
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target

_FEWEST_TIMES = 5  # with fewer, the interval is for those very times
_FILE = fit_name(0, "every row", 0)


def load(source: Source, store: Store, keeper: Store) -> Job:
    source = source.kept_in(keeper)
    study, table = source.study, source.table
    if study.by is not None:
        subgroup_rows(table[study.by])
    predictors, metrics = _predictors(study, table), find_metrics(study.metrics, study.python_path)
    roles = {role: table[name] for role, name in study.roles().items()}
    others = table.drop(columns=[study.target, *study.roles().values()])
    dataset, notes = _dataset(study, others, table[study.target], roles, predictors, metrics, source.classes)
    if source.features is None:
        check_subjects(study, dataset, others)
    check_time(study, dataset, table)
    features = others.drop(
        columns=[name for own in predictors.values() for name in getattr(own, "values", [])], errors="ignore"
    )
    return _plan(
        study, store, keeper, dataset, features, predictors, metrics, source.notes + notes, source.snapshot, source
    )


def load_objects(
    study: ScoreStudy,
    store: Store,
    predictors: Mapping[str, Predictor],
    X: Any,
    y: Any,
    roles: Mapping[str, Any],
    wanted: Sequence[Wanted] | Mapping[str, Wanted],
) -> Job:
    metrics = find_metrics(wanted, study.python_path)
    (dataset, notes), snapshot = _dataset(study, X, y, roles, predictors, metrics, None), None
    if isinstance(X, pd.DataFrame):
        check_subjects(study, dataset, X)
        check_time(study, dataset, X)
    if store.location is not None:
        snapshot, _ = keep_snapshot(store, dataset.as_table(str(study.target), study.roles()))
    job = _plan(study, store, store, dataset, X, predictors, metrics, notes, snapshot)
    is_named = isinstance(wanted, Sequence) and all(isinstance(item, str) for item in wanted)
    return job.with_runs({label: run.with_manifest(rerunnable=is_named) for label, run in job.runs.items()})


def reopen(store: Store, run: str, overrides: dict[str, Any]) -> Job:
    earlier, runs = held_manifest(store, run), {}
    for label, manifest in manifests_of(store, earlier).items():
        assert isinstance(manifest, ScoreManifest)
        if not manifest.rerunnable:
            raise InputError(f"Run {run} was made from Python objects; repeat that call.")
        study, table = manifest.study, read_snapshot(store, str(manifest.snapshot))
        roles, metrics = (
            {r: table[name] for r, name in study.roles().items()},
            find_metrics(study.metrics, study.python_path),
        )
        dataset, _ = _dataset(study, table, table[study.target], roles, {}, metrics, manifest.summary.classes)
        runs[label] = _run(
            store, manifest, dataset, settled_metrics(study, metrics, dataset.target, {*manifest.summary.outputs})
        )
    return _job(runs, earlier, None)


def unlabelled_predictions(source: Source, target: Target) -> dict[str, Predictions]:
    """By model, for a table whose outcomes are not known yet. `target` has the classes."""
    predictors = _predictors(source.study, source.table)
    return {label: predictor.predict(target, label).held for label, predictor in predictors.items()}


def predictions_scored(job: Job) -> Job:
    """The stage that takes the place of drawing and fitting."""
    for label, run in job.runs.items():
        write_ledger(job.store, run.id, ledger := (Entry(0, 0, _FILE, "fitted", fits=0),))
        job = aggregate(job, label, ledger)
    return job


def _predictors(study: ScoreStudy, table: pd.DataFrame) -> dict[str, Predictor]:
    given: dict[str, Predictor] = {}
    used = {study.target, *study.roles().values(), *study.drop}
    for name in study.prediction:
        columns = _prediction_columns(name, list(table.columns))
        if study.target in columns:
            raise InputError(f"{study.target!r} cannot be both the target and a prediction.")
        label = next(iter(columns)) if len(columns) == 1 else name
        given[label], used = Given(table[list(columns)].rename(columns=columns)), used | columns.keys()
    spare = [name for name in table if name not in used]
    saved = {label: load_model(source, study.python_path) for label, source in study.saved().items()}
    return {**{label: Fitted(own, table, spare) for label, own in saved.items()}, **given}


def _prediction_columns(name: str, columns: list[str]) -> dict[str, str]:
    """The column, or else those called NAME_CLASS -> what each stands for."""
    by_class = {own: own.removeprefix(f"{name}_") for own in columns if own.startswith(f"{name}_")}
    if len(by_class) > 1 and not alike_names([name], columns):
        return by_class
    return {(found := find_column(name, columns)): found}


def _dataset(
    study: RowStudy,
    X: Any,
    y: Any,
    roles: Mapping[str, Any],
    predictors: Mapping[str, Predictor],
    metrics: dict[str, Metric],
    classes: list[Any] | None,
) -> tuple[Dataset, list[Note]]:
    """`classes` are known from an earlier run. A table may lack some of a model's."""
    kinds = {own.kind: label for label, own in predictors.items() if own.kind}
    kind, present = next(filter(None, [study.task, *kinds]), None), distinct_values(y)
    for other, label in kinds.items():
        if other != kind:
            raise InputError(f"The task is {kind}, but {label} is a model for {other}.")
    known = [classes, *(own.classes for own in predictors.values()), [0, 1] * (len(present) == 1)]
    absent = next((found for own in known if own and (found := absent_classes(present, own))), [])
    hint = next(filter(None, [implied_kind(metrics), *(own.hint(len(present)) for own in predictors.values())]), None)
    target, notes = make_target(y, str(study.target), kind, hint, study.positive, absent * (kind != "regression"))
    dataset = checked_dataset(as_features(X), target, roles, str(study.target))
    if dataset.moments is not None and len(dataset.moments) < _FEWEST_TIMES:
        dataset = replace(dataset, times=None, moments=None)
    return dataset, notes


def _plan(
    study: ScoreStudy,
    store: Store,
    keeper: Store,
    dataset: Dataset,
    features: Any,
    predictors: Mapping[str, Predictor],
    metrics: dict[str, Metric],
    notes: list[Note],
    snapshot: str | None,
    source: Source | None = None,
) -> Job:
    if study.importance and not any(own.estimator is not None for own in predictors.values()):
        raise InputError(
            "Importance needs the model itself, to predict shuffled rows; predictions alone cannot give it."
        )
    study = with_quantile(study, metrics, next(iter(predictors.values())).estimator)
    target, runs, is_kept = dataset.target, {}, store.location is not None
    if len(predictors) > 1 or study.fail_if_worse:
        predictors = with_baseline(predictors, NoSkill())
    shared = {key: getattr(study, key) for key in RowStudy.model_fields}
    shared |= {"task": target.kind, "store": store.location}
    data = fingerprint(features, target.values, target.weights, dataset.groups, dataset.times) if is_kept else ""
    for label, predictor in predictors.items():
        held, outputs, used, own_notes, X, predict = predictor.predict(study.aimed(target), label)
        if len(held.rows) != dataset.rows:
            raise InputError(f"{label} has {len(held.rows):,} predictions, but y has {dataset.rows:,} rows.")
        own = settled_metrics(study, metrics, target, outputs, source.earlier_metrics if source else ())
        member = EvaluationStudy.model_validate(shared | {"model": label, "metrics": study.metrics or list(own)})
        shuffled = shuffles = None
        if study.importance and predict is not None:
            shuffles = planned_shuffles(member, replace(dataset, X=X), Fixed(dataset.units, 1))
        if shuffles is not None and predict is not None:
            columns, features_of = np.arange(shuffles.columns), partial(take_rows, X)
            shuffled = shuffled_predictions(predict, features_of, columns, held.rows, shuffles, study.seed)
            own_notes = own_notes + shared_credit(X)
        key = (
            digest(data, target.classes, held.predicted, held.probabilities, held.decision, shuffled and vars(shuffled))
            if is_kept
            else digest(label)
        )
        setup = new_setup(member, dataset, Fixed(dataset.units, 0), notes + own_notes, created := datetime.now(UTC))
        extras = {
            "outputs": sorted(outputs),
            "is_over_time": dataset.times is not None,
            "shuffles": shuffles,
            "time_checked": not study.no_time,
        }
        manifest = ScoreManifest(
            created=created,
            version=__version__,
            estimator=predictor.description,
            study=member,
            params_yaml=None,
            snapshot=snapshot,
            lines=source.kept_lines if source else None,
            resamples="",
            fits=fits_folder(store, key, fresh=False),
            identity=(predictor.identity() if is_kept else {"the model": str(id(predictor))}) | {DATA: data},
            notes=notes + own_notes,
            summary=setup | extras | aims_of(member) | {"features": used},
        )
        StoredFits(keeper, manifest.fits, target.classes).write(_FILE, 0, held)
        if shuffled is not None and shuffles is not None:
            StoredFits(keeper, manifest.fits, target.classes).write(shuffled_file(_FILE, shuffles), 0, shuffled)
        runs[label] = _run(store, manifest, dataset, own)
    return _job(runs, None, study)


def _run(store: Store, manifest: ScoreManifest, dataset: Dataset, metrics: dict[str, Metric]) -> EvaluationRun:
    return EvaluationRun(
        store=store,
        manifest=manifest,
        dataset=dataset,
        metrics=metrics,
        fitter=None,
        identity=Identity(manifest.identity, {}, False, None),
        closing=() if manifest.study.by is None else (subgroups,),
    )


def _job(runs: dict[str, EvaluationRun], earlier: Any, study: ScoreStudy | None) -> Job:
    job: Job = plan_comparison(runs, earlier, study, ScoresManifest) if len(runs) > 1 else next(iter(runs.values()))
    return replace(job, closing=(predictions_scored, *job.closing))
