"""The JSON records of a run: its manifest in the store, and the summary that users read."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from bootjack.errors import counted
from bootjack.predictions import Task
from bootjack.study import Study


class Note(BaseModel):
    code: str
    message: str


class FitCounts(BaseModel):
    planned: int = 0
    fitted: int = 0
    cached: int = 0
    failed: int = 0

    @property
    def finished(self) -> int:
        return self.fitted + self.cached


class MetricSummary(BaseModel):
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    resample_mean: float | None = None
    resample_sd: float | None = None
    undefined: int | None = None  # resamples in which the metric has no value


class ErrorGroup(BaseModel):
    message: str
    count: int
    resamples: list[int]


class Setup(BaseModel):
    """What is evaluated, and how."""

    task: Task
    target: str
    classes: list[Any] | None
    positive: Any
    rows: int
    groups: int | None
    features: list[str]
    model: str
    method: str
    resamples: int
    level: float
    seed: int


class DryRun(Setup):
    status: Literal["dry-run"] = "dry-run"
    fits: FitCounts
    metric_names: list[str]
    likely_seconds: float | None
    notes: list[Note]


class Summary(Setup):
    """The answer: what `--json` prints."""

    run: str
    status: Literal["complete", "incomplete"] = "incomplete"
    route: str | None = None
    parent: str | None = None
    fits: FitCounts = FitCounts()
    metrics: dict[str, MetricSummary] = {}
    errors: list[ErrorGroup] = []
    notes: list[Note] = []

    def shortfall(self) -> str:
        """Why the run is incomplete, in one sentence."""
        basis = f"{self.fits.finished:,} of {counted(self.fits.planned, 'resample')}"
        if not self.errors:
            return f"Run {self.run} has not finished."
        start = f"The numbers rest on {basis}" if self.fits.finished else f"Stopped with {basis} fitted"
        return f"{start}; {self.fits.failed:,} failed, most often with {self.errors[0].message}"


class Manifest(BaseModel):
    """All that is needed to show a run, or to finish it after its source has changed."""

    created: datetime
    study: Study  # with every default resolved
    rerunnable: bool  # False when the model, a metric or X exists only as a Python object
    snapshot: str | None
    resamples: str
    fits: str
    identity: dict[str, str]  # what the fits depend on -> its version or digest
    notes: list[Note]  # those known before any fit
    summary: Summary
