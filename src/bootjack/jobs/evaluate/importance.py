"""What a model depends on: how much worse its held-out predictions get when a column is shuffled."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bootjack.errors import InputError
from bootjack.limits import MAX_SHUFFLED_COLUMNS
from bootjack.methods.assessment import Assessment
from bootjack.methods.batches import BatchMeans
from bootjack.methods.method import Method, Withheld
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, pooled
from bootjack.metrics.metric import Metric
from bootjack.metrics.registry import METRICS
from bootjack.metrics.scoreboard import Scoreboard
from bootjack.models.shuffling import Shuffles
from bootjack.statistics.intervals import StandardError, symmetric
from bootjack.store.records import Importance
from bootjack.studies.study import BASELINE
from bootjack.tables.checks.sample import is_tabular
from bootjack.tables.dataset import Dataset
from bootjack.targets.predictions import Predictions

_REPEATS, _SHUFFLED_ROWS = 5, 100_000
# A row's value also goes to another row, whose loss it raises. For a straight line that triples the variance.
_INFLATION = 3


def planned_shuffles(study: Any, dataset: Dataset, method: Method, is_pairwise: bool = False) -> Shuffles | None:
    if not study.importance or study.model == BASELINE:
        return None
    if is_pairwise or not is_tabular(dataset.X):
        raise InputError("Importance shuffles the columns of a table, and X is not a dense table of features.")
    if (columns := dataset.X.shape[1]) > MAX_SHUFFLED_COLUMNS:
        raise InputError(
            f"The table has {columns:,} features, and the limit for importance is {MAX_SHUFFLED_COLUMNS:,}."
        )
    if not (method.has_scores or method.leaves_groups_out) or method.scores_training_rows:
        raise InputError(
            f"Importance shuffles a column within test sets, which {method.name} lacks; use the method auto."
        )
    repeats = min(_REPEATS, math.ceil(_SHUFFLED_ROWS / dataset.rows))
    return Shuffles(repeats, math.ceil(_SHUFFLED_ROWS / first_pass(method)), columns)


def first_pass(method: Method) -> int:
    """How many resamples it takes to test about every row."""
    return min(method.estimating, math.ceil(round(method.units / method.test_units, 6)))


def shuffled_file(file: str, shuffles: Shuffles) -> str:
    return f"shuffled-{shuffles.repeats}-{shuffles.most_rows}-{file}"


def importances(
    whole: Assessment, fits: Sequence[Predictions], shuffles: Shuffles, features: list[str], model: str, level: float
) -> Iterator[Importance]:
    """`fits` are as `shuffled_predictions` gives them."""
    (name, metric), method, target = _metric(whole, fits[0]), whole.method, whole.board.target
    blocks = 1 + shuffles.columns * shuffles.repeats

    def assessed(wanted: range) -> Evidence:
        sizes = [len(held.rows) // blocks for held in fits]
        tests = [
            held.of_rows(slice(at * n, (at + 1) * n)) for at in wanted for held, n in zip(fits, sizes, strict=True)
        ]
        board = Scoreboard({name: metric}, target, tests, method.groups, True, method.ranks_within_groups)
        cases = Cases(board, np.flatnonzero(board.times_held_out))
        is_timed = isinstance(method, BatchMeans)
        return (method.evidence(cases, tests.copy, ()) if is_timed else pooled(board, tests.copy))[name]

    plain = replace(assessed(range(1)), scores=np.zeros(0), residuals=None)
    is_withheld = name in whole.metrics and isinstance(whole.interval(name, level), Withheld)
    for column, feature in enumerate(features):
        shuffled = assessed(range(1 + column * shuffles.repeats, 1 + (column + 1) * shuffles.repeats))
        gap = plain - replace(shuffled, scores=np.zeros(0))
        found: dict[str, Any] = {"model": model, "feature": feature, "metric": name}
        if np.isfinite(rise := metric.better * gap.estimate):
            rounding = 1e-12 * abs(plain.estimate)  # all that is left of a column that the model never uses
            found["estimate"] = rise = 0.0 if abs(rise) < rounding else rise
            if not (is_withheld or method.withheld(gap)) and (error := _error(method, metric, gap)):
                error = error._replace(value=0.0) if error.value < rounding else error
                found["lower"], found["upper"] = symmetric(rise, error, level)
                found["standard_error"] = error.value
        yield Importance(**found)


def _metric(whole: Assessment, held: Predictions) -> tuple[str, Metric]:
    """The first that has a direction, and a formula for each row's influence."""
    usual = (
        "rmse" if not len(whole.board.target.classes) else "log_loss" if "probabilities" in held.outputs else "accuracy"
    )
    for name, metric in whole.metrics.items():
        if metric.better and metric.has_influence:
            return name, replace(metric, is_own=False)  # its own scores are not needed
    return usual, METRICS[usual]


def _error(method: Method, metric: Metric, gap: Evidence) -> StandardError | None:
    if (found := method.wald(gap)) is None:
        return None
    error = StandardError(float(np.sqrt(_INFLATION * found[0])), found[1])
    serial = method.standard_error(metric, gap) if isinstance(method, BatchMeans) else None
    return error if serial is None else StandardError(max(error.value, serial.value), serial.degrees)
