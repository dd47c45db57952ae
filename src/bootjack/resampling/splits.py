"""The user's own splits, from whatever scikit-learn takes as `cv`, or from a column of folds."""

import copy
import warnings
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn.model_selection import check_cv

from bootjack.errors import InputError, counted, one_line
from bootjack.limits import MAX_RESAMPLES
from bootjack.resampling.resample import Split


def splits_of(cv: Any, X: Any, y: np.ndarray, groups: Any, by_class: bool, seed: int) -> tuple[list[Split], str]:
    """With what to call their source. `groups` are the labels as they were given."""
    try:
        if isinstance(cv, pd.Series):
            if len(cv) != len(y):
                raise InputError(f"There must be one fold for each of the {len(y):,} rows, not {len(cv):,}.")
            return _checked(_of_column(cv), len(y)), "a column of folds"
        if not (isinstance(cv, Integral) or hasattr(cv, "split")):
            return _checked(cv, len(y)), "a list"
        splitter = copy.deepcopy(check_cv(cv, y, classifier=by_class) if isinstance(cv, Integral) else cv)
        if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
            splitter.random_state = seed
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter")  # a note says so, if it matters
            _check_count(splitter.get_n_splits(X, y, groups) if hasattr(splitter, "get_n_splits") else 0)
            return _checked(splitter.split(X, y, groups), len(y)), type(splitter).__name__
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"cv cannot split this table ({one_line(error, 300)}).") from error


def _of_column(folds: pd.Series) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """As with PredefinedSplit, a row marked -1 is only trained on."""
    if missing := int(folds.isna().sum()):
        raise InputError(f"The fold is missing in {counted(missing, 'row')}; write -1 for a row that is never tested.")
    numbers, labels = pd.factorize(folds, sort=True)
    return ((numbers != k, numbers == k) for k, label in enumerate(labels) if label not in (-1, "-1"))


def _checked(pairs: Iterable[Any], rows: int) -> list[Split]:
    splits, positions = list[Split](), np.arange(rows)
    for k, pair in enumerate(pairs):
        _check_count(k + 1)
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError("cv must be a number, a splitter, a column's name, or a list of (train, test) positions.")
        if not all(map(len, sides := [positions[np.asarray(side)] if len(side) else side for side in pair])):
            raise InputError(f"Split {k} has no rows to {'test' if len(sides[0]) else 'train'} on.")
        train, test = sides
        if (times_tested := np.bincount(test, minlength=rows)).max() > 1:
            raise InputError(f"Split {k} tests a row more than once.")
        if shared := int(times_tested[train].sum()):
            raise InputError(
                f"Split {k} trains on {counted(shared, 'row')} that it tests, which would flatter the model."
            )
        splits.append(Split.of(train, test, rows))
    if not splits:
        raise InputError("cv gave no splits. A generator can be gone through only once, so make a list of it.")
    return splits


def _check_count(splits: int) -> None:
    if splits > MAX_RESAMPLES:
        raise InputError(f"cv has over {MAX_RESAMPLES:,} splits, which is the limit.")
