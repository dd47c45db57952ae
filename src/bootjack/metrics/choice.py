"""Which metrics a run reports, checked against the target and the model before any fit."""

from collections.abc import Callable, Mapping, Sequence

from bootjack.errors import InputError, unknown
from bootjack.metrics.metric import Metric
from bootjack.metrics.own import own_metric, try_out
from bootjack.metrics.registry import METRICS
from bootjack.studies.importing import import_object, is_import_path
from bootjack.targets.target import Target

type Wanted = str | Callable[..., float]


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
        metrics[name] = own_metric(name, function)
    return metrics


def implied_kind(metrics: dict[str, Metric]) -> str | None:
    kinds = {metric.kind for metric in metrics.values()} - {None}
    return kinds.pop() if len(kinds) == 1 else None


def checked_metrics(metrics: Mapping[str, Metric], target: Target, outputs: set[str]) -> dict[str, Metric]:
    """`outputs` are those that the model gives."""
    metrics = {name: metric.suited_to(target) for name, metric in metrics.items()}
    for name, metric in metrics.items():
        if metric.kind not in (None, target.kind):
            raise InputError(f"The metric {name} is for {metric.kind}, but the task is {target.kind}.")
        if len(target.classes) > 2 and not metric.takes_many_classes:
            raise InputError(f"The metric {name} is for two classes or a number, and there are {len(target.classes)}.")
        if metric.needs not in outputs:
            lacking = "predicted classes" if metric.needs == "predictions" else "class probabilities"
            raise InputError(f"The metric {name} needs {lacking}, which this model does not give.")
        if metric.is_own:
            try_out(name, metric, target)
    return metrics


def default_metrics(target: Target, outputs: set[str]) -> dict[str, Metric]:
    return {name: METRICS[name] for name in target.default_metrics if METRICS[name].needs in outputs}
