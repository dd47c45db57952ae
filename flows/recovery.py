"""Starting a deployed run again when its process dies."""

from datetime import UTC, datetime, timedelta
from typing import Any

from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.logging.loggers import flow_run_logger
from prefect.states import AwaitingRetry, State

from bootjack.jobs.nightly.notify import tell_failure
from bootjack.tasks.notices import within_prefect

TRIES = 3
_PAUSE = timedelta(seconds=5)


def retry_if_crashed(flow: Any, flow_run: FlowRun, state: State) -> None:
    """A flow's `retries` would not do: they cover failures, which here mean bad input or a bad night, not crashes."""
    if flow_run.deployment_id is None:
        return
    with get_client(sync_client=True) as client:
        crashes = sum(past.is_crashed() for past in client.read_flow_run_states(flow_run.id))
        if crashes % TRIES:  # so that Retry, pressed after the last, gets as many again
            message = f"Crashed; try {crashes % TRIES + 1} of {TRIES} keeps the finished fits."
            client.set_flow_run_state(
                flow_run.id, AwaitingRetry(scheduled_time=datetime.now(UTC) + _PAUSE, message=message)
            )
        elif isinstance(study := flow_run.parameters.get("study"), str):  # only a night names its study by a file
            with within_prefect(flow_run_logger(flow_run)):
                cause = f"Its process died {TRIES} times."
                tell_failure(study, flow_run.parameters.get("store"), cause, str(flow_run.id))
