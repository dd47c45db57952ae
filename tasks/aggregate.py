"""Stage 4 as a task."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from bootjack.records import Summary
from bootjack.stages import aggregate as stage
from bootjack.tasks.handles import workspace


@task(task_run_name="aggregate", cache_policy=NO_CACHE, persist_result=False)
def aggregate(handle: str) -> Summary:
    """Scores the stored predictions."""
    return stage.aggregate(workspace(handle).run)
