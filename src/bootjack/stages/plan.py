"""The end of stage 1: settle every default, and name the artefacts that the run needs."""

import sys
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from bootjack import __version__
from bootjack.digest import digest
from bootjack.errors import InputError, listing
from bootjack.limits import MAX_JACKKNIFE
from bootjack.models.fitting import Fitter
from bootjack.models.identity import DATA, RESAMPLES_VERSION, changes_between, identify
from bootjack.models.inner_validation import validating_parts
from bootjack.records import Manifest, Note, Summary
from bootjack.resampling.schemes import default_folds, halving_plan
from bootjack.stages.inputs import Inputs
from bootjack.stages.metric_choice import settle_metrics
from bootjack.stages.run import Run
from bootjack.store.fits import fits_folder
from bootjack.store.runs import new_run_id
from bootjack.store.store import Store
from bootjack.study import Study
from bootjack.tables.dataset import Dataset, fingerprint
from bootjack.wording.text import duration
from bootjack.yaml_text import to_yaml

_DEFAULT_RESAMPLES = {"bootstrap": 100, "repeated-kfold": 30, "subsample": 25}
_IN_FOLDS, _ROLLING_FOLDS = ("kfold", "rolling"), 5


def plan_evaluation(inputs: Inputs, store: Store, snapshot: str | None) -> Run:
    study, dataset, target = inputs.study, inputs.dataset, inputs.dataset.target
    assert isinstance(study, Study)
    method = _method(study)
    count = _resample_count(study, method, dataset)
    fitter = Fitter(inputs.model, dataset.X, target, dataset.groups, dataset.times)
    metrics = settle_metrics(inputs.metrics, target, fitter.offers, method)
    resolved = {
        "method": method,
        "resamples": count if method in _DEFAULT_RESAMPLES and study.precision is None else None,
        "folds": count if method in _IN_FOLDS else None,
        "metrics": study.metrics or list(metrics),
    }
    inputs = replace(inputs, study=study.model_copy(update=resolved), notes=inputs.notes + _ignored(study, method))
    manifest, own_modules = new_manifest(inputs, store, fitter.estimator, method, count, snapshot, also={})
    return Run(store, manifest, dataset, metrics, fitter, own_modules)


def new_manifest(
    inputs: Inputs, store: Store, estimator: Any, method: str, count: int, snapshot: str | None, also: dict[str, str]
) -> tuple[Manifest, dict[str, bool]]:
    """The manifest, and the user's modules that the model is made of. The fits `also` depend on these things."""
    study, dataset, target = inputs.study, inputs.dataset, inputs.dataset.target
    identity = identify(inputs.model, estimator)
    parts, notes = identity.parts | also, inputs.notes + _inner_validation(inputs, method)
    if store.location is not None:
        # Groups reach a fit only through its own validation.
        groups = dataset.groups if validating_parts(inputs.model.estimator, sys.maxsize)[0] else None
        parts = parts | {
            DATA: fingerprint(dataset.X, target.values, target.task, target.weights, groups, dataset.times)
        }
        if identity.uncacheable:
            message = f"The model {identity.uncacheable}, so stored fits cannot be trusted and all are made again."
            notes.append(Note(code="not-cached", message=message))
    created = datetime.now(UTC)
    labels = target.classes.tolist()
    resolved = {"task": "regression" if target.task == "regression" else "classification", "store": store.location}
    manifest = Manifest(
        created=created,
        version=__version__,
        estimator=inputs.model.description,
        study=study.model_copy(update=resolved),
        params_yaml=to_yaml(study.params),
        rerunnable=True,
        snapshot=snapshot,
        resamples=resamples_path(method, count, study.seed, dataset),
        fits=fits_folder(store, digest(sorted(parts.items())), fresh=study.refresh or bool(identity.uncacheable)),
        identity=parts,
        notes=notes,
        summary=Summary(
            run=new_run_id(created),
            task=target.task,
            target=str(study.target),
            classes=labels or None,
            positive=None if target.positive is None else labels[target.positive],
            rows=dataset.rows,
            groups=None if dataset.groups is None else dataset.units,
            features=dataset.features,
            model=study.model,
            method=method,
            resamples=count,
            level=study.level,
            seed=study.seed,
            notes=notes,
        ),
    )
    return manifest, identity.own_modules


