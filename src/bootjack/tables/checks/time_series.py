"""Noticing that a table is a time series. Shuffled, its rows would be predicted from their neighbours."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.errors import InputError
from bootjack.options import option
from bootjack.statistics.serial import detrended, is_serially_correlated
from bootjack.studies.study import OBJECTS
from bootjack.tables.checks.sample import as_matrix, is_tabular
from bootjack.tables.dataset import Dataset

_FEWEST_ROWS, _MOST_ROWS, _MOST_FEATURES, _MOST_CLASSES, _MANY_DATES = 80, 100_000, 30, 3, 80
# What neighbours must share: of the target's variance about its trend, and of all its variance.
_OF_DETRENDED, _OF_ALL = 0.06, 0.002


def check_time(study: Any, dataset: Dataset, table: pd.DataFrame) -> None:
    """Refuses a time series, unless the study has said whether time matters."""
    if study.time is not None or study.no_time:
        return
    columns = [(option("time", name), cells) for name, cells in _candidates(study, table)]
    for level in range(levels := table.index.nlevels * (study.data == OBJECTS)):
        index = "times=X.index" + f".get_level_values({level})" * (levels > 1)
        columns.append((index, table.index.get_level_values(level).to_series()))
    for choice, column in columns:
        if is_time_series(column, dataset):
            raise InputError(
                "Rows that are close in date have similar targets, so taking them as independent could flatter the "
                f"model; pass {choice}, or {option('no_time')} if time does not matter."
            )


def ordering_column(study: Any, dataset: Dataset, table: pd.DataFrame) -> str | None:
    """The one by whose dates the table is a time series, unless the study has said how its rows hang together."""
    if study.time or study.no_time or study.group:
        return None
    return next((str(n) for n, cells in _candidates(study, table) if is_time_series(cells, dataset)), None)


def _candidates(study: Any, table: pd.DataFrame) -> Iterator[tuple[Any, pd.Series]]:
    for at, (name, dtype) in enumerate(table.dtypes.items()):
        if dtype.kind in "MO" and name not in (study.target, study.group):
            yield name, table.iloc[:, at]


def is_time_series(column: pd.Series, dataset: Dataset) -> bool:
    """Whether the column holds dates, in whose order the targets share more than a trend and the calendar explain."""
    if (dates := dates_in(column)) is None or len(rows := _in_order(dates, dataset.groups)) < _FEWEST_ROWS:
        return False
    moments, blocks = pd.DatetimeIndex(dates[rows]), int(np.clip(len(rows) // 40, 2, 10))
    outcomes, calendar = _outcomes(dataset, rows), _calendar(moments)
    # A target that is all trend over much of the time has nothing else to share.
    unexplained = np.quantile(detrended(outcomes, blocks).var(axis=1), 0.25, axis=0)
    varies = (np.ptp(outcomes, axis=0) > 0) & (unexplained > _OF_ALL * outcomes.var(axis=0))
    if not (outcomes := outcomes[:, varies]).size:
        return False
    features = np.column_stack([calendar, _features(dataset, rows)])
    flat = [detrended(part, blocks).reshape(-1, part.shape[1]) for part in (outcomes, calendar, features)]
    # What the features explain can hide what the errors share. Among a few dates, only the errors tell: rows that were
    # gathered on one day are often alike in every way.
    for explaining in flat[1 + (moments.nunique() < _MANY_DATES) :]:
        effects = np.linalg.lstsq(explaining, flat[0], rcond=1e-8)[0]
        rest, about_trend = (
            outcomes - features[:, : len(effects)] @ effects,
            (flat[0] - explaining @ effects).var(axis=0),
        )
        least = np.maximum(_OF_DETRENDED * about_trend, _OF_ALL * outcomes.var(axis=0))
        if any(map(is_serially_correlated, rest.T, least, strict=True)):
            return True
    return False


def dates_in(column: pd.Series) -> np.ndarray | None:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind != "M":
        first = column.iloc[:100].dropna() if column.dtype.kind == "O" else column.iloc[:0]
        is_spelt = len(first) and first.astype("str").str.match(r"\d{4}-\d\d-\d\d").all()
        if not is_spelt or types.is_list_like(first.iloc[0]):
            return None
        column = column.astype(object)
    return pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True).dt.tz_localize(None).to_numpy()


def _in_order(dates: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Rows of one date come at random, since the file may be sorted by the target."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnat(dates)))
    rows = rows[np.argsort(dates[rows], kind="stable")][-_MOST_ROWS:]
    if groups is not None and len(rows) > 1:
        # Where neighbours are mostly of one group, what they share is the group's, and that is held out whole.
        own = groups[rows]
        if (own[1:] == own[:-1]).mean() > 0.1 + ((np.bincount(own) / len(own)) ** 2).sum():
            return rows[np.sort(np.unique(own, return_index=True)[1])]
    return rows


def _outcomes(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    truth = dataset.target.truth[rows]
    if not len(dataset.target.classes):
        return np.clip(truth, *np.quantile(truth, [0.01, 0.99]))[:, None].astype(float)
    return 1.0 * (truth[:, None] == np.argsort(-np.bincount(truth))[:_MOST_CLASSES])


def _calendar(moments: pd.DatetimeIndex) -> np.ndarray:
    parts = map(np.asarray, (moments.month, moments.day_of_week, moments.hour))
    return np.hstack([1.0 * (part[:, None] == np.unique(part)) for part in parts])


def _features(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    if not is_tabular(dataset.X):
        return np.zeros((len(rows), 0))
    X = pd.DataFrame(dataset.X, copy=False)
    X = X.iloc[:, [dtype.kind != "M" for dtype in X.dtypes]].iloc[:, : min(_MOST_FEATURES, len(rows) // 8)]
    cells = np.ma.masked_invalid(as_matrix(X, rows))
    return ((cells - cells.mean(axis=0)) / cells.std(axis=0)).filled(0).clip(-4, 4)
