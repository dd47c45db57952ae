"""Candidates fold by fold: which are hopeless, which is best, and which would have been chosen without each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from bootjack.metrics.evidence import pooled
from bootjack.metrics.metric import Metric
from bootjack.metrics.scoreboard import Scoreboard
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target

# A candidate is dropped once it is this sure not to beat the leader by this share of the leader's loss.
_SURE, _NEGLIGIBLE = 0.995, 0.002
_FEWEST_ROWS = 50  # on fewer, two candidates can agree by chance
_DELETIONS = 10


class Lap(NamedTuple):
    """A candidate on one fold."""

    score: float
    merit: float  # the same, turned so that higher is better
    deviations: np.ndarray  # by chunk of rows: what it adds to the merit
    weight: float
    rows: int


def lap_of(metric: Metric, held: Predictions, target: Target, chunks: np.ndarray) -> Lap:
    """`chunks` numbers each row's, so that different ones are independent."""
    count = int(chunks.max()) + 1
    if metric.pooling in ("rows", "pairs", "passes"):
        board = Scoreboard({"": replace(metric, is_own=False)}, target, [held], pool_pairs=True)
        found = pooled(board, lambda: [held])[""]
        score, deviations = found.estimate, np.bincount(chunks, found.influence, count)
    else:  # the jackknife, of a few larger chunks
        score, deviations = metric.score(held, target), np.zeros(count)
        present, places = np.unique_inverse(chunks[held.rows])
        parts = min(_DELETIONS, len(present))
        for part, chunk in enumerate(present[:parts] if parts > 1 else []):
            rest = metric.score(held.of_rows(places * parts // len(present) != part), target)
            deviations[chunk] = (score - rest) * (parts - 1) / parts
        deviations[present[:parts]] -= deviations[present[:parts]].mean()  # a sum falls with every deletion
    sign = metric.better or np.sign((metric.ideal or 0) - score)
    merit = sign * (score - (metric.ideal or 0))
    return Lap(score, merit, sign * deviations, float(target.weights_of(held.rows).sum()), len(held.rows))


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
        seen = sum(lap.rows for lap in self.laps[leader].values())
        slack = _NEGLIGIBLE * self.metric.shortfall(self.score(leader)) if seen >= _FEWEST_ROWS else -1e-12
        kept = (at for at in self.running if at == leader or not self.lead(at, leader, _SURE)[2] <= slack)
        return replace(self, running=tuple(kept))

    def leader(self, without: int | None = None) -> int | None:
        """On the folds so far, less one. A candidate that has no score where others do comes after them."""

        def standing(at: int) -> tuple[int, float]:
            laps = [lap for fold, lap in self.laps[at].items() if fold != without and np.isfinite(lap.merit)]
            return len(laps), _mean([lap.merit for lap in laps], laps) if laps else 0

        return max(self.running, key=standing, default=None)

    def score(self, at: int) -> float:
        laps = [lap for lap in self.laps.get(at, {}).values() if np.isfinite(lap.score)]
        return _mean([lap.score for lap in laps], laps) if laps else np.nan

    def lead(self, at: int, other: int, sure: float, inflation: float = 1) -> tuple[float, float, float]:
        """How much better one is on the folds that both ran, with the least and the most that it may be."""
        both = [(lap, self.laps[other][fold]) for fold, lap in self.laps[at].items() if fold in self.laps[other]]
        if not (both := [(own, theirs) for own, theirs in both if np.isfinite(own.merit - theirs.merit)]):
            return np.nan, np.nan, np.nan
        laps = [own for own, _ in both]
        gap = _mean([own.merit - theirs.merit for own, theirs in both], laps)
        added = np.average(
            [own.deviations - theirs.deviations for own, theirs in both], 0, [lap.weight for lap in laps]
        )
        if (count := np.count_nonzero(sum(abs(own.deviations) + abs(theirs.deviations) for own, theirs in both))) < 3:
            return gap, np.nan, np.nan
        reach = stdtrit(count - 1, sure) * np.sqrt(inflation * (added @ added) * count / (count - 1))
        return gap, float(gap - reach), float(gap + reach)


def _mean(values: Sequence[float], laps: Sequence[Lap]) -> float:
    return sum(value * lap.weight for value, lap in zip(values, laps, strict=True)) / sum(lap.weight for lap in laps)