def resamples_path(method: str, count: int, seed: int, dataset: Dataset) -> str:
    drawn = digest(RESAMPLES_VERSION, np.__version__, method, count, seed, dataset.rows, dataset.groups, dataset.times)
    return f"resamples/{drawn}.parquet"


def resume(run: Run, earlier: Manifest) -> Run:
    """The earlier run itself if its fits still stand. If not, a run linked to it: fits are never mixed."""
    changed = [change.name for change in changes_between(earlier.identity, run.manifest.identity)]
    untrusted = any(note.code == "not-cached" for note in run.manifest.notes)
    if not changed and not untrusted:
        run.manifest = earlier.model_copy(update={"study": run.manifest.study})
        return run
    reason = f"{listing(changed, 4)} changed" if changed else "its model cannot be shown to be unchanged"
    linked = Note(code="linked-run", message=f"A new run on the snapshot of {earlier.summary.run}: {reason}.")
    kept = [note for note in earlier.notes if note.code not in {"linked-run", "not-cached"}]
    run.manifest.notes = [linked, *kept, *(note for note in run.manifest.notes if note not in kept)]
    run.manifest.summary.notes = run.manifest.notes
    run.manifest.summary.parent = earlier.summary.run
    return run


def _method(study: Study) -> str:
    method = study.method if study.method != "auto" else "rolling" if study.time else "repeated-kfold"
    if study.time and method != "rolling":
        raise InputError(f"{method} would train on the future; with a time column, use the method rolling.")
    if method == "rolling" and not study.time:
        raise InputError("rolling needs the column that orders the rows; name it with --time.")
    if study.precision is not None and (study.resamples or method not in _DEFAULT_RESAMPLES):
        raise InputError("precision takes the place of resamples, with the method auto, subsample or bootstrap.")
    return method


def _resample_count(study: Study, method: str, dataset: Dataset) -> int:
    units = f"{dataset.units:,} {'rows' if dataset.groups is None else 'groups'}"
    if method == "jackknife":
        if dataset.units > MAX_JACKKNIFE:
            default = _DEFAULT_RESAMPLES["repeated-kfold"]
            raise InputError(
                f"A jackknife of {units} would take {dataset.units:,} fits, or {duration(dataset.units)} at a second "
                f"each, and the limit is {MAX_JACKKNIFE:,}; the method auto gives an interval from {default}."
            )
        return dataset.units
    if method == "conservative-z":
        if dataset.units < 10:
            raise InputError(f"{units} are too few to halve and split again; use the method auto.")
        halvings, splits = halving_plan(dataset.units)
        return splits * (1 + 2 * halvings)
    if method in _IN_FOLDS:
        most = dataset.units
        if dataset.times is not None:
            most = (int(dataset.times.max()) + 2) // 2
            units = f"The later {most:,} times"
        if study.folds and study.folds > most:
            raise InputError(f"{units} cannot be cut into {study.folds} folds.")
        return study.folds or (default_folds(most) if method == "kfold" else min(_ROLLING_FOLDS, most))
    return study.resamples or _DEFAULT_RESAMPLES[method]


def _ignored(study: Study, method: str) -> list[Note]:
    applies = {"resamples": method in _DEFAULT_RESAMPLES, "folds": method in _IN_FOLDS}
    return [
        Note(code="option-ignored", message=f"{option} does not apply to the method {method}, and was ignored.")
        for option, used in applies.items()
        if not used and getattr(study, option) is not None
    ]


def _inner_validation(inputs: Inputs, method: str) -> list[Note]:
    if method != "bootstrap" and inputs.dataset.groups is None:
        return []
    together = "copies of a row" if inputs.dataset.groups is None else "rows of a group"
    steered, unreachable = (
        listing(dict.fromkeys(type(part).__name__ for part in parts))
        for parts in validating_parts(inputs.model.estimator, inputs.dataset.rows)
    )
    notes = {
        "inner-validation": steered and f"The own validation of {steered} was made to keep {together} on one side.",
        "inner-leak": unreachable
        and f"The own validation of {unreachable} can part {together} and tune badly. It never sees held-out rows.",
    }
    return [Note(code=code, message=message) for code, message in notes.items() if message]
