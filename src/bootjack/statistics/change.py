"""Whether an estimate has moved from a reference by more than chance would make it."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from bootjack.statistics.intervals import StandardError

# For all of a night's metrics together, in each direction. Half of the promised 1% is kept in hand.
FALSE_ALARM_RATE = 0.005


class Reading(NamedTuple):
    estimate: float
    lower: float
    upper: float
    level: float

    def mirrored(self, about: float) -> Reading:
        return Reading(2 * about - self.estimate, 2 * about - self.upper, 2 * about - self.lower, self.level)


def noise(then: Reading, now: Reading, bounds: tuple[float, float], tests: int) -> float:
    """The largest change, in the direction seen, that is put down to chance (Zou and Donner, 2008).

    The two tables count as independent. Where they share rows, that errs towards calling a night steady.
    """
    higher, lower = (then, now) if then.estimate > now.estimate else (now, then)
    return float(np.hypot(_reach(higher, higher.lower, bounds, tests), _reach(lower, lower.upper, bounds, tests)))


def _reach(reading: Reading, end: float, bounds: tuple[float, float], tests: int) -> float:
    """How far that end of the interval lies from the estimate, once widened to the level of the alarm."""
    stretch = ndtri(1 - FALSE_ALARM_RATE / tests) / ndtri((1 + reading.level) / 2)
    bound = bounds[1] if end > reading.estimate else bounds[0]
    room, gap = abs(bound - reading.estimate), abs(end - reading.estimate)
    if not 0 < room < np.inf:
        return gap * stretch
    # Stretched evenly it could pass the bound, and then no change, however large, would count.
    return room * (1 - max(0, 1 - gap / room) ** stretch)


def noise_of_periods(sd: float, periods: int, rows_then_to_now: float, tests: int) -> float:
    """From the spread between the reference's periods alone: a drop in the last ones would inflate tonight's."""
    error = sd * np.sqrt((1 + max(1, rows_then_to_now)) / periods)
    return paired_noise(StandardError(error, periods - 1), tests)


def paired_noise(error: StandardError, tests: int) -> float:
    """The same, given the error of the difference between two models on the same resamples."""
    return float(stdtrit(error.degrees, 1 - FALSE_ALARM_RATE / tests) * error.value) + 1e-9  # rounding is no change
