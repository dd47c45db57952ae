"""How much the best of several scores flatters: the bootstrap bias correction of Tsamardinos et al. (2018).

The rows are redrawn in their linear form, so that it takes one product of matrices for any metric.
"""

import numpy as np

_DRAWS = 500
# Rows also shape the fits that score the others, so scores move a little more than their rows alone would make them.
_INFLATION = 1.2


def redrawn(deviations: np.ndarray) -> np.ndarray:
    """(draws, candidates): how far each score moves on the rows drawn. On the rows left out it moves as far back.

    `deviations` is (candidates, chunks): what each independent chunk of rows adds. The draws are alike for any such.
    """
    half = np.random.default_rng(0).standard_normal((_DRAWS, deviations.shape[1])) @ np.nan_to_num(deviations).T
    return np.concatenate([half, -half]) * _INFLATION**0.5


def winners(merits: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """The best candidate in each draw."""
    return np.argmax(np.where(np.isnan(merits), -np.inf, merits) + redrawn(deviations), axis=1)


def score_of_choosing(chosen: np.ndarray, scores: np.ndarray, deviations: np.ndarray) -> float:
    """The mean score, on the rows left out, of the candidate that each draw chose."""
    left_out = (scores - redrawn(deviations))[np.arange(len(chosen)), chosen]
    return float(left_out[known].mean()) if (known := np.isfinite(left_out)).any() else np.nan
