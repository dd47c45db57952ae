"""Random splits with the corrected t interval."""

from collections.abc import Iterable

import numpy as np

from bootjack.methods.method import Withheld
from bootjack.methods.random_splits import RandomSplits
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits, mean_of_scores
from bootjack.metrics.metric import Metric
from bootjack.statistics.intervals import StandardError


class Subsample(RandomSplits):
    name, option, default = "subsample", "resamples", 25
    scheme = "{count} random 90/10 splits of the {units}"
    estimation = "Estimates average the splits' scores, with the corrected t interval of Nadeau and Bengio (2003)."

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        return self.pooled_where_coarse(mean_of_scores(cases.board), cases, fits)

    def ends(
        self, metric: Metric, estimate: float, error: StandardError, level: float, trials: float
    ) -> tuple[float, float] | Withheld:
        ends = super().ends(metric, estimate, error, level, trials)
        if metric.pooling == "pairs" and not isinstance(ends, Withheld) and ends[1] < 0.5:
            reason = "corrected t often calls a model with no skill worse than chance; the method auto gives one"
            return Withheld("no-interval", reason)
        return ends
