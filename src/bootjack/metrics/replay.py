"""Stored predictions in the guise of a fitted estimator, so that a scorer can be called without a fit."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags
from sklearn.utils.metaestimators import available_if

from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target


class Rows:
    """What a scorer gets as X. It can only be handed back, so no scorer can compute on features that are not there."""

    def __init__(self, count: int) -> None:
        self.shape = (count,)

    def __len__(self) -> int:
        return self.shape[0]


def _gives(output: str, replay: Replay) -> bool:
    return output in replay.outputs


class Replay:
    def __init__(self, held: Predictions, target: Target) -> None:
        self._held, self._target, self.outputs = held, target, held.outputs
        self.asked: list[str] = []
        if len(target.classes):
            self.classes_ = target.classes

    def __sklearn_tags__(self) -> Tags:
        if len(self._target.classes):
            return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())

    def predict(self, X: Rows) -> np.ndarray:
        if len(self._target.classes):
            return self._given("predictions", X, self._target.classes[self._held.predicted])
        return self._given("predictions", X, self._held.predicted, self._held.is_single)

    @available_if(partial(_gives, "probabilities"))
    def predict_proba(self, X: Rows) -> np.ndarray:
        return self._given("probabilities", X, self._held.probabilities, self._held.is_single)

    @available_if(partial(_gives, "decisions"))
    def decision_function(self, X: Rows) -> np.ndarray:
        return self._given("decisions", X, self._held.decision)

    def _given(self, output: str, X: Any, values: Any, is_single: bool = False) -> np.ndarray:
        """scikit-learn computes, and cuts probabilities, in the precision that it is given."""
        if not isinstance(X, Rows):
            raise TypeError("only the held-out rows have predictions")
        self.asked.append(output)
        return np.array(values, dtype=np.float32 if is_single else None)
