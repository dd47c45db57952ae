"""Running a flow from the command line, on whichever server there is."""

import pkgutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

lazy from prefect.client.orchestration import get_client
lazy from prefect.client.schemas import filters

from bootjack.launch.connection import any_server
from bootjack.store.records import Summary
lazy from bootjack.flows.page import RunFailedError
lazy from bootjack.tasks.stage import ended_tasks

_RECORD_SECONDS = 30


def flow_named(name: str) -> Any:
    return pkgutil.resolve_name(f"bootjack.flows.{name}:{name}")


@contextmanager
def connected() -> Iterator[Callable[..., list[Summary]]]:
    """Yields the function that runs a flow. An incomplete run or a bad night fails its flow, but is still returned."""

    def run_flow(name: str, *arguments: Any, **options: Any) -> list[Summary]:
        ended: list[UUID] = []
        with ended_tasks.set(ended):
            try:
                result = flow_named(name)(*arguments, **options, return_state=True).result()
            except RunFailedError as error:
                result = error.summaries
        if embedded and ended:
            _await_record(ended[-1])
        return [result] if isinstance(result, Summary) else list(result)

    with any_server() as embedded:
        yield run_flow


def _await_record(task: UUID) -> None:
    """The server records tasks in order, some time after they end, and would drop the rest if stopped now."""
    wanted = filters.TaskRunFilter(id=filters.TaskRunFilterId(any_=[task]))
    deadline = time.monotonic() + _RECORD_SECONDS
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            if any(run.state and run.state.is_final() for run in client.read_task_runs(task_run_filter=wanted)):
                return
            time.sleep(0.1)
