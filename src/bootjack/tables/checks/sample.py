"""A table's columns as plain numbers, for the checks that use no model."""

from typing import Any

import numpy as np
import pandas as pd


def is_tabular(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or (isinstance(X, np.ndarray) and X.ndim == 2)


def as_codes(column: pd.Series) -> np.ndarray:
    """Equal where the cells are equal; -1 where they are missing."""
    try:
        return pd.factorize(column)[0]
    except TypeError, NotImplementedError:  # lists and records
        return pd.factorize(column.map(repr))[0]


def as_matrix(X: Any, rows: np.ndarray) -> np.ndarray:
    """Numbers as they are, and other cells as codes. Missing cells are NaN."""
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return X[rows].astype(float)
    frame = pd.DataFrame(X, copy=False).iloc[rows].infer_objects()
    is_number = np.array([isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes])
    matrix = np.empty(frame.shape)
    matrix[:, is_number] = frame.iloc[:, is_number].to_numpy(dtype=float)
    for at in np.flatnonzero(~is_number):
        column = frame.iloc[:, at]
        codes = pd.factorize(column, sort=True)[0] if column.dtype.kind in "iufmM" else as_codes(column)
        matrix[:, at] = np.where(codes < 0, np.nan, codes)
    return matrix


def some_rows(rows: int, most: int) -> np.ndarray:
    """In random order, and always the same."""
    return np.random.default_rng(0).choice(rows, min(rows, most), replace=False)
