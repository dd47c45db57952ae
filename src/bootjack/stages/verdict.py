"""The last stage of a night: its verdict against the reference, and its rows in the history."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from bootjack.errors import InputError
from bootjack.records import Check, ComparisonManifest, Manifest, Night, Note, Summary, Verdict
from bootjack.stages.compare import Comparison, Job, runs_of
from bootjack.stages.estimates import Estimator
from bootjack.stages.run import Run
from bootjack.statistics import change
from bootjack.statistics.assessment import Assessment, Withheld
from bootjack.store.history import read_history, references_in, write_night
from bootjack.store.ledger import read_ledger
from bootjack.store.prune import prune
from bootjack.store.runs import AnyManifest, read_manifest, write_manifest
from bootjack.store.store import DamagedError, Store
from bootjack.study import BASELINE

_WORST_FIRST: tuple[Verdict, ...] = ("worse", "better", "steady")


def manifests_of(store: Store, manifest: AnyManifest) -> dict[str, Manifest]:
    """By model."""
    if not isinstance(manifest, ComparisonManifest):
        return {manifest.summary.model: manifest}
    members = {label: read_manifest(store, run) for label, run in manifest.summary.runs.items()}
    return {label: member for label, member in members.items() if isinstance(member, Manifest)}


def open_night(job: Job) -> None:
    """Clears what an earlier try concluded, unless that was complete."""
    if (night := job.manifest.summary.night) is not None and job.manifest.summary.status != "complete":
        night.verdict, night.reference, night.changes = None, None, []
        night.checks = [Check(model=label, metric=name) for label, run in _judged(job).items() for name in run.metrics]


def judge_night(job: Job) -> Summary:
    """Call last. A job that is not a night is left as it is."""
    summary, store = job.manifest.summary, job.store
    if (night := summary.night) is None:
        return summary
    open_night(job)
    if summary.status == "complete":
        earlier = [row for row in references_in(read_history(store, night.study)) if row["started"] < night.started]
        earlier = [row for row in earlier if row["night"] != night.id and not night.set_reference]
        night.reference = earlier[-1]["run"] if earlier else summary.run
        _judge(night, job, manifests_of(store, read_manifest(store, night.reference)) if earlier else None)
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
        night.checks += [_check(night, label, name, run, reference, noises.get(name)) for name in run.metrics]
    if references is None:
        night.verdict = "first"
        return
    pairs = [(references[label], run.manifest) for label, run in runs.items() if label in references]
    night.changes = list(dict.fromkeys(found for then, now in pairs for found in _changes(then, now)))
    verdicts = {check.metric_verdict for check in night.checks}
    night.verdict = next((verdict for verdict in _WORST_FIRST if verdict in verdicts), None)
    if night.verdict is None:
        message = "No verdict: it needs a built-in metric with an interval, both tonight and in the reference."
        summary.notes.append(Note(code="no-verdict", message=message))


def _check(night: Night, label: str, name: str, run: Run, reference: Manifest | None, noise: float | None) -> Check:
    check, better = Check(model=label, metric=name, floor=night.rules.floors.get(name)), run.metrics[name].better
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
    return check


def _noises(then: Manifest, run: Run, tests: int) -> dict[str, float]:
    """By metric, for those that can be judged."""
    now, noises = run.manifest, {}
    for name, metric in run.metrics.items():
        before, after = _reading(then.summary, name), _reading(now.summary, name)
        if before is not None and after is not None and metric.better:
            noises[name] = change.noise(before, after, tests)
    same_splits = (then.identity["the data"], then.resamples) == (now.identity["the data"], now.resamples)
    if same_splits and then.fits != now.fits and now.new_snapshot is None:
        # Only the model has changed, so the luck of the table cancels out, and a much smaller change shows.
        judged = {name: run.metrics[name] for name in noises}
        with suppress(DamagedError):
            old, new = (_assessed(replace(run, manifest=manifest, metrics=judged)) for manifest in (then, now))
            for name in judged:
                if not isinstance(error := new.error(name, new.evidence[name] - old.evidence[name]), Withheld):
                    noises[name] = change.paired_noise(error, tests)
    return noises


def _assessed(run: Run) -> Assessment:
    entries = read_ledger(run.store, run.id)[: run.manifest.summary.resamples]
    return Estimator(run, [entry for entry in entries if entry.finished]).assessment


def _reading(summary: Summary, name: str) -> change.Reading | None:
    if (metric := summary.metrics.get(name)) is None or metric.estimate is None:
        return None
    if metric.lower is not None and metric.upper is not None:
        return change.from_interval(metric.estimate, metric.lower, metric.upper, summary.level)
    if summary.method == "rolling" and metric.resample_sd:
        return change.from_scores(metric.estimate, metric.resample_sd, summary.resamples - (metric.undefined or 0))
    return None


def _changes(then: Manifest, now: Manifest) -> Iterator[str]:
    before, after = then.summary.rows, now.summary.rows
    for name in now.identity | then.identity:
        old, new = then.identity.get(name), now.identity.get(name)
        if old == new or name == "the new rows":
            continue
        if name == "the data":
            yield "the data" + (f" ({before:,} to {after:,} rows)" if before != after else "")
        elif name.startswith("the "):
            yield "the model"
        elif " " in name:
            yield name
        elif old and new:
            yield f"{name} ({old} to {new})"
    if then.new_snapshot != now.new_snapshot:
        yield "the new rows"
    if then.summary.seed != now.summary.seed:
        yield "the seed"
