"""The last stage of a night as a task."""

from uuid import UUID

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.events import emit_event
from prefect.runtime import task_run

from bootjack.records import Summary
from bootjack.stages.verdict import judge_night
from bootjack.tasks.handles import latest_closing_task, workspace
from bootjack.wording.nightly import night_sentence

ALARM = "bootjack.nightly.alarm"


@task(task_run_name="verdict", cache_policy=NO_CACHE, persist_result=False)
def verdict(handle: str) -> Summary:
    """Judges the night against its reference, and raises the event that automations can notify on."""
    latest_closing_task.append(UUID(task_run.id))
    summary = judge_night(workspace(handle).job)
    if (night := summary.night) is not None and night.alarm:
        resource = {"prefect.resource.id": f"bootjack.study.{night.study}", "prefect.resource.name": night.study}
        told = night.model_dump(mode="json", include={"verdict", "reference", "changes", "checks"})
        emit_event(ALARM, resource, payload={"message": night_sentence(night), "run": summary.run, **told})
    return summary
