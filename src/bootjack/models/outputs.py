"""A fitted model's output, checked and put in the terms of the whole table."""

from contextlib import nullcontext, suppress
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV

from bootjack.models.parts import grids_of, is_forest, is_plain_ensemble, is_search, library_of, steps_of
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target


def offers(estimator: Any, target: Target) -> set[str]:
    """Which of predictions, scores, probabilities and decisions all the estimator's fits will give."""
    return target.outputs(set.intersection(*map(fitted_methods, forms_once_fitted(estimator))))


def fitted_methods(estimator: Any) -> set[str]:
    if getattr(steps_of(estimator)[-1], "objective", None) == "binary:hinge":
        return set()  # its "probabilities" are its labels
    return {name for name in ("predict_proba", "decision_function") if hasattr(estimator, name)}


def forms_once_fitted(estimator: Any) -> list[Any]:
    """Some estimators settle only as they are fitted which methods they have."""
    last = steps_of(estimator)[-1]
    if isinstance(last, StackingClassifier | StackingRegressor) and last.final_estimator is None:
        return [LogisticRegression() if isinstance(last, StackingClassifier) else RidgeCV()]
    if not is_search(last):
        return [estimator]
    forms = forms_once_fitted(last.estimator)
    for grid in grids_of(last):
        listed = {name: values for name, values in grid.items() if isinstance(values, list | tuple) and values}
        first = {name: values[0] for name, values in listed.items()}
        for name, values in listed.items():
            for value in (value for value in values if isinstance(value, str | bool) or hasattr(value, "fit")):
                with suppress(ValueError):  # the fit will say what is wrong with it
                    candidate = clone(last.estimator).set_params(**clone(first | {name: value}, safe=False))
                    forms += forms_once_fitted(candidate)
    return forms[1:] or forms


def held_out_predictions(
    fitted: Any, available: set[str], X: Any, rows: np.ndarray, target: Target, present: np.ndarray, labels: np.ndarray
) -> Predictions:
    """The model was shown the classes at the positions `present`, under the names `labels`."""
    if not len(present):
        said = _output(fitted, "predict", X)
        return Predictions(rows, _numbers(said, len(rows), "predict"), is_single=_is_single(said))

    def positions(values: Any) -> np.ndarray:
        values = np.ravel(values)
        found = np.searchsorted(labels, values).clip(max=len(labels) - 1)
        if not np.array_equal(labels[found], values):
            raise ValueError("the model predicted a value that is not one of the classes")
        return present[found]

    columns = positions(getattr(fitted, "classes_", labels))
    probabilities = decision = said = None
    if "probabilities" in available:
        given = np.asarray(said := _output(fitted, "predict_proba", X), dtype=float)
        if given.shape != (len(rows), len(columns)):
            raise ValueError("predict_proba must give a row for each row and a column for each class")
        if not (given.min() >= 0 and np.abs(given.sum(axis=1) - 1).max() < 1e-3):
            raise ValueError("predict_proba gave values that are not probabilities")
        probabilities = np.zeros((len(rows), len(target.classes)))
        probabilities[:, columns] = given
    if "decisions" in available:
        is_needed = probabilities is None and target.positive is not None
        with nullcontext() if is_needed else suppress(Exception):  # only a scorer will then miss them
            decision = _decisions(fitted.decision_function(X), len(rows), columns, len(target.classes))
    if probabilities is not None and predicts_likeliest(fitted):
        predicted = probabilities.argmax(axis=1)
    else:
        predicted = positions(fitted.predict(X))
        if len(predicted) != len(rows):
            raise ValueError("predict must give one class for each row")
    return Predictions(rows, predicted, probabilities, decision, is_single=_is_single(said))


def constant_predictions(available: set[str], target: Target, rows: np.ndarray, position: int) -> Predictions:
    """What any model learns from a single class. Many refuse to be fitted on one."""
    probabilities = decision = None
    if "probabilities" in available:
        probabilities = np.zeros((len(rows), len(target.classes)))
        probabilities[:, position] = 1
    if "decisions" in available:
        decision = _decisions(np.zeros(len(rows)), len(rows), np.arange(2), len(target.classes))
    return Predictions(rows, np.full(len(rows), position), probabilities, decision, {"one-class": []})


def _output(fitted: Any, method: str, X: Any) -> Any:
    """A forest's own method hands each tree to joblib, which on a small test set costs more than the tree does."""
    if is_forest(fitted) and is_plain_ensemble(fitted) and type(X) is np.ndarray and X.dtype.kind == "f":
        with np.errstate(over="ignore"):
            narrow = np.ascontiguousarray(X, dtype=np.float32)
        if np.isfinite(narrow).all():
            return sum(getattr(tree, method)(narrow, check_input=False) for tree in fitted.estimators_) / len(fitted)
    return getattr(fitted, method)(X)


def predicts_likeliest(fitted: Any) -> bool:
    """Whether predict is known to be the argmax of predict_proba, which saves a second pass."""
    if library_of(fitted) == "xgboost":
        return fitted.objective in {"binary:logistic", "multi:softprob"}
    return is_forest(fitted) or type(fitted) is LogisticRegression or getattr(fitted, "predicts_likeliest", False)


def _decisions(output: Any, rows: int, columns: np.ndarray, classes: int) -> np.ndarray:
    """A class that the model never saw comes below all others."""
    if len(columns) == 2:
        second = _numbers(output, rows, "decision_function")
        if classes == 2:
            return second if columns[1] == 1 else -second
        output = np.column_stack([-second, second])
    given = _numbers(output, rows * len(columns), "decision_function").reshape(rows, -1)
    decisions = np.full((rows, classes), given.min() - 1)
    decisions[:, columns] = given
    return decisions


def _is_single(output: Any) -> bool:
    return getattr(output, "dtype", None) == np.float32


def _numbers(output: Any, rows: int, method: str) -> np.ndarray:
    values = np.asarray(output, dtype=float).ravel()
    if len(values) != rows:
        raise ValueError(f"{method} must give one number for each row")
    if not np.isfinite(values).all():
        raise ValueError(f"{method} gave a missing or infinite value")
    return values
