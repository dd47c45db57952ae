"""The stages that end a job, as tasks: paired differences, subgroups, a night's verdict and the report."""

from prefect import get_run_logger
from prefect.events import emit_event
from prefect.runtime import task_run

from bootjack.pipeline.job import Job, Stage
from bootjack.tasks.notices import within_prefect
from bootjack.tasks.stage import serial_task

ALARM = "bootjack.nightly.alarm"


@serial_task(task_run_name=lambda: task_run.parameters["stage"].__name__.replace("_", " "))
def close(job: Job, stage: Stage) -> Job:
    """A bad night also raises the event that automations can notify on, once: when it is judged."""
    before = job.summary.night
    with within_prefect(get_run_logger()):
        job = stage(job)
    if before and before.reference is None and (night := job.summary.night) is not None and night.alarm:
        resource = {"prefect.resource.id": f"bootjack.study.{night.study}", "prefect.resource.name": night.study}
        told = night.model_dump(mode="json", include={"verdict", "reference", "changes", "checks", "drift"})
        emit_event(ALARM, resource, payload={"message": night.sentence(), "run": job.id, **told})
    return job
