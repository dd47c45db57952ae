"""Conformal quantiles: how large a held-out row's score may be, at a level."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata


class Scores(NamedTuple):
    ordered: np.ndarray
    design_effect: float = 1.0  # how many rows are worth one independent row

    @classmethod
    def of(cls, scores: np.ndarray, groups: np.ndarray | None) -> Scores:
        if groups is None or len(scores) < 2:
            return cls(np.sort(scores))
        centred = rankdata(scores) - (len(scores) + 1) / 2
        together, apart = np.square(np.bincount(groups, weights=centred)).sum(), np.square(centred).sum()
        return cls(np.sort(scores), max(1.0, float(together / apart)) if apart else 1.0)

    def bound(self, level: float) -> float:
        """What a new row's score stays within. It is infinite if there are too few rows to tell."""
        count, share = len(self.ordered), Fraction(str(level))  # in floats, 0.55 x 100 comes to just over 55
        if share * (count + 1) > count:
            return math.inf
        # The new row counts among them, and in a group it brings its like.
        rank = math.ceil(share * (count + Fraction(self.design_effect)))
        return float(self.ordered[min(rank, count) - 1])
