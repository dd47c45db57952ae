"""From an estimate and its standard error to an interval that suits the metric's range."""

import math

import numpy as np
from scipy.special import stdtrit

from bootjack.statistics.metrics import Metric
from bootjack.statistics.standard_errors import StandardError


def symmetric(estimate: float, error: StandardError, level: float) -> tuple[float, float]:
    half_width = float(stdtrit(error.degrees, (1 + level) / 2)) * error.value
    return estimate - half_width, estimate + half_width


def shaped(metric: Metric, estimate: float, error: StandardError, level: float, trials: float) -> tuple[float, float]:
    """Wilson's form for a bounded metric, and the log scale for one bounded on a single side.

    `trials` is the number of independent cases behind a share: it sets the width when there were no errors.
    """
    low, high = metric.bounds
    quantile = float(stdtrit(error.degrees, (1 + level) / 2))
    if math.isfinite(high - low):
        share = float(np.clip((estimate - low) / (high - low), 0, 1))
        variance, most = (error.value / (high - low)) ** 2, share * (1 - share)
        ends = _wilson(share, quantile**2 * (variance / most if variance > 1e-24 and most else 1 / trials))
        return low + (high - low) * ends[0], low + (high - low) * ends[1]
    bound, side = (low, 1) if math.isfinite(low) else (high, -1)
    if not math.isfinite(bound) or (distance := side * (estimate - bound)) <= 0:
        return symmetric(estimate, error, level)
    factor = math.exp(min(quantile * error.value / distance, 20))
    near, far = bound + side * distance / factor, bound + side * distance * factor
    if metric.needs == "probabilities":
        # Fits on fewer rows are more overconfident, so the truth is often well below the estimate too.
        near = min(near, symmetric(estimate, error, level)[0])
    return min(near, far), max(near, far)


def _wilson(share: float, spread: float) -> tuple[float, float]:
    """`spread` is the squared quantile over the effective number of trials."""
    centre, half_width = share + spread / 2, math.sqrt(spread * share * (1 - share) + spread**2 / 4)
    lower, upper = (centre - half_width) / (1 + spread), (centre + half_width) / (1 + spread)
    return min(max(lower, 0.0), share), max(min(upper, 1.0), share)
