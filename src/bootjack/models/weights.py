"""Handing row weights to a model."""

import inspect
from typing import Any

import numpy as np
import sklearn
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from bootjack.errors import InputError
from bootjack.models.parts import is_sampler, is_search, steps_of


def asks_for_weights(estimator: Any, method: str = "fit") -> bool:
    """Whether metadata routing is on, and the user has said with it where the weights go."""
    return sklearn.get_config()["enable_metadata_routing"] and bool(
        get_routing_for_object(estimator).consumes(method, ["sample_weight"])
    )


def fit_weighted(estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray | None, **more: Any) -> None:
    if weights is None:
        estimator.fit(X, y, **more)
    elif asks_for_weights(estimator):
        estimator.fit(X, y, sample_weight=weights, **more)
    else:
        with sklearn.config_context(enable_metadata_routing=False):
            estimator.fit(X, y, **{f"{_weighted_step(estimator)[0]}sample_weight": weights}, **more)


def check_takes_weights(estimator: Any) -> None:
    step = next(filter(is_sampler, steps_of(estimator)), None)
    accepted = inspect.signature((last := _weighted_step(estimator)[1]).fit).parameters.values()
    if step or not any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in accepted):
        name = type(step or last).__name__
        raise InputError(f"{name} cannot be fitted with weights; use another model, or no weights.")


def _weighted_step(estimator: Any) -> tuple[str, Any]:
    """The step that takes the weights, through any Pipeline or search around it, and its keywords' prefix."""
    if isinstance(estimator, Pipeline):
        prefix, step = _weighted_step(estimator[-1])
        return f"{estimator.steps[-1][0]}__{prefix}", step
    return _weighted_step(estimator.estimator) if is_search(estimator) else ("", estimator)
