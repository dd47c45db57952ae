"""A user's function as a metric."""

import inspect
import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from bootjack.errors import InputError, one_line
from bootjack.metrics.metric import Metric
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target


def own_metric(name: str, function: Any) -> Metric:
    try:
        signature = inspect.signature(function)
        signature.bind(None, None)
    except TypeError, ValueError:
        raise InputError(f"The metric {name} must be a scorer, or a function of (y_true, y_pred).") from None
    # scikit-learn's metrics call it y_proba, y_score or y_pred.
    second = [*signature.parameters, ""][1].lower()
    needs: Any = "probabilities" if "prob" in second else "scores" if "score" in second else "predictions"
    of_labels = needs == "predictions"
    is_unclear = of_labels and (not re.search("pred|hat|label", second) or re.search("decision|logit|margin", second))
    takes_positive = "pos_label" in signature.parameters and "pos_label" not in getattr(function, "keywords", {})

    def score(held: Predictions, target: Target) -> float:
        if is_unclear and len(target.classes):
            raise InputError(
                f"The metric {name} does not say what its second argument is; call it y_pred for predicted "
                "labels, y_proba for probabilities, or y_score for anything that ranks rows."
            )
        options = {} if target.weights is None else {"sample_weight": target.weights[held.rows]}
        if of_labels and takes_positive and target.positive is not None:
            options["pos_label"] = target.classes[target.positive]
        truth, output = target.arguments(held, needs)
        return float(function(truth, np.array(output), **options))

    pooling: Any = "replicates" if of_labels else None  # pooling would bias one that ranks rows
    return Metric(score=score, kind=None, is_own=True, needs=needs, bounds=(-np.inf, np.inf), better=0, pooling=pooling)


def try_out(name: str, metric: Metric, target: Target) -> None:
    """A function that fails on perfect predictions would waste every fit."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            metric.score(target.perfect(trial_rows(target)), target)
    except ZeroDivisionError:
        return  # perfect predictions leave no errors to divide by
    except InputError:
        raise
    except Exception as error:
        if metric.negation_of is not None:
            return  # a Poisson deviance is not defined for a perfect prediction of 0
        is_after_more = metric.scorer is not None and isinstance(error, AttributeError | TypeError)
        rule = " A scorer gets the held-out predictions, and neither X nor the model itself." * is_after_more
        raise InputError(f"The metric {name} fails on this target ({one_line(error, 200)}).{rule}") from error


def trial_rows(target: Target) -> np.ndarray:
    """A few, of every class."""
    return np.union1d(np.arange(min(len(target.truth), 1000)), np.unique(target.strata, return_index=True)[1])


def guarded(name: str, metric: Metric, errors: dict[str, str]) -> Metric:
    """A user's function that raises on a resample has no value there; the other metrics go on."""

    def score(held: Predictions, target: Target) -> float:
        try:
            with warnings.catch_warnings(action="ignore"):
                return metric.score(held, target)
        except Exception as error:
            errors.setdefault(name, one_line(error, 200))
            return np.nan

    return replace(metric, score=score) if metric.is_own else metric
