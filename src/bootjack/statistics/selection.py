"""How much the best of several scores flatters: the bootstrap bias correction of Tsamardinos et al. (2018).

The rows are redrawn in their linear form, so that it takes one product of matrices for any metric.
"""

import numpy as np

_DRAWS = 500
# Rows also shape the fits that score the others, so scores move a little more than their rows alone would make them.
_INFLATION = 1.2


def merit_of_choosing(merits: np.ndarray, deviations: np.ndarray) -> float:
    """The mean merit, on the rows left out of a draw, of the candidate that has the most on the rows drawn.

    `deviations` is (candidates, chunks): what each independent chunk of rows adds to each merit.
    """
    half = np.random.default_rng(0).standard_normal((_DRAWS, deviations.shape[1])) @ np.nan_to_num(deviations).T
    # A merit that rises on the rows drawn falls as far on the others.
    luck = np.concatenate([half, -half]) * _INFLATION**0.5
    chosen = np.argmax(np.where(np.isnan(merits), -np.inf, merits) + luck, axis=1)
    return float((merits - luck)[np.arange(len(chosen)), chosen].mean())
