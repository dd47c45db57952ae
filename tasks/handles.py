"""How tasks reach a run's data and workers. Prefect inspects every argument, so tasks are given only a name."""

import secrets
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from uuid import UUID

from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext

from bootjack.stages.compare import Job
from bootjack.stages.fit import FitStage
from bootjack.stages.run import Run
from bootjack.stages.work import Work


@dataclass(init=False)
class Workspace:
    """Filled in by the stages, in this order."""

    exits: ExitStack  # what is to be closed with the workspace
    job: Job
    run: Run  # the job, or the model of a comparison whose turn it is
    work: Work
    fit_stage: FitStage


_open: dict[str, Workspace] = {}
# The id of the last task to have ended a run. An embedded server is kept up until it has that on record.
latest_closing_task: deque[UUID] = deque(maxlen=1)


@contextmanager
def new_workspace() -> Iterator[str]:
    handle = secrets.token_hex(8)
    _open[handle] = Workspace()
    try:
        with ExitStack() as _open[handle].exits:
            yield handle
    finally:
        del _open[handle]


def workspace(handle: str) -> Workspace:
    return _open[handle]


def current_flow_run() -> FlowRun:
    context = FlowRunContext.get()
    assert context is not None and context.flow_run is not None
    return context.flow_run
