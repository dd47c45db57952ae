"""Predicted classes by a threshold. A rule never chooses one on the rows that it is then scored on."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bootjack.digest import digest
from bootjack.targets.predictions import Predictions, joined
from bootjack.targets.target import Target
from bootjack.targets.threshold import Threshold

_PASSES, _PARTS = 3, 10


class Cutter:
    """`fits` are read only for a rule. `units` keep rows together, and `times` has it choose on the past."""

    def __init__(
        self,
        threshold: Threshold,
        target: Target,
        fits: Iterable[Predictions],
        units: np.ndarray | None,
        times: np.ndarray | None,
    ) -> None:
        self._threshold, self._target, self._units, self._times = threshold, target, units, times
        [self._positive], kept, size = target.ranked_classes, [], 0
        for held in fits if threshold.value is None else []:
            kept.append(held)
            if (size := size + len(held.rows)) >= _PASSES * len(target.truth):
                break
        self._is_one_set, self._known = len(kept) == 1, dict[str, float]()
        if kept:
            scores = (pool := joined(kept)).scores(self._positive)
            order = np.argsort(-scores, kind="stable")
            self._scores, self._rows = scores[order], pool.rows[order]
            self._is_hit, self._weights = target.truth[self._rows] == self._positive, target.weights_of(self._rows)

    @property
    def overall(self) -> float:
        """The one to use on new rows."""
        return (
            self._threshold.value if self._threshold.value is not None else self._chosen(np.ones(len(self._rows), bool))
        )

    def cut(self, held: Predictions, is_final: bool = False) -> Predictions:
        at = np.empty(len(held.rows))
        if self._threshold.value is not None or is_final:
            at[:] = self.overall
        else:
            for part in self._parts(held.rows):
                if (key := digest(rows := held.rows[part])) not in self._known:  # fits are gone through many times
                    self._known[key] = self._without(rows)
                at[part] = self._known[key]
        is_called = held.scores(self._positive) >= at
        return replace(held, predicted=np.where(is_called, self._positive, 1 - self._positive))

    def _parts(self, rows: np.ndarray) -> list[np.ndarray]:
        """A test set that is the only one has no others to choose on, so it is cut into folds itself."""
        if not self._is_one_set:
            return [np.arange(len(rows))]
        labels = self._times if self._times is not None else self._units
        distinct, places = np.unique_inverse(rows if labels is None else labels[rows])
        folds = np.arange(len(distinct)) * _PARTS // len(distinct)
        folds = folds if self._times is not None else np.random.default_rng(0).permutation(folds)
        return [np.flatnonzero(folds[places] == fold) for fold in np.unique(folds)]

    def _without(self, rows: np.ndarray) -> float:
        is_other = (np.bincount(rows, minlength=len(self._target.truth)) == 0)[self._rows]
        if self._times is not None:
            is_past = self._times[self._rows] < self._times[rows].min()
            if 0 < self._is_hit[is_past].sum() < is_past.sum():  # the first period has no past
                return self._chosen(is_past)
        return self._chosen(is_other)

    def _chosen(self, is_used: np.ndarray) -> float:
        scores, weights, is_hit = self._scores[is_used], self._weights[is_used], self._is_hit[is_used]
        if not (weights * is_hit).any():
            return np.inf
        ends = np.flatnonzero(np.append(scores[1:] < scores[:-1], True))  # of each run of equal scores
        hits, alarms = ((weights * side).cumsum()[ends] for side in (is_hit, ~is_hit))
        if self._threshold.costs is None:
            return float(scores[ends[np.argmax(hits >= (self._threshold.recall or 1) * hits[-1] * (1 - 1e-12))]])
        of_alarm, of_miss = self._threshold.costs
        savings = of_miss * hits - of_alarm * alarms
        if savings[best := int(savings.argmax())] <= 0:
            return np.inf
        return float((scores[ends[best]] + scores[ends[best] + 1]) / 2) if best < len(ends) - 1 else -np.inf
