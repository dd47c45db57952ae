"""Views of where a model goes wrong."""

import numpy as np

from bootjack.predictions import Predictions, Target

_BINS = 10


def calibration_curve(came_true: np.ndarray, said: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(3, bins): the mean probability, the share that came true, and the weight. Empty bins are left out."""
    bins = np.minimum(said * _BINS, _BINS - 1).astype(int)
    sums = np.array([np.bincount(bins, weights * values) for values in (said, came_true, 1)])
    sums = sums[:, sums[2] > 0]
    return np.vstack([sums[:2] / sums[2], sums[2]])


class RowTally:
    """Each row's held-out predictions, summed over the fits."""

    def __init__(self, target: Target) -> None:
        self._target, classes = target, len(target.classes)
        self.times, self.losses = np.zeros((2, len(target.truth)))
        self.predicted = np.zeros(len(target.truth))  # the sum; for classes, the last wrong one
        self.doubts = np.zeros(len(target.truth))  # the probability given to the wrong classes
        self._confusion = np.zeros((classes, classes))

    def add(self, held: Predictions) -> None:
        truth = self._target.truth[held.rows]
        self.times[held.rows] += 1
        if self._target.task == "regression":
            self.losses[held.rows] += np.abs(held.predicted - truth)
            self.predicted[held.rows] += held.predicted
            return
        is_wrong = held.predicted != truth
        self.losses[held.rows] += is_wrong
        self.predicted[held.rows[is_wrong]] = held.predicted[is_wrong]
        np.add.at(self._confusion, (truth, held.predicted), self._target.weights_of(held.rows))
        if held.probabilities is not None:
            self.doubts[held.rows] += 1 - held.probabilities[np.arange(len(truth)), truth]

    def confusion(self) -> np.ndarray:
        """For each actual class, the share of predictions of each class; NaN if it was never held out."""
        totals = self._confusion.sum(axis=1, keepdims=True)
        return self._confusion / np.where(totals > 0, totals, np.nan)

    def worst(self, count: int) -> np.ndarray:
        """The rows with the largest mean loss; among equals, those that the model was surest of."""
        rows = np.flatnonzero(self.losses)
        return rows[np.lexsort((-self.doubts[rows] / self.times[rows], -self.losses[rows] / self.times[rows]))[:count]]
