"""Stage 4 as a task."""

from uuid import UUID

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run

from bootjack.records import Summary
from bootjack.stages import aggregate as stage
from bootjack.tasks.handles import latest_closing_task, workspace


@task(task_run_name="aggregate", cache_policy=NO_CACHE, persist_result=False)
def aggregate(handle: str) -> Summary:
    """Scores the stored predictions."""
    latest_closing_task.append(UUID(task_run.id))
    return stage.aggregate(workspace(handle).run)
