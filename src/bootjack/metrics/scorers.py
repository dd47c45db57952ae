"""scikit-learn's scorers as metrics. Each keeps its sign, so higher is always better."""

import inspect
import re
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import inf, isfinite
from typing import Any

import numpy as np
lazy import sklearn
lazy from sklearn.metrics import get_scorer

from bootjack.metrics.combining import negated
from bootjack.metrics.metric import Metric, RowMetric
from bootjack.metrics.own import trial_rows
from bootjack.metrics.registry import METRICS
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target
lazy from bootjack.metrics.replay import Replay, Rows

# These are one of our own metrics, or minus it, and so are pooled as that is.
_TWINS = frozendict(
    dict.fromkeys(["f1_micro", "precision_micro", "recall_micro", "recall_weighted"], "accuracy"),
    matthews_corrcoef="mcc",
    neg_brier_score="brier",
    neg_log_loss="log_loss",
    neg_mean_absolute_error="mae",
    neg_mean_absolute_percentage_error="mape",
    neg_mean_poisson_deviance="poisson_deviance",
    neg_mean_squared_error="mse",
    neg_median_absolute_error="median_ae",
    neg_root_mean_squared_error="rmse",
    recall_macro="balanced_accuracy",
    roc_auc_ovr="roc_auc",
)
_OF_NUMBERS, _OF_CLASSES = {"kind": "regression"}, {"kind": "classification"}
_IN_CLASSES = _OF_CLASSES | {"by_class": True}
# The first pattern that a name starts with. A name that none has is taken like the user's own scorer.
_TRAITS: frozendict[str, dict[str, Any]] = frozendict(
    {
        "neg_max": _OF_NUMBERS | {"bounds": (-inf, 0.0), "no_interval": "the largest error grows with the rows"},
        "neg_mean|neg_root": _OF_NUMBERS | {"bounds": (-inf, 0.0)},
        "explained|d2_absolute": _OF_NUMBERS | {"bounds": (-inf, 1.0)},
        "d2_": _OF_CLASSES | {"bounds": (-inf, 1.0)},
        "neg_negative": _IN_CLASSES | {"bounds": (-inf, 0.0)},
        "positive_": _IN_CLASSES | {"bounds": (0.0, inf)},
        "adjusted_": _OF_CLASSES | {"bounds": (-1.0, 1.0)},
        "mutual_": _OF_CLASSES | {"bounds": (0.0, inf)},
        ".*_macro|jaccard$|roc_auc": _IN_CLASSES | {"bounds": (0.0, 1.0)},
        ".*_(micro|weighted|samples)|top_k|(completeness|fowlkes|homogeneity|normalized|rand|v)_": _OF_CLASSES
        | {"bounds": (0.0, 1.0)},
    }
)


def is_scorer(function: Any) -> bool:
    """Whether it takes (estimator, X, y), where a metric takes (y_true, y_pred)."""
    with suppress(TypeError, ValueError):
        (signature := inspect.signature(function)).bind(None, None, None)
        required = [
            p for p in signature.parameters.values() if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD
        ]
        return len(required) == 3 or [*signature.parameters][:2] == ["estimator", "X"]
    return False


def scorer_metric(scorer: Any, **traits: Any) -> Metric:
    """What it needs is known only once it has been `probed`."""
    traits = {"kind": None, "bounds": (-inf, inf)} | traits
    return Metric(score=partial(_score, scorer), scorer=scorer, is_own=True, **traits)


def named_scorer(name: str) -> Metric:
    scorer = get_scorer(name)
    if name not in _TWINS:
        return scorer_metric(scorer, **next((own for start, own in _TRAITS.items() if re.match(start, name)), {}))
    twin = METRICS[_TWINS[name]]
    twin = _negation(twin) if twin.better < 0 else twin
    return replace(twin, score=partial(_score, scorer), scorer=scorer, is_own=True, objection=Metric.objection)


def probed(metric: Metric, target: Target, outputs: set[str]) -> Metric:
    """With the output that its scorer asks for. Where that can be either of two, it is one that the model gives."""
    for offered in (outputs, {"probabilities", "decisions"}):
        replay = Replay(held := target.perfect(trial_rows(target)), target)
        replay.outputs &= offered
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # trying it out will say what is wrong
            metric.scorer(replay, Rows(len(held.rows)), target.values[held.rows])
        if replay.asked:
            needs: Any = next((output for output in replay.asked if output != "predictions"), "predictions")
            # Pooling would bias one that ranks rows.
            pooling = metric.pooling or ("replicates" if needs == "predictions" else None)
            return replace(metric, needs=needs, pooling=pooling)
    return metric


def as_scikit_learn_rounds(metric: Metric, own: float, held: Predictions, target: Target) -> float:
    """Two of our names are its too, and for a model that gives float32 it works them to 7 digits."""
    name = next((name for name in ("r2", "average_precision") if METRICS[name].score is metric.score), None)
    if name is None or not held.is_single or not isfinite(own) or len(target.classes) > 2:
        return own
    if (positive := target.positive) is not None:
        target = replace(target, values=1 * (target.truth == positive), classes=np.arange(2))
        held = replace(held, probabilities=np.column_stack([held.scores(positive)] * 2), decision=None)
    return _score(get_scorer(name), held, target)


def _score(scorer: Any, held: Predictions, target: Target) -> float:
    weights = {} if target.weights is None else {"sample_weight": target.weights[held.rows]}
    with sklearn.config_context(skip_parameter_validation=True):  # it is called hundreds of times for an interval
        return float(scorer(Replay(held, target), Rows(len(held.rows)), target.values[held.rows], **weights))


def _negation(loss: Metric) -> Metric:
    flipped: Any = {
        name: own and (-own[1], -own[0]) for name in ("bounds", "binary_bounds") for own in [vars(loss)[name]]
    }
    metric = replace(loss, better=1, negation_of=loss, **flipped)
    return replace(metric, combine=partial(negated, metric.combine)) if isinstance(metric, RowMetric) else metric
