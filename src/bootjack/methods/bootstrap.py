"""Training on units drawn with replacement, and testing on those never drawn."""

from collections.abc import Iterable, Iterator

import numpy as np

from bootjack.methods.cross_validation import MOST_INFLATION
from bootjack.methods.method import Method
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits, mean_of_scores, pooled, with_residuals
from bootjack.metrics.metric import Metric
from bootjack.resampling.seeds import row_generator
from bootjack.statistics.intervals import StandardError, satterthwaite


class OutOfBag(Method):
    name, option, default = "bootstrap", "resamples", 100
    repeats_rows = has_apparent_fit = True
    scheme = "{count} bootstrap resamples of the {units}, scored out of bag"
    estimation = (
        "Estimates average each row's out-of-bag losses, with the standard error of Efron and Tibshirani (1997) "
        "corrected for Monte Carlo error."
    )
    interval_for = (
        "how well a fit on a bootstrap resample does, on average, on new data; such a fit sees about 63% of the rows, "
        "so this is a little pessimistic for the model fitted on all"
    )

    def draws(self, seed: int) -> Iterator[np.ndarray]:
        for k in range(self.count):
            yield np.bincount(row_generator(seed, k).integers(self.units, size=self.units), minlength=self.units)

    @property
    def test_units(self) -> float:
        return self.units * (1 - 1 / self.units) ** self.units

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        board = cases.board
        return with_residuals(mean_of_scores(board, by_size=False) | pooled(board, None), board, fits, counts)

    def coarseness(self, metric: Metric, cases: Cases) -> str | None:
        """An AUC on one row of a class is still unbiased, and its spread only errs wider."""
        return None if metric.pooling == "pairs" and self.groups is None else super().coarseness(metric, cases)

    def standard_error(self, metric: Metric, evidence: Evidence) -> StandardError | None:
        """Efron and Tibshirani (1997), less the part that is due to the finite number of resamples."""
        if evidence.influence is None or evidence.drift is None or evidence.residuals is None:
            # One out-of-bag score rests on 37% of the rows, so their spread errs wide for a mean over all.
            scores = evidence.scores[np.isfinite(evidence.scores)]
            return StandardError(float(scores.std(ddof=1)), len(scores) - 1) if len(scores) > 1 else None
        if len(evidence.residuals) < 2:
            return None
        influence = self.by_unit(evidence.influence)
        # The rows of a group share one count, and so one drift.
        drift = self.by_unit(evidence.drift) / self.by_unit(np.ones(len(evidence.drift)))
        wald, monte_carlo = (influence**2).sum(), len(evidence.residuals) * evidence.residuals.var(ddof=1)
        variance = max(((influence + drift) ** 2).sum() - self.units * monte_carlo, wald) + monte_carlo
        if metric.needs == "probabilities":
            # With little signal, a table that looks predictable both flatters the estimate and misleads the fit.
            variance = max(variance, MOST_INFLATION * wald)
        return StandardError(float(np.sqrt(variance)), satterthwaite(influence))
