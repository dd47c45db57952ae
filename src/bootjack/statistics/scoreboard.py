"""Scores gathered one resample at a time, in memory that does not grow with the predictions seen."""

from collections.abc import Mapping

import numpy as np

from bootjack.predictions import Predictions, Target
from bootjack.statistics.metrics import Metric, Parts, RowMetric, SetMetric


class Scoreboard:
    def __init__(self, metrics: Mapping[str, Metric], target: Target) -> None:
        self.metrics = metrics
        self.target = target
        self.scores: dict[str, list[float]] = {name: [] for name in metrics}
        self.test_sizes: list[int] = []
        self.lacking_a_class = 0
        self.times_held_out = np.zeros(len(target.truth), dtype=np.int64)
        self._parts = {metric.parts for metric in metrics.values() if isinstance(metric, RowMetric)}
        self._sums: dict[Parts, np.ndarray] = {}

    def add(self, held: Predictions) -> None:
        truth = self.target.truth[held.rows]
        parts = {function: function(held, self.target) for function in self._parts}
        for function, values in parts.items():
            if function not in self._sums:
                self._sums[function] = np.zeros((len(self.times_held_out), *values.shape[1:]))
            self._sums[function][held.rows] += values
        self.times_held_out[held.rows] += 1
        self.test_sizes.append(len(held.rows))
        if self.target.task != "regression":
            self.lacking_a_class += not np.bincount(truth, minlength=len(self.target.classes)).all()
        for name, metric in self.metrics.items():
            if isinstance(metric, RowMetric):
                self.scores[name].append(metric.combine(parts[metric.parts], truth, self.target))
            elif isinstance(metric, SetMetric):
                self.scores[name].append(metric.score(held, self.target))

    def defined_scores(self, name: str) -> np.ndarray:
        scores = np.array(self.scores[name])
        return scores[np.isfinite(scores)]

    def per_row_estimate(self, metric: RowMetric) -> float:
        """Averages each row's parts over the resamples that held it out, then combines them.

        Where every row is held out once, this is the score of the pooled predictions.
        """
        seen = self.times_held_out > 0
        means = (self._sums[metric.parts][seen].T / self.times_held_out[seen]).T
        return metric.combine(means, self.target.truth[seen], self.target)
