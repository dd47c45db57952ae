"""Stage 2 as a task."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from bootjack.stages import draw
from bootjack.tasks.handles import workspace


@task(task_run_name="draw resamples", cache_policy=NO_CACHE, persist_result=False)
def draw_resamples(handle: str) -> str:
    """Returns the resamples' path in the store."""
    space = workspace(handle)
    space.work = draw.draw_resamples(space.run)
    return space.run.manifest.resamples
