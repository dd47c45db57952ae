"""Which metrics a run reports, checked against the target and the model before any fit."""

from collections.abc import Callable, Mapping, Sequence

lazy from sklearn.metrics import get_scorer_names

from bootjack.errors import InputError, unknown
from bootjack.metrics.metric import Metric
from bootjack.metrics.own import own_metric, try_out
from bootjack.metrics.registry import METRICS
from bootjack.metrics.scorers import is_scorer, named_scorer, probed, scorer_metric
from bootjack.studies.importing import import_object, is_import_path
from bootjack.targets.target import Target

type Wanted = str | Callable[..., float]

# With this share of the rows in one class, accuracy says little.
_LOPSIDED = 0.8
_OUTPUTS = frozendict(predictions="predicted classes", decisions="a decision function")


def is_metric_name(name: str) -> bool:
    return name.lower() in METRICS or name.lower() in get_scorer_names()


def find_metrics(wanted: Sequence[Wanted] | Mapping[str, Wanted], folders: Sequence[str]) -> dict[str, Metric]:
    """By the names in a mapping, or else by their own. A name of ours comes before scikit-learn's."""
    items = [*wanted.items()] if isinstance(wanted, Mapping) else [(None, item) for item in dict.fromkeys(wanted)]
    built_in = [item.lower() for label, item in items if label is None and isinstance(item, str)]
    metrics: dict[str, Metric] = {}
    for label, item in items:
        if isinstance(item, str) and not is_import_path(item):
            if not is_metric_name(name := item.lower()):
                raise unknown("metric", item, dict.fromkeys([*METRICS, *get_scorer_names()]))
            metrics[str(label or name)] = METRICS.get(name) or named_scorer(name)
            continue
        function = import_object(item, folders) if isinstance(item, str) else item
        name = str(label or (item.rpartition(":")[2] if isinstance(item, str) else name_of_metric(item)))
        while name in [*metrics, *built_in, "resample", "row"]:
            name += "_"
        metrics[name] = scorer_metric(function) if is_scorer(function) else own_metric(name, function)
    return metrics


def name_of_metric(item: Wanted) -> str:
    """A scorer does not tell its own, and cross_validate too calls it score."""
    if isinstance(item, str):
        return item
    return getattr(item, "__name__", "score" if is_scorer(item) else "custom").strip("<>")


def implied_kind(metrics: dict[str, Metric]) -> str | None:
    kinds = {metric.kind for metric in metrics.values()} - {None}
    return kinds.pop() if len(kinds) == 1 else None


def suited_metric(metric: Metric, target: Target, outputs: set[str]) -> Metric:
    """`outputs` are those that the model gives."""
    metric = metric.suited_to(target)
    return metric if metric.scorer is None else probed(metric, target, outputs)


def misfit(metric: Metric, target: Target, outputs: set[str]) -> str | None:
    """Why a metric that has been suited cannot be given."""
    if metric.kind not in (None, target.kind):
        return f"is for {metric.kind}, but the task is {target.kind}"
    if len(target.classes) > 2 and not metric.takes_many_classes:
        return f"is for two classes{' or a number' * (metric.kind is None)}, and there are {len(target.classes)}"
    if metric.needs not in outputs:
        return f"needs {_OUTPUTS.get(metric.needs, 'class probabilities')}, which this model does not give"
    return (lacking := metric.objection(target)) and f"needs {lacking}"


def checked_metrics(metrics: Mapping[str, Metric], target: Target, outputs: set[str]) -> dict[str, Metric]:
    metrics = {name: suited_metric(metric, target, outputs) for name, metric in metrics.items()}
    for name, metric in metrics.items():
        if reason := misfit(metric, target, outputs):
            raise InputError(f"The metric {name} {reason}.")
        if metric.is_own:
            try_out(name, metric, target)
    return metrics


def default_metrics(
    target: Target,
    outputs: set[str],
    leading: Sequence[str] = (),
    more: Sequence[str] = (),
    earlier: Sequence[str] = (),
    gives: Callable[[Metric], bool] = lambda metric: True,
) -> dict[str, Metric]:
    """The `leading` ones come first; then one that suits a rare class, or else the defaults of `earlier` runs.

    `gives` says whether the method can give a metric.
    """

    def available(names: Sequence[str]) -> dict[str, Metric]:
        found = {name: METRICS[name].suited_to(target) for name in names}
        return {name: m for name, m in found.items() if gives(m) and not misfit(m, target, outputs)}

    for_rare = list(earlier)
    if not earlier and target.commonest_share >= _LOPSIDED:
        # Average precision is of the positive class, so it says little where that is the common one.
        is_positive_rare = target.positive is not None and target.no_skill().scores(target.positive)[0] < 0.5
        for_rare = ["average_precision"] * bool(is_positive_rare) + ["roc_auc"] * (target.positive is not None)
        for_rare = [*available([*for_rare, "balanced_accuracy"])][:1]
    return available([*leading, *for_rare, *target.usual_metrics, *more])
