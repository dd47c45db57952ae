"""All that the held-out predictions say about one metric, in the form that intervals are built from.

Every array is linear in the loss, so one model's evidence less another's is that of their difference.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bootjack.predictions import Predictions
from bootjack.statistics.combining import Linear
from bootjack.statistics.metrics import RowMetric, SetMetric
from bootjack.statistics.passes import pooled_precision, pooled_score
from bootjack.statistics.scoreboard import Scoreboard

# Each fit's predictions, and a way to get how often it trained on each row.
Fits = Iterable[tuple[Predictions, Callable[[], np.ndarray]]]


@dataclass
class Evidence:
    estimate: float
    scores: np.ndarray  # by resample; NaN where undefined
    influence: np.ndarray | None = None  # by row: what it adds to the estimate by being held out
    drift: np.ndarray | None = None  # by row: what it adds by being trained on
    residuals: np.ndarray | None = None  # by resample: what it adds, given which rows it held out
    replicates: np.ndarray | None = None  # in place of influence: the estimate on bootstrap draws of the rows

    @property
    def is_pooled(self) -> bool:
        return self.influence is not None or self.replicates is not None

    def __sub__(self, other: Evidence) -> Evidence:
        gaps: dict[str, Any] = {
            name: None if own is None else own - vars(other)[name] for name, own in vars(self).items()
        }
        return Evidence(**gaps)


def mean_of_scores(board: Scoreboard, name: str, by_size: bool) -> Evidence:
    """`by_size` weighs each test set by its rows."""
    scores = np.array(board.scores[name], dtype=float)
    defined = np.isfinite(scores)
    if by_size and defined.any() and np.ptp(sizes := np.array(board.test_weights)[defined]):
        scores[defined] = _weighted_by_size(scores[defined], sizes)
    return Evidence(float(scores[defined].mean()) if defined.any() else np.nan, scores)


def _weighted_by_size(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Stand-in scores whose mean weighs each split by its rows, and whose spread is that of such a mean.

    With groups of unequal size, a plain mean would count the rows of small groups for more.
    """
    mean = np.average(scores, weights=sizes)
    return mean + sizes / sizes.mean() * (scores - mean)


def pooled(board: Scoreboard, fits: Callable[[], Fits], method: str, groups: np.ndarray | None) -> dict[str, Evidence]:
    """The per-row estimate of every metric that has one. `fits` are those that `board` was given."""
    target, rows = board.target, len(board.times_held_out)
    evidence: dict[str, Evidence] = {}
    linears: dict[str, Linear] = {}
    seen = board.times_held_out > 0
    shares = target.weights_of(np.arange(rows)) * seen
    shares = shares / (shares.sum() or 1)
    for name, metric in board.metrics.items():
        scores, influence = np.array(board.scores[name], dtype=float), np.zeros(rows)
        if isinstance(metric, RowMetric):
            parts, held_out = board.mean_parts(metric)
            value, linears[name] = metric.of(parts, held_out, target)
            influence[held_out] = shares[held_out] * linears[name](parts, target.truth[held_out])
            evidence[name] = Evidence(value, scores, influence)
        elif isinstance(metric, SetMetric) and metric.of_pairs and board.pairs is not None:
            evidence[name] = _pooled_pairs(board, board.pairs, scores)
        elif isinstance(metric, SetMetric) and metric.of_passes and method != "bootstrap":
            value, influence, of_sets = pooled_precision((held for held, _ in fits()), target, board.rows_held_out)
            evidence[name] = Evidence(value, scores, influence, residuals=of_sets)
    if method in ("bootstrap", "repeated-kfold"):
        _add_residuals(evidence, linears, board, shares, fits(), with_drift=method == "bootstrap")
    for name, metric in board.metrics.items() if method != "bootstrap" and board.calls else []:
        if isinstance(metric, SetMetric) and not metric.ranks:
            score = partial(lambda metric, held: metric.score(held, target), metric)
            values, replicates = pooled_score(score, (held for held, _ in fits()), board.rows_held_out, groups)
            # One pass cannot show how far another would differ.
            spread = (values - values.mean()) / len(values) if len(values) > 1 else np.array([np.nan])
            scores = np.array(board.scores[name], dtype=float)
            evidence[name] = Evidence(float(values.mean()), scores, residuals=spread, replicates=replicates)
    return evidence


def _pooled_pairs(board: Scoreboard, pairs: np.ndarray, scores: np.ndarray) -> Evidence:
    """AUC over all the pairs of rows that shared a test set. Unlike pooling predictions, this has no bias."""
    right, total = pairs.sum(axis=2).T
    if not total.all():
        return Evidence(np.nan, scores, np.zeros(pairs.shape[2]), residuals=np.zeros(len(scores)))
    aucs, by_set = right / total, np.array(board.pairs_by_set)
    # A pair is counted under each of its two rows.
    influence = (2 * (pairs[:, 0] - aucs[:, None] * pairs[:, 1]) / total[:, None]).mean(axis=0)
    of_sets = ((by_set[:, :, 0] - aucs * by_set[:, :, 1]) / total).mean(axis=1)
    return Evidence(float(aucs.mean()), scores, influence, residuals=of_sets)


def _add_residuals(
    evidence: Mapping[str, Evidence],
    linears: Mapping[str, Linear],
    board: Scoreboard,
    shares: np.ndarray,
    fits: Fits,
    with_drift: bool,
) -> None:
    target, count = board.target, len(board.test_weights)
    residuals, drifts = np.zeros((len(evidence), count)), np.zeros((len(evidence), len(shares)))
    for b, (held, counts) in enumerate(fits):
        times = board.times_held_out[held.rows]
        for position, (name, found) in enumerate(evidence.items()):
            metric = board.metrics[name]
            assert found.influence is not None
            if isinstance(metric, RowMetric):
                added = linears[name](metric.parts(held, target), target.truth[held.rows]) @ (shares[held.rows] / times)
            else:
                added = 0 if found.residuals is None else found.residuals[b]
            residuals[position, b] = added - (found.influence[held.rows] / times).sum()
        if with_drift:
            # Residuals add up to 0, so this is the covariance of the counts with them.
            drifts += residuals[:, b, None] * counts()
    for position, found in enumerate(evidence.values()):
        found.residuals, found.drift = residuals[position], drifts[position] if with_drift else None
