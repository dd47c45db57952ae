"""The metrics, an entry each. Each equals scikit-learn's, where that has one."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

import numpy as np
lazy from sklearn.metrics import median_absolute_error

from bootjack.errors import counted
from bootjack.metrics import combining, parts, passes
from bootjack.metrics.combining import Combine, combined
from bootjack.metrics.metric import Metric, OfPass, Parts, PassMetric, RowMetric, Score
from bootjack.statistics import calibration, ranking
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target


def _of_rows(own: Parts, by_chance: Parts, combine: Combine, **traits: Any) -> RowMetric:
    """From what each row contributes, what it would by chance, and how those combine. That gives its influence too."""

    def score(of_rows: Parts) -> Score:
        return lambda held, target: combined(combine, of_rows(held, target), held.rows, target).value

    return RowMetric(score=score(own), by_chance=score(by_chance), parts=own, combine=combine, pooling="rows", **traits)


def _of_passes(of_pass: OfPass, **traits: Any) -> PassMetric:
    """From its value, and each row's influence, on several test sets together."""
    return PassMetric(
        score=lambda held, target: of_pass([held], target)[0], of_pass=of_pass, pooling="passes", **traits
    )


def _of_calibration(logistic: Callable[..., Any], linear: Callable[..., Any], ideal: float) -> PassMetric:
    traits = {"kind": None, "takes_many_classes": False, "needs": "probabilities", "bounds": (-inf, inf), "better": 0}
    return _of_passes(partial(passes.calibration, logistic, linear), ideal=ideal, **traits)


def _auc(held: Predictions, target: Target) -> float:
    truth, weights = target.truth[held.rows], target.weights_of(held.rows)
    return float(np.mean([ranking.roc_auc(truth == k, held.ranking(k), weights) for k in target.ranked_classes]))


def _prevalence(held: Predictions, target: Target) -> float:
    is_ranked = target.truth[held.rows, None] == target.ranked_classes
    return float(np.average(is_ranked, axis=0, weights=target.weights_of(held.rows)).mean())


def _of_negatives(of_actual: float, **traits: Any) -> RowMetric:
    ratio = partial(combining.class_ratio, of_actual)
    return _of_votes(partial(combining.of_negatives, ratio), takes_many_classes=False, **traits)


def _median_error(held: Predictions, target: Target) -> float:
    if not (weights := target.weights_of(held.rows)).any():
        return np.nan
    if target.weights is None:
        return float(np.median(parts.absolute_error(held, target)))
    return median_absolute_error(target.truth[held.rows], held.predicted, sample_weight=weights)


def _lacks_costs(target: Target) -> str | None:
    return None if target.costs else "the costs of the two errors; give a threshold such as fp=1,fn=5"


def _has_zeros(target: Target) -> str | None:
    zeros = int((target.truth == 0).sum())
    return f"a target that is never 0, and it is in {counted(zeros, 'row')}" if zeros else None


def _has_negatives(target: Target) -> str | None:
    return "a target that is never negative" if target.truth.min() < 0 else None


_of_hits = partial(_of_rows, parts.correct, parts.correct_by_chance, kind="classification")
_of_votes = partial(_of_rows, parts.votes, parts.votes_by_chance, kind="classification", by_class=True)
_of_probabilities = partial(_of_rows, combine=combining.mean, kind="classification", needs="probabilities", better=-1)
_of_errors = partial(_of_rows, kind="regression", bounds=(0.0, inf), better=-1)
_of_squares = partial(_of_errors, parts.squared_error, parts.squared_error_by_chance)
_OF_RANKS: Any = frozendict(kind="classification", needs="scores", by_class=True)

METRICS: frozendict[str, Metric] = frozendict(
    accuracy=_of_hits(combining.mean),
    error=_of_hits(combining.one_less_mean, better=-1),
    balanced_accuracy=_of_hits(combining.balanced_accuracy, by_class=True),
    precision=_of_votes(partial(combining.class_ratio, 0), of_calls="positive"),
    recall=_of_votes(partial(combining.class_ratio, 1)),
    f1=_of_votes(partial(combining.class_ratio, 0.5)),
    specificity=_of_negatives(1),
    npv=_of_negatives(0, of_calls="negative"),
    mcc=_of_votes(combining.matthews, bounds=(-1.0, 1.0)),
    cost=_of_rows(
        parts.cost,
        parts.cost_by_chance,
        combining.mean,
        kind="classification",
        takes_many_classes=False,
        bounds=(0.0, inf),
        better=-1,
        objection=_lacks_costs,
    ),
    roc_auc=Metric(score=_auc, by_chance=lambda *_: 0.5, pooling="pairs", **_OF_RANKS),
    average_precision=_of_passes(passes.average_precision, by_chance=_prevalence, **_OF_RANKS),
    log_loss=_of_probabilities(
        parts.log_loss, parts.log_loss_by_chance, bounds=(0.0, inf), worst_loss=parts.WORST_LOG_LOSS
    ),
    brier=_of_probabilities(parts.brier, parts.brier_by_chance, bounds=(0.0, 2.0), binary_bounds=(0.0, 1.0)),
    rmse=_of_squares(combining.root_mean, power=2),
    mse=_of_squares(combining.mean),
    mae=_of_errors(parts.absolute_error, parts.absolute_error_by_chance, combining.mean),
    median_ae=Metric(score=_median_error, kind="regression", bounds=(0.0, inf), better=-1, pooling="replicates"),
    mape=_of_errors(parts.relative_error, parts.relative_error_by_chance, combining.mean, objection=_has_zeros),
    pinball=_of_errors(parts.pinball, parts.pinball_by_chance, combining.mean),
    poisson_deviance=_of_errors(
        parts.poisson_deviance,
        parts.poisson_deviance_by_chance,
        combining.mean,
        objection=_has_negatives,
        no_value="the model predicted 0 or less, which an objective such as count:poisson never does",
    ),
    r2=_of_squares(combining.r2, bounds=(-inf, 1.0), better=1),
    calibration_slope=_of_calibration(calibration.logistic_slope, calibration.linear_slope, ideal=1),
    calibration_intercept=_of_calibration(calibration.logistic_intercept, calibration.linear_intercept, ideal=0),
)
