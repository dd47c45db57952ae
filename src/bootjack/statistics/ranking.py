"""Scores and curves of how well a model orders rows. Each score is NaN unless both outcomes occur."""

import numpy as np

_BAND_CELLS = 10_000_000


def roc_auc(is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> float:
    hits, false_alarms, _ = _tallies(is_positive, scores, weights)
    if hits[-1] == 0 or false_alarms[-1] == 0:
        return np.nan
    return float(np.trapezoid(hits, false_alarms) / (hits[-1] * false_alarms[-1]))


def roc_curve(is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates. Both outcomes must occur."""
    hits, false_alarms, _ = _tallies(is_positive, scores, weights)
    return false_alarms / false_alarms[-1], hits / hits[-1]


def roc_band(
    is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray, units: np.ndarray, at: np.ndarray, level: float
) -> np.ndarray:
    """(2, points): where the true positive rate lies at each of these false positive rates, by redrawing the units."""
    place, generator, curves = np.unique_inverse(-scores)[1], np.random.default_rng(0), []
    sides, count = [weights * is_positive, weights * ~is_positive], int(units.max()) + 1
    for _ in range(min(400, max(100, _BAND_CELLS // len(scores)))):
        drawn = generator.standard_exponential(count)[units]  # the Bayesian bootstrap, which never loses a class
        hits, false_alarms = (np.bincount(place + 1, side * drawn).cumsum() for side in sides)
        curves.append(np.interp(at, false_alarms / false_alarms[-1], hits / hits[-1]))
    return np.quantile(curves, [(1 - level) / 2, (1 + level) / 2], axis=0)


def precision_recall_curve(
    is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Recall and precision at each distinct score. Both outcomes must occur."""
    hits, false_alarms, _ = _tallies(is_positive, scores, weights)
    return hits[1:] / hits[-1], _precisions(hits, false_alarms)[1]


def precision_by_row(is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """Average precision, and each row's influence on it: the row's weight times the slope in that weight."""
    hits, false_alarms, level = _tallies(is_positive, scores, weights)
    value, precision, called = _precisions(hits, false_alarms)
    if np.isnan(value):
        return value, np.zeros(len(scores))
    gains = np.diff(hits)
    # A row counts in the precision at its own score and at every lower one.
    raises, lowers = (np.flip(np.flip(gains * share / called).cumsum()) for share in (1 - precision, precision))
    slopes = np.where(is_positive, (precision - value + raises)[level], -lowers[level])
    return value, weights * slopes / hits[-1]


def _precisions(hits: np.ndarray, false_alarms: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Average precision, then the precision and the weight called positive at each distinct score."""
    called = (hits[1:] + false_alarms[1:]).clip(np.finfo(float).tiny)
    precision = hits[1:] / called
    if hits[-1] == 0 or false_alarms[-1] == 0:
        return np.nan, precision, called
    return float((np.diff(hits) * precision).sum() / hits[-1]), precision, called


def pairs_by_row(
    is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    """(2, rows): the weight of each row's pairs with the other class that are rightly ordered, and of them all.

    Pairs within one of the `groups` are left out: they are common in a small test set, and rare in new data.
    """
    pairs = _pairs_within(np.zeros(len(scores), dtype=int), is_positive, scores, weights)
    if groups is not None:
        # Ranking by group first lets one running total serve them all.
        blocks = np.unique(groups, return_inverse=True)[1]
        ranks = np.unique(scores, return_inverse=True)[1] - blocks * len(scores)
        within = _pairs_within(blocks, is_positive, ranks, weights)
        pairs = np.where(pairs[1] - within[1] > 1e-9 * pairs[1], pairs - within, 0)
    return pairs


def _pairs_within(blocks: np.ndarray, is_positive: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    hits, false_alarms, level = _tallies(is_positive, ranks, weights)
    positives, negatives = (np.bincount(blocks, weights * side) for side in (is_positive, ~is_positive))
    negatives_below = negatives.cumsum()[blocks] - (false_alarms[level] + false_alarms[level + 1]) / 2
    positives_above = (hits[level] + hits[level + 1]) / 2 - (positives.cumsum() - positives)[blocks]
    right = np.where(is_positive, negatives_below, positives_above)
    every = np.where(is_positive, negatives[blocks], positives[blocks])
    pairs = np.array([right, every])
    return weights * pairs


def _tallies(is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Positives and negatives at or above each distinct score, from an empty start down, and each row's place."""
    level = np.unique(-scores, return_inverse=True)[1]
    hits, false_alarms = (np.bincount(level, weights * side).cumsum() for side in (is_positive, ~is_positive))
    return np.append(0.0, hits), np.append(0.0, false_alarms), level
