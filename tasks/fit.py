"""Stage 3 as a mapped task."""

from collections import defaultdict
from typing import Any

from prefect.runtime import task_run
from prefect.states import Completed

from bootjack.errors import FitError, counted, listing
from bootjack.pipeline.fit import FitStage
from bootjack.pipeline.job import Work
from bootjack.tasks.stage import stage_task


def _task_name() -> str:
    batch, stage = task_run.parameters["batch"], task_run.parameters["workers"]
    has_gaps = batch[-1] - batch[0] >= len(batch)
    work = task_run.parameters["work"]
    name = work.name + (f"fit {batch[0]}" if len(batch) == 1 else f"fit {batch[0]}-{batch[-1]}")
    fits = sum(stage.entries[k].fits for k in batch)
    return f"{work.run.summary.model}: {name}" + f" ({counted(fits, 'fit')})" * (has_gaps or fits > len(batch))


@stage_task(task_run_name=_task_name)
def fit_resamples(work: Work, batch: list[int], workers: FitStage) -> Any:
    """Returns the fits' paths in the store. It fails if any resample did, but only after the others are stored."""
    entries, errors = workers.fit(batch), defaultdict(list)
    for entry in entries:
        if entry.status == "failed":
            errors[entry.error].append(entry.resample)
    if errors:
        raise FitError(listing((f"fit {listing(failed)}: {error}" for error, failed in errors.items()), 3))
    if untried := sum(entry.status == "waiting" for entry in entries):
        raise FitError(f"{counted(untried, 'fit')} not tried, as the first ones all failed alike.")
    paths = [f"{work.run.manifest.fits}/{entry.file}" for entry in entries if entry.finished]
    return Completed(name="Cached", data=paths) if all(entry.status == "cached" for entry in entries) else paths
