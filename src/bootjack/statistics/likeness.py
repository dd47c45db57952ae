"""Model-free measures of how alike rows are."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc


class Likeness(NamedTuple):
    share: np.ndarray  # by column: the share of its variance that lies between groups, beyond chance
    chance: np.ndarray  # of so large a share if the groups were random
    smoothness: np.ndarray  # the correlation between the means of neighbouring groups


def within_groups(values: np.ndarray, groups: np.ndarray) -> Likeness:
    """The intraclass correlation of a one-way analysis of variance. `groups` run from 0, with none empty."""
    rows, sizes = len(groups), np.bincount(groups)
    centred = values - values.mean(axis=0)
    means = np.column_stack([np.bincount(groups, column) for column in centred.T]) / sizes[:, None]
    between = sizes @ means**2 / (len(sizes) - 1)
    within = ((centred - means[groups]) ** 2).sum(axis=0) / (rows - len(sizes)) + 1e-12
    size = (rows - sizes @ sizes / rows) / (len(sizes) - 1)
    means -= means.mean(axis=0)
    return Likeness(
        ((between - within) / (between + (size - 1) * within)).clip(0),
        fdtrc(len(sizes) - 1, rows - len(sizes), between / within),
        (means[1:] * means[:-1]).sum(axis=0) / ((means**2).sum(axis=0) + 1e-12),
    )


def neighbour_error(values: np.ndarray, outcome: np.ndarray, is_class: bool) -> np.ndarray:
    """By column: how far the outcomes of neighbours in its order differ, as a share of how far random rows' do.

    The rows must be in random order, which then breaks ties.
    """
    ordered = outcome[np.argsort(values, axis=0, kind="stable")]
    if not is_class:
        return (np.diff(ordered, axis=0) ** 2).mean(axis=0) / (2 * outcome.var())
    shares = np.unique(outcome, return_counts=True)[1] / len(outcome)
    changes = (ordered[1:] != ordered[:-1]).sum(axis=0) - (len(shares) - 1)  # that many cannot be avoided
    return changes / (len(outcome) * (1 - shares @ shares) - (len(shares) - 1))
