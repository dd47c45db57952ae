"""Jackknife+-after-bootstrap (Kim, Xu and Barber 2020): an interval for a new row's outcome itself."""

import math
from fractions import Fraction

import numpy as np

from bootjack.ensembles.variances import OutOfBag

# More residuals than this would move the ends by a fraction of a percent, at a cost for every new row.
MAX_RESIDUALS = 20_000
_BLOCK_CELLS = 1 << 21


class OutcomeIntervals:
    def __init__(self, members: OutOfBag, y: np.ndarray) -> None:
        masks, sums = [], np.zeros(len(y))
        for predicted, mask in members:
            masks.append(mask)
            sums += (predicted[:, :, 0] * mask).sum(axis=0)
        out_of_bag = np.concatenate(masks)
        sizes = out_of_bag.sum(axis=0)
        seen = sizes > 0
        self._shares = out_of_bag[:, seen] / sizes[seen]
        self._residuals = np.abs(y[seen] - sums[seen] / sizes[seen])

    def __call__(self, predictions: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends for each column of `predictions`, which is (members, new rows)."""
        rows, count = len(self._residuals), predictions.shape[1]
        # In floats, 0.55 x 100 comes to just over 55.
        rank = math.ceil(Fraction(str(level)) * (rows + 1))
        lower, upper = np.full(count, -np.inf), np.full(count, np.inf)
        if rank > rows:
            return lower, upper
        height = max(1, _BLOCK_CELLS // rows)
        for start in range(0, count, height):
            block = slice(start, start + height)
            without_each = predictions[:, block].T @ self._shares
            ends = without_each + self._residuals
            ends.partition(rank - 1, axis=1)
            upper[block] = ends[:, rank - 1]
            without_each -= self._residuals
            without_each.partition(rows - rank, axis=1)
            lower[block] = without_each[:, rows - rank]
        return lower, upper
