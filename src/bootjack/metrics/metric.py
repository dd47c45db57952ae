"""What a metric is, and the ways in which it can be pooled over test sets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from bootjack.metrics.combining import Combine
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Kind, Target

type Parts = Callable[[Predictions, Target], np.ndarray]
type Score = Callable[[Predictions, Target], float]
type OfPass = Callable[[list[Predictions], Target], tuple[float, np.ndarray]]  # the value, and each row's influence


@dataclass(frozen=True, kw_only=True)
class Metric:
    score: Score  # of one test set; NaN where it is undefined
    by_chance: Score | None = None  # were each row given any row's prediction
    kind: Kind | None  # None if it suits both
    is_own: bool = False  # its score is by the user's function, or by a scorer
    scorer: Any = None  # as scikit-learn calls one
    negation_of: Metric | None = None
    objection: Callable[[Target], str | None] = lambda target: None  # what it needs that the target lacks
    no_value: str = ""  # why it may have none
    no_interval: str = ""  # why it never has one
    takes_many_classes: bool = True
    needs: Literal["predictions", "scores", "probabilities", "decisions"] = "predictions"
    bounds: tuple[float, float] = (0.0, 1.0)
    binary_bounds: tuple[float, float] | None = None  # if two classes have others
    better: Literal[1, 0, -1] = 1  # whether higher or lower is; 0 if that is not known, or neither is
    ideal: float | None = None  # the best value, if that lies in the middle
    by_class: bool = False  # every class counts alike, however rare
    # rows: each row's parts are averaged over the fits, then combined. pairs: it is the share of pairs rightly ordered.
    # passes: it is taken over whole passes through the table. replicates: the same, with no formula for influence.
    pooling: Literal["rows", "pairs", "passes", "replicates"] | None = None
    power: int = 1  # that makes it a mean over rows
    worst_loss: float = 0.0  # what one row loses if the model gave its class no chance, where that is far out

    def shortfall(self, value: float) -> float:
        """How far it is from the best, or from 0 if that is not known."""
        return abs(value - (self.bounds[self.better > 0] if self.better else self.ideal or 0))

    @property
    def has_influence(self) -> bool:
        """Whether there is a formula for what each row adds to it."""
        return self.pooling in ("rows", "pairs", "passes")

    @property
    def has_direction(self) -> bool:
        return bool(self.better) or self.ideal is not None

    def gain(self, old: float, new: float) -> float:
        """How much better the new value is; higher counts as better if nothing is known."""
        return (new - old) * (self.better or 1) if self.ideal is None else self.shortfall(old) - self.shortfall(new)

    def is_past(self, value: float, floor: float) -> bool:
        """A floor on one side of an ideal bounds that side alone."""
        return (value - floor) * ((self.better or 1) if self.ideal is None else np.sign(self.ideal - floor)) < 0

    def suited_to(self, target: Target) -> Self:
        if target.positive is not None and self.binary_bounds:
            return replace(
                self, bounds=self.binary_bounds, negation_of=self.negation_of and self.negation_of.suited_to(target)
            )
        return self if len(target.classes) or self.is_own else replace(self, needs="predictions")

    @property
    def ranks(self) -> bool:
        """Whether it compares rows with each other, so that a test set needs several."""
        return self.needs != "predictions" and self.pooling != "rows"


@dataclass(frozen=True, kw_only=True)
class RowMetric(Metric):
    parts: Parts
    combine: Combine
    of_calls: Literal["positive", "negative"] | None = None  # is a share of the rows that the model calls that


@dataclass(frozen=True, kw_only=True)
class PassMetric(Metric):
    of_pass: OfPass
