"""The end of stage 1: name the artefacts that a run needs."""

import sys
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from bootjack import __version__
from bootjack.digest import digest
from bootjack.errors import counted, listing
from bootjack.methods.method import Method
from bootjack.models.identity import DATA, RESAMPLES_VERSION, Identity, changes_between, identify
from bootjack.models.inner_validation import validating_parts, watched_rows
from bootjack.notes import Note
from bootjack.pipeline.inputs import Inputs
from bootjack.pipeline.job import Run
from bootjack.store.fits import fits_folder
from bootjack.store.records import RunManifest
from bootjack.store.runs import new_run_id
from bootjack.store.store import Store
from bootjack.studies.study import OBJECTS
from bootjack.studies.yaml_text import to_yaml
from bootjack.tables.dataset import Dataset, fingerprint


def new_manifest[M: RunManifest](
    kind: type[M], inputs: Inputs, store: Store, estimator: Any, method: Method, also: dict[str, str], /, **summary: Any
) -> tuple[M, Identity]:
    """The manifest, and the identity of its model. The fits `also` depend on these things."""
    study, dataset, target = inputs.study, inputs.dataset, inputs.dataset.target
    identity = identify(inputs.model, estimator)
    parts, notes = identity.parts | also, inputs.notes + _inner_validation(inputs, method)
    if watched := watched_rows(dataset.X, inputs.model.fit_params, inputs.model.estimator):
        message = f"The model stops early by {counted(watched, 'row')} that it is also scored on, which flatters it; "
        notes.append(Note(code="validation-leak", message=f"{message}with no validation set, it is given a fair one."))
    if store.location is not None:
        # Groups reach a fit only through its own validation.
        groups = (
            dataset.groups
            if validating_parts(inputs.model.estimator, sys.maxsize, inputs.model.fit_params)[0]
            else None
        )
        parts[DATA] = fingerprint(dataset.X, target.values, target.task, target.weights, groups, dataset.times)
        if identity.uncacheable:
            message = f"The model {identity.uncacheable}, so stored fits cannot be trusted and all are made again."
            notes.append(Note(code="not-cached", message=message))
    created = datetime.now(UTC)
    manifest = kind(
        created=created,
        version=__version__,
        estimator=inputs.model.description,
        study=study.model_copy(update={"task": target.kind, "store": store.location}),
        params_yaml=to_yaml(study.params),
        snapshot=inputs.snapshot,
        lines=inputs.lines,
        resamples=resamples_path(method, study.seed, dataset.rows),
        fits=fits_folder(store, digest(sorted(parts.items())), fresh=study.refresh or bool(identity.uncacheable)),
        identity=parts,
        notes=notes,
        summary=new_setup(study, dataset, method, notes, created) | summary,
    )
    return manifest, identity


def new_setup(study: Any, dataset: Dataset, method: Method, notes: list[Note], created: datetime) -> Any:
    """The fields of a summary that are known beforehand."""
    target, labels = dataset.target, dataset.target.classes.tolist()
    return {
        "run": new_run_id(created),
        "task": target.task,
        "target": str(study.target),
        "classes": labels or None,
        "positive": None if target.positive is None else labels[target.positive],
        "rows": dataset.rows,
        "groups": None if dataset.groups is None else dataset.units,
        "features": dataset.features,
        "model": study.model,
        "method": method.name,
        "resamples": method.count,
        "gap": method.gap,
        "data": None if study.data == OBJECTS else str(study.data),
        "level": study.level,
        "seed": study.seed,
        "notes": notes,
    }


def resamples_path(method: Method, seed: int, rows: int, chances: np.ndarray | None = None) -> str:
    """`chances` are each row's in a draw, unless all are equal."""
    name = method.key if chances is None else f"{method.key}-{digest(chances)[:16]}"
    name += f"-{digest(method.folds, method.strata)}" * (method.folds is not None or method.strata is not None)
    name += f"-{digest(method.gap, method.moments)}" if method.gap else ""
    drawn = digest(RESAMPLES_VERSION, np.__version__, name, method.count, seed, rows, method.groups, method.times)
    return f"resamples/{drawn}.parquet"


def resume[R: Run](run: R, earlier: RunManifest) -> R:
    """The earlier run itself if its fits still stand. If not, a run linked to it: fits are never mixed."""
    # If it never reached its end, a fit may be why.
    run = replace(run, isolate=not earlier.summary.fits.planned).with_manifest(
        snapshot=earlier.snapshot, lines=earlier.lines
    )
    changed = [change.name for change in changes_between(earlier.identity, run.manifest.identity)]
    if not changed and not any(note.code == "not-cached" for note in run.manifest.notes):
        return replace(run, manifest=earlier.model_copy(update={"study": run.manifest.study}))
    reason = f"{listing(changed, 4)} changed" if changed else "its model cannot be shown to be unchanged"
    linked = Note(code="linked-run", message=f"A new run on the snapshot of {earlier.summary.run}: {reason}.")
    kept = [note for note in earlier.notes if note.code not in {"linked-run", "not-cached"}]
    notes = [linked, *kept, *(note for note in run.manifest.notes if note not in kept)]
    return run.with_manifest(notes=notes).with_summary(notes=notes, parent=earlier.summary.run)


def _inner_validation(inputs: Inputs, method: Method) -> list[Note]:
    if not method.may_repeat_rows and method.groups is None:
        return []
    together = "copies of a row" if method.groups is None else "rows of a group"
    settable, unreachable = (
        listing(dict.fromkeys(type(part).__name__ for part in parts))
        for parts in validating_parts(inputs.model.estimator, inputs.dataset.rows, inputs.model.fit_params)
    )
    notes = {
        "inner-validation": settable and f"The own validation of {settable} was made to keep {together} on one side.",
        "inner-leak": unreachable
        and f"The own validation of {unreachable} can part {together} and tune badly. It never sees held-out rows.",
    }
    return [Note(code=code, message=message) for code, message in notes.items() if message]
