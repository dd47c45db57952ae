"""What each held-out row contributes to a metric, and what it would contribute by chance.

The chance forms average a row's part over the predictions of all rows, without building the pairs.
"""

import numpy as np

from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target

WORST_LOG_LOSS = float(-np.log(np.finfo(float).eps))


def correct(held: Predictions, target: Target) -> np.ndarray:
    return (held.predicted == target.truth[held.rows]).astype(float)


def votes(held: Predictions, target: Target) -> np.ndarray:
    return (held.predicted[:, None] == np.arange(len(target.classes))).astype(float)


def log_loss(held: Predictions, target: Target) -> np.ndarray:
    return _surprise(_probabilities(held)[np.arange(len(held.rows)), target.truth[held.rows]])


def brier(held: Predictions, target: Target) -> np.ndarray:
    return _brier_of((_probabilities(held) - _indicators(held, target)) ** 2, target)


def squared_error(held: Predictions, target: Target) -> np.ndarray:
    return (held.predicted - target.truth[held.rows]) ** 2


def absolute_error(held: Predictions, target: Target) -> np.ndarray:
    return np.abs(held.predicted - target.truth[held.rows])


def relative_error(held: Predictions, target: Target) -> np.ndarray:
    return absolute_error(held, target) / _size(held, target)


def pinball(held: Predictions, target: Target) -> np.ndarray:
    return _tilted(absolute_error(held, target), target.truth[held.rows] - held.predicted, target)


def poisson_deviance(held: Predictions, target: Target) -> np.ndarray:
    return _deviance(target.truth[held.rows], held.predicted, _log(held.predicted))


def cost(held: Predictions, target: Target) -> np.ndarray:
    return (1 - correct(held, target)) * _cost_of_error(held, target)


def correct_by_chance(held: Predictions, target: Target) -> np.ndarray:
    return _mean(votes(held, target), held, target)[target.truth[held.rows]]


def votes_by_chance(held: Predictions, target: Target) -> np.ndarray:
    return np.tile(_mean(votes(held, target), held, target), (len(held.rows), 1))


def log_loss_by_chance(held: Predictions, target: Target) -> np.ndarray:
    return _mean(_surprise(_probabilities(held)), held, target)[target.truth[held.rows]]


def brier_by_chance(held: Predictions, target: Target) -> np.ndarray:
    return _brier_of(_squared_gaps(_probabilities(held), _indicators(held, target), held, target), target)


def squared_error_by_chance(held: Predictions, target: Target) -> np.ndarray:
    return _squared_gaps(held.predicted, target.truth[held.rows], held, target)


def absolute_error_by_chance(held: Predictions, target: Target) -> np.ndarray:
    order, weights = np.argsort(held.predicted), target.weights_of(held.rows)
    centre = held.predicted.mean()
    predicted, truth = held.predicted[order] - centre, target.truth[held.rows] - centre
    shares = weights[order] / weights.sum()
    share_below, sum_below = np.append(0, shares.cumsum()), np.append(0, (shares * predicted).cumsum())
    below = np.searchsorted(predicted, truth)
    return truth * (2 * share_below[below] - 1) + sum_below[-1] - 2 * sum_below[below]


def relative_error_by_chance(held: Predictions, target: Target) -> np.ndarray:
    return absolute_error_by_chance(held, target) / _size(held, target)


def pinball_by_chance(held: Predictions, target: Target) -> np.ndarray:
    shortfall = target.truth[held.rows] - _mean(held.predicted, held, target)
    return _tilted(absolute_error_by_chance(held, target), shortfall, target)


def poisson_deviance_by_chance(held: Predictions, target: Target) -> np.ndarray:
    means = (_mean(values, held, target) for values in (held.predicted, _log(held.predicted)))
    return _deviance(target.truth[held.rows], *means)


def cost_by_chance(held: Predictions, target: Target) -> np.ndarray:
    return (1 - correct_by_chance(held, target)) * _cost_of_error(held, target)


def _size(held: Predictions, target: Target) -> np.ndarray:
    return np.abs(target.truth[held.rows]).clip(np.finfo(float).eps)


def _tilted(distance: np.ndarray, shortfall: np.ndarray, target: Target) -> np.ndarray:
    return distance / 2 + ((target.quantile or 0.5) - 0.5) * shortfall


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(values, out=np.full(len(values), np.nan), where=values > 0)


def _deviance(truth: np.ndarray, mean: np.ndarray, log_mean: np.ndarray) -> np.ndarray:
    log_truth = _log(np.where(truth == 0, 1.0, truth))
    return 2 * (truth * (log_truth - log_mean) - truth + mean)


def _cost_of_error(held: Predictions, target: Target) -> np.ndarray:
    of_alarm, of_miss = target.costs or (1.0, 1.0)
    return np.where(target.truth[held.rows] == target.positive, of_miss, of_alarm)


def _probabilities(held: Predictions) -> np.ndarray:
    assert held.probabilities is not None
    return held.probabilities


def _indicators(held: Predictions, target: Target) -> np.ndarray:
    return target.truth[held.rows, None] == np.arange(len(target.classes))


def _surprise(probabilities: np.ndarray) -> np.ndarray:
    tiny = np.finfo(float).eps
    return -np.log(np.clip(probabilities, tiny, 1 - tiny))


def _brier_of(squares: np.ndarray, target: Target) -> np.ndarray:
    return squares[:, target.ranked_classes].sum(axis=1)


def _mean(values: np.ndarray, held: Predictions, target: Target) -> np.ndarray:
    return np.average(values, axis=0, weights=target.weights_of(held.rows))


def _squared_gaps(predicted: np.ndarray, truth: np.ndarray, held: Predictions, target: Target) -> np.ndarray:
    centre = _mean(predicted, held, target)
    return (truth - centre) ** 2 + _mean((predicted - centre) ** 2, held, target)
