"""Scores gathered one resample at a time, in memory that does not grow with the predictions seen."""

from collections.abc import Iterable, Mapping

import numpy as np

from bootjack.metrics.combining import combined
from bootjack.metrics.metric import Metric, Parts, RowMetric
from bootjack.statistics.ranking import pairs_by_row
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target


class Scoreboard:
    def __init__(
        self,
        metrics: Mapping[str, Metric],
        target: Target,
        fits: Iterable[Predictions],
        groups: np.ndarray | None = None,
        pool_pairs: bool = False,
        within_groups: bool = False,
    ) -> None:
        """`pool_pairs` also counts the pairs behind AUC, so that they can be pooled over test sets.

        Those within a group count only with `within_groups`.
        """
        self._apart = None if within_groups else groups
        self.metrics, self.target, self.groups = metrics, target, groups
        self.scores: dict[str, list[float]] = {name: [] for name in metrics}
        self.test_weights: list[float] = []
        self.lacks_a_class = False  # in some test set
        self.times_held_out = np.zeros(len(target.truth), dtype=np.int64)
        self.certain_calls = 0  # predictions that gave some class no chance at all
        self._parts = {metric.parts for metric in metrics.values() if isinstance(metric, RowMetric)}
        self._sums: dict[Parts, np.ndarray] = {}
        # For each ranked class and row, then for each test set: the pairs rightly ordered, and all pairs.
        self.pairs: np.ndarray | None = None
        self.pairs_by_set: list[np.ndarray] = []
        if pool_pairs and any(metric.pooling == "pairs" for metric in metrics.values()):
            self.pairs = np.zeros((len(target.ranked_classes), 2, len(target.truth)))
        for held in fits:
            self._add(held)
        self.calls, self.rows_held_out = int(self.times_held_out.sum()), int(np.count_nonzero(self.times_held_out))

    def mean_parts(self, metric: RowMetric) -> tuple[np.ndarray, np.ndarray]:
        """Each row's parts, averaged over the resamples that held it out, and the rows that were."""
        rows = np.flatnonzero(self.times_held_out)
        return (self._sums[metric.parts][rows].T / self.times_held_out[rows]).T, rows

    def _add(self, held: Predictions) -> None:
        target = self.target
        truth, weights = target.truth[held.rows], target.weights_of(held.rows)
        parts = {function: function(held, target) for function in self._parts}  # once, though metrics share them
        for function, values in parts.items():
            if function not in self._sums:
                self._sums[function] = np.zeros((len(self.times_held_out), *values.shape[1:]))
            self._sums[function][held.rows] += values
        self.times_held_out[held.rows] += 1
        self.test_weights.append(float(weights.sum()))
        self.lacks_a_class |= not target.class_sizes(held.rows).all()
        if held.probabilities is not None:
            self.certain_calls += int(np.count_nonzero(np.bincount(np.nonzero(held.probabilities == 0)[0])))
        if self.pairs is not None:
            groups = None if self._apart is None else self._apart[held.rows]
            pairs = np.array(
                [pairs_by_row(truth == k, held.ranking(k), weights, groups) for k in target.ranked_classes]
            )
            self.pairs[:, :, held.rows] += pairs
            self.pairs_by_set.append(pairs.sum(axis=2))
        for name, metric in self.metrics.items():
            if metric.is_own:
                self.scores[name].append(metric.score(held, target))
            elif isinstance(metric, RowMetric):
                self.scores[name].append(combined(metric.combine, parts[metric.parts], held.rows, target).value)
            elif metric.pooling == "pairs" and self.pairs is not None and self._apart is None:  # to save a sort
                right, total = self.pairs_by_set[-1].T
                self.scores[name].append(float(np.mean(right / total)) if total.all() else np.nan)
            else:
                self.scores[name].append(metric.score(held, target))
