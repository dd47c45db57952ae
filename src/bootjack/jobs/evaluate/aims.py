"""What a model's predictions are judged by: the metrics, and any threshold or quantile."""

from collections.abc import Mapping, Sequence
from typing import Any

from bootjack.errors import InputError
from bootjack.jobs.evaluate.study import RowStudy
from bootjack.methods.method import Method
from bootjack.metrics.choice import checked_metrics, default_metrics
from bootjack.metrics.metric import Metric
from bootjack.metrics.registry import METRICS
from bootjack.models.objectives import quantile_of
from bootjack.targets.target import Target


def with_quantile[S: RowStudy](study: S, wanted: Mapping[str, Metric], estimator: Any) -> S:
    if study.quantile is not None or METRICS["pinball"] not in wanted.values():
        return study
    return study.model_copy(update={"quantile": quantile_of(estimator) or 0.5})


def settled_metrics(
    study: RowStudy,
    wanted: Mapping[str, Metric],
    target: Target,
    outputs: set[str],
    earlier: Sequence[str] = (),
    method: Method | None = None,
    leading: Sequence[str] = (),
) -> dict[str, Metric]:
    """`outputs` are the model's. The defaults are those of `earlier` runs, if any."""
    target, cut = study.aimed(target), study.cut
    if cut is not None:
        if target.positive is None:
            raise InputError(f"A threshold is for two classes, and {study.target!r} is not two classes.")
        if ("scores" if cut.value is None else "probabilities") not in outputs:
            rule = "; a rule such as recall=0.9 can use its scores" * ("scores" in outputs)
            raise InputError(f"A threshold needs class probabilities, which this model does not give{rule}.")
        outputs = outputs | {"predictions"}
    more, gives = ((), lambda metric: True) if method is None else (method.more_metrics, method.suits)
    first = [*["cost"] * bool(cut and cut.costs), *leading, *["precision", "recall", "specificity"] * bool(cut)]
    defaults = wanted or default_metrics(target, outputs, first, more, earlier, gives)
    return checked_metrics(defaults, target, outputs)


def aims_of(study: RowStudy) -> dict[str, Any]:
    """As a summary has them before any fit."""
    value = study.cut and study.cut.value
    return {
        "threshold": value,
        "threshold_rule": study.threshold if value is None else None,
        "quantile": study.quantile,
    }
