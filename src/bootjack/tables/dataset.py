"""The data as a model and the resampling see them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bootjack.digest import Digest
from bootjack.errors import InputError
from bootjack.limits import check_size
from bootjack.targets.target import Target

MIN_ROWS = 4


@dataclass(frozen=True)
class Dataset:
    X: Any  # a DataFrame, array or CSR matrix
    target: Target
    groups: np.ndarray | None  # each row's group number
    times: np.ndarray | None = None  # each row's place in time
    moments: np.ndarray | None = None  # the date or number at each place
    labels: Mapping[str, pd.Series] = frozendict()  # each row's group and fold, as they were given

    @property
    def rows(self) -> int:
        return len(self.target.truth)

    @property
    def units(self) -> int:
        """How many things are drawn: groups if there are any, or else rows."""
        return self.rows if self.groups is None else int(self.groups.max()) + 1

    @property
    def dates(self) -> np.ndarray | None:
        """Each row's time as it was given, which may be a number."""
        return None if self.moments is None else self.moments[self.times]

    @property
    def bytes(self) -> int:
        """About how much memory the features take as numbers."""
        return 12 * self.X.nnz if sparse.issparse(self.X) else 8 * int(np.prod(self.X.shape))

    @property
    def features(self) -> list[str]:
        if isinstance(self.X, pd.DataFrame):
            return [str(name) for name in self.X.columns]
        return [f"x{number}" for number in range(self.X.shape[1] if self.X.ndim > 1 else 1)]

    @property
    def is_table(self) -> bool:
        """Whether X can be had back from `as_table` by naming its features."""
        return isinstance(self.X, pd.DataFrame) and list(self.X.columns) == list(dict.fromkeys(self.features))

    def as_table(self, target: str, roles: Mapping[str, str]) -> pd.DataFrame:
        if sparse.issparse(self.X):
            starts = self.X.indptr[1:-1]
            table = pd.DataFrame({"columns": np.split(self.X.indices, starts), "values": np.split(self.X.data, starts)})
        elif isinstance(self.X, pd.DataFrame) and len(set(self.features)) == len(self.features):
            table = self.X.rename(columns=str)
        else:
            table = pd.DataFrame(np.asarray(self.X).reshape(self.rows, -1), copy=False).add_prefix("x")
        table[target] = self.target.values
        for role, name in roles.items():
            table[name] = (
                self.labels[role].array
                if role in self.labels
                else {"weight": self.target.weights, "time": self.dates}[role]
            )
        return table


def as_features(X: Any) -> Any:
    """X in a form whose rows can be taken by position."""
    if sparse.issparse(X):
        X = X.tocsr()
    elif not isinstance(X, pd.DataFrame | pd.Series | np.ndarray):
        if hasattr(X, "to_pandas"):
            X = X.to_pandas()
        else:
            # As objects, long documents are not padded, and numbers beside text stay numbers.
            cells = np.asarray(X, dtype=object)
            X = cells if any(isinstance(cell, str) for cell in cells.flat) else np.asarray(X)
    if X.ndim == 0 or 0 in X.shape[1:]:
        raise InputError("X must have a row for each observation, and at least one feature.")
    check_size(X.shape[0], 1 if sparse.issparse(X) or X.ndim == 1 else X.shape[1])
    if X.shape[0] < MIN_ROWS:
        raise InputError(f"Resampling needs at least {MIN_ROWS} rows, and there are only {X.shape[0]}.")
    return X


def fingerprint(*tables: Any) -> str:
    """A name for the content of tables and arrays: cells, types, column names and order."""
    total = Digest()
    for table in tables:
        total.add(type(table).__name__)
        if sparse.issparse(table):
            for part in (table.shape, table.indptr, table.indices, table.data):
                total.add(part)
        elif isinstance(table, pd.DataFrame | pd.Series):
            frame = pd.DataFrame(table)
            _add_column(total, frame.index)
            for _, column in frame.items():
                _add_column(total, column)
        else:
            total.add(table)
    return total.hex()


def _add_column(total: Digest, column: pd.Series | pd.Index) -> None:
    total.add((column.name, str(column.dtype)))
    if isinstance(column.dtype, pd.CategoricalDtype):
        total.add((column.dtype.categories.tolist(), column.dtype.ordered))
    total.add(column.to_numpy() if isinstance(column.dtype, np.dtype) else column.tolist())
