"""Running a flow from the command line, on whichever server there is."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

lazy from prefect.client.orchestration import get_client
lazy from prefect.client.schemas import filters

from bootjack.launch.connection import any_server
from bootjack.records import Summary
from bootjack.study import AnyStudy, ComparisonStudy, PredictionStudy
lazy from bootjack.flows.chain import RunFailedError
lazy from bootjack.flows.compare import compare
lazy from bootjack.flows.evaluate import evaluate
lazy from bootjack.flows.nightly import nightly
lazy from bootjack.flows.predict import predict
lazy from bootjack.flows.rerun import rerun
lazy from bootjack.tasks.handles import latest_closing_task

_RECORD_SECONDS = 30


class Flows:
    """The flows as plain calls. An incomplete run or a bad night fails its flow, but is still returned."""

    def __init__(self, embedded: bool) -> None:
        self._embedded = embedded

    def study(self, study: AnyStudy) -> list[Summary]:

        if isinstance(study, PredictionStudy):
            return self._summaries(predict(study, return_state=True))
        if isinstance(study, ComparisonStudy):
            return self._summaries(compare(study, return_state=True))
        return self._summaries(evaluate(study, return_state=True))

    def rerun(self, run: str, store: str | None, **overrides: Any) -> list[Summary]:

        return self._summaries(rerun(run, store, **overrides, return_state=True))

    def nightly(self, file: str, set_reference: bool, **overrides: Any) -> list[Summary]:

        return self._summaries(nightly(file, set_reference, **overrides, return_state=True))

    def _summaries(self, state: Any) -> list[Summary]:

        try:
            result = state.result()
        except RunFailedError as error:
            result = error.summaries
        summaries = [result] if isinstance(result, Summary) else list(result)
        if self._embedded:
            _await_task_records()
        return summaries


@contextmanager
def connected() -> Iterator[Flows]:
    with any_server() as embedded:
        yield Flows(embedded)


def _await_task_records() -> None:
    """The server records tasks some time after they end, and would drop the rest if stopped now."""

    # Records are taken in order, so the last task's stands for all.
    last = filters.TaskRunFilter(id=filters.TaskRunFilterId(any_=list(latest_closing_task)))
    deadline = time.monotonic() + _RECORD_SECONDS
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            tasks = client.read_task_runs(task_run_filter=last)
            if any(task.state is not None and task.state.is_final() for task in tasks):
                return
            time.sleep(0.1)
