"""What all the tasks share."""

from contextvars import ContextVar
from functools import partial
from typing import Any
from uuid import UUID

from prefect import task
from prefect.cache_policies import NO_CACHE

# Set by whoever must know when the server has every task on record.
ended_tasks: ContextVar[list[UUID]] = ContextVar("ended_tasks")


def _note_end(task: Any, task_run: Any, state: Any) -> None:
    ended_tasks.get([]).append(task_run.id)


# Results are in the store, so Prefect need keep none.
stage_task = partial(task, cache_policy=NO_CACHE, persist_result=False)
serial_task = partial(stage_task, on_completion=[_note_end])
