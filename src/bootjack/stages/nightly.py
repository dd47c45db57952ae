"""Stage 1 of a night: wait for the study's turn, read the data afresh, and hold them to the reference."""

import sys
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import pandas as pd

from bootjack.errors import InputError, listing
from bootjack.records import Manifest, Night
from bootjack.stages.compare import Job, runs_of
from bootjack.stages.inputs import read_study
from bootjack.stages.load import load_table
from bootjack.stages.load_prediction import check_files
from bootjack.stages.metric_choice import settle_metrics
from bootjack.store.history import Row, nights_of, read_history, read_reference
from bootjack.store.runs import AnyManifest, manifests_of, read_manifest
from bootjack.store.store import DamagedError, Store
from bootjack.study import AnyStudy, PredictionStudy
from bootjack.study_file import NightlyStudy
from bootjack.tables.schema import column_kinds, schema_changes

_PINNED_KEYS = ("target", "group", "weight", "time", "drop", "keep")


def take_turn(store: Store, study: str, due: datetime | None = None) -> bool:
    """Waits until no other night of the study runs. False if one began after this was `due`, and so stands for it."""

    def superseded() -> bool:
        return due is not None and any(row["started"] >= due for row in read_history(store, study))

    @cache
    def announce() -> None:
        print(f"Waiting for another night of {study} to end...", file=sys.stderr, flush=True)

    return store.leases.take_turn(f"night of {study}", lambda: announce() or superseded()) and not superseded()


def load_night(nightly: NightlyStudy, store: Store, set_reference: bool, due: datetime | None = None) -> Job | None:
    """None if the night is not needed, because a later one has been run."""
    if not take_turn(store, nightly.name, due):
        return None
    started, history = datetime.now(UTC), read_history(store, nightly.name)
    last = _last_night(store, history)
    _check_name(nightly, last)
    reference = None if set_reference else read_reference(store, nightly.name, started)
    study = nightly.study if reference is None else _pinned(nightly.study, reference)
    if isinstance(study, PredictionStudy):
        check_files(study)
    study, table, notes, written = read_study(study)
    if reference is not None:
        _check_table(table, study, reference)
        notes += [note for note in reference.summary.notes if note.code in ("id-column", "constant-column")]
    job = load_table(
        study, table, notes, written, store, features=None if reference is None else reference.summary.features
    )
    if reference is not None:
        for key in ("command", "task", "method"):
            if (then := getattr(reference.summary, key)) != (now := getattr(job.manifest.summary, key)):
                raise _differs(reference, f"the {key} was {then} and is now {now}")
    night = Night(
        study=nightly.name,
        file=str(nightly.file),
        id=job.id,
        started=started,
        rules=nightly.rules,
        columns=column_kinds(table.drop(columns=study.drop)),
        set_reference=set_reference,
    )
    if reference is not None and not study.metrics and not isinstance(study, PredictionStudy):
        night.default_metrics = _default_metrics(job, reference)
    _check_rules(night, job)
    if last is not None and (retried := last.summary.night) and _is_retry(store, last, job):
        night.id, night.set_reference = retried.id, set_reference or retried.set_reference
    job.manifest.summary.night = night
    return job


def _last_night(store: Store, history: list[Row]) -> AnyManifest | None:
    try:
        return read_manifest(store, nights_of(history)[-1]["run"]) if history else None
    except DamagedError:
        return None


def _default_metrics(job: Job, reference: AnyManifest) -> list[str]:
    """Those that the reference has, and that tonight would have if its model gave every kind of output."""
    run, every_output = next(iter(runs_of(job).values())), {"predictions", "scores", "probabilities"}
    defaults = settle_metrics({}, run.dataset.target, every_output, run.manifest.summary.method)
    had = {name for own in manifests_of(job.store, reference).values() for name in own.summary.metrics}
    return [name for name in defaults if name in had]


def _is_retry(store: Store, last: AnyManifest, job: Job) -> bool:
    """Whether the last night is unfinished, and was of the same data."""
    if last.summary.night is None or last.summary.night.reference is not None:
        return False
    then: Manifest = next(iter(manifests_of(store, last).values()))
    now = next(iter(runs_of(job).values())).manifest
    return (then.snapshot, then.new_snapshot) == (now.snapshot, now.new_snapshot)


def _check_name(nightly: NightlyStudy, last: AnyManifest | None) -> None:
    """Two files called study.yaml must not be judged against each other."""
    night = None if last is None else last.summary.night
    if (
        night
        and nightly.rules.name is None
        and (other := Path(night.file)).exists()
        and not other.samefile(nightly.file)
    ):
        raise InputError(f"The history {nightly.name!r} belongs to {other}; give this study a name under `nightly`.")


def _pinned(study: AnyStudy, reference: AnyManifest) -> AnyStudy:
    """What was inferred on the reference night is not inferred again."""
    positive = None if reference.summary.positive is None else str(reference.summary.positive)
    if study.positive not in (None, positive, reference.study.positive):
        raise _differs(reference, f"the positive class was {positive!r} and is now {study.positive!r}")
    pins = {"task": study.task or reference.study.task, "positive": positive}
    # Copies that turn up later are still kept together, or they would pass for a better night.
    return study.model_copy(
        update=pins | ({"duplicates": "together"} if reference.study.duplicates == "together" else {})
    )


def _check_table(table: pd.DataFrame, study: AnyStudy, reference: AnyManifest) -> None:
    summary = reference.summary
    assert summary.night is not None
    for key in _PINNED_KEYS:
        then, now = (getattr(own, key, None) for own in (reference.study, study))
        if set(then) != set(now or []) if isinstance(then, list) else then != now:
            raise _differs(reference, f"the study's {key} was {then!r} and is now {now!r}")
    if changes := schema_changes(summary.night.columns, column_kinds(table.drop(columns=study.drop))):
        raise _differs(reference, listing(changes, 4))
    if summary.task == "binary" and (strangers := set(table[study.target].unique()) - set(summary.classes or [])):
        raise _differs(reference, f"the target has the new label {listing(sorted(map(str, strangers)), 3)}")


def _check_rules(night: Night, job: Job) -> None:
    rules, metrics = night.rules, [name for run in runs_of(job).values() for name in run.metrics]
    for name in [*rules.floors, *(rules.min_drop if isinstance(rules.min_drop, dict) else [])]:
        if name not in metrics + night.default_metrics:
            raise InputError(f"nightly names {name!r}, but the study's metrics are {listing(dict.fromkeys(metrics))}.")


def _differs(reference: AnyManifest, how: str) -> InputError:
    return InputError(
        f"Tonight cannot be compared with the reference run {reference.summary.run}: {how}; "
        "mend that, or start anew with --set-reference."
    )
