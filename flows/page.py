"""What every flow does for its page in the Prefect UI: its name, its form's words, and the message of its state."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

from prefect import Flow, flow
from prefect.runtime import deployment, flow_run
from prefect.states import Completed, Failed, State

from bootjack.errors import FitError, InputError
from bootjack.flows.artifacts import withdraw_earlier
from bootjack.flows.recovery import retry_if_crashed
from bootjack.options import spelling
from bootjack.reports.account import answer_sentence, failure_lines
from bootjack.store.records import Summary
from bootjack.studies.files import with_study_file
from bootjack.studies.study import BaseStudy
from bootjack.wording import printable


class RunFailedError(FitError):
    """The flow has results, but must not end Completed."""

    def __init__(self, summaries: Sequence[Summary]) -> None:
        super().__init__(summaries)
        self.summaries = summaries

    def __str__(self) -> str:
        return _message([summary for summary in self.summaries if not summary.is_sound])


def bootjack_flow(function: Callable[..., Any]) -> Flow[..., Any]:
    """The function returns a summary, a list of them, or a state."""

    @wraps(function)
    def run(*arguments: Any, **options: Any) -> Any:
        words: Any = spelling.get() if deployment.id is None else "key" if function.__name__ == "nightly" else "field"
        withdraw_earlier()
        try:
            with spelling.set(words):
                result = function(*map(_as_meant, arguments), **{key: _as_meant(own) for key, own in options.items()})
        except InputError as error:
            return Failed(message=str(error), data=error)
        if isinstance(result, State):
            return result
        summaries = result if isinstance(result, list) else [result]
        if all(summary.is_sound for summary in summaries):
            return Completed(message=_message(summaries), data=result)
        # Failed tasks alone would leave the flow Completed.
        return Failed(message=str(failure := RunFailedError(summaries)), data=failure)

    # Results are in the store, so Prefect need keep none.
    return flow(name=function.__name__, flow_run_name=_run_name, persist_result=False, on_crashed=[retry_if_crashed])(
        run
    )


def _as_meant(given: Any) -> Any:
    if isinstance(given, BaseStudy):
        return with_study_file(given)
    return given.strip() or None if isinstance(given, str) else given


def _run_name() -> str:
    given = flow_run.parameters
    if not isinstance(study := given.get("study"), BaseStudy):
        return printable(
            f"{Path(study.strip()).stem}, {flow_run.scheduled_start_time:%Y-%m-%d}"
            if study
            else str(given["run"]).strip()
        )
    models = getattr(study, "models", None) or getattr(study, "model", None) or getattr(study, "prediction", [])
    by = ", ".join(Path(name).name for name in ([models] if isinstance(models, str) else models))
    return printable(Path(study.origin).name + (f": {study.target} by {by}" if study.target else ""))[:120]


def _message(summaries: Sequence[Summary]) -> str:
    """The answer, and then all that its reader must know."""
    lines = []
    for summary in summaries:
        lines += [answer_sentence(summary), *failure_lines(summary), *(f"Note: {n.message}" for n in summary.notes)]
        lines += [line for group in summary.errors[:1] for line in (group.traceback or "").splitlines()]
    return "\n".join(map(printable, lines))
