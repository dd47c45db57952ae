"""The keys of an evaluation."""

from typing import Any, Literal

from pydantic import Field

from bootjack.limits import MAX_RESAMPLES
from bootjack.methods.registry import METHODS, defaults_of
from bootjack.studies.study import BaseStudy, OneModelStudy

MethodName: Any = Literal["auto", *METHODS]


class ResamplingStudy(BaseStudy):
    method: MethodName = Field("auto", description="How rows are held out. auto has the best-tested interval.")
    resamples: int | None = Field(None, ge=2, le=MAX_RESAMPLES, description=f"Default: {defaults_of('resamples')}.")
    folds: int | None = Field(None, ge=2, le=MAX_RESAMPLES, description=f"Default: {defaults_of('folds')}.")
    weight: str | None = Field(None, description="A column of row weights, for the fits and the metrics.")
    time: str | None = Field(None, description="A column of dates or numbers. No fit then trains on the future.")
    by: str | None = Field(None, description="A column whose subgroups each get the metrics too. It costs no fit.")

    def roles(self) -> dict[str, str]:
        return super().roles() | {role: name for role in ("weight", "time") if (name := getattr(self, role))}


class EvaluationStudy(ResamplingStudy, OneModelStudy):
    """What to evaluate, and how."""

    command, alternatives = "evaluate", (*BaseStudy.alternatives, {"precision", "resamples"})

    precision: float | None = Field(
        None, gt=0, description="In place of resamples: add them until the Monte Carlo error is below this."
    )
