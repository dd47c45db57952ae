"""Starting a deployed run again when its process dies."""

from datetime import UTC, datetime, timedelta
from typing import Any

from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.states import AwaitingRetry, State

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
