"""Holding tonight's study and table to the reference's."""

from copy import replace
from typing import Any

import pandas as pd

from bootjack import options
from bootjack.errors import InputError, listing
from bootjack.jobs.nightly.drift import column_drift, prediction_drift, stored_tables, tables_of
from bootjack.jobs.nightly.night import Drift, drift_sentence
from bootjack.jobs.nightly.unlabelled import unlabelled_job
from bootjack.pipeline.inputs import Source
from bootjack.pipeline.job import Job
from bootjack.store.outcomes import read_outcomes
from bootjack.store.records import Manifest
from bootjack.store.runs import first_run
from bootjack.store.store import Store
from bootjack.studies.commands import command_named
from bootjack.studies.study import BaseStudy
from bootjack.tables.schema import column_kinds, schema_changes
from bootjack.targets.target import TARGETS

_PINNED_KEYS = ("target", "group", "weight", "time", "gap", "cv", "drop", "keep")


def pinned(study: BaseStudy, reference: Manifest) -> BaseStudy:
    """What was inferred on the reference night is not inferred again."""
    positive = None if reference.summary.positive is None else str(reference.summary.positive)
    if study.positive not in (None, positive, reference.study.positive):
        raise _differs(reference, f"the positive class was {positive!r} and is now {study.positive!r}")
    pins: dict[str, Any] = {"task": study.task or reference.study.task, "positive": positive}
    pins |= reference.summary.pins(study) if study.command == reference.summary.command else {}
    # Copies that turn up later are still kept together, or they would pass for a better night.
    return replace(
        study, **pins, duplicates="together" if reference.study.duplicates == "together" else study.duplicates
    )


def against(reference: Manifest, source: Source, store: Store) -> tuple[Job, list[Drift]]:
    """Tonight's job, and what has drifted so far as that is known before any fit."""
    summary, command = reference.summary, command_named(source.study.command)
    if summary.command != source.study.command:
        raise _differs(reference, f"the command was {summary.command} and is now {source.study.command}")
    _check_table(source.table, columns_of(source), source.study, reference)
    screened = [note for note in summary.notes if note.code in ("id-column", "constant-column")]
    source = replace(
        source,
        notes=source.notes + screened,
        features=summary.features,
        classes=summary.classes,
        earlier_metrics=default_metrics(reference),
    )
    try:
        job = command.load(source, store, store) if is_labelled(source) else None
        predict = None if job else getattr(command, "unlabelled_predictions", None)
        said = predict(source, read_outcomes(store, first_run(store, reference).summary)[0]) if predict else {}
    except InputError as error:
        if type(error) is InputError and (drift := column_drift(tables_of(store, reference, source.table))):
            raise InputError(f"{error} {drift_sentence(drift)}") from error.__cause__  # which may well be the cause
        raise
    if job is None:
        tables = tables_of(store, reference, source.table)
        drift = column_drift(tables) + (prediction_drift(tables, said) if said else [])
        return unlabelled_job(store, source.study, reference, len(source.table), source.notes), drift
    for key in ("task", "method"):
        if (then := getattr(summary, key)) != (now := getattr(job.summary, key)):
            raise _differs(reference, f"the {key} was {then} and is now {now}")
    return job, column_drift(*stored_tables(store, reference, next(iter(job.runs.values())).manifest))


def default_metrics(reference: Manifest) -> list[str]:
    """A study that names none keeps these, though a class has since become rare or common."""
    had = dict.fromkeys(name for metrics in reference.summary.model_metrics().values() for name in metrics)
    defaults = {*TARGETS[reference.summary.task].usual_metrics, "average_precision", "balanced_accuracy"}
    return [name for name in had if name in defaults]


def is_labelled(source: Source) -> bool:
    return bool(source.table[source.study.target].count())


def columns_of(source: Source) -> dict[str, str]:
    return column_kinds(source.table.drop(columns=source.study.drop))


def _check_table(table: pd.DataFrame, columns: dict[str, str], study: BaseStudy, reference: Manifest) -> None:
    summary = reference.summary
    assert summary.night is not None
    for key in _PINNED_KEYS:
        then, now = (getattr(own, key, None) for own in (reference.study, study))
        if set(then) != set(now or []) if isinstance(then, list) else then != now:
            raise _differs(reference, f"the study's {key} was {then!r} and is now {now!r}")
    if changes := schema_changes(summary.night.columns, columns):
        raise _differs(reference, listing(changes, 4))
    if summary.positive is not None and (
        strangers := set(table[study.target].dropna().unique()) - set(summary.classes or [])
    ):
        raise _differs(reference, f"the target has the new label {listing(sorted(map(str, strangers)), 3)}")


def _differs(reference: Manifest, how: str) -> InputError:
    return InputError(
        f"Tonight cannot be compared with the reference run {reference.summary.run}: {how}; "
        f"mend that, or start anew with {options.set_reference()}."
    )
