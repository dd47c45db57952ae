"""Keeping an estimator's own validation honest: copies of a row, and rows of a group, stay on one side."""

import inspect
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import PredefinedSplit, StratifiedShuffleSplit, check_cv
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.metadata_routing import get_routing_for_object

from bootjack.models.fit_params import NONE, FitParams, validation_sets
from bootjack.models.lightgbm import is_lightgbm, stops_early
from bootjack.models.parts import is_booster, is_sampler, is_search, is_xgboost, parts_of, steps_of, wrapped_by
from bootjack.models.preparation import take_rows
from bootjack.models.weights import asks_for_weights, fit_weighted

_BOOSTERS = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)
_VALIDATION_SHARE = 0.1


def validating_parts(
    estimator: Any, rows: int, fit_params: Mapping[str, Any] = frozendict()
) -> tuple[list[Any], list[Any]]:
    """The parts that split their training rows: those whose split we can set, and those out of reach."""
    steps = steps_of(estimator)
    settable = [step for step in steps if _takes_splits(step)]
    if _stops_early(last := steps[-1], rows, fit_params) and (is_booster(last) or isinstance(last, _BOOSTERS)):
        settable.append(last)
    every = (part for part in parts_of(estimator) if _has_folds(part) or _stops_early(part, rows, fit_params))
    return settable, [part for part in every if not any(part is other for other in settable)]


def fit_by_units(
    estimator: Any, X: Any, y: np.ndarray, weights: Any, units: np.ndarray, seed: int, more: FitParams = NONE
) -> None:
    """Fits the estimator, whose own validation keeps together the rows that have the same label in `units`."""
    *earlier, last = steps = steps_of(estimator)
    has_ties = len(np.unique(units)) < len(units)
    # XGBoost and LightGBM have no split of their own, so they are given one even where none could leak.
    stops = _stops_early(last, len(y), more.others) and (is_booster(last) or (has_ties and isinstance(last, _BOOSTERS)))
    if not stops and not any(map(is_sampler, earlier)):
        for step in steps:
            _set_splits(step, X, y, units, has_ties, seed)
        fit_weighted(estimator, X, y, weights, **more.keywords())
        return

    if stops:
        share = getattr(last, "validation_fraction", None) or _VALIDATION_SHARE
        is_aside = _set_aside(units, y, share, is_classifier(last), seed)
        kept, aside = np.flatnonzero(~is_aside), np.flatnonzero(is_aside)
        X, X_aside, y, y_aside, units = take_rows(X, kept), take_rows(X, aside), y[kept], y[aside], units[kept]
        weights, weights_aside = (None, None) if weights is None else (weights[kept], weights[aside])
        more = more.of_rows(kept)
    for step in earlier:
        if is_sampler(step):
            before, (X, y) = X, step.fit_resample(X, y, **more.for_step(step, estimator))
            units = _units_after(step, before, X, units)
            continue
        _set_splits(step, X, y, units, has_ties, seed)
        is_weighted = weights is not None and asks_for_weights(step)
        X = step.fit_transform(
            X, y, **({"sample_weight": weights} if is_weighted else {}), **more.for_step(step, estimator)
        )
        if stops:
            X_aside = step.transform(X_aside)
    checks: dict[str, Any] = {}
    if not stops:
        _set_splits(last, X, y, units, has_ties, seed)
    elif is_xgboost(last):
        checks = {"eval_set": [(X_aside, y_aside)], "sample_weight_eval_set": [weights_aside], "verbose": False}
    elif is_lightgbm(last):
        checks = {
            "eval_X": X_aside,
            "eval_y": y_aside,
            "eval_sample_weight": None if weights is None else [weights_aside],
        }
    else:
        checks = {"X_val": X_aside, "y_val": y_aside, "sample_weight_val": weights_aside}
        last.set_params(early_stopping=True)  # auto would judge by the rows that are left
    fit_weighted(last, X, y, weights, **checks | more.for_step(last, estimator))


def _has_folds(part: Any) -> bool:
    return hasattr(part, "cv") and not isinstance(part.cv, str) and (part.cv is not None or _has_sklearns_cv(part))


def _has_sklearns_cv(part: Any) -> bool:
    bases = (base for base in type(part).__mro__ if base.__module__.startswith("sklearn."))
    return is_search(part) or any("cv" in inspect.signature(base).parameters for base in bases)


