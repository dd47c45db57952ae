"""Stage 1 as tasks. A retry runs the whole flow again, so each of these first looks for the run it made before."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext

from bootjack.jobs.nightly.study import NightlyStudy
from bootjack.pipeline.chain import begin
from bootjack.pipeline.job import Job
from bootjack.pipeline.load import load_rerun, load_study
from bootjack.store.runs import pin_run, pinned_run
from bootjack.store.store import Store
from bootjack.studies.anchoring import anchored
from bootjack.studies.study import BaseStudy
from bootjack.tasks.stage import serial_task
lazy from bootjack.jobs.nightly.load import load_night


@serial_task(task_run_name="load data")
def load_data(store: Store, study: BaseStudy, position: int = 0) -> Any:
    """Reads or generates the table, and snapshots it."""
    return _begun(store, lambda: load_study(anchored(study, Path.cwd()), store), position)


@serial_task(task_run_name="load snapshot")
def load_snapshot(store: Store, run: str, overrides: dict[str, Any]) -> Any:
    """Reopens a stored run, or makes a linked one if its model has changed."""
    return _begun(store, lambda: load_rerun(store, run, **overrides))


@serial_task(task_run_name="load data")
def load_tonight(store: Store, nightly: NightlyStudy, set_reference: bool) -> Job | None:
    """None if this night was missed, and a later one has been run."""
    due = _flow_run().expected_start_time if _flow_run().auto_scheduled else None
    return _begun(store, lambda: load_night(nightly, store, set_reference, due))


def _begun(store: Store, load: Callable[[], Job | None], position: int = 0) -> Job | None:
    attempt = f"{_flow_run().id}-{position}"
    if (job := load() if (pinned := pinned_run(store, attempt)) is None else load_rerun(store, pinned)) is not None:
        job = begin(job, "prefect", unattended=_flow_run().deployment_id is not None)
        pin_run(store, attempt, job.id)
    return job


def _flow_run() -> FlowRun:
    context = FlowRunContext.get()
    assert context is not None and context.flow_run is not None
    return context.flow_run
