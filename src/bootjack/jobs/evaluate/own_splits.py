"""Laying an evaluation out on splits that the user gave."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from bootjack.errors import InputError
from bootjack.jobs.evaluate.summary import EvaluationManifest
from bootjack.methods.given import Given, given_method
from bootjack.methods.layout import Layout, layout_of
from bootjack.notes import Note
from bootjack.options import option
from bootjack.pipeline.inputs import Inputs
from bootjack.resampling.groups import number_groups
from bootjack.resampling.splits import splits_of
from bootjack.store.resamples import StoredResamples
from bootjack.store.store import DamagedError, Store
from bootjack.studies.importing import import_object
from bootjack.tables.checks.duplicates import groups_with_copies


def with_own_splits(inputs: Inputs, cv: Any, store: Store, earlier: EvaluationManifest | None) -> tuple[Inputs, Given]:
    """`cv` is a Python object, or None for what the study names. A rerun keeps the splits of the `earlier` run."""
    study, dataset = inputs.study, inputs.dataset
    if unusable := [key for key in ("precision", "gap") if getattr(study, key)] + ["method"] * (study.method != "auto"):
        raise InputError(f"Your own splits leave no room for {option(unusable[0])}; give one or the other.")
    labels = dataset.labels.get("group")
    groups = None if labels is None else number_groups(labels, dataset.rows)
    splits, layout = _stored(store, earlier) if earlier else ([], None)
    if layout is None:
        source = dataset.labels["cv"] if "cv" in dataset.labels else _named(study) if cv is None else cv
        by_class, given = bool(len(dataset.target.classes)), None if labels is None else labels.to_numpy()
        splits, name = splits_of(source, dataset.X, dataset.target.values, given, by_class, study.seed)
        copies = None
        if study.duplicates == "together":  # the dataset's groups may have been joined by a few copies alone
            copies = groups_with_copies(dataset.X, dataset.target, None, forced=True)[0]
        layout = layout_of(splits, name, groups, copies, dataset.times)
    if not layout.joins_copies:
        notes = [note for note in inputs.notes if note.code != "duplicate-rows"]
        dataset = replace(dataset, groups=groups)
        inputs = replace(inputs, dataset=dataset, notes=notes, study=study.model_copy(update={"duplicates": "apart"}))
    method = given_method(layout, dataset.units, len(splits), splits=splits, groups=dataset.groups, times=dataset.times)
    warnings = [Note(code="splits-leak", message=warning) for warning in [method.warning()] if warning]
    return replace(inputs, notes=inputs.notes + warnings), method


def _named(study: Any) -> Any:
    if study.cv.isdecimal():
        return int(study.cv)
    found = import_object(study.cv, study.python_path)
    try:
        return found() if callable(found) else found
    except TypeError as error:
        raise InputError(f"{study.cv} needs arguments; name a splitter that a module of yours has made.") from error


def _stored(store: Store, earlier: EvaluationManifest) -> tuple[list[Any], Layout | None]:
    with suppress(*[DamagedError] * (earlier.study.cv is not None)):
        stored = StoredResamples(store, earlier.resamples, earlier.summary.rows)
        return [stored[k] for k in range(len(stored))], earlier.summary.splits
    return [], None
