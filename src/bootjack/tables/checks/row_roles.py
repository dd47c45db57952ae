"""Columns that say something of each row other than its features: its weight and its time."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.errors import InputError, counted


def checked_weights(weights: Any, rows: int) -> np.ndarray:
    column = _column(weights, rows, "weight")
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float)
    if (bad := ~(np.isfinite(values) & (values >= 0))).any():
        raise InputError(f"A weight must be a number of at least 0, not {column[bad].tolist()[0]!r}.")
    if not values.any():
        raise InputError("Every weight is 0.")
    return values


def time_order(times: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place in time, and the time at each place. Rows that share one share a side of every split."""
    column = _column(times, rows, "time")
    if not types.is_numeric_dtype(column):
        moments = pd.to_datetime(column.astype(object), format="ISO8601", errors="coerce", utc=True)
        if moments.hasnans:
            example = column[moments.isna()].iloc[0]
            raise InputError(f"Times must be numbers, or dates with the year first (2024-03-31), not {example!r}.")
        column = moments.dt.tz_localize(None)
    places, distinct = pd.factorize(column, sort=True)
    return places, distinct.to_numpy()


def _column(values: Any, rows: int, role: str) -> pd.Series:
    if np.shape(values) != (rows,):
        raise InputError(f"There must be one {role} for each of the {rows:,} rows, not shape {np.shape(values)}.")
    column = pd.Series(values)
    if missing := int(column.isna().sum()):
        raise InputError(f"The {role} is missing in {counted(missing, 'row')}; give every row one.")
    return column
