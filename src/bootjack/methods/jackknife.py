"""Leaving out each row, or group, in turn."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from bootjack.errors import InputError
from bootjack.limits import MAX_JACKKNIFE
from bootjack.methods.cross_validation import CrossValidation
from bootjack.methods.method import Withheld, all_but
from bootjack.metrics.metric import Metric
from bootjack.wording import duration


class Jackknife(CrossValidation):
    name = "jackknife"
    is_one_pass, has_scores = True, False
    scheme = "the jackknife, leaving out each {unit} in turn"
    interval_for = "how well the model does, on average over fits on this many rows, on new data from the same source"
    remark = "The estimate pools the predictions; the scores are of one row or group each, and can mislead."

    def planned(self, asked: int | None) -> Self:
        if self.units > MAX_JACKKNIFE:
            raise InputError(
                f"A jackknife of {self.size} would take {self.units:,} fits, or {duration(self.units)} at a second "
                f"each, and the limit is {MAX_JACKKNIFE:,}; the method auto gives an interval from far fewer."
            )
        return replace(self, count=self.units)

    def draws(self, seed: int) -> Iterator[np.ndarray]:
        return (all_but(k, self.units) for k in range(self.count))

    @property
    def leaves_groups_out(self) -> bool:
        return self.has_large_groups

    def refusal(self, metric: Metric) -> Withheld | None:
        reason = "The jackknife gives no {}, as pooling biases a score that ranks rows; use auto, kfold or bootstrap."
        return Withheld("jackknife-ranking", reason) if metric.ranks and not self.leaves_groups_out else None
