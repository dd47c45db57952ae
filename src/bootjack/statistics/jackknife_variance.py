"""Jackknife and infinitesimal-jackknife variances of a bagged prediction (Wager, Hastie and Efron 2014).

With c the members' predictions less their mean, each is c'Gc - k mean(c^2), where the matrix G and the
Monte Carlo correction k depend only on the in-bag counts. G is built once, so no array has a cell for
each pair of training and new rows.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from bootjack.errors import InputError, unknown

# Method -> the shares of the infinitesimal jackknife and of the jackknife in it.
NAMED_METHODS = {"ij": (1, 0), "j": (0, 1), "ij-u": (1, 0), "j-u": (0, 1), "mean-u": (0.5, 0.5)}
BLOCK_CELLS = 1 << 22
# "Enough trees" puts the Monte Carlo error of a variance at this share of it: a tenth of the standard error.
WANTED_NOISE = 0.2


class VarianceForm:
    """`inbag` is (members, units)."""

    def __init__(self, inbag: np.ndarray, method: str, replace: bool) -> None:
        members, self.units = inbag.shape
        self.inbag, self.replace = inbag, replace
        drawn = inbag.sum(dtype=float) / members
        ij_share, j_share = NAMED_METHODS[method]
        if not replace and drawn >= self.units:
            raise InputError("Every member saw every row, so there is no resampling to measure a variance from.")
        self._ij_weight = ij_share * (1 if replace else self.units * (self.units - 1) / (self.units - drawn) ** 2)
        self._j_weight = j_share * (self.units - 1) / self.units
        ij_excess = sum(block.var(axis=0).sum() for block in self._blocks()) if ij_share else 0
        j_excess = _odds_of_being_drawn(inbag, drawn, replace) if j_share else 0
        # What Monte Carlo noise adds to the variance, in units of mean(c^2).
        self.excess = float(self._ij_weight * ij_excess + j_share * j_excess) / members
        self.corrected = method.endswith("-u")
        self._gram: np.ndarray | None = None
        self._gram = self.gram() if members <= self.units else None

    def gram(self) -> np.ndarray:
        if self._gram is not None:
            return self._gram
        gram = np.zeros((len(self.inbag),) * 2)
        for factor in self._factors():
            gram += factor @ factor.T
        return gram

    def __call__(self, centred: np.ndarray) -> np.ndarray:
        """The variance for each column of `centred`, which is (members, predictions)."""
        if self._gram is not None:
            variance = np.einsum("bm,bm->m", self._gram @ centred, centred)
        else:
            variance = np.zeros(centred.shape[1])
            for factor in self._factors():
                influence = factor.T @ centred
                variance += np.einsum("im,im->m", influence, influence)
        variance = np.maximum(variance, 0)  # a sum of squares, but for rounding
        return variance - self.excess * spread(centred) if self.corrected else variance

    def noise(self, ratio: float) -> float:
        """The Monte Carlo error of a variance that is `ratio` times mean(c^2), as a share of that variance."""
        return math.sqrt((2 * self.excess**2 + 4 * ratio * self.excess) / self.units) / ratio

    def members_needed(self, ratio: float) -> int:
        """How many bring the noise and, for an uncorrected method, the bias down to WANTED_NOISE."""
        # The excess falls as 1/members; this is where noise() equals the wanted share.
        allowed = ratio * (math.sqrt(1 + WANTED_NOISE**2 * self.units / 2) - 1)
        if not self.corrected:
            allowed = min(allowed, WANTED_NOISE * ratio)
        return math.ceil(len(self.inbag) * self.excess / allowed)

    def _blocks(self) -> Iterator[np.ndarray]:
        width = max(1, BLOCK_CELLS // len(self.inbag))
        for start in range(0, self.units, width):
            yield self.inbag[:, start : start + width].astype(float)

    def _factors(self) -> Iterator[np.ndarray]:
        """Blocks of columns of A, where G = AA'."""
        for counts in self._blocks():
            if self._j_weight:
                out = counts == 0
                shares = out / np.maximum(out.sum(axis=0), 1)
                yield (shares - shares.mean(axis=0)) * math.sqrt(self._j_weight)
            if self._ij_weight:
                counts -= counts.mean(axis=0)
                counts *= math.sqrt(self._ij_weight) / len(counts)
                yield counts


def _odds_of_being_drawn(inbag: np.ndarray, drawn: float, replace: bool) -> float:
    """The sum over units of 1/P(not drawn) - 1: n (e - 1) for the plain bootstrap."""
    members, units = inbag.shape
    if unequal_chances(inbag) is None:
        return units * (math.expm1(drawn / units) if replace else drawn / (units - drawn))
    # A heavy row is seldom out of bag, and what counts then is how often it really was.
    out = members - np.count_nonzero(inbag, axis=0)
    return float((members / out[out > 0] - 1).sum())


def spread(centred: np.ndarray) -> np.ndarray:
    """The variance between members, with divisor B."""
    return np.einsum("bm,bm->m", centred, centred) / len(centred)


def unequal_chances(inbag: np.ndarray) -> np.ndarray | None:
    """Each unit's mean count, if these differ by more than chance, as they do when rows are weighted."""
    members, units = inbag.shape
    means = inbag.mean(axis=0)
    # Under equal chances this is about chi-squared with `units` degrees of freedom, or less.
    dispersion = members * ((means - means.mean()) ** 2).sum() / means.mean()
    return means if dispersion > units + 8 * math.sqrt(2 * units) else None


def jackknife_variance(
    inbag: Any, tree_predictions: Any, method: str = "ij-u", *, replace: bool | None = None
) -> np.ndarray:
    """The sampling variance of any bagged ensemble's mean prediction at each of m points.

    Args:
        inbag: (B, n): how often each training row was drawn for each of the B members.
        tree_predictions: (B, m): each member's prediction, or probability of one class, at each point.
        method: "ij" or "j"; "ij-u" or "j-u", which subtract the Monte Carlo bias; or their mean, "mean-u".
        replace: Whether rows were drawn with replacement. By default, whether any count exceeds 1.

    Returns:
        (m,) raw values. Those of the -u methods can be negative when there are too few members.
    """
    if method not in NAMED_METHODS:
        raise unknown("method", method, NAMED_METHODS)
    try:
        counts, predictions = np.asarray(inbag), np.asarray(tree_predictions, dtype=float)
    except ValueError as error:
        raise InputError("inbag and tree_predictions must be arrays of numbers, with rows of equal length.") from error
    if counts.ndim != 2 or predictions.ndim != 2 or len(counts) != len(predictions) or min(counts.shape) < 2:
        raise InputError(
            "inbag must be (members, training rows) and tree_predictions (members, points), with at least two "
            f"members and rows; they are {counts.shape} and {predictions.shape}."
        )
    is_whole = counts.dtype.kind in "biu" or (counts.dtype.kind == "f" and all((row % 1 == 0).all() for row in counts))
    if not is_whole or counts.min() < 0:
        raise InputError("inbag must hold counts: whole numbers, none below 0.")
    if not np.isfinite(predictions).all():
        raise InputError("tree_predictions holds a missing or infinite value.")
    if all(np.array_equal(row, counts[0]) for row in counts):
        raise InputError("Every member saw the same rows, so there is no resampling to measure a variance from.")
    replace = bool(counts.max() > 1) if replace is None else replace
    form = VarianceForm(counts, method, replace)
    width = max(1, BLOCK_CELLS // len(counts))
    blocks = (predictions[:, start : start + width] for start in range(0, max(1, predictions.shape[1]), width))
    return np.concatenate([form(block - block.mean(axis=0)) for block in blocks])
