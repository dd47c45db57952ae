"""Which metrics a run reports, checked against the task, the model and the method before any fit."""

import inspect
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bootjack.errors import InputError, one_line, unknown
from bootjack.importing import import_object
from bootjack.predictions import Predictions, Target
from bootjack.statistics.metrics import METRICS, Metric, SetMetric, class_scores
from bootjack.study import is_import_path

_DEFAULTS = {
    "binary": ["accuracy", "roc_auc", "log_loss"],
    "multiclass": ["accuracy", "log_loss"],
    "regression": ["rmse", "mae", "r2"],
}

Wanted = str | Callable[..., float]


def find_metrics(wanted: Sequence[Wanted] | Mapping[str, Wanted], folders: Sequence[str]) -> dict[str, Metric]:
    """By the names in a mapping, or else by their own."""
    items = [*wanted.items()] if isinstance(wanted, Mapping) else [(None, item) for item in dict.fromkeys(wanted)]
    built_in = [item.lower() for label, item in items if label is None and isinstance(item, str)]
    metrics: dict[str, Metric] = {}
    for label, item in items:
        if isinstance(item, str) and not is_import_path(item):
            if item.lower() not in METRICS:
                raise unknown("metric", item, METRICS)
            metrics[label or item.lower()] = METRICS[item.lower()]
            continue
        function = import_object(item, folders) if isinstance(item, str) else item
        name = item.rpartition(":")[2] if isinstance(item, str) else getattr(item, "__name__", "custom")
        name = str(label or name.strip("<>"))
        while name in [*metrics, *built_in, "resample", "row"]:
            name += "_"
        metrics[name] = _own_metric(name, function)
    return metrics


def implied_kind(metrics: dict[str, Metric]) -> str | None:
    kinds = {metric.kind for metric in metrics.values()} - {None}
    return kinds.pop() if len(kinds) == 1 else None


def settle_metrics(metrics: dict[str, Metric], target: Target, offered: set[str], method: str) -> dict[str, Metric]:
    """The metrics asked for, or the defaults that the model and method allow."""
    if not metrics:
        defaults = {name: METRICS[name] for name in _DEFAULTS[target.task]}
        return {name: m for name, m in defaults.items() if m.needs in offered and reportable(m, method)}
    kind = "regression" if target.task == "regression" else "classification"
    for name, metric in metrics.items():
        if metric.kind not in (None, kind):
            raise InputError(f"The metric {name} is for {metric.kind}, but the task is {kind}.")
        if metric.needs not in offered and kind == "classification":
            raise InputError(f"The metric {name} needs class probabilities, which this model does not give.")
        if metric.kind is None:
            _try_out(name, metric, target)
    if not any(reportable(metric, method) for metric in metrics.values()):
        raise InputError(jackknife_refusal(next(iter(metrics))))
    of_two = {METRICS["brier"]: replace(METRICS["brier"], bounds=(0.0, 1.0))} if target.task == "binary" else {}
    return {name: of_two.get(metric, metric) for name, metric in metrics.items()}


def reportable(metric: Metric, method: str) -> bool:
    return not (method == "jackknife" and isinstance(metric, SetMetric) and metric.ranks)


def jackknife_refusal(name: str) -> str:
    return f"The jackknife gives no {name}, as pooling biases a score that ranks rows; use auto, kfold or bootstrap."


def guarded(name: str, metric: Metric, errors: dict[str, str]) -> Metric:
    """A user's function that raises on a resample has no value there; the other metrics go on."""
    if not isinstance(metric, SetMetric) or metric.kind is not None:
        return metric
    unguarded: Callable[[Predictions, Target], float] = metric.score

    def score(held: Predictions, target: Target) -> float:
        try:
            with warnings.catch_warnings(action="ignore"):
                return unguarded(held, target)
        except Exception as error:
            errors.setdefault(name, one_line(error, 200))
            return np.nan

    return replace(metric, score=score)


def _own_metric(name: str, function: Any) -> SetMetric:
    try:
        signature = inspect.signature(function)
        signature.bind(None, None)
    except TypeError, ValueError:
        raise InputError(f"The metric {name} must be a function of (y_true, y_pred).") from None
    second = [*signature.parameters, ""][1].lower()
    asks_for_labels = re.search("pred|hat|label", second) and not re.search("decision|logit|margin", second)
    # scikit-learn's metrics call it y_proba, y_score or y_pred.
    needs: Any = "probabilities" if "prob" in second else "scores" if "score" in second else "predictions"
    pos_label = signature.parameters.get("pos_label")
    takes_positive = pos_label is not None and "pos_label" not in getattr(function, "keywords", {})

    def score(held: Predictions, target: Target) -> float:
        options = {} if target.weights is None else {"sample_weight": target.weights[held.rows]}
        truth, output = target.values[held.rows], held.probabilities
        if target.task == "regression":
            output = held.predicted
        elif needs == "predictions":
            if not asks_for_labels:
                raise InputError(
                    f"The metric {name} does not say what its second argument is; call it y_pred for predicted "
                    "labels, y_proba for probabilities, or y_score for anything that ranks rows."
                )
            output = target.classes[held.predicted]
            if takes_positive and target.positive is not None:
                options["pos_label"] = target.classes[target.positive]
        elif target.positive is not None:
            # As 0 and 1, the function need not be told which class the scores are for.
            truth = (target.truth[held.rows] == target.positive).astype(int)
            output = class_scores(held, target.positive)
        return float(function(truth, np.array(output), **options))

    return SetMetric(
        kind=None, needs=needs, bounds=(-np.inf, np.inf), better=0, score=score, ranks=needs != "predictions"
    )


def _try_out(name: str, metric: Metric, target: Target) -> None:
    """A function that fails on perfect predictions would waste every fit."""
    assert isinstance(metric, SetMetric)
    rows = np.arange(min(len(target.truth), 1000))
    probabilities = None
    if target.task != "regression":
        rows = np.union1d(rows, np.unique(target.truth, return_index=True)[1])
        probabilities = np.eye(len(target.classes))[target.truth[rows]]
    try:
        with np.errstate(all="ignore"):
            metric.score(Predictions(rows, target.truth[rows], probabilities), target)
    except ZeroDivisionError:
        return  # perfect predictions leave no errors to divide by
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The metric {name} fails on this target ({one_line(error, 200)}).") from error
