"""Stage 1 as tasks."""

from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from bootjack.stages.compare import Comparison
from bootjack.stages.load import load_rerun, load_study
from bootjack.stages.run import Run
from bootjack.store.store import Store
from bootjack.study import AnyStudy, anchored, store_location
from bootjack.tasks.handles import workspace


@task(task_run_name="load data", cache_policy=NO_CACHE, persist_result=False)
def load_data(handle: str, study: AnyStudy) -> str:
    """Reads or generates the table, and snapshots it. Returns the run's id."""
    study = anchored(study, Path.cwd())
    return _begin(handle, load_study(study, Store(store_location(study.store))))


@task(task_run_name="load snapshot", cache_policy=NO_CACHE, persist_result=False)
def load_snapshot(handle: str, run: str, store: str | None, jobs: int | None, batch_size: int | None) -> str:
    """Reopens a stored run. Returns its id, or that of a linked run if its model has changed."""
    return _begin(handle, load_rerun(Store(store_location(store)), run, jobs=jobs, batch_size=batch_size))


def _begin(handle: str, job: Run | Comparison) -> str:
    job.begin(route="prefect")
    workspace(handle).job = job
    return job.id
