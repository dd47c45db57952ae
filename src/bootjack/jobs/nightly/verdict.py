"""The last stage of a night: its verdict against the reference, and its rows in the history."""

from collections.abc import Iterator, Mapping
from copy import replace

from bootjack.errors import InputError
from bootjack.jobs.nightly.drift import prediction_drift, stored_predictions, stored_tables
from bootjack.jobs.nightly.night import Check, Drift, Night, Verdict
from bootjack.methods.registry import METHODS
from bootjack.metrics.registry import METRICS
from bootjack.models.identity import DATA, changes_between
from bootjack.options import set_reference
from bootjack.pipeline.job import Job, Run
from bootjack.statistics import change
from bootjack.store.history import LostReferenceError, index_history, read_nights, read_reference, write_night
from bootjack.store.prune import prune
from bootjack.store.records import Manifest, RunManifest, Summary
from bootjack.store.runs import manifests_of
from bootjack.store.store import DamagedError
from bootjack.studies.commands import command_named
from bootjack.studies.study import BASELINE

_WORST_FIRST: tuple[Verdict, ...] = ("worse", "lost", "better", "steady")


def verdict(job: Job) -> Job:
    """A night that already has one is left as it is."""
    if (night := job.summary.night) is None or night.reference is not None:
        return job
    if job.summary.status == "complete":
        job = _judged(job, night)
    write_night(job.store, job.saved().summary)
    index_history(job.store, night.study)
    if night.rules.keep is not None:
        try:
            prune(job.store, None, night.study, spared=[job.id])
        except InputError as error:
            return job.with_note("not-pruned", f"Old nights were not pruned. {error}")
    return job


def contenders(job: Job) -> dict[str, Run]:
    """The runs that are judged."""
    return {label: run for label, run in job.runs.items() if label != BASELINE or len(job.runs) == 1}


def _judged(job: Job, night: Night) -> Job:
    runs = contenders(job)
    nights = read_nights(job.store, night.study)
    reference = None if night.set_reference else read_reference(job.store, night.study, night.started, nights)
    references = {} if reference is None else manifests_of(job.store, reference)
    if reference is not None and not runs:
        found: Verdict = "drifted" if night.drift else "unlabelled"
        return job.with_summary(night=replace(night, verdict=found, reference=reference.summary.run))
    if len(references) == 1:
        references = dict(zip(runs, references.values(), strict=True))  # a study may change its one model
    tests = sum(metric.has_direction for run in runs.values() for metric in run.metrics.values())
    checks = [check for label, run in runs.items() for check in _checks(night, label, run, references, tests)]
    if reference is None:
        job = job.with_summary(night=replace(night, checks=checks, verdict="first", reference=job.id))
        message = f"Later nights are judged against this one if they use the store {job.store.location}."
        return job.with_note("reference-set", message)
    pairs = [(references[label], run.manifest) for label, run in runs.items() if label in references]
    changes = list(dict.fromkeys(found for then, now in pairs for found in _changes(then, now)))
    worst = next((found for found in _WORST_FIRST if any(check.metric_verdict == found for check in checks)), None)
    drift = night.drift + _prediction_drift(job, reference, runs, bool(night.drift), bool(changes))
    if worst is None and drift and all(check.estimate is None for check in checks):
        worst = "drifted"  # new rows that never have labels
    night = replace(night, checks=checks, verdict=worst, changes=changes, reference=reference.summary.run, drift=drift)
    message = f"No metric has an interval in both runs; if it is the reference that lacks one, use {set_reference()}."
    return job.with_summary(night=night) if worst else job.with_summary(night=night).with_note("no-verdict", message)


def _prediction_drift(
    job: Job, reference: Manifest, runs: Mapping[str, Run], has_drifted: bool, has_changed: bool
) -> list[Drift]:
    """A refit's predictions move by more than their rows alone would make them, so they count only with a column."""
    is_fixed = hasattr(command_named(job.summary.command), "unlabelled_predictions")
    if not has_changed or not (is_fixed or has_drifted):
        return []
    said = {label: held for label, run in runs.items() if (held := stored_predictions(job.store, run.manifest))}
    tonight = next(iter(runs.values())).manifest
    return prediction_drift(stored_tables(job.store, reference, tonight)[0], said) if said else []


