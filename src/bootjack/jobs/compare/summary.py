"""A comparison's record, and its result in words."""

from typing import NamedTuple

from pydantic import BaseModel

from bootjack.errors import listing
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.jobs.evaluate.summary import EvaluationSummary
from bootjack.store.records import Manifest, MetricSummary
from bootjack.studies.study import BASELINE
from bootjack.wording import Block, estimate_text, interval_text, number


class Difference(BaseModel, frozen=True):
    a: str
    b: str
    metric: str
    estimate: float | None = None  # of a - b
    lower: float | None = None
    upper: float | None = None
    verdict: str
    standard_error: float | None = None


class Finding(NamedTuple):
    row: Difference
    lead: tuple[float, float] | None  # the interval for how much better a is than b

    @property
    def leader(self) -> str | None:
        """The model that is ahead, if one is shown to be."""
        if self.lead is None or self.lead[0] <= 0 <= self.lead[1]:
            return None
        return self.row.a if self.lead[0] > 0 else self.row.b


class Gate(BaseModel, frozen=True):
    model: str
    metric: str
    margin: float | None = None
    passed: bool | None = None
    message: str = ""


class ComparisonSummary(EvaluationSummary, frozen=True):
    command: str = "compare"
    runs: dict[str, str]  # each model's own evaluation
    models: dict[str, dict[str, MetricSummary]] = {}
    differences: list[Difference] = []
    verdict: str | None = None
    thresholds: dict[str, float | None] = {}  # each model's, where a rule chose them
    gate: Gate | None = None

    def alarms(self) -> list[str]:
        return super().alarms() + ([self.gate.message] if self.gate and self.gate.passed is False else [])

    def member_runs(self) -> dict[str, str]:
        return self.runs

    def model_metrics(self) -> dict[str, dict[str, MetricSummary]]:
        return self.models

    def answer(self) -> str:
        """With the difference, if there are two models; among more, no one number is the answer."""
        if not self.differences:
            return str(self.verdict)
        row = self.differences[0]
        floor = self.models.get(BASELINE, {}).get(row.metric)
        scores = [
            f"{label} {estimate_text(own[row.metric])}"
            for label, own in self.models.items()
            if row.metric in own and label != BASELINE
        ]
        beside = f" Scores: {listing(scores, 4)}" + (f"; no skill {estimate_text(floor)}." if floor else ".")
        if len(self.models) > 3 or row.lower is None:
            return f"{self.verdict}{beside}"
        gap = f"{row.a} - {row.b}: {estimate_text(row)}, {self.percent} interval {interval_text(row)}"
        return f"{str(self.verdict).removesuffix('.')} ({gap}).{beside}"

    def blocks(self) -> list[Block]:
        if not self.models:
            return []
        title = f"{self.percent} interval"
        own = [
            [name, label, estimate_text(metrics[name]), interval_text(metrics[name])]
            for name in dict.fromkeys(name for metrics in self.models.values() for name in metrics)
            for label, metrics in self.models.items()
            if name in metrics
        ]
        gaps = [[d.metric, d.verdict, f"{d.a} - {d.b}", estimate_text(d), interval_text(d)] for d in self.differences]
        paired = "Differences are paired on the same rows, and each metric's intervals are widened to hold together."
        chosen = [f"{number(at)} for {label}" for label, at in self.thresholds.items() if label != BASELINE]
        return [
            [["metric", "model", "estimate", title], *own],
            [["metric", "verdict", "difference", "estimate", title], *gaps],
            f"Intervals are for {self.interval_for}. {paired}" if self.interval_for else "",
            str(self.verdict),
            f"The thresholds for new rows: {', '.join(chosen)}." if chosen else "",
            self.gate.message if self.gate else "",
            *self.subgroup_blocks(),
            *self.importance_blocks(),
        ]


class ComparisonManifest(Manifest, frozen=True):
    study: EvaluationStudy  # that of the first model
    summary: ComparisonSummary
