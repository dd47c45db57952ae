"""The end of stage 1: settle every default, and name the artefacts that the run needs."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from bootjack.digest import digest
from bootjack.errors import InputError, listing
from bootjack.models.fitting import Fitter
from bootjack.models.identity import identify
from bootjack.models.outputs import offers
from bootjack.models.parts import validates_inside
from bootjack.records import Manifest, Note, Summary
from bootjack.stages.inputs import Inputs
from bootjack.stages.metric_choice import settle_metrics
from bootjack.stages.run import Run
from bootjack.store.fits import fits_folder
from bootjack.store.runs import new_run_id
from bootjack.store.store import Store
from bootjack.study import MAX_RESAMPLES, Study
from bootjack.tables.dataset import Dataset, fingerprint
from bootjack.yaml_text import to_yaml

_DEFAULT_RESAMPLES = {"bootstrap": 100, "subsample": 25}
_DEFAULT_FOLDS = 10
# Raise this whenever a scheme would draw other rows from the same seed.
_SCHEMES_VERSION = 1


def plan_evaluation(inputs: Inputs, store: Store, snapshot: str | None) -> Run:
    study, dataset, target = inputs.study, inputs.dataset, inputs.dataset.target
    assert isinstance(study, Study)
    method = "subsample" if study.method == "auto" else study.method
    count = _resample_count(study, method, dataset)
    fitter = Fitter(inputs.model, dataset.X, target)
    metrics = settle_metrics(inputs.metrics, target, offers(fitter.estimator, target), method)
    resolved = {
        "method": method,
        "resamples": count if method in _DEFAULT_RESAMPLES else None,
        "folds": count if method == "kfold" else None,
        "metrics": study.metrics or list(metrics),
    }
    inputs = replace(inputs, study=study.model_copy(update=resolved), notes=inputs.notes + _ignored(study, method))
    manifest, own_modules = new_manifest(inputs, store, fitter.estimator, method, count, snapshot, also={})
    return Run(store, manifest, dataset, fitter, own_modules, metrics)


def new_manifest(
    inputs: Inputs, store: Store, estimator: Any, method: str, count: int, snapshot: str | None, also: dict[str, str]
) -> tuple[Manifest, dict[str, bool]]:
    """The manifest, and the user's modules that the model is made of. The fits `also` depend on these things."""
    study, dataset, target = inputs.study, inputs.dataset, inputs.dataset.target
    identity = identify(inputs.model, estimator)
    parts, notes = identity.parts | also, inputs.notes + _inner_validation(inputs, method)
    if store.location is not None:
        parts = parts | {"the data": fingerprint(dataset.X, target.values, target.task)}
        if identity.doubt:
            message = f"The model {identity.doubt}, so stored fits cannot be trusted and all are made again."
            notes.append(Note(code="not-cached", message=message))
    created = datetime.now(UTC)
    labels = target.classes.tolist()
    resolved = {"task": "regression" if target.task == "regression" else "classification", "store": store.location}
    drawn = digest(_SCHEMES_VERSION, np.__version__, method, count, study.seed, dataset.rows, dataset.groups)
    manifest = Manifest(
        created=created,
        study=study.model_copy(update=resolved),
        params_yaml=to_yaml(study.params),
        rerunnable=True,
        snapshot=snapshot,
        resamples=f"resamples/{drawn}.parquet",
        fits=fits_folder(store, digest(sorted(parts.items())), fresh=study.refresh or bool(identity.doubt)),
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


def resume(run: Run, earlier: Manifest) -> Run:
    """The earlier run itself if its fits still stand. If not, a run linked to it: fits are never mixed."""
    now, then = run.manifest.identity, earlier.identity
    changed = [name for name in now | then if now.get(name) != then.get(name)]
    untrusted = any(note.code == "not-cached" for note in run.manifest.notes)
    if not changed and not untrusted:
        run.manifest = earlier.model_copy(update={"study": run.manifest.study})
        return run
    if len(changed) > 1:
        changed = [name for name in changed if name != "the model's loaded code"]
    reason = f"{listing(changed, 4)} changed" if changed else "its model cannot be shown to be unchanged"
    linked = Note(code="linked-run", message=f"A new run on the snapshot of {earlier.summary.run}: {reason}.")
    kept = [note for note in earlier.notes if note.code not in {"linked-run", "not-cached"}]
    run.manifest.notes = [linked, *kept, *(note for note in run.manifest.notes if note not in kept)]
    run.manifest.summary.notes = run.manifest.notes
    run.manifest.summary.parent = earlier.summary.run
    return run


def _resample_count(study: Study, method: str, dataset: Dataset) -> int:
    units = f"{dataset.units:,} {'rows' if dataset.groups is None else 'groups'}"
    if method == "jackknife":
        if dataset.units > MAX_RESAMPLES:
            raise InputError(f"A jackknife of {units} is past the limit of {MAX_RESAMPLES:,} fits; use kfold.")
        return dataset.units
    if method == "kfold":
        if study.folds and study.folds > dataset.units:
            raise InputError(f"{units} cannot be cut into {study.folds} folds.")
        return study.folds or min(_DEFAULT_FOLDS, dataset.units)
    return study.resamples or _DEFAULT_RESAMPLES[method]


def _ignored(study: Study, method: str) -> list[Note]:
    applies = {"resamples": method in _DEFAULT_RESAMPLES, "folds": method == "kfold"}
    return [
        Note(code="option-ignored", message=f"{option} does not apply to the method {method}, and was ignored.")
        for option, used in applies.items()
        if not used and getattr(study, option) is not None
    ]


def _inner_validation(inputs: Inputs, method: str) -> list[Note]:
    if (method == "bootstrap" or inputs.dataset.groups is not None) and validates_inside(
        inputs.model.estimator, inputs.dataset.rows
    ):
        message = (
            "The model tunes itself on splits that can part copies of a row, or rows of a group. "
            "It never sees the held-out rows, but it may tune badly."
        )
        return [Note(code="inner-validation", message=message)]
    return []
