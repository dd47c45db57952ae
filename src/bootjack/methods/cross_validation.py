"""What the methods share that test every row in turn: pooled estimates, and Wald's variance widened."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from bootjack.methods.method import Method, all_but
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits, mean_of_scores, pooled, with_replicates
from bootjack.metrics.metric import Metric
from bootjack.metrics.scoreboard import Scoreboard
from bootjack.resampling.seeds import row_generator
from bootjack.statistics.intervals import StandardError

FOLDS, _UNITS_TO_BALANCE = 10, 5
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

    @property
    def hides_spread(self) -> bool:
        """Whether the spread of the folds' scores misses part of the error, as that of the classes' shares."""
        return self.strata is not None

    def shuffled(self, generator: np.random.Generator) -> np.ndarray:
        """The units at random; with strata, by the rarest class in each and then by its share there."""
        order = generator.permutation(self.units)
        if self.strata is None:
            return order
        rarity = np.argsort(np.argsort(np.bincount(self.strata), kind="stable"))[self.strata]
        rarest = np.full(self.units, rarity.max())
        np.minimum.at(rarest, self.by_row(np.arange(self.units)), rarity)
        if self.test_units < _UNITS_TO_BALANCE:
            # A fold of a few groups would always set a high share against a low one, which flatters AUC.
            return order[np.argsort(rarest[order], kind="stable")]
        share = self.by_unit(1.0 * (rarity == self.by_row(rarest))) / self.by_unit(np.ones(len(rarity)))
        return order[np.lexsort((-share[order], rarest[order]))]

    def shuffled_folds(self, folds: int, seed: int, repeat: int = 0) -> Iterator[np.ndarray]:
        order = self.shuffled(generator := row_generator(seed, repeat))
        if self.strata is None:
            return (all_but(fold, self.units) for fold in np.array_split(order, folds))
        dealt = np.tile(np.arange(folds), (math.ceil(self.units / folds), 1))
        if self.groups is not None:  # their shares may all differ, and would then be dealt alike in every repeat
            dealt = generator.permuted(dealt, axis=1)
        return (all_but(order[dealt.ravel()[: self.units] == fold], self.units) for fold in range(folds))

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        return self.pooled(cases.board, fits)

    def pooled(self, board: Scoreboard, fits: Fits) -> dict[str, Evidence]:
        evidence = mean_of_scores(board) | pooled(board, fits)
        return with_replicates(evidence, board, fits) if self.hides_spread else evidence

    def standard_error(self, metric: Metric, evidence: Evidence) -> StandardError | None:
        """Inflated by how much the estimate moves between repeats. With a single repeat, that is unknown."""
        if not evidence.is_pooled:
            return super().standard_error(metric, evidence)
        if (found := self.wald(evidence)) is None:
            return None
        variance = MOST_INFLATION * found[0]
        if (monte_carlo := self.monte_carlo_error(evidence)) is not None:
            variance = min(variance, LEAST_INFLATION * found[0] + 2 * self.times_held_out * monte_carlo**2)
        return StandardError(float(np.sqrt(variance)), found[1])
