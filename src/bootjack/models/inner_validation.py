"""Keeping an estimator's own validation honest: copies of a row, and rows of a group, stay on one side."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, LeaveOneGroupOut, StratifiedGroupKFold, check_cv
from sklearn.pipeline import Pipeline

from bootjack.models.parts import is_xgboost, parts_of

_BOOSTERS = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)
_GROUP_SPLITTERS = (GroupKFold, GroupShuffleSplit, LeaveOneGroupOut, StratifiedGroupKFold)
_VALIDATION_SHARE = 0.1


def final_step(estimator: Any) -> Any:
    return final_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def validating_parts(estimator: Any, rows: int) -> tuple[list[Any], list[Any]]:
    """The parts that split their training rows: those whose split can be steered, and those out of reach."""
    steps = _steps(estimator)
    steerable = [step for step in steps if _has_folds(step)]
    if _stops_early(last := steps[-1], rows) and (is_xgboost(last) or isinstance(last, _BOOSTERS)):
        steerable.append(last)
    every = (part for part in parts_of(estimator) if _has_folds(part) or _stops_early(part, rows))
    return steerable, [part for part in every if not any(part is other for other in steerable)]


def fit_steered(estimator: Any, X: Any, y: np.ndarray, weights: Any, units: np.ndarray | None, seed: int) -> None:
    """Fits the estimator. `units` labels the rows that belong together; it is None if no two do."""
    last = final_step(estimator)
    stops = any(part is last for part in validating_parts(estimator, len(y))[0]) and not _has_folds(last)
    # XGBoost has no split of its own, so it is given one even where none could leak.
    if not stops or (units is None and not is_xgboost(last)):
        _steer_folds(estimator, y, units)
        estimator.fit(X, y, **weight_argument(estimator, weights))
        return
    share = getattr(last, "validation_fraction", None) or _VALIDATION_SHARE
    is_aside = _set_aside(np.arange(len(y)) if units is None else units, y, share, is_classifier(last), seed)
    kept, aside = np.flatnonzero(~is_aside), np.flatnonzero(is_aside)
    _steer_folds(estimator, y[kept], None if units is None else units[kept])
    seen, unseen = (getattr(X, "iloc", X)[rows] for rows in (kept, aside))
    for step in _steps(estimator)[:-1]:
        seen, unseen = step.fit_transform(seen, y[kept]), step.transform(unseen)
    own, other = (None, None) if weights is None else (weights[kept], weights[aside])
    if is_xgboost(last):
        checks = {"eval_set": [(unseen, y[aside])], "sample_weight_eval_set": [other], "verbose": False}
    else:
        checks = {"X_val": unseen, "y_val": y[aside], "sample_weight_val": other}
        last.set_params(early_stopping=True)  # auto would judge by the rows that are left
    last.fit(seen, y[kept], sample_weight=own, **checks)


def weighted_step(estimator: Any) -> tuple[str, Any]:
    """The step that takes the weights, through any Pipeline or search around it, and its keywords' prefix."""
    if isinstance(estimator, Pipeline):
        prefix, step = weighted_step(estimator[-1])
        return f"{estimator.steps[-1][0]}__{prefix}", step
    is_search = hasattr(estimator, "refit") and hasattr(estimator, "estimator")
    return weighted_step(estimator.estimator) if is_search else ("", estimator)


def weight_argument(estimator: Any, weights: np.ndarray | None) -> dict[str, np.ndarray]:
    return {} if weights is None else {f"{weighted_step(estimator)[0]}sample_weight": weights}


def _steps(estimator: Any) -> list[Any]:
    if not isinstance(estimator, Pipeline):
        return [estimator]
    return [inner for _, step in estimator.steps if step not in (None, "passthrough") for inner in _steps(step)]


def _has_folds(part: Any) -> bool:
    return hasattr(part, "cv") and not isinstance(part.cv, str)


def _stops_early(part: Any, rows: int) -> bool:
    if is_xgboost(part):
        return bool(part.early_stopping_rounds)
    if isinstance(part, _BOOSTERS):
        is_on = rows > 10_000 if part.early_stopping == "auto" else part.early_stopping
        return bool(is_on and part.validation_fraction)
    return getattr(part, "early_stopping", None) is True or (
        not hasattr(part, "early_stopping") and hasattr(part, "validation_fraction") and bool(part.n_iter_no_change)
    )


def _steer_folds(estimator: Any, y: np.ndarray, units: np.ndarray | None) -> None:
    """Has each step's own splitter split the units, and gives every row its unit's side."""
    if units is None:
        return
    _, first_rows, unit_of = np.unique(units, return_index=True, return_inverse=True)
    for step in filter(_has_folds, _steps(estimator)):
        if getattr(step, "store_cv_results", False):
            step.store_cv_results = False  # RidgeCV keeps them only for its own leave-one-out
        folds = min(step.cv or 5, len(first_rows)) if isinstance(step.cv, int | None) else step.cv
        splitter = check_cv(folds, y[first_rows], classifier=is_classifier(step))
        groups = {"groups": np.arange(len(first_rows))} if isinstance(splitter, _GROUP_SPLITTERS) else {}
        splits = splitter.split(first_rows[:, None], y[first_rows], **groups)
        step.cv = [tuple(np.flatnonzero(np.isin(unit_of, side)) for side in split) for split in splits]


def _set_aside(units: np.ndarray, y: np.ndarray, share: float, by_class: bool, seed: int) -> np.ndarray:
    """Which rows to validate on: about `share` of the units, or that many, leaving every class a row to train on."""
    distinct, unit_of = np.unique(units, return_inverse=True)
    count = max(1, round(share * len(distinct) if share < 1 else share * len(distinct) / len(y)))
    is_aside = np.random.default_rng(seed).permutation(len(distinct))[unit_of] < count
    if by_class:
        is_aside &= ~np.isin(unit_of, unit_of[~np.isin(y, y[~is_aside])])
    return is_aside
