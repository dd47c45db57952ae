"""Where a new row's outcome may fall: in an interval, or among some of the classes. Both are conformal."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bootjack.ensembles.error_shapes import ErrorShapes
from bootjack.ensembles.votes import HeldOut, Votes, held_out_votes
from bootjack.errors import InputError
from bootjack.models.preparation import take_rows
from bootjack.statistics.conformal import Scores


@dataclass(frozen=True)
class OutcomeIntervals:
    """A row's interval is its error's shape, stretched about the median by what the level needs."""

    shapes: ErrorShapes
    least: float  # of a side, so that a row of exact predictions still has a finite score
    scores: Scores
    limits: tuple[float, float]

    @classmethod
    def fit(
        cls, X: Any, y: np.ndarray, votes: Votes, groups: np.ndarray | None, limits: Any, seed: int, threads: int
    ) -> tuple[OutcomeIntervals, np.ndarray]:
        """With the training rows' own shapes."""
        residuals = y - votes.mean[:, 0]
        shapes, own = ErrorShapes.fit(X, residuals, votes, groups, seed, threads)
        scaled = residuals / shapes.scale(votes)
        least = 0.01 * float(np.abs(scaled).mean()) + 1e-300
        below, middle, above = _sides(own, least)
        # The stretch that would take in the outcome. Any interval reaches to the prediction.
        stretch = np.maximum((middle - scaled) / below, (scaled - middle) / above) * (scaled * (scaled - middle) > 0)
        return cls(shapes, least, Scores.of(stretch, groups), limits), own

    def __call__(self, X: Any, votes: Votes, level: float) -> np.ndarray:
        """(rows, 2): the lower and upper ends."""
        return self.of_shapes(self.shapes(X, votes), votes, level)

    def of_shapes(self, shapes: np.ndarray, votes: Votes, level: float) -> np.ndarray:
        (below, middle, above), stretch = _sides(shapes, self.least), self.scores.bound(level)
        reach = np.column_stack([np.minimum(middle - stretch * below, 0), np.maximum(middle + stretch * above, 0)])
        return np.clip(votes.mean + reach * self.shapes.scale(votes)[:, None], *self.limits)


@dataclass(frozen=True)
class PlausibleClasses:
    """Each class is judged against the rows of its own, so a rare one is covered as well as a common one."""

    scores: list[Scores]  # for each class: less its probability, in the rows that were of it

    @classmethod
    def fit(cls, truth: np.ndarray, votes: Votes, groups: np.ndarray | None) -> PlausibleClasses:
        each = [
            (-own[truth == k], groups if groups is None else groups[truth == k]) for k, own in enumerate(votes.mean.T)
        ]
        return cls([Scores.of(*own) for own in each])

    def __call__(self, X: Any, votes: Votes, level: float) -> np.ndarray:
        """(rows, classes): which are plausible. The likeliest always is."""
        # Equal probabilities may differ by rounding, as they are summed in another order.
        plausible = -votes.mean <= np.array([own.bound(level) for own in self.scores]) + 1e-12
        plausible[np.arange(len(plausible)), votes.mean.argmax(axis=1)] = True
        return plausible


type Outcomes = OutcomeIntervals | PlausibleClasses


class Calibrated(NamedTuple):
    """With what it makes of the training rows, each as if it were new."""

    outcomes: Outcomes
    truth: np.ndarray
    votes: Votes
    shapes: np.ndarray | None

    def of_training_rows(self, level: float) -> np.ndarray:
        if self.shapes is None or isinstance(self.outcomes, PlausibleClasses):
            return self.outcomes(None, self.votes, level)
        return self.outcomes.of_shapes(self.shapes, self.votes, level)


def calibrated(
    X: Any,
    truth: np.ndarray,
    classes: int,
    groups: np.ndarray | None,
    rows: np.ndarray,
    blocks: HeldOut,
    seed: int,
    threads: int,
) -> Calibrated:
    """`truth` is numbers, or positions among so many classes. `blocks` are of the sorted `rows`."""
    seen, votes = held_out_votes(blocks, rows, classes or 1)
    if not len(rows := rows[seen]):
        raise InputError("No member left a row out, so there is nothing to calibrate outcomes on; use more members.")
    groups = None if groups is None else groups[rows]
    if classes:
        return Calibrated(PlausibleClasses.fit(truth[rows], votes, groups), truth[rows], votes, None)
    intervals, own = OutcomeIntervals.fit(take_rows(X, rows), truth[rows], votes, groups, _limits(truth), seed, threads)
    return Calibrated(intervals, truth[rows], votes, own)


def _limits(y: np.ndarray) -> tuple[float, float]:
    """An outcome that has always kept to one side of zero is taken to be an amount."""
    return 0.0 if y.min() >= 0 else -np.inf, 0.0 if y.min() < 0 and y.max() <= 0 else np.inf


def _sides(shapes: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How far below the middle, the middle, and how far above it."""
    low, middle, high = shapes
    shortest = 0.02 * (high - low) + least
    return np.maximum(middle - low, shortest), middle, np.maximum(high - middle, shortest)
