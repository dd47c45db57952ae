"""Stage 3 as a mapped task."""

from collections import defaultdict
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run
from prefect.states import Completed

from bootjack.errors import FitError, counted, listing
from bootjack.stages.fit import FitStage
from bootjack.tasks.handles import workspace


def open_fit_stage(handle: str) -> FitStage:
    """The workers that this run's `fit_resamples` tasks share."""
    space = workspace(handle)
    space.fit_stage = FitStage(space.run, space.work)
    return space.fit_stage


def _task_name() -> str:
    batch = task_run.parameters["batch"]
    if len(batch) == 1:
        return f"fit {batch[0]}"
    has_gaps = batch[-1] - batch[0] >= len(batch)
    return f"fit {batch[0]}-{batch[-1]}" + (f" ({len(batch)} of them)" if has_gaps else "")


@task(task_run_name=_task_name, cache_policy=NO_CACHE, persist_result=False)
def fit_resamples(handle: str, batch: list[int]) -> Any:
    """Fits a batch. It fails if any resample did, but only after the others are stored."""
    entries = workspace(handle).fit_stage.fit(batch)
    errors = defaultdict(list)
    for entry in entries:
        if entry.error:
            errors[entry.error].append(entry.resample)
    if errors:
        raise FitError("; ".join(f"resample {listing(failed)}: {error}" for error, failed in list(errors.items())[:3]))
    if all(entry.status == "cached" for entry in entries):
        return Completed(name="Cached", data=len(entries))
    if untried := sum(not entry.finished for entry in entries):
        raise FitError(f"{counted(untried, 'resample')} not tried, as the first ones all failed alike.")
    return len(entries)
