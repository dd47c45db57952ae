"""A tuning's record, and its result in words."""

from typing import Any, Literal

from pydantic import BaseModel

from bootjack.errors import counted, listing
from bootjack.jobs.compare.summary import Difference
from bootjack.jobs.evaluate.summary import EvaluationManifest, EvaluationSummary
from bootjack.jobs.tune.study import TuningStudy
from bootjack.store.records import MetricSummary
from bootjack.wording import Block, estimate_text, interval_text, number

SHOWN = 8


class Standing(BaseModel, frozen=True):
    """A candidate, by the metric that was tuned for."""

    params: dict[str, Any]
    status: Literal["best", "tied", "behind", "failed"]  # tied: it cannot be told from the best
    folds: int  # that it ran before it was dropped
    score: float | None = None  # on those; the best one's flatters
    estimate: float | None = None  # how much better than the best it is on those, which is mostly negative
    lower: float | None = None
    upper: float | None = None


class TuningSummary(EvaluationSummary, frozen=True):
    command: str = "tune"
    tried: int  # candidates
    best_params: dict[str, Any] | None = None
    candidates: list[Standing] = []  # the best first
    untuned: dict[str, MetricSummary] = {}
    gain: list[Difference] = []  # tuned - untuned
    saved: str | None = None
    tuned_study: str | None = None

    def pins(self, study: Any) -> dict[str, Any]:
        return {key: value for key, value in super().pins(study).items() if key not in study.unused_keys}

    def scheme(self) -> str:
        return f"{counted(self.tried, 'candidate')} on {super().scheme()}"

    def fits_beyond(self) -> str:
        return f", where every candidate on every fold would take {self.tried * self.resamples:,}"

    def files(self) -> dict[str, str | None]:
        return {"Model": self.saved, "Tuned study": self.tuned_study} | super().files()

    @property
    def subject(self) -> str:
        return f"the tuned {self.model}"

    def blocks(self) -> list[Block]:
        if self.best_params is None:
            return []
        name, (own, meaning, *rest) = next(iter(self.metrics)), super().blocks()
        near = [row for row in self.candidates if row.status in ("best", "tied")]
        rows = [[row.status, number(row.score), str(row.folds), worded(row.params)] for row in near[:SHOWN]]
        others = (
            f"{counted(len(near) - 1, 'other candidate')} cannot be told from it"
            if near[1:]
            else "every other is behind it"
        )
        gains = [
            [row.metric, row.verdict, estimate_text(row), interval_text(row), estimate_text(self.untuned[row.metric])]
            for row in self.gain
        ]
        return [
            f"Best by {name}: {worded(self.best_params)}; {others}.",
            own,
            f"The estimates allow for the choice, and the other columns do not. {meaning}",
            [["metric", "verdict", "tuned - untuned", f"{self.percent} interval", "untuned"], *gains] if gains else "",
            "The gain is between the folds' fits, with the choice allowed for." * bool(gains),
            [["candidate", f"own {name}", "folds", "parameters"], *rows],
            "A candidate's own score is on the folds that it ran, and the best one's flatters it.",
            *rest,
        ]


class TuningManifest(EvaluationManifest, frozen=True):
    study: TuningStudy
    summary: TuningSummary
    grid_yaml: str | None = None  # exact, as for the parameters


def worded(params: dict[str, Any]) -> str:
    return (
        listing(
            (f"{name}={value:.4g}" if type(value) is float else f"{name}={value}" for name, value in params.items()), 12
        )
        or "the defaults"
    )
