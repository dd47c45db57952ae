"""The keys of an evaluation."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, field_validator

from bootjack.limits import MAX_RESAMPLES
from bootjack.methods.registry import METHODS, defaults_of
from bootjack.resampling.gap import checked_gap
from bootjack.studies.importing import is_import_path
from bootjack.studies.study import BaseStudy, OneModelStudy
from bootjack.targets.target import Target
from bootjack.targets.threshold import Threshold

MethodName: Any = Literal["auto", *METHODS]


class RowStudy(BaseStudy):
    """Whose rows may have weights, times and subgroups."""

    alternatives = (*BaseStudy.alternatives, {"time", "no_time"})

    weight: str | None = Field(None, description="A column of row weights, for any fits and the metrics.")
    time: str | None = Field(None, description="A column of dates or numbers. No fit then trains on the future.")
    no_time: bool = Field(False, description="Take rows as independent, though their dates show a time series.")
    latest: str | None = Field(None, description="Take only the last of the time column: a number of times, or as 7d.")
    by: str | None = Field(None, description="A column whose subgroups each get the metrics too. It costs no fit.")
    importance: bool = Field(False, description="Also say how much worse the model gets with each column shuffled.")
    threshold: str | None = Field(
        None,
        description="The probability from which a row is called positive; or a rule that chooses it: recall=0.9, "
        "or the costs of the two errors, as in fp=1,fn=5. It costs no fit.",
    )
    quantile: float | None = Field(
        None, gt=0, lt=1, description="For the metric pinball. Default: the model's, or 0.5."
    )

    def roles(self) -> dict[str, str]:
        return super().roles() | {role: name for role in ("weight", "time") if (name := getattr(self, role))}

    @property
    def cut(self) -> Threshold | None:
        return None if self.threshold is None else Threshold.of(self.threshold)

    def aimed(self, target: Target) -> Target:
        """With what the predictions are judged against."""
        return replace(target, quantile=self.quantile, costs=self.cut and self.cut.costs)

    @field_validator("threshold", mode="before")
    @classmethod
    def _threshold_as_text(cls, value: Any) -> str | None:
        return None if value is None else str(Threshold.of(value))

    @field_validator("latest", "gap", mode="before", check_fields=False)
    @classmethod
    def _span_as_text(cls, value: Any) -> str | None:
        return None if value is None else checked_gap(value)


class ResamplingStudy(RowStudy):
    alternatives = (*RowStudy.alternatives, {"method", "cv"})

    method: MethodName = Field("auto", description="How rows are held out. auto has the best-tested interval.")
    cv: str | None = Field(
        None,
        description="Your own splits, in place of a method: a column of folds, a splitter as package.module:name, "
        "or a number of folds as scikit-learn makes them.",
    )
    resamples: int | None = Field(None, ge=2, le=MAX_RESAMPLES, description=f"Default: {defaults_of('resamples')}.")
    folds: int | None = Field(None, ge=2, le=MAX_RESAMPLES, description=f"Default: {defaults_of('folds')}.")
    no_stratify: bool = Field(False, description="Draw folds without regard to class.")
    gap: str | None = Field(
        None, description="The time kept between training and test: a number of distinct times, or such as 7d or 12h."
    )

    def roles(self) -> dict[str, str]:
        is_column = self.cv is not None and not (self.cv.isdecimal() or is_import_path(self.cv))
        return super().roles() | ({"cv": str(self.cv)} if is_column else {})


class EvaluationStudy(ResamplingStudy, OneModelStudy):
    """What to evaluate, and how."""

    command, alternatives = "evaluate", (*ResamplingStudy.alternatives, {"precision", "resamples"})

    precision: float | None = Field(
        None, gt=0, description="In place of resamples: add them until the Monte Carlo error is below this."
    )
