"""The first rounds of a boosted fit, which are the very model that a shorter fit would be."""

from collections import deque
from itertools import islice
from typing import Any

from sklearn import ensemble

from bootjack.models.lightgbm import given_as, is_lightgbm, stops_early
from bootjack.models.outputs import predicts_likeliest
from bootjack.models.parts import is_plain_xgboost, is_sampler, library_of, steps_of

_STAGED = frozendict(
    {
        ensemble.GradientBoostingClassifier: "n_estimators",
        ensemble.GradientBoostingRegressor: "n_estimators",
        ensemble.HistGradientBoostingClassifier: "max_iter",
        ensemble.HistGradientBoostingRegressor: "max_iter",
    }
)


def rounds_parameter(estimator: Any) -> str | None:
    """Of its last step: the name for the number of rounds, if later rounds leave the earlier ones as they were."""
    last = steps_of(estimator)[-1]
    if is_plain_xgboost(last):
        params = last.get_params()
        is_plain = last.booster in (None, "gbtree") and not any(
            map(params.get, ["early_stopping_rounds", "callbacks", "rate_drop", "one_drop"])
        )
        return "n_estimators" if is_plain else None
    if is_lightgbm(last) and library_of(last) == "lightgbm":
        is_plain = set(given_as(last, "boosting").values()) == {"gbdt"} and len(given_as(last, "n_estimators")) == 1
        return "n_estimators" if is_plain and not stops_early(last, {}) else None
    return _STAGED.get(type(last))


class FirstRounds:
    def __init__(self, fitted: Any, rounds: int) -> None:
        *self._earlier, self._last = steps_of(fitted)
        self._rounds, self.predicts_likeliest = rounds, predicts_likeliest(self._last)
        if hasattr(fitted, "classes_"):
            self.classes_ = fitted.classes_

    def predict(self, X: Any) -> Any:
        return self._output("predict", X)

    def predict_proba(self, X: Any) -> Any:
        return self._output("predict_proba", X)

    def decision_function(self, X: Any) -> Any:
        return self._output("decision_function", X)

    def _output(self, method: str, X: Any) -> Any:
        for step in self._earlier:
            X = X if is_sampler(step) else step.transform(X)
        if type(self._last) in _STAGED:
            stages = islice(getattr(self._last, f"staged_{method}")(X), self._rounds)
            return deque(stages, maxlen=1)[0]  # the last, as it may have stopped early
        option = {"num_iteration": self._rounds} if is_lightgbm(self._last) else {"iteration_range": (0, self._rounds)}
        return getattr(self._last, method)(X, **option)
