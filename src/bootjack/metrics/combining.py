"""How rows' parts combine into a metric.

Each function gives the metric's value and its linear form: what a row with given parts adds to the metric,
beyond an average row. Standard errors are built from that.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bootjack.targets.target import Target

type Linear = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (parts, their rows' truth) -> a value for each row


class Combined(NamedTuple):
    value: float
    linear: Linear


type Combine = Callable[[np.ndarray, np.ndarray, np.ndarray, Target], Combined]

UNDEFINED = Combined(np.nan, lambda parts, truth: np.zeros(len(truth)))


def combined(combine: Combine, parts: np.ndarray, rows: np.ndarray, target: Target) -> Combined:
    weights = target.weights_of(rows)
    return combine(parts, target.truth[rows], weights / total, target) if (total := weights.sum()) else UNDEFINED


def mean(parts: np.ndarray, truth: np.ndarray, shares: np.ndarray, target: Target) -> Combined:
    """`shares` are the rows' weights, adding up to 1."""
    value = _mean(parts, shares)
    return Combined(value, lambda parts, truth: parts - value)


def one_less_mean(parts: np.ndarray, truth: np.ndarray, shares: np.ndarray, target: Target) -> Combined:
    value = _mean(parts, shares)
    return Combined(1 - value, lambda parts, truth: value - parts)


def root_mean(parts: np.ndarray, truth: np.ndarray, shares: np.ndarray, target: Target) -> Combined:
    value = _mean(parts, shares)
    return Combined(value**0.5, lambda parts, truth: (parts - value) / (2 * value**0.5 or 1))


def r2(parts: np.ndarray, truth: np.ndarray, shares: np.ndarray, target: Target) -> Combined:
    if np.ptp(truth[shares > 0]) == 0:
        return UNDEFINED
    centre = _mean(truth, shares)
    variance = _mean((truth - centre) ** 2, shares)
    unexplained = _mean(parts, shares) / variance
    return Combined(1 - unexplained, lambda parts, truth: (unexplained * (truth - centre) ** 2 - parts) / variance)


def class_ratio(of_actual: float, parts: np.ndarray, truth: np.ndarray, shares: np.ndarray, target: Target) -> Combined:
    """Hits over a mix of the rows in a class and the rows called it: recall for 1, precision for 0, F1 for a half.

    It is of the positive class, or averaged over the classes where it is defined.
    """
    classes = len(target.classes)
    hits = np.bincount(truth, shares * parts[np.arange(len(truth)), truth], classes)
    base = of_actual * np.bincount(truth, shares, classes) + (1 - of_actual) * (shares @ parts)
    counted = (np.bincount(target.ranked_classes, minlength=classes) > 0) & (base > 0)
    if not counted.any():
        return UNDEFINED
    per_hit = counted / np.where(counted, base, 1) / counted.sum()
    ratios = np.minimum(hits / np.where(counted, base, 1), 1)

    def linear(parts: np.ndarray, truth: np.ndarray) -> np.ndarray:
        own = per_hit[truth] * (parts[np.arange(len(truth)), truth] - of_actual * ratios[truth])
        return own - (1 - of_actual) * (parts @ (per_hit * ratios))

    return Combined(float(ratios[counted].mean()), linear)


def of_negatives(
    combine: Combine, parts: np.ndarray, truth: np.ndarray, shares: np.ndarray, target: Target
) -> Combined:
    return combine(parts, truth, shares, replace(target, positive=1 - target.ranked_classes[0]))


def negated(combine: Combine, parts: np.ndarray, truth: np.ndarray, shares: np.ndarray, target: Target) -> Combined:
    value, linear = combine(parts, truth, shares, target)
    return Combined(-value, lambda parts, truth: -linear(parts, truth))


def matthews(parts: np.ndarray, truth: np.ndarray, shares: np.ndarray, target: Target) -> Combined:
    """The correlation of the actual and predicted classes: 0 for a model that always says the same."""
    actual, called = np.bincount(truth, shares, len(target.classes)), shares @ parts
    if np.count_nonzero(actual) < 2:
        return UNDEFINED
    if np.count_nonzero(called) < 2:
        return UNDEFINED._replace(value=0.0)
    hits, chance = shares @ parts[np.arange(len(truth)), truth], actual @ called
    of_actual, of_called = 1 - actual @ actual, 1 - called @ called
    scale = (of_actual * of_called) ** 0.5
    value = (hits - chance) / scale

    def linear(parts: np.ndarray, truth: np.ndarray) -> np.ndarray:
        above_chance = parts[np.arange(len(truth)), truth] - hits - (called[truth] + parts @ actual - 2 * chance)
        narrowing = (actual[truth] - 1 + of_actual) / of_actual + (parts @ called - 1 + of_called) / of_called
        return above_chance / scale + value * narrowing

    return Combined(float(min(1, max(-1, value))), linear)


def balanced_accuracy(parts: np.ndarray, truth: np.ndarray, shares: np.ndarray, target: Target) -> Combined:
    actual = np.bincount(truth, shares, len(target.classes))
    present = actual > 0
    if present.sum() < 2:
        return UNDEFINED
    base = np.where(present, actual, np.inf)
    recalls = np.bincount(truth, shares * parts, len(actual)) / base
    return Combined(
        float(recalls[present].mean()), lambda parts, truth: (parts - recalls[truth]) / base[truth] / present.sum()
    )


def _mean(values: np.ndarray, shares: np.ndarray) -> float:
    # Dividing keeps a perfect score at exactly 1.
    return float((values * shares).sum() / shares.sum())
