"""What the methods share that test every row in turn: pooled estimates, and Wald's variance widened."""

from collections.abc import Iterable, Iterator

import numpy as np

from bootjack.methods.method import Method, all_but
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits, pooled
from bootjack.metrics.metric import Metric
from bootjack.resampling.seeds import row_generator
from bootjack.statistics.intervals import StandardError, satterthwaite

FOLDS = 10
# Held-out losses are treated as independent, but each row also shapes the fits that score the others.
# Their variance is inflated to make up for that: least for a stable model, and most for an unstable one.
LEAST_INFLATION, MOST_INFLATION = 1.3, 2.2


class CrossValidation(Method):
    pools_pairs = True
    estimation = (
        "Estimates pool the held-out predictions, and their standard errors come from each {unit}'s influence, "
        "inflated for the overlap between training sets."
    )

    @property
    def default_folds(self) -> int:
        """At least two units in each fold, so that it has pairs to rank."""
        return max(2, min(FOLDS, self.units // 2))

    @property
    def test_units(self) -> float:
        return self.units / self.count

    def shuffled_folds(self, folds: int, seed: int, repeat: int = 0) -> Iterator[np.ndarray]:
        order = row_generator(seed, repeat).permutation(self.units)
        return (all_but(fold, self.units) for fold in np.array_split(order, folds))

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        return super().evidence(cases, fits, counts) | pooled(cases.board, fits)

    def standard_error(self, metric: Metric, evidence: Evidence) -> StandardError | None:
        """Inflated by how much the estimate moves between repeats. With a single repeat, that is unknown."""
        if evidence.influence is not None:
            influence = self.by_unit(evidence.influence)
            wald, degrees = (influence**2).sum(), satterthwaite(influence)
        elif evidence.replicates is None:
            return super().standard_error(metric, evidence)
        elif len(defined := evidence.replicates[np.isfinite(evidence.replicates)]) < 0.9 * len(evidence.replicates):
            return None
        else:
            wald, degrees = defined.var(ddof=1), len(defined) - 1
        wald *= self.units / (self.units - 1)
        variance = MOST_INFLATION * wald
        if (monte_carlo := self.monte_carlo_error(evidence)) is not None:
            variance = min(variance, LEAST_INFLATION * wald + 2 * self.times_held_out * monte_carlo**2)
        return StandardError(float(np.sqrt(variance)), degrees)
