"""The recipe behind `auto`: the ratio of a bagged prediction's sampling variance to the variance between members.

The ratio varies far less between rows than either variance, so it is estimated once, at fit time, in two
ways. The jackknife pooled over training rows is good when rows are few. Small ensembles fitted on
disjoint halves of the table do not need members to outnumber rows, and so serve when rows are many.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx

from bootjack.statistics.jackknife_variance import VarianceForm

# How far each estimate strayed from the truth in simulation, beyond its own noise, as a share of it.
_METHOD_ERROR = 0.15


class Ratio(NamedTuple):
    value: float
    error: float  # a standard error


def pooled_ratio(inbag: np.ndarray, replace: bool, predictions: np.ndarray, out_of_bag: np.ndarray) -> Ratio | None:
    """mean-u, summed over training rows that are each seen only through the members that never drew them.

    `predictions` is (members, rows, outputs) and `out_of_bag` (members, rows).
    """
    usable = out_of_bag.sum(axis=0) >= 4
    if not usable.any():
        return None
    mask, predictions = out_of_bag[:, usable].astype(float), predictions[:, usable]
    sizes = mask.sum(axis=0)
    gram = VarianceForm(inbag, "mean-u", replace).gram()
    # What c'Gc would be, for each unit of variance between members, were c unrelated to the counts.
    chance = np.diag(gram) @ mask - np.einsum("bm,bm->m", gram @ mask, mask) / sizes
    scale = len(inbag) ** 2 / (sizes * (sizes - 1))
    products, spread, expected = np.zeros_like(gram), 0.0, 0.0
    for output in np.moveaxis(predictions, 2, 0):
        known = np.where(mask > 0, output, 0)
        centred = (known - known.sum(axis=0) / sizes) * mask
        variances = (centred**2).sum(axis=0) / (sizes - 1)
        products += (centred * scale) @ centred.T
        spread += variances.sum()
        expected += (variances * chance * scale).sum()
    if _is_nil(spread, predictions[mask > 0]):
        return None
    terms = gram * products
    value = (terms.sum() - expected) / spread
    np.fill_diagonal(terms, 0)
    # The terms of different pairs of members are close to uncorrelated.
    return Ratio(float(value), float(math.sqrt(2 * (terms**2).sum()) / spread))


def halves_ratio(pairs: Sequence[np.ndarray], units: int) -> Ratio | None:
    """Each pair is (2 halves, members, held-out rows, outputs). `units` counts the table's rows or groups."""
    if len(pairs) < 2:
        return None
    members = pairs[0].shape[1]
    gaps = np.array([(np.diff(pair.mean(axis=1), axis=0) ** 2).sum() / 2 for pair in pairs])
    spreads = np.array([pair.var(axis=1, ddof=1).mean(axis=0).sum() for pair in pairs])
    if _is_nil(spreads.sum(), pairs[0]):
        return None
    quotient = gaps.sum() / spreads.sum()
    error = (gaps - quotient * spreads).std(ddof=1) * math.sqrt(len(pairs)) / spreads.sum()
    value = quotient - 1 / members
    # Deep trees' ratio falls as a small table grows, so halves overstate it; a ratio near 1 does not move.
    shrink = 1 + min(0.5, 50 / units) * float(np.clip(1 - value, 0, 1))
    return Ratio(float(value / shrink), float(error / shrink))


def combined_ratio(*estimates: Ratio | None) -> Ratio:
    """Weighs the estimates by their precision. The result is always positive."""
    known = [estimate for estimate in estimates if estimate is not None]
    if not known:
        return Ratio(1.0, 1.0)  # what it is for a plain mean; bagging can only steady a prediction further
    values, errors = np.array(known).T
    errors = np.maximum(errors, 1e-9)
    rough = np.average(values, weights=errors**-2.0)
    weights = 1 / (errors**2 + (_METHOD_ERROR * rough) ** 2)
    value, error = float(np.average(values, weights=weights)), float(weights.sum() ** -0.5)
    # The mean of a normal cut off at zero.
    return Ratio(value + error * math.sqrt(2 / math.pi) / float(erfcx(-value / error / math.sqrt(2))), error)


def _is_nil(spread: float, predictions: np.ndarray) -> bool:
    """Whether members differ by no more than rounding."""
    return spread <= 1e-24 * float(np.square(predictions).sum())
