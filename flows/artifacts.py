"""What a flow shows in the Prefect UI. None of it is worth failing a run for."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any

import httpx
from prefect import artifacts
from prefect.client.orchestration import get_client
from prefect.client.schemas import filters
from prefect.runtime import flow_run
from prefect.settings import get_current_settings

from bootjack.pipeline.job import Job
from bootjack.reports.markdown import markdown_report
from bootjack.served import offer_report
from bootjack.wording import decimals
lazy from bootjack.reports.drawing import Plot, Table, as_data_uri, exhibits_of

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
    """Its account and its tables; and the key plots of its report, if it has one."""
    summary = job.summary
    exhibits = exhibits_of(job.store, job.manifest) if summary.report is not None else []
    link = offer_report(job.id, str(job.store.location), get_current_settings().api.url)
    more = [(shown.title, shown.rows) for shown in exhibits if isinstance(shown, Table)]
    tables: dict[str, list[dict[str, Any]]] = {
        "metrics": [
            {"model": label, "metric": name, **metric.model_dump(include={"estimate", "lower", "upper"})}
            for label, metrics in summary.model_metrics().items()
            for name, metric in metrics.items()
        ],
        "differences": [row.model_dump() for row in getattr(summary, "differences", [])],
        "subgroups": [row.model_dump() for row in summary.subgroups],
        "importance": [row.model_dump() for row in summary.importance],
        "checks": [check.model_dump() for check in summary.night.checks] if summary.night else [],
        "drift": [drift.model_dump() for drift in summary.night.drift] if summary.night else [],
    }
    for key, rows in tables.items():
        if rows:
            shown = [{name: _cell(value) for name, value in row.items()} for row in rows]
            with suppress(httpx.HTTPError):
                artifacts.create_table_artifact(shown, key=key, description=f"Run {summary.run}, {summary.status}")
    for plot in exhibits:
        if isinstance(plot, Plot) and plot.is_key:
            with suppress(httpx.HTTPError):
                # A description is Markdown, so it gets none of the user's text.
                artifacts.create_image_artifact(as_data_uri(plot), key=f"{plot.kind}-plot", description=f"Run {job.id}")
    with suppress(httpx.HTTPError):
        artifacts.create_markdown_artifact(
            markdown_report(summary, link, more), key="report", description=f"Run {job.id}"
        )


def withdraw_earlier() -> None:
    """Those of an earlier try of this flow run, which would otherwise stand beside the new ones."""
    own = filters.ArtifactFilter(flow_run_id=filters.ArtifactFilterFlowRunId(any_=[flow_run.id]))
    with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
        for artifact in client.read_artifacts(artifact_filter=own) if flow_run.run_count > 1 else []:
            client.delete_artifact(artifact.id)


def _cell(value: Any) -> Any:
    return "-" if value is None else round(value, decimals(value, 4)) if isinstance(value, float) else value
