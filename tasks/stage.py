"""What all the tasks share."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any
from uuid import UUID

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run

# Set by whoever must know when the server has every task on record.
ended_tasks: ContextVar[list[UUID]] = ContextVar("ended_tasks")


# Results are in the store, so Prefect need keep none.
stage_task = partial(task, cache_policy=NO_CACHE, persist_result=False)


def serial_task(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """One that the flow waits for. A hook would add two lines to the log for each."""

    def decorate(function: Callable[..., Any]) -> Any:
        @wraps(function)
        def noted(*arguments: Any, **named: Any) -> Any:
            ended_tasks.get([]).append(UUID(task_run.id))
            return function(*arguments, **named)

        return stage_task(**options)(noted)

    return decorate
