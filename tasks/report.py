"""The last stage as a task."""

from uuid import UUID

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run

from bootjack.records import Summary
from bootjack.stages.chain import finish
from bootjack.tasks.handles import latest_closing_task, workspace


@task(task_run_name="report", cache_policy=NO_CACHE, persist_result=False)
def report(handle: str, always_report: bool) -> Summary:
    """Scores the subgroups and writes the report."""
    latest_closing_task.append(UUID(task_run.id))
    return finish(workspace(handle).job, always_report)
