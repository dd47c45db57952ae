"""Group labels as the numbers that the schemes draw."""

from typing import Any

import numpy as np
import pandas as pd

from bootjack.errors import InputError, counted


def number_groups(labels: Any, rows: int) -> np.ndarray:
    """Each row's group, numbered by first appearance so that renaming the groups changes no resample."""
    if np.shape(labels) != (rows,):
        raise InputError(f"groups must have one label for each of the {rows:,} rows, not shape {np.shape(labels)}.")
    numbers, distinct = pd.factorize(pd.Series(labels))
    if missing := int((numbers < 0).sum()):
        raise InputError(f"The group is missing in {counted(missing, 'row')}; give every row a group.")
    if len(distinct) < 2:
        raise InputError("All rows are in one group, so none can be held out.")
    return numbers


def stretches(times: np.ndarray, count: int, among: np.ndarray | None = None) -> np.ndarray:
    """For each row, one of `count` runs of consecutive times. Those of the rows `among` are shared out evenly."""
    distinct = np.unique(times if among is None else times[among])
    return np.searchsorted([own[0] for own in np.array_split(distinct, count)[1:]], times, side="right")
