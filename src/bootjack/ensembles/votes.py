"""The mean and spread of members' predictions: for a training row, of those members that never saw it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bootjack.ensembles.variances import POOLED_ROWS, sample_rows

# More rows than this would move an interval's ends by a fraction of a percent.
_MOST_NUMBERS, _MOST_CLASSED = 20_000, 10_000

# For each few members: some training rows, the (members, rows, outputs) predictions of them, and which of these count.
type HeldOut = Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]


class Votes(NamedTuple):
    mean: np.ndarray  # (rows, outputs)
    spread: np.ndarray  # the standard deviation of the first output

    @classmethod
    def of(cls, members: np.ndarray) -> Votes:
        return cls(members.mean(axis=0), members[:, :, 0].std(axis=0, ddof=1))


def held_out_votes(blocks: HeldOut, rows: np.ndarray, outputs: int) -> tuple[np.ndarray, Votes]:
    """Those of the sorted `rows` that some member held out, and the votes on them."""
    counts, means, squares = np.zeros((len(rows), 1)), np.zeros((len(rows), outputs)), np.zeros((len(rows), 1))
    for own, values, mask in blocks:  # pooled as Chan, Golub and LeVeque do, which loses nothing to a large mean
        at, mask = np.searchsorted(rows, own), mask[:, :, None]
        before, added = counts[at], mask.sum(axis=0)
        mean = (values * mask).sum(axis=0) / added.clip(1)
        shift, share = mean - means[at], added / (before + added).clip(1)
        squares[at] += (np.square(values[:, :, :1] - mean[:, :1]) * mask).sum(axis=0)
        squares[at] += np.square(shift[:, :1]) * before * share
        means[at] += shift * share
        counts[at] += added
    seen = counts[:, 0] > 0
    return seen, Votes(means[seen], np.sqrt(squares / (counts - 1).clip(1))[seen, 0])


def calibration_rows(strata: np.ndarray, classes: int, weights: np.ndarray | None) -> np.ndarray:
    """All the rows that count, or a fixed sample in which a rare class is kept whole."""
    rows = np.arange(len(strata)) if weights is None else np.flatnonzero(weights)
    chosen = rows[sample_rows(len(rows), POOLED_ROWS if classes else _MOST_NUMBERS)]
    for position in range(classes):
        own = rows[strata[rows] == position]
        chosen = np.union1d(chosen, own[sample_rows(len(own), max(40, _MOST_CLASSED // classes))])
    return chosen


def seldom_out(rows: np.ndarray, times_out: np.ndarray, members: int, strata: np.ndarray) -> np.ndarray:
    """Those hardly ever out of bag, as heavy rows are in weighted draws; none if they are too few to matter."""
    seldom, strata = times_out < min(5, members / 20), strata[rows]
    return rows[seldom & (np.bincount(strata, weights=seldom) > 0.02 * np.bincount(strata) + 1).any()]


def with_folds(out_of_bag: HeldOut, folds: list[tuple[np.ndarray, np.ndarray]]) -> HeldOut:
    """A fold's rows and predictions stand in for those out of bag, which are truer to the ensemble."""
    in_folds = np.concatenate([np.zeros(0, dtype=int), *(rows for rows, _ in folds)])
    yield from ((rows, values, np.ones(values.shape[:2], dtype=bool)) for rows, values in folds)
    yield from ((rows, values, mask & ~np.isin(rows, in_folds)) for rows, values, mask in out_of_bag)
