"""A prediction, its variance and its interval, from the members of an ensemble."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from bootjack.statistics.jackknife_variance import VarianceForm, spread
from bootjack.statistics.variance_ratio import Ratio


class Precision(NamedTuple):
    noise: float | None  # the error of a typical row's variance, as a share of it
    trees_needed: int | None  # for the named methods
    negative: int


class PredictionErrors:
    """Describes blocks of new rows, and keeps the totals that say how precise the variances were."""

    def __init__(self, basis: VarianceForm | Ratio, level: float, of_probabilities: bool) -> None:
        self._basis, self._z = basis, float(ndtri((1 + level) / 2))
        self._of_probabilities = of_probabilities
        self._range = (0, 1) if of_probabilities else (-np.inf, np.inf)
        self._members = self._count = self._negative = 0
        self._variance = self._spread = 0.0

    def describe(self, members: np.ndarray) -> dict[str, np.ndarray]:
        """`members` is (members, predictions). Where the variance is negative, se and the ends are NaN."""
        self._members = len(members)
        prediction = members.mean(axis=0)
        centred = members - prediction
        between = spread(centred)
        if isinstance(self._basis, Ratio):
            if self._of_probabilities:
                # A unanimous vote does not show certainty; it gets a quarter of one dissent.
                # A whole one overstated the mean variance by a third where a class was rare.
                between[(between == 0) & (prediction % 1 == 0)] = 0.25 / len(members)
            # The second term is the Monte Carlo variance of this finite ensemble.
            variance = between * len(members) / (len(members) - 1) * (self._basis.value + 1 / len(members))
        else:
            variance = self._basis(centred)
        self._count += len(variance)
        self._negative += int((variance < 0).sum())
        self._variance += float(variance.sum())
        self._spread += float(between.sum())
        se = np.sqrt(np.where(variance < 0, np.nan, variance))
        lower, upper = np.clip([prediction - self._z * se, prediction + self._z * se], *self._range)
        return {"prediction": prediction, "variance": variance, "se": se, "lower": lower, "upper": upper}

    def precision(self) -> Precision:
        basis = self._basis
        if not self._members:
            return Precision(None, None, 0)
        if isinstance(basis, Ratio):
            of_ratio = basis.error / (basis.value + 1 / self._members)
            return Precision(float(np.sqrt(of_ratio**2 + 2 / (self._members - 1))), None, 0)
        if not self._spread:
            return Precision(None, None, 0)
        ratio = self._variance / self._spread - (0 if basis.corrected else basis.excess)
        # With few trees the pooled ratio is noise too, so it is held to the range that forests show.
        ratio = float(np.clip(ratio, 0.03, None if basis.noise(1) < 0.5 else 1))
        return Precision(basis.noise(ratio), basis.members_needed(ratio), self._negative)
