"""Planning a night: wait for the study's turn, read the data afresh, and hold them to the reference."""

import sys
from copy import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from bootjack.errors import InputError, listing
from bootjack.jobs.nightly.night import Check, Drift, Night
from bootjack.jobs.nightly.notify import notify
from bootjack.jobs.nightly.reference import against, columns_of, default_metrics, is_labelled, pinned
from bootjack.jobs.nightly.study import NightlyStudy
from bootjack.jobs.nightly.verdict import contenders, verdict
from bootjack.pipeline.chain import run_here
from bootjack.pipeline.inputs import read_all_rows, read_source, with_usable_rows
from bootjack.pipeline.job import Job
from bootjack.pipeline.load import held_manifest
from bootjack.store.history import Row, read_nights, read_reference, write_night
from bootjack.store.records import Manifest
from bootjack.store.runs import find_run, first_run, read_manifest
from bootjack.store.store import DamagedError, Store
from bootjack.studies.commands import command_named


def take_turn(store: Store, study: str, due: datetime | None = None) -> bool:
    """Waits until no other night of the study runs. False if one began after this was `due`, and so stands for it."""

    def superseded() -> bool:
        return due is not None and any(row["started"] >= due for row in read_nights(store, study))

    @cache
    def announce() -> None:
        print(f"Waiting for another night of {study} to end...", file=sys.stderr, flush=True)

    return store.leases.take_turn(f"night of {study}", lambda: announce() or superseded()) and not superseded()


def load_night(nightly: NightlyStudy, store: Store, set_reference: bool, due: datetime | None = None) -> Job | None:
    """None if the night is not needed, because a later one has been run."""
    if not take_turn(store, nightly.name, due):
        return None
    started, history = datetime.now(UTC), read_nights(store, nightly.name)
    last = _last_night(store, history)
    _check_name(nightly, last)
    reference = None if set_reference else read_reference(store, nightly.name, started, history)
    if nightly.study.data is not None:
        return _night_of(nightly, store, set_reference, reference, last, started)
    # A saved ensemble predicts the new rows, and the night is a scoring of it on those.
    command = command_named(nightly.study.command)
    predicted: Any = run_here(command.load_fitted(replace(nightly.study, report=None), store))
    if reference is None and not predicted.summary.labelled_rows:
        message = "The new rows have no outcomes, so they cannot be the reference that later nights are judged by."
        return replace(predicted.with_note("no-verdict", message), closing=())
    scoring = replace(nightly, study=replace(command.as_scoring(predicted), report=nightly.study.report))
    return _night_of(scoring, store, set_reference, reference, last, started)


def _night_of(
    nightly: NightlyStudy,
    store: Store,
    set_reference: bool,
    reference: Manifest | None,
    last: Manifest | None,
    started: datetime,
) -> Job:
    if reference is None:
        source, drift, defaults = read_source(nightly.study), list[Drift](), list[str]()
        job = command_named(source.study.command).load(source, store, store)
    else:
        source = read_all_rows(pinned(nightly.study, reference), may_lack_target=True)
        source = with_usable_rows(source) if is_labelled(source) else source
        job, drift = against(reference, source, store)
        defaults = default_metrics(reference)
    retried = last.summary.night if last is not None and _is_retry(store, last, job) else None
    night = Night(
        study=nightly.name,
        file=str(nightly.file),
        id=retried.id if retried else job.id,
        started=started,
        rules=nightly.rules,
        columns=columns_of(source),
        drift=drift,
        set_reference=set_reference or bool(retried and retried.set_reference),
        default_metrics=[] if source.study.metrics else defaults,
    )
    if reference is not None and not job.runs:
        assert reference.summary.night is not None
        return _as_night(
            job, replace(night, checks=[Check(model=c.model, metric=c.metric) for c in reference.summary.night.checks])
        )
    _check_rules(night, job)
    return _as_night(job, night)


def reopen(store: Store, run: str, overrides: dict[str, Any]) -> Job:
    found = find_run(store, run).summary
    assert found.night is not None
    take_turn(store, found.night.study)
    if not found.member_runs():
        return _as_night(Job(store=store, manifest=held_manifest(store, run)), found.night)
    job = command_named(found.command).reopen(store, run, overrides)
    night = find_run(store, run).summary.night or found.night  # it may have moved on during the wait
    # A night that has its verdict keeps it. Any other run made for it since is just a run.
    judged = [row for row in read_nights(store, night.study) if (row["night"], row["status"]) == (night.id, "complete")]
    return job.with_summary(night=None) if any(row["run"] != job.id for row in judged) else _as_night(job, night)


def _as_night(job: Job, night: Night) -> Job:
    if night.reference is None and job.runs:  # these are its rows in the history until it is judged
        checks = [Check(model=label, metric=name) for label, run in contenders(job).items() for name in run.metrics]
        job, night = job.isolated(), replace(night, checks=checks)
    return replace(
        job.with_summary(night=night),
        opening=(_listed,),
        closing=(*job.closing, verdict, *[notify] * bool(night.rules.notify)),
    )


def _listed(job: Job) -> Job:
    write_night(job.store, job.summary)
    return job


def _last_night(store: Store, history: list[Row]) -> Manifest | None:
    try:
        return read_manifest(store, history[-1]["run"]) if history else None
    except DamagedError:
        return None


def _is_retry(store: Store, last: Manifest, job: Job) -> bool:
    """Whether the last night is unfinished, and was of the same data."""
    if last.summary.night is None or last.summary.night.reference is not None:
        return False
    if not job.runs or not last.summary.member_runs():
        return False
    then = first_run(store, last)
    now = next(iter(job.runs.values())).manifest
    return (then.snapshot, then.new_snapshot) == (now.snapshot, now.new_snapshot)


def _check_name(nightly: NightlyStudy, last: Manifest | None) -> None:
    """Two files called study.yaml must not be judged against each other."""
    night = None if last is None else last.summary.night
    if (
        night
        and nightly.rules.name is None
        and (other := Path(night.file)).exists()
        and not other.samefile(nightly.file)
    ):
        raise InputError(f"The history {nightly.name!r} belongs to {other}; give this study a name under `nightly`.")


def _check_rules(night: Night, job: Job) -> None:
    rules, metrics = night.rules, [name for run in job.runs.values() for name in run.metrics]
    for name in [*rules.floors, *(rules.min_drop if isinstance(rules.min_drop, dict) else [])]:
        if name not in metrics + night.default_metrics:
            raise InputError(f"nightly names {name!r}, but the study's metrics are {listing(dict.fromkeys(metrics))}.")
