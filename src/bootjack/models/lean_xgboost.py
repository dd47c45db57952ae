"""XGBoost fits through its native interface, for the settings where that gives the very same model.

The scikit-learn wrapper evaluates callbacks after every round. On small tables that is a sixth of the fit,
and it holds the GIL against the other threads.
"""

from typing import Any, Self

import numpy as np
import xgboost

from bootjack.models.parts import changed_params

_PLAIN_PARAMETERS = {
    "colsample_bylevel",
    "colsample_bynode",
    "colsample_bytree",
    "gamma",
    "learning_rate",
    "max_depth",
    "max_leaves",
    "min_child_weight",
    "n_estimators",
    "n_jobs",
    "random_state",
    "reg_alpha",
    "reg_lambda",
    "subsample",
}


class LeanRegressor:
    def __init__(self, wrapper: xgboost.XGBModel) -> None:
        self._params, self._rounds = wrapper.get_xgb_params(), wrapper.get_num_boosting_rounds()
        self.random_state = wrapper.random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        matrix = xgboost.QuantileDMatrix(X, y, weight=sample_weight, nthread=1)
        self._booster = xgboost.Booster(self._params | {"random_state": self.random_state}, [matrix])
        for iteration in range(self._rounds):
            self._booster.update(matrix, iteration)
        return self

    def predict(self, X: np.ndarray, **options: Any) -> np.ndarray:
        return self._booster.inplace_predict(X, **options)


class LeanClassifier(LeanRegressor):
    predicts_likeliest = True

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        if (classes := int(y.max()) + 1) > 2:
            self._params = self._params | {"objective": "multi:softprob", "num_class": classes}
        return super().fit(X, y, sample_weight)

    def predict_proba(self, X: np.ndarray, **options: Any) -> np.ndarray:
        output = super().predict(X, **options)
        return output if output.ndim == 2 else np.column_stack([1 - output, output])

    def predict(self, X: np.ndarray, **options: Any) -> np.ndarray:
        return self.predict_proba(X, **options).argmax(axis=1)


def lean_twin(estimator: Any) -> LeanRegressor | None:
    """A quicker stand-in for the estimator on numeric arrays, if it has one."""
    twin = {xgboost.XGBClassifier: LeanClassifier, xgboost.XGBRegressor: LeanRegressor}.get(type(estimator))
    if twin is None or not isinstance(estimator.random_state, int | None):
        return None
    return twin(estimator) if changed_params(estimator).keys() <= _PLAIN_PARAMETERS else None
