"""The stages that end a job, as tasks: paired differences, subgroups, a night's verdict and the report."""

from prefect.events import emit_event
from prefect.runtime import task_run

from bootjack.pipeline.job import Job, Stage
from bootjack.tasks.stage import serial_task
lazy from bootjack.jobs.nightly.verdict import verdict

ALARM = "bootjack.nightly.alarm"


@serial_task(task_run_name=lambda: task_run.parameters["stage"].__name__.replace("_", " "))
def close(job: Job, stage: Stage) -> Job:
    """A bad night also raises the event that automations can notify on."""
    job = stage(job)
    if (night := job.summary.night) is not None and night.alarm and stage is verdict:
        resource = {"prefect.resource.id": f"bootjack.study.{night.study}", "prefect.resource.name": night.study}
        told = night.model_dump(mode="json", include={"verdict", "reference", "changes", "checks"})
        emit_event(ALARM, resource, payload={"message": night.sentence(), "run": job.id, **told})
    return job
