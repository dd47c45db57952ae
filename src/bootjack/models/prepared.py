"""A fitted estimator together with the preparation of its table, as a model for new rows."""

import io
import json
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from bootjack.errors import InputError
from bootjack.models.expectations import by_name
from bootjack.models.parts import is_xgboost
from bootjack.models.preparation import Preparation
from bootjack.models.trained import Trained

XGBOOST_FILES, PICKLES = (".json", ".ubj"), (".joblib", ".pkl", ".pickle")
ATTRIBUTE = "bootjack"  # of a booster, which holds the rest of such a model


class PreparedModel(BaseEstimator):
    """It takes the columns, and gives the classes, of the user's own table.

    Attributes:
        estimator: The fitted estimator, which takes the prepared columns and may know the classes by number.
    """

    def __init__(self, estimator: Any, preparation: Preparation | None, classes: list[Any] | None) -> None:
        self.estimator, self.preparation, self.classes = estimator, preparation, classes
        names = preparation.coding.names if preparation else getattr(estimator, "feature_names_in_", None)
        if names is not None and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
        if preparation or hasattr(estimator, "n_features_in_"):
            self.n_features_in_ = len(preparation.coding.names) if preparation else estimator.n_features_in_
        if classes is not None:
            self.classes_ = np.array(classes, dtype=object if isinstance(classes[0], str) else None)

    @classmethod
    def of(cls, estimator: Any, around: dict[str, Any]) -> PreparedModel:
        return cls(estimator, around["preparation"] and Preparation(**around["preparation"]), around["classes"])

    def around(self) -> dict[str, Any]:
        """All but the estimator, as JSON holds it."""
        return {"preparation": self.preparation and self.preparation.model_dump(mode="json"), "classes": self.classes}

    def fit(self, X: Any, y: Any) -> None:
        raise InputError("This model is already fitted; to train another, give its name and its parameters.")

    def predict(self, X: Any) -> np.ndarray:
        said = self.estimator.predict(self._prepared(X))
        if self.classes is None:
            return said
        return self.classes_[np.searchsorted(getattr(self.estimator, "classes_", self.classes_), said)]

    @available_if(lambda self: self.classes is not None and hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator.predict_proba(self._prepared(X))

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator.decision_function(self._prepared(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return (r2_score if self.classes is None else accuracy_score)(y, self.predict(X), sample_weight=sample_weight)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        return get_tags(DummyRegressor() if self.classes is None else DummyClassifier())

    def _prepared(self, X: Any) -> Any:
        if isinstance(X, pd.DataFrame) and (named := by_name(self, X, "the model")) is not None:
            X = named
        return X if self.preparation is None else self.preparation.of_new(X)


def kept_model(trained: Trained) -> Any:
    """The estimator itself, where it needs nothing more."""
    classes = trained.target.classes
    if trained.preparation is None and np.array_equal(trained.labels, classes):
        return trained.estimator
    return PreparedModel(trained.estimator, trained.preparation, classes.tolist() or None)


def check_savable(estimator: Any, path: Path) -> None:
    if path.suffix.lower() not in XGBOOST_FILES + PICKLES:
        raise InputError(f"A model is saved as a .joblib file, or XGBoost's as .json or .ubj, not as {path.name!r}.")
    if path.suffix.lower() in XGBOOST_FILES and not is_xgboost(estimator):
        raise InputError(f"Only XGBoost has a {path.suffix} format; save this model as .joblib.")


def model_bytes(model: Any, suffix: str) -> bytes:
    """As a file with this suffix holds it."""
    if suffix.lower() in PICKLES:
        joblib.dump(model, content := io.BytesIO())
        return content.getvalue()
    wrapper = model.estimator if isinstance(model, PreparedModel) else model
    booster = wrapper.get_booster().copy()
    booster.set_attr(scikit_learn=json.dumps({"_estimator_type": get_tags(wrapper).estimator_type}))
    if isinstance(model, PreparedModel):
        booster.set_attr(**{ATTRIBUTE: json.dumps(model.around())})
    return bytes(booster.save_raw(suffix.lower()[1:]))
