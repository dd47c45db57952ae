"""What a run would do and cost, found without writing anything."""

import math

from bootjack.notes import Note
from bootjack.pipeline.draw import draw_resamples
from bootjack.pipeline.fit import open_pool, survey
from bootjack.pipeline.job import Job, Work
from bootjack.store.records import DryRun, FitCounts, Setup
from bootjack.store.store import Store
from bootjack.workers.attempt import Attempt


def dry_runs(job: Job) -> list[DryRun]:
    return [_dry_run(draw_resamples(job, model, Store(None))) for model in job.runs]


def _dry_run(work: Work) -> DryRun:
    """The time is worked out from one trial fit, which is not kept."""
    run, entries = work.run, survey(work)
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
        setup=run.summary.setup_lines(),
    )