def _checks(night: Night, label: str, run: Run, references: Mapping[str, RunManifest], tests: int) -> Iterator[Check]:
    then = references.get(label)
    had, noises = ({}, {}) if then is None else (then.summary.metrics, _noises(then, run, tests))
    for name in dict.fromkeys([*run.metrics, *(name for name in night.default_metrics if name in had)]):
        metric, floor = run.metrics.get(name) or METRICS[name], night.rules.floors.get(name)
        tonight = run.summary.metrics[name].model_dump() if name in run.summary.metrics else {}
        check = Check(model=label, metric=name, floor=floor, **tonight)
        if floor is not None:  # one that cannot be checked must not pass unseen
            check = replace(check, past_floor=check.estimate is None or metric.is_past(check.estimate, floor))
        if then is not None and name in had:
            check = replace(check, reference_estimate=had[name].estimate)
            if name in noises and check.estimate is not None and check.reference_estimate is not None:
                gain, drops = metric.gain(check.reference_estimate, check.estimate), night.rules.min_drop
                least = max(noises[name], drops.get(name, 0) if isinstance(drops, dict) else drops)
                found: Verdict = "steady" if abs(gain) <= least else "better" if gain > 0 else "worse"
                check = replace(check, noise=noises[name], metric_verdict=found)
            elif metric.has_direction and (_reading(then.summary, name) or _spread_of_periods(then.summary, name)):
                check = replace(check, metric_verdict="lost")
        yield check


def _noises(then: RunManifest, run: Run, tests: int) -> dict[str, float]:
    """By metric, for those that can be judged."""
    now, noises, crossed = run.manifest, {}, set()
    for name, metric in run.metrics.items():
        was_own = any(path.endswith(f":{name}") for path in then.study.metrics) and name not in then.study.metrics
        if was_own or not metric.has_direction:
            continue
        if spread := _spread_of_periods(then.summary, name):
            periods = then.summary.resamples - (then.summary.metrics[name].undefined or 0)
            noises[name] = change.noise_of_periods(spread, periods, then.summary.rows / now.summary.rows, tests)
        elif (before := _reading(then.summary, name)) and (after := _reading(now.summary, name)):
            if metric.ideal is not None and (before.estimate - metric.ideal) * (after.estimate - metric.ideal) < 0:
                before = before.mirrored(metric.ideal)
                crossed.add(name)
            noises[name] = change.noise(before, after, metric.bounds, tests)
    if (then.identity[DATA], then.resamples) == (now.identity[DATA], now.resamples) and then.fits != now.fits:
        # Only the model has changed, so the luck of the table cancels out, and a much smaller change shows.
        judged = replace(run, metrics={name: run.metrics[name] for name in noises})
        try:
            old = judged.assessment(then)
        except DamagedError as error:
            raise LostReferenceError(then.summary.run) from error
        if old is not None and (new := judged.assessment(now)) is not None:
            errors = {name: new.paired(old, name, then.identity == now.identity, name in crossed)[1] for name in noises}
            noises |= {name: change.paired_noise(error, tests) for name, error in errors.items() if error}
    return noises


def _spread_of_periods(summary: Summary, name: str) -> float | None:
    metric, is_of_periods = summary.metrics.get(name), summary.method in METHODS and METHODS[summary.method].needs_time
    return metric.resample_sd if is_of_periods and metric and metric.estimate is not None else None


def _reading(summary: Summary, name: str) -> change.Reading | None:
    metric = summary.metrics.get(name)
    if metric is None or metric.estimate is None or metric.lower is None or metric.upper is None:
        return None
    return change.Reading(metric.estimate, metric.lower, metric.upper, summary.level)


def _changes(then: RunManifest, now: RunManifest) -> Iterator[str]:
    before, after = then.summary.rows, now.summary.rows
    for kind, name, old, new in changes_between(then.identity, now.identity):
        if kind == "data":
            yield name + (f" ({before:,} to {after:,} rows)" if before != after else "")
        elif kind == "model":
            yield "the model"
        elif kind in ("preparation", "saved") or (kind == "predictions" and then.identity[DATA] == now.identity[DATA]):
            yield name
        elif kind == "version" and old and new:
            yield f"{name} ({old} to {new})"
    if then.new_snapshot != now.new_snapshot:
        yield "the new rows"
    if getattr(then.study, "threshold", None) != getattr(now.study, "threshold", None):
        yield "the threshold"
    if then.summary.seed != now.summary.seed:
        yield "the seed"
