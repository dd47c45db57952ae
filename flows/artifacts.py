"""What a flow shows in the Prefect UI. None of it is worth failing a run for."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any

import httpx
from prefect import artifacts

from bootjack.records import ComparisonSummary, Summary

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


def publish(summary: Summary) -> None:
    models = summary.models if isinstance(summary, ComparisonSummary) else {summary.model: summary.metrics}
    tables: dict[str, list[dict[str, Any]]] = {
        "metrics": [
            {"model": label, "metric": name, **metric.model_dump(include={"estimate", "lower", "upper"})}
            for label, metrics in models.items()
            for name, metric in metrics.items()
        ],
        "differences": [row.model_dump() for row in getattr(summary, "differences", [])],
        "checks": [check.model_dump() for check in summary.night.checks] if summary.night else [],
    }
    for key, rows in tables.items():
        if rows:
            shown = [{name: _cell(value) for name, value in row.items()} for row in rows]
            with suppress(httpx.HTTPError):
                artifacts.create_table_artifact(shown, key=key, description=f"Run {summary.run}, {summary.status}")


def _cell(value: Any) -> Any:
    return "-" if value is None else float(f"{value:.4g}") if isinstance(value, float) else value
