"""Loading a model that is already fitted."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
lazy import xgboost
lazy from scipy.special import expit, softmax

from bootjack.errors import InputError, one_line, safe_cause
from bootjack.models.named import NAMED
from bootjack.models.objectives import kind_of_objective
from bootjack.models.parts import is_xgboost, library_of
from bootjack.models.prepared import ATTRIBUTE, PICKLES, XGBOOST_FILES, PreparedModel
from bootjack.studies.importing import import_object, is_import_path, look_in
from bootjack.studies.locations import is_remote


@dataclass(frozen=True)
class Saved:
    model: Any
    file_digest: str | None = None

    @property
    def digest(self) -> str:
        with suppress(Exception):  # it only names a change, as predictions are never taken from the cache
            return self.file_digest or joblib.hash(self.model)
        return "unknown"


def load_saved(source: Any, folders: list[str]) -> Saved:
    """`source` is a file's path, an import path, or the model itself."""
    digest = None
    if isinstance(source, str) and is_import_path(source):
        model = import_object(source, folders)
        if callable(model) and not hasattr(model, "predict"):
            try:
                model = model()
            except Exception as error:
                raise InputError(f"{source} failed ({one_line(error)}).") from safe_cause(error)
    elif isinstance(source, str | Path):
        look_in(folders)  # a pickle may name the user's own classes
        model, digest = _from_file(str(source))
    else:
        model = source
    if isinstance(model, type) or not hasattr(model, "predict"):
        raise InputError(f"A {type(model).__name__} is not a fitted model; to train one, use evaluate.")
    if library_of(model) == "xgboost" and not is_xgboost(model):
        model = Booster(model, stops_at_best=False)
    elif is_xgboost(model) and model.objective == "binary:logitraw":
        model = Booster(model.get_booster(), stops_at_best=True)  # its predict_proba would give logits
    return Saved(model, digest)


def _from_file(source: str) -> tuple[Any, str]:
    path = Path(source).expanduser()
    if is_remote(source):
        raise InputError("A saved model must be a local file, since loading one can run code.")
    if path.name in NAMED:
        raise InputError(f"score takes a model that is already fitted; to train {path.name}, use evaluate.")
    if path.suffix.lower() not in XGBOOST_FILES + PICKLES:
        raise InputError(
            f"A saved model is a .json, .ubj, .joblib or .pkl file, an ensemble's folder, or package.module:name, "
            f"not {path.name}."
        )
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        content = path.read_bytes()
        if path.suffix.lower() in PICKLES:
            model = joblib.load(path)
        else:
            booster = xgboost.Booster(model_file=bytearray(content))
            model = Booster(booster, stops_at_best=booster.attr("scikit_learn") is not None)
            if (kept := booster.attr(ATTRIBUTE)) is not None:
                model = PreparedModel.of(model, json.loads(kept))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot load the model {path} ({one_line(error, 200)}).") from safe_cause(error)
    return model, hashlib.sha256(content).hexdigest()


class Booster:
    """XGBoost's own model as a fitted estimator. Only its scikit-learn wrapper stops at the best iteration."""

    def __init__(self, booster: Any, stops_at_best: bool) -> None:
        learner, best = json.loads(booster.save_config())["learner"], booster.attr("best_iteration")
        self._booster, self._rounds = booster, (0, int(best) + 1 if stops_at_best and best else 0)
        self.objective = learner["objective"]["name"]
        self.n_features_in_, self.feature_names_in_ = booster.num_features(), booster.feature_names
        wrapper = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
        self.kind = {"classifier": "classification", "regressor": "regression"}.get(wrapper or "")
        self.kind = kind_of_objective({"objective": self.objective}) if self.kind is None else self.kind
        if self.kind != "regression":
            self.classes_ = np.arange(max(2, int(learner["learner_model_param"]["num_class"])))

    def get_booster(self) -> Any:
        return self._booster

    def predict(self, X: Any) -> np.ndarray:
        is_label = self.objective.startswith(("binary:log", "multi"))
        return self.predict_proba(X).argmax(axis=1) if is_label and self.kind != "regression" else self._output(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        if self.objective.startswith("multi"):
            return softmax(self._output(X, margin=True).astype(float), axis=1)
        second = expit(self._output(X)) if self.objective == "binary:logitraw" else self._output(X)
        return np.column_stack([1 - second, second])

    @property
    def predicts_likeliest(self) -> bool:
        return self.objective != "binary:hinge"

    def _output(self, X: Any, margin: bool = False) -> np.ndarray:
        is_named = isinstance(X, pd.DataFrame) and self.feature_names_in_ is not None
        return self._booster.predict(
            xgboost.DMatrix(
                X,
                enable_categorical=True,
                feature_types=None if isinstance(X, pd.DataFrame) else self._booster.feature_types,
            ),
            output_margin=margin,
            validate_features=is_named,
            iteration_range=self._rounds,
        )
