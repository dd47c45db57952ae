"""What the methods share whose test rows are in time order: errors from batches of consecutive times."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bootjack.methods.method import Method, Withheld
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits, mean_of_scores, pooled
from bootjack.metrics.metric import Metric
from bootjack.statistics.intervals import StandardError
from bootjack.statistics.serial import batch_count, batch_means_error, stretches


class BatchMeans(Method):
    is_one_pass = pools_pairs = rests_on_tested_rows = True
    estimation = (
        "Estimates pool the periods' predictions. Their standard errors come from the means of consecutive batches "
        "of times, which allows for serial correlation."
    )

    @property
    def horizon(self) -> int:
        """How many times apart two errors are bound to be alike."""
        return 0

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        batch = self.batches(cases.rows)
        found = mean_of_scores(cases.board) | pooled(cases.board, fits, batch)
        if batch is None:
            return found
        # Of a metric with no influence, only the number of batches is known.
        added = {name: np.zeros(len(batch)) if e.influence is None else e.influence for name, e in found.items()}
        return {name: replace(e, batches=np.bincount(batch, added[name])) for name, e in found.items()}

    def withheld(self, evidence: Evidence) -> Withheld | None:
        if self.clock is None:
            return Withheld("no-interval", "the run did not keep its times; run it again")
        reason = "too few distinct times were tested" + " for so long a gap" * bool(self.gap)
        return Withheld("too-few-units", reason) if evidence.batches is None else None

    def standard_error(self, metric: Metric, evidence: Evidence) -> StandardError | None:
        assert evidence.batches is not None
        if not evidence.is_pooled:
            scores = evidence.scores[np.isfinite(evidence.scores)]
            return batch_means_error((scores - scores.mean()) / len(scores)) if len(scores) > 1 else None
        if (independent := self.wald(evidence)) is None:
            return None
        count = len(evidence.batches)
        if evidence.influence is None:  # the replicates drew whole batches
            return StandardError(float(np.sqrt(independent[0] * count / (count - 1))), count - 1)
        # A few batches can agree by luck.
        error = batch_means_error(evidence.batches)
        return StandardError(max(error.value, float(np.sqrt(independent[0]))), error.degrees)

    def batches(self, tested: np.ndarray) -> np.ndarray | None:
        """For each row, a batch of consecutive times. Those of the `tested` rows are shared out evenly."""
        if (clock := self.clock) is None or not (
            count := batch_count(len(times := np.unique(clock[tested])), self.horizon)
        ):
            return None
        return stretches(clock, count, times)
