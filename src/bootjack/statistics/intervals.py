"""From an estimate and its standard error to an interval that suits the metric's range."""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtrit

_FEWEST_DEGREES = 8


class StandardError(NamedTuple):
    value: float
    degrees: float  # of freedom


def satterthwaite(influence: np.ndarray) -> float:
    """The degrees of freedom of a sum of squared influences: few when it hangs on a few rows."""
    units, squares = len(influence), (influence**2).sum()
    unevenness = ((influence**2 / squares) ** 2).sum() - 1 / units if squares else 0
    return float(np.clip(2 / max(unevenness, 1e-12), min(_FEWEST_DEGREES, units - 1), units - 1))


def symmetric(estimate: float, error: StandardError, level: float) -> tuple[float, float]:
    half_width = float(stdtrit(error.degrees, (1 + level) / 2)) * error.value
    return estimate - half_width, estimate + half_width


def shaped(
    estimate: float, error: StandardError, level: float, bounds: tuple[float, float], trials: float, overconfident: bool
) -> tuple[float, float]:
    """Wilson's form for a bounded metric, and the log scale for one bounded on a single side.

    `trials` is the number of independent cases behind a share: it sets the width when there were no errors.
    """
    low, high = bounds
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
    if overconfident:
        # Fits on fewer rows are more overconfident, so the truth is often well on the better side of the estimate too.
        near = estimate - side * max(side * (estimate - near), quantile * error.value)
    return min(near, far), max(near, far)


def _wilson(share: float, spread: float) -> tuple[float, float]:
    """`spread` is the squared quantile over the effective number of trials."""
    centre, half_width = share + spread / 2, math.sqrt(spread * share * (1 - share) + spread**2 / 4)
    lower, upper = (centre - half_width) / (1 + spread), (centre + half_width) / (1 + spread)
    return min(max(lower, 0.0), share), max(min(upper, 1.0), share)
