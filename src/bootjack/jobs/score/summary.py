"""A scoring's record: an evaluation's for one model, and a comparison's for several."""

from typing import Any

from bootjack.jobs.compare.summary import ComparisonManifest, ComparisonSummary
from bootjack.jobs.evaluate.summary import EvaluationManifest, EvaluationSummary
from bootjack.methods.fixed import Fixed, FixedOverTime
from bootjack.methods.method import Method


class ScoreSummary(EvaluationSummary, frozen=True):
    command: str = "score"
    outputs: list[str] = []  # which of predictions, scores and probabilities there are
    is_over_time: bool = False

    @property
    def design(self) -> Method:
        return (FixedOverTime if self.is_over_time else Fixed)(self.groups or self.rows, 1)

    @property
    def test_sets(self) -> int:
        return 1

    @property
    def has_labels(self) -> bool:
        return "predictions" in self.outputs or self.threshold_rule is not None

    def pins(self, study: Any) -> dict[str, Any]:
        return {"no_time": study.no_time or not self.time_checked}

    def setup_lines(self) -> list[str]:
        return [f"{self.model} predicting {self.target} ({self.outcome}).", *super().setup_lines()[1:]]


class ScoresSummary(ScoreSummary, ComparisonSummary, frozen=True):
    pass


class ScoreManifest(EvaluationManifest, frozen=True):
    summary: ScoreSummary


class ScoresManifest(ComparisonManifest, frozen=True):
    summary: ScoresSummary


class EitherManifest:
    @staticmethod
    def model_validate(record: dict[str, Any]) -> ScoreManifest | ScoresManifest:
        return (ScoresManifest if "runs" in record["summary"] else ScoreManifest).model_validate(record)
