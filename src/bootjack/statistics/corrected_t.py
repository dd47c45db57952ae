"""The corrected resampled t interval (Nadeau and Bengio 2003).

It is an interval for the performance, on new data, of the model fitted on all the rows. Random splits
share rows, so their scores are correlated; the test/train term widens the interval to allow for that.
"""

import numpy as np
from scipy.special import stdtrit


def corrected_t(scores: np.ndarray, test_to_train: float, level: float) -> tuple[float, float]:
    splits = len(scores)
    standard_error = scores.std(ddof=1) * np.sqrt(1 / splits + test_to_train)
    half_width = stdtrit(splits - 1, (1 + level) / 2) * standard_error
    return float(scores.mean() - half_width), float(scores.mean() + half_width)


def weighted_by_size(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Stand-in scores whose mean weighs each split by its rows, and whose spread is that of such a mean.

    With groups of unequal size, a plain mean would count the rows of small groups for more.
    """
    mean = np.average(scores, weights=sizes)
    return mean + sizes / sizes.mean() * (scores - mean)
