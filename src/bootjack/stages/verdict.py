"""The last stage of a night: its verdict against the reference, and its rows in the history."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from bootjack.errors import InputError
from bootjack.models.identity import DATA, changes_between
from bootjack.records import Check, Manifest, Night, Note, Summary, Verdict
from bootjack.stages.compare import Comparison, Job, runs_of
from bootjack.stages.estimates import stored_estimator
from bootjack.stages.run import Run
from bootjack.statistics import change
from bootjack.statistics.assessment import Withheld
from bootjack.statistics.metrics import METRICS
from bootjack.store.history import LostReferenceError, read_reference, write_night
from bootjack.store.prune import prune
from bootjack.store.runs import manifests_of, write_manifest
from bootjack.store.store import DamagedError
from bootjack.study import BASELINE

_WORST_FIRST: tuple[Verdict, ...] = ("worse", "lost", "better", "steady")


def open_night(job: Job) -> None:
    """Names the rows that a night has in the history until it is judged. Nobody watches it, so it is isolated."""
    if (night := job.manifest.summary.night) is not None and night.reference is None:
        for run in runs_of(job).values():
            run.isolate = True
        night.checks = [Check(model=label, metric=name) for label, run in _judged(job).items() for name in run.metrics]


def judge_night(job: Job) -> Summary:
    """Call last. A job that is not a night, or already has its verdict, is left as it is."""
    summary, store = job.manifest.summary, job.store
    if (night := summary.night) is None or night.reference is not None:
        return summary
    if summary.status == "complete":
        reference = None if night.set_reference else read_reference(store, night.study, night.started)
        _judge(night, job, None if reference is None else manifests_of(store, reference))
        night.reference = summary.run if reference is None else reference.summary.run
    write_manifest(store, job.manifest)
    write_night(store, summary)
    if night.rules.keep is not None:
        try:
            prune(store, None, night.study, spared=[summary.run])
        except InputError as error:
            summary.notes.append(Note(code="not-pruned", message=f"Old nights were not pruned. {error}"))
    return summary


def _judged(job: Job) -> dict[str, Run]:
    return {label: run for label, run in runs_of(job).items() if label != BASELINE or not isinstance(job, Comparison)}


def _judge(night: Night, job: Job, references: Mapping[str, Manifest] | None) -> None:
    runs, summary = _judged(job), job.manifest.summary
    if references is not None and not isinstance(job, Comparison):
        references = dict(zip(runs, references.values(), strict=True))  # a study may change its one model
    tests = sum(bool(metric.better) for run in runs.values() for metric in run.metrics.values())
    night.checks = []
    for label, run in runs.items():
        reference = (references or {}).get(label)
        noises = {} if reference is None else _noises(reference, run, tests)
        had = {} if reference is None else reference.summary.metrics
        names = dict.fromkeys([*run.metrics, *(name for name in night.default_metrics if name in had)])
        night.checks += [_check(night, label, name, run, reference, noises.get(name)) for name in names]
    if references is None:
        night.verdict = "first"
        message = f"Later nights are judged against this one if they use the store {job.store.location}."
        summary.notes.append(Note(code="reference-set", message=message))
        return
    pairs = [(references[label], run.manifest) for label, run in runs.items() if label in references]
    night.changes = list(dict.fromkeys(found for then, now in pairs for found in _changes(then, now)))
    verdicts = {check.metric_verdict for check in night.checks}
    night.verdict = next((verdict for verdict in _WORST_FIRST if verdict in verdicts), None)
    if night.verdict is None:
        message = "No metric has an interval in both runs; if it is the reference that lacks one, use --set-reference."
        summary.notes.append(Note(code="no-verdict", message=message))


def _check(night: Night, label: str, name: str, run: Run, reference: Manifest | None, noise: float | None) -> Check:
    check = Check(model=label, metric=name, floor=night.rules.floors.get(name))
    better = (run.metrics.get(name) or METRICS[name]).better
    if (found := run.manifest.summary.metrics.get(name)) is not None:
        check.estimate, check.lower, check.upper = found.estimate, found.lower, found.upper
    if check.floor is not None:
        # A floor that cannot be checked must not pass unseen.
        check.past_floor = check.estimate is None or (check.estimate - check.floor) * (better or 1) < 0
    if reference is None or name not in reference.summary.metrics:
        return check
    check.reference_estimate = reference.summary.metrics[name].estimate
    if noise is not None and check.estimate is not None and check.reference_estimate is not None:
        check.noise, gain = noise, (check.estimate - check.reference_estimate) * better
        drops = night.rules.min_drop
        least = drops.get(name, 0) if isinstance(drops, dict) else drops
        check.metric_verdict = "steady" if abs(gain) <= max(noise, least) else "better" if gain > 0 else "worse"
    elif better and (_reading(reference.summary, name) or _spread_of_periods(reference.summary, name)):
        check.metric_verdict = "lost"
    return check


def _noises(then: Manifest, run: Run, tests: int) -> dict[str, float]:
    """By metric, for those that can be judged."""
    now, noises = run.manifest, {}
    for name, metric in run.metrics.items():
        before, after = _reading(then.summary, name), _reading(now.summary, name)
        if any(path.endswith(f":{name}") for path in then.study.metrics) and name not in then.study.metrics:
            continue  # the reference's was the user's own
        if before is not None and after is not None and metric.better:
            noises[name] = change.noise(before, after, metric.bounds, tests)
        elif metric.better and (spread := _spread_of_periods(then.summary, name)):
            periods = then.summary.resamples - (then.summary.metrics[name].undefined or 0)
            noises[name] = change.noise_of_periods(spread, periods, then.summary.rows / now.summary.rows, tests)
    same_splits = (then.identity[DATA], then.resamples) == (now.identity[DATA], now.resamples)
    if same_splits and then.fits != now.fits and now.new_snapshot is None:
        # Only the model has changed, so the luck of the table cancels out, and a much smaller change shows.
        judged = {name: run.metrics[name] for name in noises}
        new = stored_estimator(replace(run, metrics=judged)).assessment
        try:
            old = stored_estimator(replace(run, manifest=then, metrics=judged)).assessment
        except DamagedError as error:
            raise LostReferenceError(then.summary.run) from error
        for name in judged:
            if not isinstance(paired := new.error(name, new.evidence[name] - old.evidence[name]), Withheld):
                noises[name] = change.paired_noise(paired, tests)
    return noises


def _spread_of_periods(summary: Summary, name: str) -> float | None:
    metric = summary.metrics.get(name)
    return metric.resample_sd if summary.method == "rolling" and metric and metric.estimate is not None else None


def _reading(summary: Summary, name: str) -> change.Reading | None:
    metric = summary.metrics.get(name)
    if metric is None or metric.estimate is None or metric.lower is None or metric.upper is None:
        return None
    return change.Reading(metric.estimate, metric.lower, metric.upper, summary.level)


def _changes(then: Manifest, now: Manifest) -> Iterator[str]:
    before, after = then.summary.rows, now.summary.rows
    for kind, name, old, new in changes_between(then.identity, now.identity):
        if kind == "data":
            yield name + (f" ({before:,} to {after:,} rows)" if before != after else "")
        elif kind == "model":
            yield "the model"
        elif kind == "preparation":
            yield name
        elif kind == "version" and old and new:
            yield f"{name} ({old} to {new})"
    if then.new_snapshot != now.new_snapshot:
        yield "the new rows"
    if then.summary.seed != now.summary.seed:
        yield "the seed"
