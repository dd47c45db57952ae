"""Scoring a model that is already fitted. Every row is a test row, and nothing needs widening."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from bootjack.methods.batches import BatchMeans
from bootjack.methods.method import Method
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits, pooled
from bootjack.metrics.metric import Metric
from bootjack.statistics.intervals import StandardError


class Fixed(Method):
    name = "fixed"
    is_one_pass = pools_pairs = has_one_model = True
    scheme = "the predictions are scored as they are, with no fit"
    estimation = (
        "Standard errors come from each {unit}'s influence on the estimate, which for AUC is the method of DeLong, "
        "DeLong and Clarke-Pearson (1988)."
    )
    interval_for = "how well this very model does on rows from the same source, if it was not trained on these"

    def draws(self, seed: int) -> Iterator[np.ndarray]:
        yield np.zeros(self.units, dtype=np.intp)

    @property
    def test_units(self) -> float:
        return self.units

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        """Influences are scaled so that their squares add up to an unbiased variance."""
        found, target = pooled(cases.board, fits), cases.board.target
        for name, evidence in found.items():
            if evidence.influence is not None:
                is_delong = cases.board.metrics[name].pooling == "pairs" and self.groups is None
                sizes = target.class_sizes(cases.rows) if is_delong else np.array([cases.count()])
                freedom = (sizes - 1).clip(1)
                scale = np.sqrt(sizes / freedom)
                found[name] = replace(evidence, influence=evidence.influence * scale[target.strata if is_delong else 0])
        return found

    def standard_error(self, metric: Metric, evidence: Evidence) -> StandardError | None:
        if (found := self.wald(evidence)) is None:
            return None
        is_scaled = evidence.influence is not None
        return StandardError(float(np.sqrt(found[0] * (1 - is_scaled / self.units))), found[1])


class FixedOverTime(BatchMeans, Fixed):
    estimation = "Standard errors come from the means of consecutive batches of times, for serial correlation."
    interval_for = "how well this very model does, on average over such a stretch of time, if it was not trained on it"
