"""Turning a table into numbers for a model that takes nothing else."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from pandas.api import types
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from bootjack.errors import InputError
from bootjack.tables.cells import refuse_nested

MAX_CATEGORIES = 100


@dataclass(frozen=True)
class NumericTable:
    """A table with its text replaced by codes. Making one learns nothing, so all resamples share it."""

    numbers: Any  # an array or CSR matrix
    codes: np.ndarray  # a column for each text column; missing is a category of its own
    has_gaps: bool

    @classmethod
    def of(cls, X: Any) -> NumericTable:
        if sparse.issparse(X):
            return cls(X, np.empty((X.shape[0], 0)), bool(np.isnan(X.data).any()))
        if X.ndim > 2:
            raise InputError(f"This model needs a table of rows and columns, not shape {X.shape}.")
        frame = pd.DataFrame(X, copy=False).infer_objects()
        columns = [_as_number(column) for _, column in frame.items()]
        text = [pd.factorize(c.astype("str"), sort=True)[0] for c in columns if not types.is_numeric_dtype(c)]
        numeric = [column for column in columns if types.is_numeric_dtype(column)]
        if set(frame.dtypes.map(str)) in ({"float32"}, {"float64"}):
            numbers = np.ascontiguousarray(frame.to_numpy())  # no copy, if it came as an array
        else:
            numbers = np.empty((len(frame), len(numeric)))
            for position, column in enumerate(numeric):
                numbers[:, position] = column.to_numpy(dtype=numbers.dtype, na_value=np.nan)
        if (infinite := np.isinf(numbers).any(axis=0)).any():
            name = numeric[int(infinite.argmax())].name
            raise InputError(f"Column {name!r} holds an infinite value; mend it, or leave the cell empty.")
        codes = np.column_stack(text) if text else np.empty((len(frame), 0))
        return cls(numbers, codes, bool(np.isnan(numbers).any()))

    def prepared(self, train: np.ndarray, test: np.ndarray, impute: bool, scale: bool) -> tuple[Any, Any]:
        """Features of the train and test rows, with whatever is learnt taken from the train rows alone."""
        seen, unseen = take_rows(self.numbers, train), take_rows(self.numbers, test)
        steps: list[Any] = []
        if impute and self.has_gaps:
            steps.append(SimpleImputer(strategy="median", keep_empty_features=True, copy=False))
        if scale and self.numbers.shape[1]:
            steps.append(StandardScaler(with_mean=not sparse.issparse(self.numbers), copy=False))
        # The rows are our own copy, and have been checked for infinities.
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True, transform_output="default"):
            for step in steps:
                seen, unseen = step.fit_transform(seen), step.transform(unseen)
        if self.codes.shape[1]:
            encoder = OneHotEncoder(
                handle_unknown="infrequent_if_exist", max_categories=MAX_CATEGORIES, sparse_output=False, dtype=np.uint8
            ).set_output(transform="default")
            seen = np.hstack([seen, encoder.fit_transform(self.codes[train])])
            unseen = np.hstack([unseen, encoder.transform(self.codes[test])])
        return seen, unseen


def take_rows(X: Any, rows: np.ndarray) -> Any:
    # `take` is twice as quick as indexing.
    return (
        X.take(rows, axis=0)
        if isinstance(X, pd.DataFrame | pd.Series) or (isinstance(X, np.ndarray) and X.flags.c_contiguous)
        else X[rows]
    )


def _as_number(column: pd.Series) -> pd.Series:
    """Dates and durations as days, and decimals as floats; other columns as they are."""
    refuse_nested(column)
    content = types.infer_dtype(column) if column.dtype == object or isinstance(column.dtype, pd.ArrowDtype) else None
    if content == "decimal":
        return column.astype(float)
    if content in {"integer", "floating", "mixed-integer-float", "boolean"}:
        return column.astype("Float64")
    if content == "date" or types.is_datetime64_any_dtype(column):
        # In seconds, as nanoseconds cannot hold the 9999-12-31 of warehouses.
        moments = pd.to_datetime(column.astype(object) if content else column, utc=True).dt.tz_localize(None)
        days = (moments.to_numpy(dtype="datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        return pd.Series(days, column.index, name=column.name)
    return column / pd.Timedelta(days=1) if types.is_timedelta64_dtype(column) else column
