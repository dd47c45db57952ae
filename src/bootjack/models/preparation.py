"""Turning a table into numbers for a model that takes nothing else."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from pandas.api import types
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from bootjack.errors import InputError
from bootjack.models.column_parameters import Columns, feeds_lightgbm, follow_columns, native_categories
from bootjack.models.lightgbm import accepted_names
from bootjack.models.parts import input_tags, library_of, parts_of, steps_of, wrapped_by
from bootjack.tables.cells import refuse_nested

MAX_CATEGORIES = 100


@dataclass(frozen=True)
class NumericTable:
    """A table with its text replaced by codes. Making one learns nothing, so all resamples share it."""

    numbers: Any  # an array or CSR matrix
    codes: np.ndarray  # a column for each text column; missing is a category of its own
    has_gaps: bool
    columns: Columns  # whose sources are those of the numbers, then of the codes

    @classmethod
    def of(cls, X: Any, estimator: Any, by_type: bool) -> NumericTable:
        """The columns that `estimator` declares as categories stay whole, as codes among the numbers.

        With `by_type`, so do pandas' category columns, if it would take them as such.
        """
        if X.ndim > 2:
            raise InputError(f"This model needs a table of rows and columns, not shape {X.shape}.")
        if sparse.issparse(X):
            order = np.arange(X.shape[1])
            return cls(X, np.empty((X.shape[0], 0)), bool(np.isnan(X.data).any()), Columns([*order], order < 0, order))
        frame = pd.DataFrame(X, copy=False).infer_objects()
        is_typed = np.array([by_type and isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes])
        is_text = feeds_lightgbm(estimator) and np.array([_is_text(_as_number(own, False)) for _, own in frame.items()])
        given = Columns(list(frame.columns), is_typed, np.arange(frame.shape[1]), is_text)
        native = native_categories(estimator, given)
        columns = [_as_number(column, is_native) for (_, column), is_native in zip(frame.items(), native, strict=True)]
        is_text = np.array([*map(_is_text, columns)])
        text = [pd.factorize(column.astype("str"), sort=True)[0] for column in compress(columns, is_text)]
        numeric = list(compress(columns, ~is_text))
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
        order = np.argsort(is_text, kind="stable")
        return cls(numbers, codes, bool(np.isnan(numbers).any()), Columns(given.names, native, order))

    def prepared(
        self, train: np.ndarray, test: np.ndarray, impute: bool, scale: bool, estimator: Any
    ) -> tuple[Any, Any]:
        """Features of the train and test rows, with whatever is learnt taken from the train rows alone.

        The parameters of `estimator` that name columns, or give them by position, are rewritten to follow them.
        """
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
        widths = [1] * self.numbers.shape[1]
        if self.codes.shape[1]:
            encoder = OneHotEncoder(
                handle_unknown="infrequent_if_exist", max_categories=MAX_CATEGORIES, sparse_output=False, dtype=np.uint8
            ).set_output(transform="default")
            seen = np.hstack([seen, encoder.fit_transform(self.codes[train])])
            unseen = np.hstack([unseen, encoder.transform(self.codes[test])])
            widths += [min(len(categories), MAX_CATEGORIES) for categories in encoder.categories_]
        follow_columns(estimator, replace(self.columns, sources=self.columns.sources.repeat(widths)))
        if feeds_lightgbm(estimator) and not sparse.issparse(seen):
            return self._framed(seen), self._framed(unseen)
        return seen, unseen

    def _framed(self, numbers: np.ndarray) -> pd.DataFrame:
        """LightGBM knows a category by its type."""
        frame = pd.DataFrame(numbers, copy=False)
        for at in np.flatnonzero(self.columns.is_category):
            frame[at] = pd.Categorical(frame[at], np.arange(np.nanmax(self.numbers[:, at], initial=0) + 1))
        return frame.set_axis(accepted_names(self.columns.names), axis=1)


def takes_gaps(estimator: Any) -> bool:
    """A Pipeline's or a wrapper's own tags do not say, so those of its parts are asked."""
    for step in steps_of(estimator):
        if isinstance(step, SimpleImputer | KNNImputer) or hasattr(step, "initial_strategy"):
            return True
        if not (all(map(takes_gaps, inner)) if (inner := wrapped_by(step)) else input_tags(step).allow_nan):
            return False
    return True


def prepares_itself(estimator: Any) -> bool:
    """Whether some step picks or encodes columns, and so would make something else of a prepared table."""
    return input_tags(estimator).pairwise or any(
        isinstance(part, ColumnTransformer | FunctionTransformer)
        or (
            hasattr(part, "transform")
            and not hasattr(part, "predict")
            and not isinstance(part, SimpleImputer)
            and (library_of(part) != "sklearn" or input_tags(part).categorical or not input_tags(part).two_d_array)
        )
        for part in parts_of(estimator)
        if not isinstance(part, Pipeline)
    )


def take_rows(X: Any, rows: np.ndarray) -> Any:
    if isinstance(X, pd.DataFrame | pd.Series) or (isinstance(X, np.ndarray) and X.flags.c_contiguous):
        return X.take(rows, axis=0)  # twice as quick as indexing
    return X[rows]


def _is_text(column: pd.Series) -> bool:
    return not types.is_numeric_dtype(column)


def _as_number(column: pd.Series, as_codes: bool) -> pd.Series:
    """Dates and durations as days, and decimals as floats; other columns as they are."""
    refuse_nested(column)
    if as_codes and not types.is_numeric_dtype(column):
        return column.astype("category").cat.codes.where(column.notna()).rename(column.name)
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
