"""What a run would do and cost, found without writing anything."""

import math

from bootjack.records import DryRun, FitCounts, Note, Setup
from bootjack.stages.compare import Job, runs_of
from bootjack.stages.draw import draw_resamples
from bootjack.stages.fit import open_pool, survey
from bootjack.stages.run import Run
from bootjack.store.store import Store
from bootjack.workers.attempt import Attempt


def dry_runs(job: Job) -> list[DryRun]:
    return [_dry_run(run) for run in runs_of(job).values()]


def _dry_run(run: Run) -> DryRun:
    """The time is worked out from one trial fit, which is not kept."""
    work = draw_resamples(run, Store(None))
    entries = survey(run, work)
    waiting = [entry for entry in entries if entry.status == "waiting"]
    notes, seconds = list(run.manifest.notes), None
    if waiting:
        trials: dict[int, Attempt] = {}
        with open_pool(run, expected=1) as pool:
            pool.map([waiting[0].resample], lambda k: (work.item(k), entries[k].seed), trials.__setitem__)
        [trial] = trials.values()
        if trial.error:
            notes.append(Note(code="trial-failed", message=f"A trial fit failed with {trial.error}"))
        else:
            seconds = trial.seconds * math.ceil(len(waiting) / pool.capacity)
    planned = sum(entry.fits for entry in entries if entry.status != "skipped")
    return DryRun(
        **run.manifest.summary.model_dump(include={*Setup.model_fields, "new_rows"}),
        fits=FitCounts(planned=planned, cached=planned - sum(entry.fits for entry in waiting)),
        metric_names=list(run.metrics),
        likely_seconds=seconds if waiting else 0.0,
        notes=notes,
    )
