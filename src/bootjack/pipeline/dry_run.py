"""What a run would do and cost, found without writing anything."""

import math

from bootjack.errors import InputError
from bootjack.notes import Note
from bootjack.pipeline.draw import draw_resamples
from bootjack.pipeline.fit import survey, trial_fit
from bootjack.pipeline.job import Job, Run, Work
from bootjack.store.records import DryRun, FitCounts, Setup
from bootjack.store.store import Store


def dry_runs(job: Job) -> list[DryRun]:
    if not job.runs:
        raise InputError("This fits nothing, so a dry run has nothing to plan.")
    return [
        _dry_run(draw_resamples(job, model, Store(None))) if run.summary.resamples else _plan(run, 0, 0, 0.0, [])
        for model, run in job.runs.items()
    ]


def _dry_run(work: Work) -> DryRun:
    """The time is worked out from one trial fit, which is not kept."""
    run, entries = work.run, survey(work)
    waiting = [entry for entry in entries if entry.status == "waiting"]
    notes, seconds = [], None
    if waiting:
        trial, capacity = trial_fit(run, work.item(waiting[0].resample), waiting[0].seed)
        if trial.error:
            notes.append(Note(code="trial-failed", message=f"A trial fit failed with {trial.error}"))
        else:
            seconds = trial.seconds * math.ceil(len(waiting) / capacity)
    if work.rounds_foreseen > 1:
        message = f"This counts the first round alone. The whole is often about {work.rounds_foreseen} times as much."
        notes.append(Note(code="first-round", message=message))
    planned = sum(entry.fits for entry in entries if entry.status != "skipped")
    cached = planned - sum(entry.fits for entry in waiting)
    return _plan(run, planned, cached, seconds if waiting else 0.0, notes)


def _plan(run: Run, planned: int, cached: int, seconds: float | None, notes: list[Note]) -> DryRun:
    return DryRun(
        **run.manifest.summary.model_dump(include={*Setup.model_fields, "new_rows"}),
        fits=FitCounts(planned=planned, cached=cached),
        metric_names=list(run.metrics),
        likely_seconds=seconds,
        notes=[*run.manifest.notes, *notes],
        setup=run.summary.setup_lines(),
    )
