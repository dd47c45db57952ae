"""A table's cells as numbers, with a code for each label. This learns nothing, so all resamples share it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from pydantic import BaseModel
from scipy import sparse

from bootjack.errors import InputError
from bootjack.models.column_parameters import Columns, feeds_lightgbm, native_categories
from bootjack.tables.cells import refuse_nested

MISSING, UNKNOWN = -1, -2


class Coding(BaseModel, frozen=True):
    """All that new rows need in order to be coded alike. Columns go by their position."""

    names: list[Any]
    texts: dict[int, list[str]] = {}  # the labels of those that are to be one-hot encoded
    natives: dict[int, list[str]] = {}  # and of those that the model takes as categories
    is_single: bool = False

    def coded(self, X: Any) -> tuple[Any, np.ndarray]:
        """The numbers, and the codes of the text."""
        if sparse.issparse(X):
            return X.tocsr(), np.empty((X.shape[0], 0), dtype=np.int32)
        frame = pd.DataFrame(X, copy=False)
        if frame.shape[1] != len(self.names):
            raise InputError(f"The model was fitted on {len(self.names)} columns, not {frame.shape[1]}.")
        kind = np.dtype(np.float32 if self.is_single else float)
        codes = np.empty((len(frame), len(self.texts)), dtype=np.int32)
        for place, (at, labels) in enumerate(self.texts.items()):
            codes[:, place] = _codes(frame.iloc[:, at].astype("str"), labels, str)
        numeric = [at for at in range(frame.shape[1]) if at not in self.texts]
        if not (self.texts or self.natives) and set(frame.dtypes) == {kind}:
            numbers = np.ascontiguousarray(frame.to_numpy())  # no copy, if it came as an array
        else:
            numbers = np.empty((len(frame), len(numeric)), kind)
            for place, at in enumerate(numeric):
                numbers[:, place] = self._numbers(frame.iloc[:, at].infer_objects(), at)
        if (infinite := np.isinf(numbers).any(axis=0)).any():
            name = self.names[numeric[int(infinite.argmax())]]
            raise InputError(f"Column {name!r} holds an infinite value; mend it, or leave the cell empty.")
        return numbers, codes

    def _numbers(self, column: pd.Series, at: int) -> np.ndarray:
        if at in self.natives:
            codes = _codes(column, self.natives[at], _native_label)
            return np.where(codes < 0, np.nan, codes)
        return _as_number(column).to_numpy(dtype=float, na_value=np.nan)


@dataclass(frozen=True)
class NumericTable:
    numbers: Any  # an array or CSR matrix
    codes: np.ndarray  # a column for each text column; missing is a category of its own
    has_gaps: bool
    columns: Columns  # whose sources are those of the numbers, then of the codes
    coding: Coding
    given: Columns  # as they came

    @classmethod
    def of(cls, X: Any, estimator: Any, by_type: bool) -> NumericTable:
        """The columns that `estimator` declares as categories stay whole, as codes among the numbers.

        With `by_type`, so do pandas' category columns, if it would take them as such.
        """
        if X.ndim > 2:
            raise InputError(f"This model needs a table of rows and columns, not shape {X.shape}.")
        if sparse.issparse(X):
            order = np.arange(X.shape[1])
            coding, columns = Coding(names=order.tolist()), Columns([*order], order < 0, order)
            return cls(*coding.coded(X), bool(np.isnan(X.data).any()), columns, coding, columns)
        frame = pd.DataFrame(X, copy=False).infer_objects()
        is_typed = np.array([by_type and isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes])
        is_text = np.array([dtype.kind not in "biuf" for dtype in frame.dtypes])
        for at in np.flatnonzero(is_text):
            is_text[at] = not types.is_numeric_dtype(_as_number(frame.iloc[:, at]))
        given = Columns(list(frame.columns), is_typed, np.arange(frame.shape[1]), is_text & feeds_lightgbm(estimator))
        native = native_categories(estimator, given)
        texts, natives = (
            {int(at): frame.iloc[:, at] for at in np.flatnonzero(is_text & own)} for own in (~native, native)
        )
        coding = Coding(
            names=given.names,
            texts={at: sorted(own.astype("str").dropna().unique()) for at, own in texts.items()},
            natives={at: [*map(_native_label, own.astype("category").cat.categories)] for at, own in natives.items()},
            is_single=set(frame.dtypes.map(str)) == {"float32"},
        )
        numbers, codes = coding.coded(frame)
        columns = Columns(given.names, native, np.argsort(is_text & ~native, kind="stable"))
        return cls(numbers, codes, bool(np.isnan(numbers).any()), columns, coding, given)

    def suits(self, estimator: Any) -> bool:
        """Whether another estimator would have had the same table."""
        return sparse.issparse(self.numbers) or np.array_equal(
            native_categories(estimator, self.given), self.columns.is_category
        )


def _native_label(label: Any) -> str:
    """A whole number is the same label, whether or not gaps have made its column one of floats."""
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def _codes(column: pd.Series, labels: list[str], spell: Any) -> np.ndarray:
    places, distinct = pd.factorize(column)
    known = {label: code for code, label in enumerate(labels)}
    return np.array([*(known.get(spell(label), UNKNOWN) for label in distinct.tolist()), MISSING])[places]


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
