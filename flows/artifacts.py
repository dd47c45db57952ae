"""What a flow shows in the Prefect UI. None of it is worth failing a run for."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any

import httpx
from prefect import artifacts

from bootjack.pipeline.job import Job
lazy from bootjack.reports.drawing import Plot, as_data_uri, exhibits_of

_PROGRESS_SECONDS = 2


@contextmanager
def progress_shown(share_done: Callable[[], float]) -> Iterator[None]:
    """Fits that take only a moment get no bar."""
    ended = threading.Event()

    def follow() -> None:
        bar: Any = None
        while not ended.wait(_PROGRESS_SECONDS):
            with suppress(httpx.HTTPError):
                bar = bar or artifacts.create_progress_artifact(0, description="Fits")
                artifacts.update_progress_artifact(bar, 100 * share_done())
        with suppress(httpx.HTTPError):
            if bar is not None:
                artifacts.update_progress_artifact(bar, 100 * share_done())

    follower = threading.Thread(target=copy_context().run, args=[follow], daemon=True)
    follower.start()
    try:
        yield
    finally:
        ended.set()
    follower.join(_PROGRESS_SECONDS)


def publish(job: Job) -> None:
    """Its tables and, if it has a report, the key plots of that."""
    summary = job.summary
    tables: dict[str, list[dict[str, Any]]] = {
        "metrics": [
            {"model": label, "metric": name, **metric.model_dump(include={"estimate", "lower", "upper"})}
            for label, metrics in summary.model_metrics().items()
            for name, metric in metrics.items()
        ],
        "differences": [row.model_dump() for row in getattr(summary, "differences", [])],
        "subgroups": [row.model_dump() for row in summary.subgroups],
        "checks": [check.model_dump() for check in summary.night.checks] if summary.night else [],
        "drift": [drift.model_dump() for drift in summary.night.drift] if summary.night else [],
    }
    for key, rows in tables.items():
        if rows:
            shown = [{name: _cell(value) for name, value in row.items()} for row in rows]
            with suppress(httpx.HTTPError):
                artifacts.create_table_artifact(shown, key=key, description=f"Run {summary.run}, {summary.status}")
    for plot in exhibits_of(job.store, job.manifest) if summary.report is not None else []:
        if isinstance(plot, Plot) and plot.is_key:
            with suppress(httpx.HTTPError):
                # A description is Markdown, so it gets none of the user's text.
                artifacts.create_image_artifact(as_data_uri(plot), key=f"{plot.kind}-plot", description=f"Run {job.id}")


def _cell(value: Any) -> Any:
    return "-" if value is None else float(f"{value:.4g}") if isinstance(value, float) else value
