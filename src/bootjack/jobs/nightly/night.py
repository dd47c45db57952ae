"""What makes a run one of a study's nights, and its verdict in words."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from bootjack.errors import listing
from bootjack.jobs.nightly.study import NightlyRules
from bootjack.wording import Block, figure, number

type Verdict = Literal["first", "steady", "better", "worse", "lost", "unlabelled", "drifted"]
_MOST_DRIFTS = 3  # in one sentence


class Check(BaseModel, frozen=True):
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


class Drift(BaseModel, frozen=True):
    column: str | None  # None for the predictions
    message: str


class Night(BaseModel, frozen=True):
    study: str
    file: str
    id: str  # the id of its first run, which retries keep
    started: datetime
    rules: NightlyRules
    columns: dict[str, str]  # the table's columns -> what they hold
    set_reference: bool
    default_metrics: list[str] = []  # if the study names none: those of the reference, which a model may cease to give
    drift: list[Drift] = []  # largest first, and then the predictions
    # The rest is known once the run is complete.
    verdict: Verdict | None = None
    reference: str | None = None
    changes: list[str] = []
    checks: list[Check] = []

    @property
    def alarm(self) -> bool:
        return self.verdict in ("worse", "lost", "drifted") or any(check.past_floor for check in self.checks)

    @property
    def is_labelled(self) -> bool:
        return self.verdict not in ("unlabelled", "drifted")

    def name_of(self, check: Check) -> str:
        return check.metric if len({c.model for c in self.checks}) == 1 else f"{check.metric} of {check.model}"

    def sentence(self) -> str:
        if self.reference is None:
            return f"{self.study}: no verdict, as the run is incomplete."
        moved = [
            f"{self.name_of(check)} went from {number(check.reference_estimate)} to {number(check.estimate)}"
            for check in self.checks
            if check.metric_verdict == self.verdict
        ]
        openings = {
            "first": "this run is the reference for later nights",
            "steady": "steady against the reference",
            "better": f"better than the reference; {listing(moved)}",
            "worse": f"WORSE than the reference; {listing(moved)}",
            "lost": "not every metric can be judged",
            "unlabelled": "no labels yet, and no drift",
            "drifted": "no labels yet, but the data have DRIFTED",
            None: "no verdict",
        }
        lost = [
            f"{self.name_of(check)} has LOST its {'value' if check.estimate is None else 'interval'}."
            for check in self.checks
            if check.metric_verdict == "lost"
        ]
        floors = [
            f"{self.name_of(check)} is {number(check.estimate)}, PAST its floor of {check.floor:g}."
            if check.estimate is not None
            else f"{self.name_of(check)} has no value, so its floor FAILS."
            for check in self.checks
            if check.past_floor
        ]
        drift = [drift_sentence(self.drift)] * bool(self.drift and self.alarm)
        return " ".join([f"{self.study}: {openings[self.verdict]}.", *lost, *floors, *drift])

    def blocks(self) -> list[Block]:
        if self.reference is None or self.verdict == "first":
            return [self.sentence()]
        rows = [
            [
                self.name_of(c),
                c.metric_verdict or "-",
                *(figure(v, c) for v in (c.estimate, c.reference_estimate, c.noise)),
            ]
            for c in self.checks
        ]
        changed = f"Changed since the reference, run {self.reference}: {listing(self.changes) or 'nothing'}."
        is_told = self.alarm and len(self.drift) <= _MOST_DRIFTS
        return [
            [["metric", "verdict", "tonight", "reference", "noise (+/-)"], *rows] if self.is_labelled else "",
            f"{self.sentence()} {changed}" if self.is_labelled else self.sentence(),
            *(f"Drift: {drift.message}." for drift in ([] if is_told else self.drift)),
        ]


def drift_sentence(drift: list[Drift]) -> str:
    rest = f"; and {len(drift) - _MOST_DRIFTS:,} more" * (len(drift) > _MOST_DRIFTS)
    return f"Drift: {'; '.join(own.message for own in drift[:_MOST_DRIFTS])}{rest}."
