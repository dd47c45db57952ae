"""What each metric is for a model that says the same of every row."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bootjack.methods.assessment import Assessment
from bootjack.methods.batches import BatchMeans
from bootjack.metrics.metric import Metric
from bootjack.metrics.registry import METRICS
from bootjack.targets.predictions import Predictions, joined
from bootjack.targets.target import Target


def no_skill_scores(
    assessment: Assessment, tested: Iterable[np.ndarray], counts: Iterable[np.ndarray]
) -> dict[str, float]:
    """A forecast knows only the past, so it alone reads each fit's `tested` rows and `counts` of training rows."""
    method, aimed = assessment.method, assessment.board.target
    plain, rows = replace(aimed, quantile=None, costs=None), assessment.cases.rows
    targets = [plain, aimed] if aimed.quantile or aimed.costs else [plain]
    if isinstance(method, BatchMeans) and not method.has_one_model and not len(aimed.classes):
        periods = [
            [_knowing(own, trained).of_rows(test) for own in targets]
            for test, trained in zip(tested, counts, strict=True)
        ]
        constants = [joined(list(own)) for own in zip(*periods, strict=True)]
    else:
        is_tested = np.bincount(rows, minlength=len(aimed.truth))
        constants = [own.no_skill() if is_tested.all() else _knowing(own, is_tested).of_rows(rows) for own in targets]
    return {
        name: _score(metric, constants[-1 if metric in (METRICS["pinball"], METRICS["cost"]) else 0], aimed)
        for name, metric in assessment.metrics.items()
        if _has_one(metric, aimed, assessment.evidence[name].is_pooled)
    }


def _knowing(target: Target, counts: np.ndarray) -> Predictions:
    weights = counts * target.weights_of(np.arange(len(counts)))
    return replace(target, weights=weights if weights.any() else None).no_skill()


def _has_one(metric: Metric, target: Target, is_pooled: bool) -> bool:
    """What a function of the user's makes of a constant is not known, and a sum grows with the rows."""
    if metric.ideal is not None or metric.no_interval:
        return False
    if metric in (METRICS["recall"], METRICS["specificity"]) and target.positive is not None:
        return False  # a constant gets 0 or 1, as it pleases
    if not metric.is_own or metric.kind is not None:
        return True
    return metric.scorer is not None and metric.pooling == "replicates" and is_pooled


def _score(metric: Metric, constant: Predictions, target: Target) -> float:
    if metric.pooling == "pairs":  # to save a sort
        return 0.5
    if np.isnan(score := metric.score(constant, target)) and target.positive is not None:
        # Never saying yes has no precision; saying it at random has that of always saying it.
        return metric.score(replace(constant, predicted=1 - constant.predicted), target)
    return score
