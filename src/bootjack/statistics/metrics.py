"""The metrics. Each equals scikit-learn's, and is NaN where it is undefined.

Most split into a part for each row and a step that combines the parts. That lets a row's parts be
averaged over the resamples that held it out before they are combined.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from bootjack.predictions import Predictions, Target
from bootjack.statistics import combining, parts, ranking
from bootjack.statistics.combining import Combined

Parts = Callable[[Predictions, Target], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Metric:
    kind: Literal["classification", "regression"] | None  # None suits both
    needs: Literal["predictions", "scores", "probabilities"] = "predictions"
    bounds: tuple[float, float] = (0.0, 1.0)
    better: Literal[1, 0, -1] = 1  # whether higher or lower is; 0 if that is not known
    by_class: bool = False  # every class counts alike, however rare


@dataclass(frozen=True, kw_only=True)
class RowMetric(Metric):
    parts: Parts
    by_chance: Parts
    combine: Callable[[np.ndarray, np.ndarray, np.ndarray, Target], Combined]
    of_calls: bool = False  # is a share of the rows that the model calls positive

    def of(self, values: np.ndarray, rows: np.ndarray, target: Target) -> Combined:
        """The metric of `rows`, whose parts are `values`."""
        weights = target.weights_of(rows)
        if not (total := weights.sum()):
            return combining.UNDEFINED
        return self.combine(values, target.truth[rows], weights / total, target)


@dataclass(frozen=True, kw_only=True)
class SetMetric(Metric):
    """Defined only on a whole test set."""

    score: Callable[[Predictions, Target], float]
    by_chance: Callable[[Predictions, Target], float] | None = None
    ranks: bool = False  # compares rows with each other, so a test set needs several
    of_pairs: bool = False  # is the share of pairs of rows that are rightly ordered
    of_passes: bool = False  # is too high on a small test set, so it is taken over whole passes through the table


def class_scores(held: Predictions, position: int) -> np.ndarray:
    """What the model orders rows by, for the class at `position`."""
    if held.probabilities is not None:
        return held.probabilities[:, position]
    assert held.decision is not None
    return held.decision if position == 1 else -held.decision


def ranked_classes(target: Target) -> list[int]:
    return list(range(len(target.classes))) if target.positive is None else [target.positive]


def _one_against_rest(score: Callable[..., float], held: Predictions, target: Target) -> float:
    truth, weights = target.truth[held.rows], target.weights_of(held.rows)
    return float(np.mean([score(truth == k, class_scores(held, k), weights) for k in ranked_classes(target)]))


def _prevalence(held: Predictions, target: Target) -> float:
    is_ranked = target.truth[held.rows, None] == ranked_classes(target)
    return float(np.average(is_ranked, axis=0, weights=target.weights_of(held.rows)).mean())


_of_hits = partial(RowMetric, kind="classification", parts=parts.correct, by_chance=parts.correct_by_chance)
_of_votes = partial(RowMetric, kind="classification", parts=parts.votes, by_chance=parts.votes_by_chance, by_class=True)
_of_probabilities = partial(RowMetric, kind="classification", needs="probabilities", combine=combining.mean, better=-1)
_of_errors = partial(RowMetric, kind="regression", bounds=(0.0, np.inf), better=-1)
_of_squares = partial(_of_errors, parts=parts.squared_error, by_chance=parts.squared_error_by_chance)
_of_ranks = partial(SetMetric, kind="classification", needs="scores", ranks=True, by_class=True)

METRICS: dict[str, Metric] = {
    "accuracy": _of_hits(combine=combining.mean),
    "error": _of_hits(combine=combining.one_less_mean, better=-1),
    "balanced_accuracy": _of_hits(combine=combining.balanced_accuracy, by_class=True),
    "precision": _of_votes(combine=partial(combining.class_ratio, 0), of_calls=True),
    "recall": _of_votes(combine=partial(combining.class_ratio, 1)),
    "f1": _of_votes(combine=partial(combining.class_ratio, 0.5)),
    "roc_auc": _of_ranks(score=partial(_one_against_rest, ranking.roc_auc), by_chance=lambda *_: 0.5, of_pairs=True),
    "average_precision": _of_ranks(
        score=partial(_one_against_rest, ranking.average_precision), by_chance=_prevalence, of_passes=True
    ),
    "log_loss": _of_probabilities(parts=parts.log_loss, by_chance=parts.log_loss_by_chance, bounds=(0.0, np.inf)),
    "brier": _of_probabilities(parts=parts.brier, by_chance=parts.brier_by_chance, bounds=(0.0, 2.0)),
    "rmse": _of_squares(combine=combining.root_mean),
    "mse": _of_squares(combine=combining.mean),
    "mae": _of_errors(parts=parts.absolute_error, by_chance=parts.absolute_error_by_chance, combine=combining.mean),
    "r2": _of_squares(combine=combining.r2, bounds=(-np.inf, 1.0), better=1),
}
