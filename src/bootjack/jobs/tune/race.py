"""Candidates fold by fold: which are hopeless, and which is best."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from bootjack.methods.method import Method
from bootjack.metrics.evidence import pooled
from bootjack.metrics.metric import Metric
from bootjack.metrics.scoreboard import Scoreboard
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target

# A candidate is dropped once it is this sure not to beat the leader by this share of the leader's loss.
_SURE, _NEGLIGIBLE = 0.95, 0.01
# In small folds it takes more, and no share: there, what is dropped by bad luck would flatter what is left.
_FEWEST_ROWS, _VERY_SURE = 100, 0.995
_CHUNKS, _FEW_CHUNKS, _STRETCHES = 100, 10, 60


class Lap(NamedTuple):
    """A candidate on one fold."""

    score: float
    merit: float  # the same, turned so that higher is better
    sign: float  # of that turn
    deviations: np.ndarray  # by chunk of rows: what it adds to the score
    weight: float
    rows: int


def chunks_of(method: Method, metrics: Iterable[Metric]) -> np.ndarray:
    """For each row, a number. Within a fold, rows that have different ones are taken as independent."""
    if (clock := method.clock) is not None:
        return clock * _STRETCHES // (clock.max() + 1)
    count = _CHUNKS if all(metric.has_influence for metric in metrics) else _FEW_CHUNKS
    return method.by_row(np.random.default_rng(0).permutation(method.units) % count)


def lap_of(metric: Metric, held: Predictions, target: Target, chunks: np.ndarray) -> Lap:
    count = int(chunks.max()) + 1
    if metric.has_influence:
        board = Scoreboard({"": replace(metric, is_own=False)}, target, [held], pool_pairs=True)
        found = pooled(board, lambda: [held])[""]
        score, deviations = found.estimate, np.bincount(chunks, found.influence, count)
    else:  # the jackknife
        score, deviations, present = metric.score(held, target), np.zeros(count), np.unique(own := chunks[held.rows])
        if len(present) > 1:
            rest = np.array([metric.score(held.of_rows(own != chunk), target) for chunk in present])
            deviations[present] = (rest.mean() - rest) * (len(present) - 1) / len(present)
    sign = metric.better or np.sign((metric.ideal or 0) - score)
    merit = sign * (score - (metric.ideal or 0))
    return Lap(score, merit, sign, deviations, float(target.weights_of(held.rows).sum()), len(held.rows))


def overall(laps: Sequence[Lap], of_merit: bool = False) -> tuple[float, np.ndarray]:
    """The mean over the folds that have a score, and what each chunk of each fold adds to it."""
    shares = np.array([lap.weight * np.isfinite(lap.score) for lap in laps])
    shares = shares / shares.sum() if shares.any() else shares * np.nan
    added = [
        own * np.nan_to_num(lap.deviations * (lap.sign if of_merit else 1))
        for own, lap in zip(shares, laps, strict=True)
    ]
    return float(shares @ np.nan_to_num([lap.merit if of_merit else lap.score for lap in laps])), np.concatenate(added)


@dataclass(frozen=True)
class Race:
    metric: Metric
    running: tuple[int, ...]  # the candidates that may yet win
    laps: Mapping[int, Mapping[int, Lap]] = frozendict()  # by candidate and fold

    def with_laps(self, laps: Mapping[tuple[int, int], Lap], lost: set[int]) -> Race:
        """`lost` are candidates whose fits could not be made."""
        merged = {at: dict(own) for at, own in self.laps.items()}
        for (at, fold), lap in laps.items():
            merged.setdefault(at, {})[fold] = lap
        return replace(self, laps=merged, running=tuple(at for at in self.running if at not in lost))

    def thinned(self) -> Race:
        if (leader := self.leader()) is None:
            return self
        sure, slack = _SURE, _NEGLIGIBLE * self.metric.shortfall(self.score(leader))
        if max(lap.rows for lap in self.laps[leader].values()) < _FEWEST_ROWS:
            sure, slack = _VERY_SURE, -1e-12
        kept = (at for at in self.running if at == leader or not self.lead(at, leader, sure)[2] <= slack)
        return replace(self, running=tuple(kept))

    def leader(self) -> int | None:
        """On the folds so far. A candidate that has no score where others do comes after them."""

        def standing(at: int) -> tuple[int, float]:
            laps = [lap for lap in self.laps[at].values() if np.isfinite(lap.merit)]
            return len(laps), overall(laps, of_merit=True)[0] if laps else 0

        return max(self.running, key=standing, default=None)

    def score(self, at: int) -> float:
        return overall([*self.laps[at].values()])[0]

    def lead(self, at: int, other: int, sure: float, inflation: float = 1) -> tuple[float, float, float]:
        """How much better one is on the folds that both ran, with the least and the most that it may be."""
        both = [(lap, self.laps[other][fold]) for fold, lap in self.laps[at].items() if fold in self.laps[other]]
        if not (both := [(own, theirs) for own, theirs in both if np.isfinite(own.merit - theirs.merit)]):
            return np.nan, np.nan, np.nan
        (own, of_own), (theirs, of_theirs) = (overall(laps, of_merit=True) for laps in zip(*both, strict=True))
        gap, added = own - theirs, of_own - of_theirs
        if (degrees := np.count_nonzero(abs(of_own) + abs(of_theirs)) - len(both)) < 2:
            return gap, np.nan, np.nan
        reach = stdtrit(degrees, sure) * np.sqrt(inflation * (added @ added) * (1 + len(both) / degrees))
        return gap, float(gap - reach), float(gap + reach)
