"""The JSON records of any job: its manifest in the store, and the summary that users read."""

from abc import abstractmethod
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from bootjack.errors import counted
from bootjack.jobs.nightly.night import Night
from bootjack.notes import Note
from bootjack.studies.study import BaseStudy, OneModelStudy
from bootjack.targets.target import TARGETS, Task
from bootjack.wording import Block


class FitCounts(BaseModel, frozen=True):
    planned: int = 0
    fitted: int = 0
    cached: int = 0
    failed: int = 0

    @property
    def finished(self) -> int:
        return self.fitted + self.cached

    @property
    def status(self) -> str:
        return "complete" if self.finished == self.planned else "incomplete"

    @property
    def share(self) -> str:
        return f"{self.finished:,} of {counted(self.planned, 'fit')}"


class MetricSummary(BaseModel, frozen=True):
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    standard_error: float | None = None
    cross_validated: float | None = None  # the estimate before it was corrected to the full table
    baseline: float | None = None  # of giving every row the mean, or the classes' shares
    resample_mean: float | None = None
    resample_sd: float | None = None
    undefined: int | None = None  # resamples in which the metric has no value
    monte_carlo_error: float | None = None
    apparent: float | None = None  # this and the next two need a fit on all the rows
    point632: float | None = None
    point632_plus: float | None = None


class InfluentialRow(BaseModel, frozen=True):
    row: int
    metric: str
    effect: float  # what the row adds to the estimate
    share: float  # of the estimate's variance
    place: str | None = None  # in the source, as in "line 17"


class ErrorGroup(BaseModel, frozen=True):
    message: str
    count: int
    resamples: list[int]
    traceback: str | None = None  # of the first


class Subgroup(BaseModel, frozen=True):
    column: str
    value: str
    rows: int
    model: str
    metric: str
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    standard_error: float | None = None


class Importance(BaseModel, frozen=True):
    model: str
    feature: str
    metric: str
    estimate: float | None = None  # how much worse the metric gets with the feature shuffled
    lower: float | None = None
    upper: float | None = None
    standard_error: float | None = None


class Setup(BaseModel, frozen=True):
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
    gap: str | None = None
    data: str | None = None  # None for Python objects

    @property
    def unit(self) -> str:
        return "group" if self.groups else "row"

    @property
    def percent(self) -> str:
        return f"{self.level * 100:g}%"

    @property
    def outcome(self) -> str:
        return TARGETS[self.task].description.format(classes=len(self.classes or []), positive=self.positive)


class DryRun(Setup, frozen=True):
    status: Literal["dry-run"] = "dry-run"
    fits: FitCounts
    metric_names: list[str]
    likely_seconds: float | None
    notes: list[Note]
    new_rows: int | None = None
    setup: list[str] = Field(exclude=True)


class Summary(Setup, frozen=True):
    """The answer: what `--json` prints. Each command has a type of its own, which also puts it in words."""

    command: str
    run: str
    status: Literal["complete", "incomplete"] = "incomplete"
    route: str | None = None
    parent: str | None = None
    fits: FitCounts = FitCounts()
    metrics: dict[str, MetricSummary] = {}
    interval_for: str | None = None
    influential_rows: list[InfluentialRow] = []
    errors: list[ErrorGroup] = []
    notes: list[Note] = []
    subgroups: list[Subgroup] = []
    importance: list[Importance] = []
    night: Night | None = None
    report: str | None = None

    @abstractmethod
    def scheme(self) -> str:
        """How the rows were resampled."""

    @abstractmethod
    def answer(self) -> str:
        """In one sentence."""

    @abstractmethod
    def blocks(self) -> list[Block]:
        """The figures, with what they mean: the same in a terminal and on a page."""

    @property
    def test_sets(self) -> int:
        return self.resamples

    @property
    def has_figures(self) -> bool:
        return self.status == "complete" or bool(self.fits.finished)

    def alarms(self) -> list[str]:
        """What in a complete run should stop a release or wake someone."""
        return [self.night.sentence()] if self.night and self.night.alarm else []

    @property
    def keeps_groups_whole(self) -> bool:
        return True

    def fits_beyond(self) -> str:
        """What the fits that are no resample were for, as the end of a sentence."""
        return ""

    def sources(self) -> dict[str, str | None]:
        return {"Data": self.data}

    def files(self) -> dict[str, str | None]:
        return {"Report": self.report}

    def pins(self, study: BaseStudy) -> dict[str, Any]:
        """Settings for the keys that `study` leaves open, under which its result can be compared with this one."""
        return {}

    def member_runs(self) -> dict[str, str]:
        """By model: the runs that hold its fits."""
        return {self.model: self.run}

    def model_metrics(self) -> dict[str, dict[str, MetricSummary]]:
        return {self.model: self.metrics}

    @property
    def commands(self) -> list[str]:
        """Those that had a part in it, outermost first."""
        return list(dict.fromkeys(["nightly"] * bool(self.night) + [self.command]))

    @property
    def is_sound(self) -> bool:
        return self.status == "complete" and not self.alarms()

    def setup_lines(self) -> list[str]:
        rows = counted(self.rows, "row") + (f" in {self.groups:,} groups" if self.groups else "")
        features = counted(len(self.features), "feature")
        return [f"{self.model} predicting {self.target} ({self.outcome}) from {features}.", f"{rows}; {self.scheme()}."]

    def shortfall(self) -> str:
        """Why the run is incomplete, in one sentence."""
        if not self.errors:
            return f"Run {self.run} has not finished."
        start = (
            f"The numbers rest on {self.fits.share}" if self.fits.finished else f"Stopped with {self.fits.share} made"
        )
        return f"{start}; {self.fits.failed:,} failed, most often with {self.errors[0].message}"


class Manifest(BaseModel, frozen=True):
    created: datetime
    study: BaseStudy  # with every default resolved
    summary: Summary


class RunManifest(Manifest, frozen=True):
    """Of one model's fits: all that is needed to finish the run after its source has changed."""

    study: OneModelStudy
    version: str  # of bootjack
    estimator: str  # its class, and the parameters that are not its defaults
    params_yaml: str | None  # JSON would turn the 0 of class_weight={0: 1} into text, and infinity into null
    rerunnable: bool = True  # False when the model, a metric or X exists only as a Python object
    snapshot: str | None
    new_snapshot: str | None = None
    lines: str | None = None  # a snapshot of where each row stands in its source
    resamples: str
    fits: str
    identity: dict[str, str]  # what the fits depend on -> its version or digest
    notes: list[Note]  # those known before any fit
