"""All that the held-out predictions say about one metric, in the form that intervals are built from.

Every array is linear in the loss, so one model's evidence less another's is that of their difference.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from bootjack.metrics.combining import Linear, combined
from bootjack.metrics.metric import PassMetric, RowMetric
from bootjack.metrics.passes import pooled_by_pass, pooled_score, resampled_sets
from bootjack.metrics.scoreboard import Scoreboard
from bootjack.targets.predictions import Predictions

type Fits = Callable[[], Iterable[Predictions]]  # gives the finished fits, in order, each time it is called


@dataclass(frozen=True)
class Evidence:
    estimate: float
    scores: np.ndarray  # by resample; NaN where undefined
    influence: np.ndarray | None = None  # by row: what it adds to the estimate by being held out
    drift: np.ndarray | None = None  # by row: what it adds by being trained on
    residuals: np.ndarray | None = None  # by resample: what it adds, given which rows it held out
    replicates: np.ndarray | None = None  # in place of influence: the estimate on random draws of the rows
    batches: np.ndarray | None = None  # by stretch of time: the influence of its rows
    gap: Evidence | None = None  # what halving the training rows adds
    correction: float = 0.0  # what was added to the estimate on the strength of that

    @property
    def is_pooled(self) -> bool:
        return self.influence is not None or self.replicates is not None

    def mirrored(self, centre: float) -> Evidence:
        """That of a value as far from `centre`, on its other side."""
        opposite = (self - self) - self
        return replace(opposite, estimate=2 * centre - self.estimate)

    def __sub__(self, other: Evidence) -> Evidence:
        both = {name: (own, vars(other)[name]) for name, own in vars(self).items()}
        return Evidence(**{name: a - b for name, (a, b) in both.items() if a is not None and b is not None})


def mean_of_scores(board: Scoreboard, by_size: bool = True) -> dict[str, Evidence]:
    """`by_size` weighs each test set by its rows. Otherwise the rows of small groups would count for more."""
    evidence = {}
    for name in board.metrics:
        scores = np.array(board.scores[name], dtype=float)
        defined = np.isfinite(scores)
        if by_size and defined.any() and np.ptp(sizes := np.array(board.test_weights)[defined]):
            # Stand-in scores, whose mean and spread are those of the weighted mean.
            mean = np.average(scores[defined], weights=sizes)
            scores[defined] = mean + sizes / sizes.mean() * (scores[defined] - mean)
        evidence[name] = Evidence(float(scores[defined].mean()) if defined.any() else np.nan, scores)
    return evidence


def pooled(board: Scoreboard, fits: Fits | None, units: np.ndarray | None = None) -> dict[str, Evidence]:
    """Of every metric that can be pooled. Without the board's `fits`, those that take whole passes are left out.

    Replicates draw the rows by their `units`, if those are not the board's groups.
    """
    target, evidence, shares = board.target, {}, _shares(board)
    for name, metric in board.metrics.items():
        scores = np.array(board.scores[name], dtype=float)
        if isinstance(metric, RowMetric):
            parts, rows = board.mean_parts(metric)
            (value, linear), influence = combined(metric.combine, parts, rows, target), np.zeros(len(shares))
            influence[rows] = shares[rows] * linear(parts, target.truth[rows])
            evidence[name] = Evidence(value, scores, influence)
        elif metric.pooling == "pairs" and board.pairs is not None:
            evidence[name] = _pooled_pairs(board, board.pairs, scores)
        elif isinstance(metric, PassMetric) and fits:
            value, influence, of_sets = pooled_by_pass(metric.of_pass, fits(), target, board.rows_held_out)
            evidence[name] = Evidence(value, scores, influence, residuals=of_sets)
        elif metric.pooling == "replicates" and fits and board.calls:
            drawn = board.groups if units is None else units
            values, replicates = pooled_score(metric.score, fits(), target, board.rows_held_out, drawn)
            evidence[name] = Evidence(float(values.mean()), scores, residuals=_spread(values), replicates=replicates)
    return evidence


def with_replicates(evidence: Mapping[str, Evidence], board: Scoreboard, fits: Fits) -> dict[str, Evidence]:
    """For the metrics that stay means of scores: replicates from resampling each test set by itself."""
    found = dict(evidence)
    for name, metric in board.metrics.items():
        if metric.pooling is None and board.calls:
            sets, replicates = resampled_sets(metric.score, fits(), board.target, board.rows_held_out, board.groups)
            scores = np.nan_to_num(found[name].scores, nan=found[name].estimate)
            passes = scores[: len(scores) // sets * sets].reshape(-1, sets).mean(axis=1)
            found[name] = replace(found[name], residuals=_spread(passes), replicates=replicates)
    return found


def with_residuals(
    evidence: Mapping[str, Evidence], board: Scoreboard, fits: Fits, counts: Iterable[np.ndarray] | None = None
) -> dict[str, Evidence]:
    """For rows that were held out several times. Given how often each fit trained on each row, with drift too."""
    target, shares, each_counts = board.target, _shares(board), iter(counts or [])
    influences = {name: found.influence for name, found in evidence.items() if found.influence is not None}
    linears: dict[str, Linear] = {
        name: combined(metric.combine, *board.mean_parts(metric), target).linear
        for name, metric in board.metrics.items()
        if isinstance(metric, RowMetric)
    }
    residuals, drifts = np.zeros((len(influences), len(board.test_weights))), np.zeros((len(influences), len(shares)))
    for b, held in enumerate(fits()):
        times = board.times_held_out[held.rows]
        for position, (name, influence) in enumerate(influences.items()):
            if isinstance(metric := board.metrics[name], RowMetric):
                added = linears[name](metric.parts(held, target), target.truth[held.rows]) @ (shares[held.rows] / times)
            else:
                added = 0 if (of_sets := evidence[name].residuals) is None else of_sets[b]
                # The influences of a set's rows hold each of its pairs twice.
                added *= 1 + (metric.pooling == "pairs") * board.rows_held_out / max(1, board.calls)
            residuals[position, b] = added - (influence[held.rows] / times).sum()
        if counts is not None:
            # Residuals add up to 0, so this is the covariance of the counts with them.
            drifts += residuals[:, b, None] * next(each_counts)
    return dict(evidence) | {
        name: replace(evidence[name], residuals=residuals[at], drift=None if counts is None else drifts[at])
        for at, name in enumerate(influences)
    }


def _spread(of_passes: np.ndarray) -> np.ndarray:
    """As residuals. One pass cannot show how far another would differ."""
    return (of_passes - of_passes.mean()) / len(of_passes) if len(of_passes) > 1 else np.array([np.nan])


def _shares(board: Scoreboard) -> np.ndarray:
    weights = board.target.weights_of(np.arange(len(board.times_held_out))) * (board.times_held_out > 0)
    return weights / (weights.sum() or 1)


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
