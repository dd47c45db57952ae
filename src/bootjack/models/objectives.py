"""What a model's objective says of the task, and the targets that it cannot learn."""

from collections.abc import Mapping
from typing import Any

import numpy as np
lazy from sklearn.linear_model import QuantileRegressor

from bootjack.errors import InputError
from bootjack.models.parts import params_of, steps_of, wrapped_by
from bootjack.targets.target import Target

# By a booster's objective or its family, and by scikit-learn's loss, criterion or strategy.
_KINDS = frozendict(
    dict.fromkeys(["binary", "multi", "log_loss", "gini", "entropy", "prior", "most_frequent"], "classification")
    | dict.fromkeys(["reg", "count", "squared_error", "absolute_error", "friedman_mse", "poisson"], "regression")
    | dict.fromkeys(["gamma", "quantile", "mean", "median"], "regression")
    | dict.fromkeys(["multiclass", "multiclassova"], "classification")
    | dict.fromkeys(
        ["regression", "regression_l1", "regression_l2", "l1", "l2", "huber", "tweedie", "mape"], "regression"
    )
)


def kind_of_objective(params: Mapping[str, Any]) -> str | None:
    """classification or regression, if these parameters of a named model, or of XGBoost, suit only one."""
    for name in ("objective", "loss", "criterion", "strategy"):
        if isinstance(objective := params.get(name), str) and objective != "reg:logistic":
            family = objective.partition(":")[0]
            if family in ("rank", "survival", "lambdarank", "rank_xendcg"):
                raise InputError(f"The objective {objective} predicts neither classes nor numbers, so it has no score.")
            return _KINDS.get(family)
    return None


def quantile_of(estimator: Any) -> float | None:
    """The one that a model is set to predict, if any."""
    params = params_of(last := steps_of(estimator)[-1])
    if wrapped := wrapped_by(last):
        return quantile_of(wrapped[0])
    aims = {str(params.get(name)) for name in ("objective", "loss", "strategy")}
    if not aims & {"quantile", "reg:quantileerror"} and not isinstance(last, QuantileRegressor):
        return None
    given = [params[name] for name in ("quantile", "quantile_alpha", "alpha") if params.get(name) is not None]
    return float(np.ravel(given[0])[0]) if given else 0.9  # LightGBM's default


def check_precision(target: Target) -> None:
    """XGBoost holds the target, and adds up its trees, in 7 digits."""
    largest = float(np.abs(target.truth).max())
    if largest > float(np.finfo(np.float32).max) or largest * 2**-23 > np.std(target.truth) / 100:
        raise InputError(
            f"XGBoost keeps 7 digits, too few for a target that lies between {target.truth.min():.12g} and "
            f"{target.truth.max():.12g}; subtract a constant from it, or rescale it."
        )
