"""The JSON records of a run: its manifest in the store, and the summary that users read."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from bootjack.errors import counted
from bootjack.predictions import Task
from bootjack.study import PredictionStudy, Study
from bootjack.study_file import NightlyRules

Verdict = Literal["first", "steady", "better", "worse", "lost"]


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
    monte_carlo_error: float | None = None
    apparent: float | None = None  # this and the next two are the bootstrap's
    point632: float | None = None
    point632_plus: float | None = None


class InfluentialRow(BaseModel):
    row: int
    metric: str
    effect: float  # what the row adds to the estimate
    share: float  # of the estimate's variance


class ErrorGroup(BaseModel):
    message: str
    count: int
    resamples: list[int]


class Subgroup(BaseModel):
    column: str
    value: str
    rows: int
    model: str
    metric: str
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None


class Check(BaseModel):
    """One model's metric tonight, against the reference and the floor."""

    model: str
    metric: str
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    reference_estimate: float | None = None
    noise: float | None = None  # the change that chance could make
    metric_verdict: Verdict | None = None
    floor: float | None = None
    past_floor: bool = False


class Night(BaseModel):
    """What makes a run one of a study's nights."""

    study: str
    file: str
    id: str  # the id of its first run, which retries keep
    started: datetime
    rules: NightlyRules
    columns: dict[str, str]  # the table's columns -> what they hold
    set_reference: bool
    default_metrics: list[str] = []  # if the study names none: those of the reference, which a model may cease to give
    # The rest is known once the run is complete.
    verdict: Verdict | None = None
    reference: str | None = None
    changes: list[str] = []
    checks: list[Check] = []

    @property
    def alarm(self) -> bool:
        return self.verdict in ("worse", "lost") or any(check.past_floor for check in self.checks)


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
    new_rows: int | None = None


class Summary(Setup):
    """The answer: what `--json` prints."""

    command: Literal["evaluate", "predict", "compare"] = "evaluate"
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
    night: Night | None = None
    report: str | None = None

    @property
    def is_scored(self) -> bool:
        """Whether some resample of an evaluation has been scored."""
        return any(metric.undefined is not None for metric in self.metrics.values())

    def shortfall(self) -> str:
        """Why the run is incomplete, in one sentence."""
        basis = f"{self.fits.finished:,} of {counted(self.fits.planned, 'fit')}"
        if not self.errors:
            return f"Run {self.run} has not finished."
        start = f"The numbers rest on {basis}" if self.fits.finished else f"Stopped with {basis} made"
        return f"{start}; {self.fits.failed:,} failed, most often with {self.errors[0].message}"


class VarianceSummary(BaseModel):
    mean: float | None = None
    median_se: float | None = None
    ratio: float | None = None  # for auto: the variance over the variance between members
    noise: float | None = None  # the error of a typical row's variance, as a share of it
    trees_needed: int | None = None
    negative: int = 0


class PredictionSummary(Summary):
    """`method` is the variance method, `resamples` the ensemble's size, and `metrics` are on the new rows."""

    command: Literal["predict"] = "predict"
    members: Literal["trees", "models"]
    params: dict[str, Any]
    new_rows: int
    labelled_rows: int = 0
    out: str | None
    table: str | None = None  # the predictions in the store
    variance: VarianceSummary = VarianceSummary()
    outcome_coverage: float | None = None


class Difference(BaseModel):
    a: str
    b: str
    metric: str
    estimate: float | None = None  # of a - b
    lower: float | None = None
    upper: float | None = None
    verdict: str


class ComparisonSummary(Summary):
    command: Literal["compare"] = "compare"
    runs: dict[str, str]  # each model's own evaluation
    models: dict[str, dict[str, MetricSummary]] = {}
    differences: list[Difference] = []
    verdict: str | None = None


class ComparisonManifest(BaseModel):
    created: datetime
    study: Study | PredictionStudy  # that of the first model
    summary: ComparisonSummary


class Manifest(BaseModel):
    """All that is needed to show a run, or to finish it after its source has changed."""

    created: datetime
    study: Study | PredictionStudy  # with every default resolved
    version: str  # of bootjack
    estimator: str  # its class, and the parameters that are not its defaults
    params_yaml: str | None  # JSON would turn the 0 of class_weight={0: 1} into text, and infinity into null
    rerunnable: bool  # False when the model, a metric or X exists only as a Python object
    snapshot: str | None
    new_snapshot: str | None = None
    resamples: str
    fits: str
    identity: dict[str, str]  # what the fits depend on -> its version or digest
    notes: list[Note]  # those known before any fit
    resampled_metrics: list[str] = []  # the user's own whose error comes from resampling the stored predictions
    summary: PredictionSummary | Summary = Field(union_mode="left_to_right")
