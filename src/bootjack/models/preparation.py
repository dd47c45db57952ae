"""Turning a table into numbers for a model that takes nothing else."""

from copy import replace
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from pydantic import BaseModel
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from bootjack.models.coding import UNKNOWN, Coding, NumericTable
from bootjack.models.column_parameters import feeds_lightgbm, follow_columns
from bootjack.models.lightgbm import accepted_names
from bootjack.models.parts import input_tags, library_of, parts_of, steps_of, wrapped_by

MAX_CATEGORIES = 100


class Preparation(BaseModel, frozen=True):
    """What was learnt of the training rows. It is plain data, so it can be kept as JSON."""

    coding: Coding
    medians: list[float] | None = None
    means: list[float] | None = None
    scales: list[float] | None = None
    slots: list[list[int]] = []  # for each text column, from the code UNKNOWN up: its one-hot column, or -1
    framed: dict[int, int] | None = None  # for LightGBM, which knows a category by its type: how many each has

    @classmethod
    def learnt(cls, table: NumericTable, train: np.ndarray, impute: bool, scale: bool, estimator: Any) -> Preparation:
        """The parameters of `estimator` that name columns, or give them by position, are rewritten to follow them."""
        found = cls.model_construct(
            coding=table.coding,
            slots=[
                _slots(table.codes[train, at], len(labels)) for at, labels in enumerate(table.coding.texts.values())
            ],
        )
        # The rows are our own copy, and have been checked for infinities.
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            if impute:
                found = replace(found, medians=_medians(take_rows(table.numbers, train)).tolist())
            if scale and table.numbers.shape[1]:
                means, scales = _moments(found._rescaled(take_rows(table.numbers, train)))
                found = replace(found, means=means, scales=scales)
        follow_columns(estimator, replace(table.columns, sources=found.sources(table)))
        if feeds_lightgbm(estimator) and not sparse.issparse(table.numbers):
            counts = {
                int(at): int(np.nanmax(table.numbers[:, at], initial=0)) + 1
                for at in np.flatnonzero(table.columns.is_category)
            }
            return replace(found, framed=counts)
        return found

    def sources(self, table: NumericTable) -> np.ndarray:
        """For each prepared column, the position of the one that it came from."""
        return table.columns.sources.repeat([1] * table.numbers.shape[1] + [max(own) + 1 for own in self.slots])

    def of_rows(self, table: NumericTable, rows: np.ndarray) -> Any:
        return self._prepared(take_rows(table.numbers, rows), table.codes[rows])

    def of_new(self, X: Any) -> Any:
        numbers, codes = self.coding.coded(X)
        return self._prepared(numbers.copy() if self.medians or self.scales else numbers, codes)

    def _prepared(self, numbers: Any, codes: np.ndarray) -> Any:
        """It may write over `numbers`."""
        numbers = self._rescaled(numbers)
        if self.slots:
            ends = numbers.shape[1] + np.cumsum([0, *(max(own) + 1 for own in self.slots)])
            wide = np.zeros((len(numbers), ends[-1]), numbers.dtype)
            wide[:, : ends[0]] = numbers
            for start, slots, own in zip(ends, self.slots, codes.T, strict=False):
                rows = np.flatnonzero((slot := np.array(slots)[own - UNKNOWN]) >= 0)
                wide[rows, start + slot[rows]] = 1
            numbers = wide
        if self.framed is None:
            return numbers
        frame = pd.DataFrame(numbers, copy=False)
        for at, count in self.framed.items():
            frame[at] = pd.Categorical(frame[at], np.arange(count, dtype=float))
        return frame.set_axis(accepted_names(self.coding.names), axis=1)

    def _rescaled(self, numbers: Any) -> Any:
        if self.medians is None and self.scales is None:
            return numbers
        if sparse.issparse(numbers):
            numbers = numbers if numbers.dtype.kind == "f" else numbers.astype(float)
            cells, columns = numbers.data, numbers.indices
        else:
            cells, columns = numbers, slice(None)
        if self.medians is not None:
            np.copyto(cells, np.array(self.medians, cells.dtype)[columns], where=np.isnan(cells))
        if self.means is not None:
            cells -= np.array(self.means, cells.dtype)
        if self.scales is not None:
            cells /= np.array(self.scales, cells.dtype)[columns]
        return numbers


def _medians(numbers: Any) -> np.ndarray:
    """0 for a column that has no value."""
    if sparse.issparse(numbers):
        return SimpleImputer(strategy="median", keep_empty_features=True).fit(numbers).statistics_
    return np.array([np.median(known) if len(known := own[~np.isnan(own)]) else 0 for own in numbers.T])


def _moments(numbers: Any) -> tuple[list[float] | None, list[float]]:
    """StandardScaler's means and scales, which take it a third as long as a linear fit. It may spoil `numbers`."""
    if sparse.issparse(numbers):
        return None, StandardScaler(with_mean=False).fit(numbers).scale_.tolist()
    centred, rows = numbers.astype(float, copy=False), len(numbers)
    centred -= (means := np.einsum("ij->j", centred) / rows)
    scales = np.sqrt(np.einsum("ij,ij->j", centred, centred) / rows)
    is_rounding = scales <= rows * np.finfo(float).eps * np.abs(means)
    return means.tolist(), np.where(is_rounding, 1, scales).tolist()


def _slots(codes: np.ndarray, labels: int) -> list[int]:
    """Past the limit, the rarest share the last column, and those never seen join them."""
    counts = np.bincount(codes - UNKNOWN, minlength=labels - UNKNOWN)
    seen, slots = np.flatnonzero(counts), np.full(len(counts), -1)
    if len(seen) >= MAX_CATEGORIES:
        seen = np.sort(seen[np.argsort(counts[seen], kind="stable")[1 - MAX_CATEGORIES :]])
        slots[:] = len(seen)
    slots[seen] = np.arange(len(seen))
    return slots.tolist()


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
