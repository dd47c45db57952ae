"""Features that a model of plain numbers cannot use. A Pipeline may well do."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from bootjack.errors import InputError
from bootjack.options import option

_LARGEST = float(np.finfo(np.float32).max)


def refuse_huge_numbers(X: Any) -> None:
    """Trees hold numbers as float32, and other models and our statistics square them."""
    if sparse.issparse(X):
        X = pd.DataFrame({"of X": X.data}, copy=False)
    if X.ndim > 2:
        return
    frame = pd.DataFrame(X, copy=False)
    at = np.flatnonzero([dtype.kind == "f" for dtype in frame.dtypes])
    for some in np.array_split(at, 1 + len(at) * len(frame) // 500_000):  # so that each copy is small
        sizes = np.abs(frame.iloc[:, some].to_numpy(dtype=float))
        if (is_huge := (sizes > _LARGEST) & (sizes < np.inf)).any():
            row, column = np.argwhere(is_huge)[0]
            raise InputError(
                f"Column {frame.columns[some[column]]!r} holds {frame.iat[row, some[column]]:g}, and the limit is "
                f"{_LARGEST:.1e}; leave the cell empty if it stands for a missing value, or rescale the column."
            )


def refuse_only_free_text(X: Any) -> None:
    """As categories, texts that are nearly all different tell a model nothing."""
    if sparse.issparse(X) or X.ndim > 2:
        return
    frame = pd.DataFrame(X, copy=False)
    if frame.shape[1] and all(is_free_text(column) for _, column in frame.items()):
        name = max(frame.items(), key=lambda item: item[1].astype("str").str.len().mean())[0]
        raise InputError(
            f"There is no feature but free text ({name!r}), which this model cannot read; bring a text Pipeline, such "
            f"as a TfidfVectorizer and a linear model, with {option('model', 'package.module:name')}."
        )


def is_free_text(column: pd.Series) -> bool:
    values = column.dropna()
    return len(values) >= 20 and types.is_string_dtype(values) and values.nunique() > 0.7 * len(values)
