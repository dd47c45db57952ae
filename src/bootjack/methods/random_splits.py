"""What Nadeau and Bengio's (2003) methods share: random 90/10 splits, whose scores are averaged."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from bootjack.methods.method import Method, Withheld, all_but
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits, pooled
from bootjack.metrics.metric import Metric
from bootjack.metrics.scoreboard import Scoreboard
from bootjack.resampling.seeds import row_generator
from bootjack.statistics.intervals import StandardError, symmetric
from bootjack.targets.predictions import Predictions


class RandomSplits(Method):
    tests_every_row = False

    @property
    def test_units(self) -> int:
        return math.ceil(self.units / 10)

    def draws(self, seed: int) -> Iterator[np.ndarray]:
        for k in range(self.estimating):
            yield all_but(row_generator(seed, k).choice(self.units, self.test_units, replace=False), self.units)

    def pooled_where_coarse(self, evidence: dict[str, Evidence], cases: Cases, fits: Fits) -> dict[str, Evidence]:
        """A mean of scores is biased when test sets are tiny or lack a class."""

        def estimating() -> Iterable[Predictions]:
            return compress(fits(), self.numbers < self.estimating)

        coarse = {name: metric for name, metric in cases.board.metrics.items() if self.coarseness(metric, cases)}
        board = Scoreboard(coarse, cases.board.target, estimating() if coarse else [], self.groups, pool_pairs=True)
        better = pooled(board, estimating) if board.calls else {}
        return evidence | {name: replace(evidence[name], estimate=found.estimate) for name, found in better.items()}

    def coarseness(self, metric: Metric, cases: Cases) -> str | None:
        if metric.pooling == "passes":
            return "its score on a single test set is biased; the method auto gives one"
        return super().coarseness(metric, cases)

    def ends(
        self, metric: Metric, estimate: float, error: StandardError, level: float, trials: float
    ) -> tuple[float, float] | Withheld:
        if error.value > 1e-14 * abs(estimate):
            return symmetric(estimate, error, level)
        return super().ends(metric, estimate, error, level, trials)
