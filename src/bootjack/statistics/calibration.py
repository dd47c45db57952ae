"""The slope and intercept of outcomes on predictions, each with every row's influence. NaN where there is none."""

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import expit, logit

_LEAST_CHANCE, _MOST_STEPS = 1e-6, 40  # a probability of 0 has no logit

_EDGES = (0.02, 0.05, *(tenth / 10 for tenth in range(1, 10)))

type Estimate = tuple[float, np.ndarray]


def logistic_slope(outcome: np.ndarray, said: np.ndarray, weights: np.ndarray) -> Estimate:
    """The coefficient of a logistic regression on the logit."""
    x, counts = _logit(said), weights > 0
    hits, misses = x[outcome & counts], x[~outcome & counts]
    if not (len(hits) and len(misses)) or hits.min() >= misses.max() or hits.max() <= misses.min():
        return _undefined(x)  # the likelihood has no maximum
    design, coefficients = np.array([np.ones(len(x)), x - x.mean()]), np.zeros(2)
    for _ in range(_MOST_STEPS):
        fitted = expit(coefficients @ design)
        information = (design * (weights * fitted * (1 - fitted))) @ design.T
        effects = np.linalg.pinv(information) @ (design * (weights * (outcome - fitted)))
        coefficients += (step := effects.sum(axis=1))
        if np.abs(step).max() < 1e-10 * (1 + np.abs(coefficients).max()):
            return float(coefficients[1]), effects[1]
    return _undefined(x)


def logistic_intercept(outcome: np.ndarray, said: np.ndarray, weights: np.ndarray) -> Estimate:
    """With the logit as an offset."""
    x = _logit(said)
    if not (weights[outcome].any() and weights[~outcome].any()):
        return _undefined(x)
    intercept = brentq(lambda shift: weights @ (outcome - expit(x + shift)), -60, 60)
    fitted = expit(x + intercept)
    return intercept, weights * (outcome - fitted) / (weights @ (fitted * (1 - fitted)))


def linear_slope(outcome: np.ndarray, said: np.ndarray, weights: np.ndarray) -> Estimate:
    if not weights.any() or not np.ptp(said[weights > 0]):
        return _undefined(said)
    x, y = (values - np.average(values, weights=weights) for values in (said, outcome))
    slope = weights @ (x * y) / (spread := weights @ x**2)
    return float(slope), weights * x * (y - slope * x) / spread


def linear_intercept(outcome: np.ndarray, said: np.ndarray, weights: np.ndarray) -> Estimate:
    """With the prediction as an offset, which is the mean error."""
    if not weights.any():
        return _undefined(said)
    intercept = float(np.average(outcome - said, weights=weights))
    return intercept, weights * (outcome - said - intercept) / weights.sum()


def calibration_curve(came_true: np.ndarray, said: np.ndarray, weights: np.ndarray, units: np.ndarray) -> np.ndarray:
    """(5, bins): the mean probability, the share that came true, its standard error, the units, and the weight.

    Bins are tenths, with the lowest split again, since that is where a rare class has nearly all its rows.
    """
    bins, found = np.searchsorted(_EDGES, said, side="right"), []
    for own in (np.flatnonzero(bins == k) for k in np.unique(bins[weights > 0])):
        shares, unit = weights[own] / weights[own].sum(), np.unique_inverse(units[own])[1]
        share = shares @ came_true[own]
        added, sizes = np.bincount(unit, shares * (came_true[own] - share)), np.bincount(unit, shares)
        found.append([shares @ said[own], share, np.linalg.norm(added), 1 / (sizes @ sizes), weights[own].sum()])
    return np.array(found).T


def _logit(said: np.ndarray) -> np.ndarray:
    return logit(said.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))


def _undefined(by_row: np.ndarray) -> Estimate:
    return np.nan, np.zeros(len(by_row))
