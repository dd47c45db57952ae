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
