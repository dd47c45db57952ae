"""Stage 1 as tasks. A retry runs the whole flow again, so each of these first looks for the run it made before."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from bootjack.anchoring import anchored
from bootjack.locations import store_location
from bootjack.stages.chain import begin
from bootjack.stages.compare import Job, runs_of
from bootjack.stages.load import load_study
from bootjack.stages.nightly import load_night
from bootjack.stages.reopen import load_rerun
from bootjack.store.runs import pin_run, pinned_run
from bootjack.store.store import Store
from bootjack.study import AnyStudy
from bootjack.study_file import read_nightly_study
from bootjack.tasks.handles import current_flow_run, workspace


@task(task_run_name="load data", cache_policy=NO_CACHE, persist_result=False)
def load_data(handle: str, study: AnyStudy, position: int = 0) -> str | None:
    """Reads or generates the table, and snapshots it. Returns the run's id."""
    study = anchored(study, Path.cwd())
    return _begin(handle, study.store, lambda store: load_study(study, store), position)


@task(task_run_name="load snapshot", cache_policy=NO_CACHE, persist_result=False)
def load_snapshot(handle: str, run: str, store: str | None, overrides: dict[str, Any]) -> str | None:
    """Reopens a stored run. Returns its id, or that of a linked run if its model has changed."""
    return _begin(handle, store, lambda opened: load_rerun(opened, run, **overrides))


@task(task_run_name="load data", cache_policy=NO_CACHE, persist_result=False)
def load_tonight(handle: str, file: str, set_reference: bool, overrides: dict[str, Any]) -> str | None:
    """Returns the run's id, or None if this night was missed and a later one has been run."""
    nightly, scheduled = read_nightly_study(file, **overrides), current_flow_run()
    due = scheduled.expected_start_time if scheduled.auto_scheduled else None
    return _begin(handle, nightly.study.store, lambda store: load_night(nightly, store, set_reference, due))


def _begin(handle: str, location: str | None, load: Callable[[Store], Job | None], position: int = 0) -> str | None:
    space, attempt = workspace(handle), f"{flow_run.id}-{position}"
    store = space.exits.enter_context(Store(store_location(location)))
    job = load(store) if (pinned := pinned_run(store, attempt)) is None else load_rerun(store, pinned)
    if job is None:
        return None
    for run in runs_of(job).values():
        run.isolate |= current_flow_run().deployment_id is not None
    begin(job, route="prefect")
    pin_run(store, attempt, job.id)
    space.job = job
    return job.id
