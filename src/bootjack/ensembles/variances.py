"""A prediction, its variance and its interval, from the members of an ensemble."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from bootjack.errors import counted
from bootjack.statistics.jackknife_variance import VarianceForm, spread
from bootjack.statistics.variance_ratio import Ratio, combined_ratio, halves_ratio, pooled_ratio
from bootjack.wording import rounded_up

# Past these, the pooled jackknife costs more than it adds.
POOLED_UNITS, POOLED_MEMBERS, POOLED_ROWS = 2000, 1000, 2000

# For each few members: their (members, rows, outputs) predictions of training rows, and which were out of bag.
OutOfBag = Iterable[tuple[np.ndarray, np.ndarray]]


def sample_rows(rows: int, most: int) -> np.ndarray:
    """All the rows, or a fixed random sample."""
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def inbag_matrix(counts: Iterable[np.ndarray]) -> np.ndarray:
    """(members, units), in the narrowest type that holds the counts."""
    return np.array([own.astype(np.min_scalar_type(own.max())) for own in counts])


def measure_ratio(
    pairs: Sequence[np.ndarray], units: int, out_of_bag: OutOfBag, inbag: Callable[[int], np.ndarray], replace: bool
) -> Ratio:
    """For `auto`, from each pair's predictions. `inbag` gives the counts of the first so many members."""
    values, masks, pooled = [], [], None
    for predicted, mask in out_of_bag if units <= POOLED_UNITS else ():
        some = sample_rows(mask.shape[1], POOLED_ROWS)
        values.append(predicted[:, some])
        masks.append(mask[:, some])
        if sum(map(len, masks)) >= POOLED_MEMBERS:
            break
    if masks:
        pooled = pooled_ratio(inbag(sum(map(len, masks))), replace, np.concatenate(values), np.concatenate(masks))
    return combined_ratio(pooled, halves_ratio([pair.reshape(2, -1, *pair.shape[1:]) for pair in pairs], units))


class Precision(NamedTuple):
    noise: float | None  # the error of a typical row's variance, as a share of it
    trees_needed: int | None  # for the named methods
    negative: int

    def negative_sentence(self, total: int) -> str:
        needed = rounded_up(self.trees_needed or 0)
        return (
            f"{self.negative:,} of {counted(total, 'variance')} came out negative, which is noise from too few trees, "
            f"so they have no standard error; use the method auto, or about {needed:,} trees."
        )


class PredictionErrors:
    """Describes blocks of new rows, and keeps the totals that say how precise the variances were."""

    def __init__(self, basis: VarianceForm | Ratio, level: float, classes: np.ndarray, positive: int | None) -> None:
        self._basis, self._z = basis, float(ndtri((1 + level) / 2))
        self._classes, self._output = classes, positive if positive and len(classes) == 2 else 0
        self._range = (0, 1) if len(classes) else (-np.inf, np.inf)
        self.lines = len(classes) if len(classes) > 2 else 1  # for each row; of two classes, only the positive one
        self._members = self._negative = 0
        self._variance = self._spread = 0.0

    def describe(self, members: np.ndarray) -> dict[str, np.ndarray]:
        """Columns for (members, rows, outputs). Where the variance is negative, se and the ends are NaN."""
        labels = {"class": np.tile(self._classes, members.shape[1])} if self.lines > 1 else {}
        members = members.reshape(len(members), -1) if labels else members[:, :, self._output]
        self._members = len(members)
        prediction = members.mean(axis=0)
        centred = members - prediction
        between = spread(centred)
        if isinstance(self._basis, Ratio):
            if len(self._classes):
                # A unanimous vote does not show certainty; it gets a quarter of one dissent.
                # A whole one overstated the mean variance by a third where a class was rare.
                between[(between == 0) & (prediction % 1 == 0)] = 0.25 / len(members)
            # The second term is the Monte Carlo variance of this finite ensemble.
            variance = between * len(members) / (len(members) - 1) * (self._basis.value + 1 / len(members))
        else:
            variance = self._basis(centred)
        self._negative += int((variance < 0).sum())
        self._variance += float(variance.sum())
        self._spread += float(between.sum())
        se = np.sqrt(np.where(variance < 0, np.nan, variance))
        lower, upper = np.clip([prediction - self._z * se, prediction + self._z * se], *self._range)
        return labels | {"prediction": prediction, "variance": variance, "se": se, "lower": lower, "upper": upper}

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
