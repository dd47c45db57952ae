"""Scores gathered one resample at a time, in memory that does not grow with the predictions seen."""

from collections.abc import Mapping

import numpy as np

from bootjack.predictions import Predictions, Target
from bootjack.statistics.metrics import Metric, Parts, RowMetric, SetMetric, class_scores, ranked_classes
from bootjack.statistics.ranking import pairs_by_row


class Scoreboard:
    def __init__(
        self, metrics: Mapping[str, Metric], target: Target, pool_pairs: bool = False, groups: np.ndarray | None = None
    ) -> None:
        """`pool_pairs` also counts the pairs behind AUC, so that they can be pooled over test sets."""
        self.metrics = metrics
        self.target, self._groups = target, groups
        self.scores: dict[str, list[float]] = {name: [] for name in metrics}
        self.test_weights: list[float] = []
        self.lacking_a_class = 0
        rows = len(target.truth)
        self.times_held_out = np.zeros(rows, dtype=np.int64)
        self.certain_calls = 0  # predictions that gave some class no chance at all
        self._parts = {metric.parts for metric in metrics.values() if isinstance(metric, RowMetric)}
        self._sums: dict[Parts, np.ndarray] = {}
        # For each ranked class and row, then for each test set: the pairs rightly ordered, and all pairs.
        self.pairs: np.ndarray | None = None
        self.pairs_by_set: list[np.ndarray] = []
        if pool_pairs and any(isinstance(metric, SetMetric) and metric.of_pairs for metric in metrics.values()):
            self.pairs = np.zeros((len(ranked_classes(target)), 2, rows))

    def add(self, held: Predictions) -> None:
        truth, weights = self.target.truth[held.rows], self.target.weights_of(held.rows)
        parts = {function: function(held, self.target) for function in self._parts}
        for function, values in parts.items():
            if function not in self._sums:
                self._sums[function] = np.zeros((len(self.times_held_out), *values.shape[1:]))
            self._sums[function][held.rows] += values
        self.times_held_out[held.rows] += 1
        self.test_weights.append(float(weights.sum()))
        if self.target.task != "regression":
            self.lacking_a_class += not np.bincount(truth, minlength=len(self.target.classes)).all()
        if held.probabilities is not None:
            self.certain_calls += int((held.probabilities.min(axis=1) == 0).sum())
        for name, metric in self.metrics.items():
            if isinstance(metric, RowMetric):
                self.scores[name].append(metric.of(parts[metric.parts], held.rows, self.target).value)
            elif isinstance(metric, SetMetric):
                self.scores[name].append(metric.score(held, self.target))
        if self.pairs is not None:
            classes, groups = ranked_classes(self.target), None if self._groups is None else self._groups[held.rows]
            pairs = np.array([pairs_by_row(truth == k, class_scores(held, k), weights, groups) for k in classes])
            self.pairs[:, :, held.rows] += pairs
            self.pairs_by_set.append(pairs.sum(axis=2))

    @property
    def calls(self) -> int:
        return int(self.times_held_out.sum())

    @property
    def rows_held_out(self) -> int:
        return int(np.count_nonzero(self.times_held_out))

    def defined_scores(self, name: str) -> np.ndarray:
        scores = np.array(self.scores[name])
        return scores[np.isfinite(scores)]

    def mean_parts(self, metric: RowMetric) -> tuple[np.ndarray, np.ndarray]:
        """Each row's parts, averaged over the resamples that held it out, and the rows that were."""
        rows = np.flatnonzero(self.times_held_out)
        return (self._sums[metric.parts][rows].T / self.times_held_out[rows]).T, rows
