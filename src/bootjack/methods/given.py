"""The user's own splits. They are never redrawn or regrouped, so the interval has to fit them as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bootjack.errors import counted
from bootjack.methods.batches import BatchMeans
from bootjack.methods.cross_validation import CrossValidation
from bootjack.methods.layout import Layout
from bootjack.methods.method import Method, Withheld
from bootjack.metrics.evidence import Evidence
from bootjack.metrics.metric import Metric
from bootjack.resampling.resample import Resample
from bootjack.statistics.intervals import StandardError

_PARTED = frozendict(groups="rows of one group", copies="copies of a row")


@dataclass(frozen=True, kw_only=True)
class Given(Method):
    layout: Layout
    splits: Sequence[Resample] = ()  # only where they are yet to be stored

    name = "cv"
    is_one_pass = rests_on_tested_rows = True  # how they were drawn is not known, nor how another draw would differ
    interval_for = "how well fits like these do, on average, on new rows like those that they were tested on"

    def draws(self, seed: int) -> Iterator[np.ndarray]:
        return (split.counts() for split in self.splits)

    @property
    def key(self) -> str:
        return f"{self.name}-{self.layout.digest}"

    @property
    def test_units(self) -> float:
        return self.layout.test_units

    @property
    def leaves_groups_out(self) -> bool:
        return self.layout.leaves_one_out

    @property
    def ranks_within_groups(self) -> bool:
        return self.leaves_groups_out or self.has_large_groups

    @property
    def may_repeat_rows(self) -> bool:
        return self.layout.repeats_rows

    def worded(self, template: str, unit: str) -> str:
        if template != self.scheme:
            return super().worded(template, unit)
        return f"{counted(self.count, 'split')} from {self.layout.source}{template}"

    def withheld(self, evidence: Evidence) -> Withheld | None:
        if self.layout.parted is None:
            return super().withheld(evidence)
        return Withheld("no-interval", f"the splits part {_PARTED[self.layout.parted]}")

    def warning(self) -> str | None:
        if self.layout.parted is None:
            return None
        return f"These splits put {_PARTED[self.layout.parted]} on both sides, so the scores can flatter the model."


class GivenSets(Given, CrossValidation):
    scheme = ""

    @property
    def hides_spread(self) -> bool:
        return True  # they may be stratified

    def standard_error(self, metric: Metric, evidence: Evidence) -> StandardError | None:
        """Test sets that were not drawn at random can differ by more than their rows explain. That then counts."""
        error, scores = super().standard_error(metric, evidence), evidence.scores[np.isfinite(evidence.scores)]
        if error is None or len(scores) < 2 or self.test_units < 10:
            return error
        separate = min(len(scores), self.units / self.test_units)
        between = float(scores.std(ddof=1) / np.sqrt(separate))
        return StandardError(between, min(error.degrees, len(scores) - 1)) if between > error.value else error


class GivenRows(GivenSets):
    has_scores = False
    remark = "The estimate pools the predictions; the scores are of one row each, and can mislead."

    def refusal(self, metric: Metric) -> Withheld | None:
        reason = "Splits of one row give no {}, as pooling biases a score that ranks rows; use larger test sets."
        return Withheld("jackknife-ranking", reason) if metric.ranks else None


class GivenPeriods(Given, BatchMeans):
    scheme = ", each tested on later rows"
    tests_every_row = False

    @property
    def clock(self) -> np.ndarray:
        """Without times, the order of the rows stands for them."""
        if self.times is not None:
            return self.times
        return np.arange(self.units if self.groups is None else len(self.groups))


def given_method(layout: Layout, units: int, count: int, **fields: Any) -> Given:
    kinds: dict[str, type[Given]] = {"sets": GivenSets, "rows": GivenRows, "periods": GivenPeriods}
    return kinds[layout.kind](units, count, layout=layout, **fields)
