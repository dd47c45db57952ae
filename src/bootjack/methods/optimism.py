"""Efron's optimism bootstrap: the apparent score, less what fits on resamples gain by being scored on those."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import batched

import numpy as np

from bootjack.methods.bootstrap import OutOfBag
from bootjack.methods.cross_validation import MOST_INFLATION
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits, mean_of_scores, pooled, with_replicates
from bootjack.metrics.metric import Metric
from bootjack.statistics.intervals import StandardError


class Optimism(OutOfBag):
    """Its extras are the apparent predictions, and then each fit's of its own resample and of the whole table."""

    name, default = "optimism", 200
    scores_training_rows = pools_pairs = True
    more_metrics = ("calibration_slope",)
    scheme = "the optimism bootstrap, with {count} resamples of the {units}"
    estimation = (
        "Estimates are the apparent scores less the mean optimism of fits on bootstrap resamples (Efron 1983). Their "
        "standard errors come from each {unit}'s influence on the out-of-bag scores, inflated for the overlap."
    )
    interval_for = "how well the model, fitted on all the rows, does on new data from the same source"
    remark = "The apparent figure is on the training rows themselves, and the scores are out of bag."

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        return with_replicates(mean_of_scores(cases.board) | pooled(cases.board, fits), cases.board, fits)

    def corrected(self, evidence: dict[str, Evidence], cases: Cases, fits: Fits, extras: Fits) -> dict[str, Evidence]:
        metrics, target = cases.board.metrics, cases.board.target
        scores = [[metric.score(held, target) for metric in metrics.values()] for held in extras()]
        if not scores:  # the fit on all the rows failed
            return {name: replace(found, estimate=np.nan) for name, found in evidence.items()}
        gaps = np.array([np.subtract(own, whole) for own, whole in batched(scores[1:], 2, strict=True)]).T
        found = {}
        for (name, metric), apparent, own in zip(metrics.items(), scores[0], gaps, strict=True):
            optimism = own[is_known].mean() if (is_known := np.isfinite(own)).any() else np.nan
            residuals = np.where(is_known, optimism - own, 0) / max(1, is_known.sum())
            estimate = float(np.clip(apparent - optimism, *metric.bounds))
            found[name] = replace(evidence[name], estimate=estimate, residuals=residuals)
        return found

    def monte_carlo_error(self, evidence: Evidence) -> float | None:
        return None if evidence.residuals is None else float(np.linalg.norm(evidence.residuals))

    def standard_error(self, metric: Metric, evidence: Evidence) -> StandardError | None:
        if (found := self.wald(evidence)) is None:
            return None
        monte_carlo = self.monte_carlo_error(evidence) or 0
        return StandardError(float(np.sqrt(MOST_INFLATION * found[0] + monte_carlo**2)), found[1])