def _takes_splits(part: Any) -> bool:
    """A list of splits is of row positions, and another author's `cv` may mean anything: both are left as given."""
    if not _has_folds(part) or isinstance(part.cv, PredefinedSplit):
        return False
    return hasattr(part.cv, "get_n_splits") or (isinstance(part.cv, Integral | float | None) and _has_sklearns_cv(part))


def watched_rows(X: Any, fit_params: Mapping[str, Any], estimator: Any) -> int:
    """How many rows of X are in a validation set of the user's, by which the model stops early."""
    if not (tables := validation_sets(fit_params)) or X.ndim != 2:
        return 0
    others = {name: value for name, value in fit_params.items() if not validation_sets({name: value})}
    if not any(_stops_early(part, X.shape[0], others) for part in parts_of(estimator)):
        return 0
    watched = set(_contents(tables[-1]))  # the last is the one that counts
    return sum(content in watched for content in _contents(X))


def _stops_early(part: Any, rows: int, fit_params: Mapping[str, Any]) -> bool:
    """By a split of its training rows."""
    if validation_sets(fit_params):
        return False
    if is_lightgbm(part):
        return stops_early(part, fit_params)
    if is_xgboost(part):
        return bool(part.early_stopping_rounds)
    if isinstance(part, _BOOSTERS):
        is_on = rows > 10_000 if part.early_stopping == "auto" else part.early_stopping
        return bool(is_on and part.validation_fraction)
    return getattr(part, "early_stopping", None) is True or (
        not hasattr(part, "early_stopping") and hasattr(part, "validation_fraction") and bool(part.n_iter_no_change)
    )


def _set_splits(step: Any, X: Any, y: np.ndarray, units: np.ndarray, has_ties: bool, seed: int) -> None:
    """Has the step's own splitter split the units, and gives every row its unit's side."""
    if not _takes_splits(step):
        return
    needs_groups = hasattr(step.cv, "split") and get_routing_for_object(step.cv).consumes("split", ["groups"])
    if not has_ties and not needs_groups:
        return
    unit_of = pd.factorize(units)[0]  # by first appearance, which keeps any order in time
    first_rows = np.unique(unit_of, return_index=True)[1]
    if getattr(step, "store_cv_results", False):
        step.store_cv_results = False  # RidgeCV keeps them only for its own leave-one-out
    splitter = _splitter(step, np.asarray(y)[first_rows], seed)
    groups = {"groups": np.arange(len(first_rows))} if needs_groups else {}
    splits = splitter.split(take_rows(X, first_rows), np.asarray(y)[first_rows], **groups)
    step.cv = [tuple(np.flatnonzero(np.isin(unit_of, side)) for side in split) for split in splits]


def _splitter(step: Any, y: np.ndarray, seed: int) -> Any:
    """The one that the step would make of its `cv`."""
    if isinstance(step.cv, float):
        return StratifiedShuffleSplit(1, test_size=step.cv, random_state=step.random_state)
    folds = min(step.cv or 5, len(y)) if isinstance(step.cv, Integral | None) else step.cv
    if isinstance(step, TargetEncoder):
        return check_cv(folds, y, classifier=y.dtype.kind != "f", shuffle=True, random_state=seed)
    return check_cv(folds, y, classifier=any(map(is_classifier, [step, *wrapped_by(step)])))


def _units_after(sampler: Any, before: Any, after: Any, units: np.ndarray) -> np.ndarray:
    """A row that the sampler kept stays in its unit, and one that it made up is a unit of its own."""
    if hasattr(sampler, "sample_indices_"):
        return units[sampler.sample_indices_]
    unit_of = dict(zip(_contents(before), units, strict=True))
    return np.array([unit_of.get(content, -1 - row) for row, content in enumerate(_contents(after))])


def _contents(X: Any) -> list[Any]:
    if sparse.issparse(X):
        rows = X.tolil()
        return list(zip(map(tuple, rows.rows), map(tuple, rows.data), strict=True))
    return pd.util.hash_pandas_object(pd.DataFrame(X), index=False).tolist()


def _set_aside(units: np.ndarray, y: np.ndarray, share: float, by_class: bool, seed: int) -> np.ndarray:
    """Which rows to validate on: about `share` of the units, or that many, leaving every class a row to train on."""
    distinct, unit_of = np.unique(units, return_inverse=True)
    count = max(1, round(share * len(distinct) if share < 1 else share * len(distinct) / len(y)))
    is_aside = np.random.default_rng(seed).permutation(len(distinct))[unit_of] < count
    if by_class:
        is_aside &= ~np.isin(unit_of, unit_of[~np.isin(y, y[~is_aside])])
    return is_aside
