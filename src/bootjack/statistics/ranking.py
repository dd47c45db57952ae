"""Scores of how well a model orders rows. Each is NaN unless both outcomes occur."""

import numpy as np


def roc_auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    hits, false_alarms = _counts_above_each_threshold(is_positive, scores)
    if hits[-1] == 0 or false_alarms[-1] == 0:
        return np.nan
    return float(np.trapezoid(hits, false_alarms) / (hits[-1] * false_alarms[-1]))


def average_precision(is_positive: np.ndarray, scores: np.ndarray) -> float:
    hits, false_alarms = _counts_above_each_threshold(is_positive, scores)
    if hits[-1] == 0 or false_alarms[-1] == 0:
        return np.nan
    precision = hits[1:] / (hits[1:] + false_alarms[1:])
    return float((np.diff(hits) * precision).sum() / hits[-1])


def _counts_above_each_threshold(is_positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positives and negatives at or above each distinct score, from an empty start downwards."""
    order = np.argsort(-scores)
    ordered = scores[order]
    ends = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(scores) - 1)
    hits = np.cumsum(is_positive[order])[ends]
    return np.append(0.0, hits), np.append(0.0, ends + 1 - hits)
