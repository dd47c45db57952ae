"""A fitted model's output, checked and put in the terms of the whole table."""

from typing import Any

import numpy as np

from bootjack.models.parts import is_forest, library_of
from bootjack.predictions import Predictions, Target


def offers(estimator: Any, target: Target) -> set[str]:
    """Which of predictions, scores and probabilities the estimator's fits will give."""
    if target.task != "regression" and hasattr(estimator, "predict_proba"):
        return {"predictions", "scores", "probabilities"}
    if target.task == "binary" and hasattr(estimator, "decision_function"):
        return {"predictions", "scores"}
    return {"predictions"}


def held_out_predictions(
    fitted: Any, X: Any, rows: np.ndarray, target: Target, present: np.ndarray, labels: np.ndarray
) -> Predictions:
    """The model was shown the classes at the positions `present`, under the names `labels`."""
    if target.task == "regression":
        return Predictions(rows, _numbers(_output(fitted, "predict", X), len(rows), "predict"))

    def positions(values: Any) -> np.ndarray:
        values = np.ravel(values)
        found = np.searchsorted(labels, values).clip(max=len(labels) - 1)
        if not np.array_equal(labels[found], values):
            raise ValueError("the model predicted a value that is not one of the classes")
        return present[found]

    columns = positions(getattr(fitted, "classes_", labels))
    probabilities = decision = None
    available = offers(fitted, target)
    if "probabilities" in available:
        given = np.asarray(_output(fitted, "predict_proba", X), dtype=float)
        if given.shape != (len(rows), len(columns)):
            raise ValueError("predict_proba must give a row for each row and a column for each class")
        if not (given.min() >= 0 and np.abs(given.sum(axis=1) - 1).max() < 1e-3):
            raise ValueError("predict_proba gave values that are not probabilities")
        probabilities = np.zeros((len(rows), len(target.classes)))
        probabilities[:, columns] = given
    elif "scores" in available:
        decision = _numbers(fitted.decision_function(X), len(rows), "decision_function")
        decision = decision if columns[1] == 1 else -decision
    if probabilities is not None and _predicts_likeliest(fitted):
        predicted = probabilities.argmax(axis=1)
    else:
        predicted = positions(fitted.predict(X))
        if len(predicted) != len(rows):
            raise ValueError("predict must give one class for each row")
    return Predictions(rows, predicted, probabilities, decision)


def constant_predictions(estimator: Any, target: Target, rows: np.ndarray, position: int) -> Predictions:
    """What any model learns from a single class. Many refuse to be fitted on one."""
    available = offers(estimator, target)
    probabilities = decision = None
    if "probabilities" in available:
        probabilities = np.zeros((len(rows), len(target.classes)))
        probabilities[:, position] = 1
    elif "scores" in available:
        decision = np.zeros(len(rows))
    return Predictions(rows, np.full(len(rows), position), probabilities, decision, {"one-class": []})


def _output(fitted: Any, method: str, X: Any) -> Any:
    """A forest's own method hands each tree to joblib, which on a small test set costs more than the tree does."""
    if is_forest(fitted) and type(X) is np.ndarray and X.dtype.kind == "f":
        with np.errstate(over="ignore"):
            narrow = np.ascontiguousarray(X, dtype=np.float32)
        if np.isfinite(narrow).all():
            return sum(getattr(tree, method)(narrow, check_input=False) for tree in fitted.estimators_) / len(fitted)
    return getattr(fitted, method)(X)


def _predicts_likeliest(fitted: Any) -> bool:
    """Whether predict is known to be the argmax of predict_proba, which saves a second pass."""
    if library_of(fitted) == "xgboost":
        return fitted.objective in {"binary:logistic", "multi:softprob"}
    is_logistic = library_of(fitted) == "sklearn" and type(fitted).__name__ == "LogisticRegression"
    return is_forest(fitted) or is_logistic or (library_of(fitted) == "bootjack" and fitted.predicts_likeliest)


def _numbers(output: Any, rows: int, method: str) -> np.ndarray:
    values = np.asarray(output, dtype=float).ravel()
    if len(values) != rows:
        raise ValueError(f"{method} must give one number for each row")
    if not np.isfinite(values).all():
        raise ValueError(f"{method} gave a missing or infinite value")
    return values
