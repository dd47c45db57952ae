"""The last stage of a comparison as a task."""

from uuid import UUID

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run

from bootjack.records import Summary
from bootjack.stages.compare import Comparison, compare
from bootjack.tasks.handles import latest_closing_task, workspace


@task(task_run_name="paired differences", cache_policy=NO_CACHE, persist_result=False)
def paired_differences(handle: str) -> Summary:
    """Compares the models' stored predictions."""
    latest_closing_task.append(UUID(task_run.id))
    job = workspace(handle).job
    assert isinstance(job, Comparison)
    return compare(job)
