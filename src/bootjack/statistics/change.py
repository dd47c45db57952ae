"""Whether an estimate has moved from a reference by more than chance would make it."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from bootjack.statistics.standard_errors import StandardError

# For all of a night's metrics together, in each direction. Half of the promised 1% is kept in hand.
FALSE_ALARM_RATE = 0.005


class Reading(NamedTuple):
    """An estimate, with a standard error for each side, since intervals are skewed near a metric's bounds."""

    estimate: float
    below: float
    above: float


def from_interval(estimate: float, lower: float, upper: float, level: float) -> Reading:
    quantile = ndtri((1 + level) / 2)
    return Reading(estimate, (estimate - lower) / quantile, (upper - estimate) / quantile)


def from_scores(estimate: float, sd: float, count: int) -> Reading:
    """For scores of separate periods. The error is widened as Student's t would be, far out in the tail."""
    tail = 1 - FALSE_ALARM_RATE
    error = sd / np.sqrt(count) * stdtrit(count - 1, tail) / ndtri(tail)
    return Reading(estimate, error, error)


def noise(then: Reading, now: Reading, tests: int) -> float:
    """The largest change, in the direction seen, that is put down to chance (Zou and Donner, 2008).

    The two tables count as independent. Where they share rows, that errs towards calling a night steady.
    """
    higher, lower = (then, now) if then.estimate > now.estimate else (now, then)
    return float(ndtri(1 - FALSE_ALARM_RATE / tests) * np.hypot(higher.below, lower.above))


def paired_noise(error: StandardError, tests: int) -> float:
    """The same, given the error of the difference between two models on the same resamples."""
    return float(stdtrit(error.degrees, 1 - FALSE_ALARM_RATE / tests) * error.value) + 1e-9  # rounding is no change
