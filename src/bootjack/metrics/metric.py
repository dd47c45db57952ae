"""What a metric is, and the ways in which it can be pooled over test sets."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bootjack.metrics.combining import Combine
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Kind, Target

type Parts = Callable[[Predictions, Target], np.ndarray]
type Score = Callable[[Predictions, Target], float]


@dataclass(frozen=True, kw_only=True)
class Metric:
    score: Score  # of one test set; NaN where it is undefined
    by_chance: Score | None = None  # were each row given any row's prediction
    kind: Kind | None  # None for a user's own
    needs: Literal["predictions", "scores", "probabilities"] = "predictions"
    bounds: tuple[float, float] = (0.0, 1.0)
    binary_bounds: tuple[float, float] | None = None  # if two classes have others
    better: Literal[1, 0, -1] = 1  # whether higher or lower is; 0 if that is not known
    by_class: bool = False  # every class counts alike, however rare
    # rows: each row's parts are averaged over the fits, then combined. pairs: it is the share of pairs rightly ordered.
    # passes: it is taken over whole passes through the table. replicates: the same, with no formula for influence.
    pooling: Literal["rows", "pairs", "passes", "replicates"] | None = None
    power: int = 1  # that makes it a mean over rows
    worst_loss: float = 0.0  # what one row loses if the model gave its class no chance, where that is far out

    def shortfall(self, value: float) -> float:
        """How far it is from the best, or from 0 if that is not known."""
        return abs(value - (self.bounds[self.better > 0] if self.better else 0))

    @property
    def ranks(self) -> bool:
        """Whether it compares rows with each other, so that a test set needs several."""
        return self.needs != "predictions" and self.pooling != "rows"


@dataclass(frozen=True, kw_only=True)
class RowMetric(Metric):
    parts: Parts
    combine: Combine
    of_calls: bool = False  # is a share of the rows that the model calls positive
