"""How many independent cases a metric rests on."""

from functools import cached_property

import numpy as np

from bootjack.metrics import parts
from bootjack.metrics.metric import Metric, RowMetric
from bootjack.metrics.scoreboard import Scoreboard

_CERTAIN_ROWS = 2


class Cases:
    """The units among `rows`: rows, or else groups."""

    def __init__(self, board: Scoreboard, rows: np.ndarray) -> None:
        self.board, self._target, self._groups, self.rows = board, board.target, board.groups, rows
        worth = "" if board.target.weights is None else "' worth of weight"
        self.name = ("rows" if board.groups is None else "groups") + worth
        self._of_one_class = len(board.target.ranked_classes) == 1
        self.misses_classes = board.lacks_a_class and not self._of_one_class  # that a mean over classes needs

    def count(self, rows: np.ndarray | None = None) -> float:
        """With weights, the number of equal units that they are worth (Kish)."""
        weights = self._unit_weights(self.rows if rows is None else rows)
        return float(weights.sum() ** 2 / (weights**2).sum()) if weights.any() else 0.0

    def heaviest(self) -> float:
        """The largest weight, in mean weights."""
        weights = self._unit_weights(self.rows)
        return float(weights.max() / weights[weights > 0].mean()) if weights.any() and np.ptp(weights) else 1.0

    def events(self, metric: Metric) -> float:
        """The units in the rarest class that the metric hangs on: any class, or else the second commonest."""
        return min(self._class_counts if metric.by_class else sorted(self._class_counts)[-2:])

    def calls(self, metric: Metric) -> float:
        """For the precision of one class, the units that a typical fit calls that class; otherwise infinity."""
        if not (isinstance(metric, RowMetric) and metric.of_calls and self._of_one_class):
            return np.inf
        votes, rows = self.board.mean_parts(metric)
        [positive] = self._target.ranked_classes
        called = votes[:, positive if metric.of_calls == "positive" else 1 - positive]
        return self.count(rows[called > 0]) * float(called[called > 0].mean()) if called.any() else 0.0

    def trials(self, metric: Metric) -> float:
        """The cases behind a share."""
        if np.isfinite(calls := self.calls(metric)):
            return calls
        return self.events(metric) if metric.by_class else self.count()

    def unseen_variance(self, metric: Metric) -> float:
        """What a small class could add to the variance, though its rows happened to show none of it."""
        if metric.pooling == "passes" and metric.by_class:
            # One positive row at the very top of the order would add this much to average precision.
            steps = np.array([1 / self._class_counts[position] for position in self._target.ranked_classes])
            return float(np.mean(steps**2) / len(steps))
        if not (isinstance(metric, RowMetric) and metric.by_class):
            return 0.0
        if metric.parts is parts.votes and self._of_one_class:
            return 0.0  # it is of one class, and Wilson's form allows for that
        # A class that is always missed has no spread; each gets two more hits and two more misses (Agresti and Coull).
        values, rows = self.board.mean_parts(metric)
        hits, added = np.zeros(len(self._target.truth)), []
        hits[rows] = values if values.ndim == 1 else values[np.arange(len(rows)), self._target.truth[rows]]
        for own in self._by_class(rows):
            if count := self.count(own):
                recall = np.average(hits[own], weights=self._target.weights_of(own))
                padded = (count * recall + 2) / (count + 4)
                added.append((padded * (1 - padded) - recall * (1 - recall)) / count)
        return float(np.mean(added) / len(added))

    def unseen_blunder(self, metric: Metric) -> float:
        """A forest that is certain and wrong has a log loss of 36. The table may just not have shown such a row."""
        certain_rows = self.board.certain_calls / self.board.calls * self.board.rows_held_out
        return min(1, certain_rows / _CERTAIN_ROWS) * metric.worst_loss / self.board.rows_held_out

    @cached_property
    def _class_counts(self) -> list[float]:
        return [self.count(own) for own in self._by_class(self.rows)]

    def _by_class(self, rows: np.ndarray) -> list[np.ndarray]:
        truth = self._target.strata[rows]
        return np.split(
            rows[np.argsort(truth.astype(np.int16), kind="stable")],
            np.bincount(truth, minlength=len(self._target.classes)).cumsum()[:-1],
        )

    def _unit_weights(self, rows: np.ndarray) -> np.ndarray:
        weights = self._target.weights_of(rows)
        if self._groups is None:
            return weights
        return np.bincount(self._groups[rows], weights) / np.maximum(np.bincount(self._groups[rows]), 1)
