"""The metrics. Each equals scikit-learn's, and is NaN where it is undefined.

Most split into a part for each row and a step that combines the parts. That lets a row's parts be
averaged over the resamples that held it out before they are combined.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from bootjack.predictions import Predictions, Target
from bootjack.statistics import ranking

Parts = Callable[[Predictions, Target], np.ndarray]
Combine = Callable[[np.ndarray, np.ndarray, Target], float]  # (parts, their rows' truth, target)


@dataclass(frozen=True, kw_only=True)
class Metric:
    kind: Literal["classification", "regression"] | None  # None suits both
    needs: Literal["predictions", "scores", "probabilities"] = "predictions"
    bounds: tuple[float, float] = (0.0, 1.0)


@dataclass(frozen=True, kw_only=True)
class RowMetric(Metric):
    parts: Parts
    combine: Combine
    averages_classes: bool = False


@dataclass(frozen=True, kw_only=True)
class SetMetric(Metric):
    """Defined only on a whole test set."""

    score: Callable[[Predictions, Target], float]
    ranks: bool = False  # compares rows with each other, so predictions of different fits must not be pooled


def _correct(held: Predictions, target: Target) -> np.ndarray:
    return (held.predicted == target.truth[held.rows]).astype(float)


def _votes(held: Predictions, target: Target) -> np.ndarray:
    return (held.predicted[:, None] == np.arange(len(target.classes))).astype(float)


def _log_loss(held: Predictions, target: Target) -> np.ndarray:
    assert held.probabilities is not None
    of_truth = held.probabilities[np.arange(len(held.rows)), target.truth[held.rows]]
    tiny = np.finfo(float).eps
    return -np.log(np.clip(of_truth, tiny, 1 - tiny))


def _brier(held: Predictions, target: Target) -> np.ndarray:
    assert held.probabilities is not None
    squares = (held.probabilities - (target.truth[held.rows, None] == np.arange(len(target.classes)))) ** 2
    return squares.sum(axis=1) if target.positive is None else squares[:, target.positive]


def _squared_error(held: Predictions, target: Target) -> np.ndarray:
    return (held.predicted - target.truth[held.rows]) ** 2


def _absolute_error(held: Predictions, target: Target) -> np.ndarray:
    return np.abs(held.predicted - target.truth[held.rows])


def _mean(parts: np.ndarray, truth: np.ndarray, target: Target) -> float:
    return float(parts.mean())


def _one_less_mean(parts: np.ndarray, truth: np.ndarray, target: Target) -> float:
    return float(1 - parts.mean())


def _root_mean(parts: np.ndarray, truth: np.ndarray, target: Target) -> float:
    return float(np.sqrt(parts.mean()))


def _r2(squared_errors: np.ndarray, truth: np.ndarray, target: Target) -> float:
    return float(1 - squared_errors.mean() / truth.var()) if np.ptp(truth) > 0 else np.nan


def _class_ratio(name: str, votes: np.ndarray, truth: np.ndarray, target: Target) -> float:
    """Precision, recall or F1: of the positive class, or averaged over the classes where it is defined."""
    classes = len(target.classes)
    hits = np.bincount(truth, weights=votes[np.arange(len(truth)), truth], minlength=classes)
    actual, called = np.bincount(truth, minlength=classes), votes.sum(axis=0)
    base = {"precision": called, "recall": actual, "f1": (actual + called) / 2}[name]
    if target.positive is not None:
        return float(hits[target.positive] / base[target.positive]) if base[target.positive] else np.nan
    return float((hits[base > 0] / base[base > 0]).mean())


def _balanced_accuracy(correct: np.ndarray, truth: np.ndarray, target: Target) -> float:
    actual = np.bincount(truth)
    if np.count_nonzero(actual) < 2:
        return np.nan
    return float((np.bincount(truth, weights=correct)[actual > 0] / actual[actual > 0]).mean())


def class_scores(held: Predictions, position: int) -> np.ndarray:
    """What the model orders rows by, for the class at `position`."""
    if held.probabilities is not None:
        return held.probabilities[:, position]
    assert held.decision is not None
    return held.decision if position == 1 else -held.decision


def _one_against_rest(score: Callable[[np.ndarray, np.ndarray], float], held: Predictions, target: Target) -> float:
    truth = target.truth[held.rows]
    positions = range(len(target.classes)) if target.positive is None else [target.positive]
    return float(np.mean([score(truth == position, class_scores(held, position)) for position in positions]))


_of_classes = partial(RowMetric, kind="classification")
_of_numbers = partial(RowMetric, kind="regression", bounds=(0.0, np.inf))
_of_ranks = partial(SetMetric, kind="classification", needs="scores", ranks=True)

METRICS: dict[str, Metric] = {
    "accuracy": _of_classes(parts=_correct, combine=_mean),
    "error": _of_classes(parts=_correct, combine=_one_less_mean),
    "balanced_accuracy": _of_classes(parts=_correct, combine=_balanced_accuracy, averages_classes=True),
    **{
        name: _of_classes(parts=_votes, combine=partial(_class_ratio, name), averages_classes=True)
        for name in ("precision", "recall", "f1")
    },
    "roc_auc": _of_ranks(score=partial(_one_against_rest, ranking.roc_auc)),
    "average_precision": _of_ranks(score=partial(_one_against_rest, ranking.average_precision)),
    "log_loss": _of_classes(parts=_log_loss, combine=_mean, needs="probabilities", bounds=(0.0, np.inf)),
    "brier": _of_classes(parts=_brier, combine=_mean, needs="probabilities", bounds=(0.0, 2.0)),
    "rmse": _of_numbers(parts=_squared_error, combine=_root_mean),
    "mse": _of_numbers(parts=_squared_error, combine=_mean),
    "mae": _of_numbers(parts=_absolute_error, combine=_mean),
    "r2": _of_numbers(parts=_squared_error, combine=_r2, bounds=(-np.inf, 1.0)),
}
