"""Random splits, with an error from the gap between disjoint halves of the table. It errs wide."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from bootjack.errors import InputError
from bootjack.methods.random_splits import RandomSplits
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits
from bootjack.metrics.metric import Metric
from bootjack.resampling.resample import UNUSED
from bootjack.resampling.seeds import halves_generator
from bootjack.statistics.intervals import StandardError


class ConservativeZ(RandomSplits):
    """Its resamples come in sets: the splits of the whole table, and then those of its halves, two by two."""

    name = "conservative-z"
    scheme = "{count} random splits of the {units} and of their halves"
    estimation = "Estimates average the scores, with the conservative z interval of Nadeau and Bengio (2003)."

    @property
    def halvings(self) -> int:
        return 25 if self.units <= 100 else 10

    @property
    def estimating(self) -> int:
        return 10 if self.units <= 100 else 5

    def planned(self, asked: int | None) -> Self:
        if self.units < 10:
            raise InputError(f"{self.size} are too few to halve and split again; use the method auto.")
        return replace(self, count=self.estimating * (1 + 2 * self.halvings))

    def draws(self, seed: int) -> Iterator[np.ndarray]:
        yield from super().draws(seed)
        for halving in range(self.halvings):
            generator = halves_generator(seed, halving)
            for half in generator.permutation(self.units)[: self.units // 2 * 2].reshape(2, -1):
                for _ in range(self.estimating):
                    counts = np.full(self.units, UNUSED)
                    counts[half] = 1
                    counts[generator.choice(half, self.test_units, replace=False)] = 0
                    yield counts

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        evidence = {}
        for name in cases.board.metrics:
            scores = np.array(cases.board.scores[name])
            of_whole = np.isfinite(scores) & (self.numbers < self.estimating)
            sizes = np.array(cases.board.test_weights)[of_whole]
            estimate = float(np.average(scores[of_whole], weights=sizes)) if sizes.any() else np.nan
            evidence[name] = Evidence(estimate, scores)
        return self.pooled_where_coarse(evidence, cases, fits)

    def standard_error(self, metric: Metric, evidence: Evidence) -> StandardError | None:
        defined = np.isfinite(evidence.scores)
        sets = self.numbers[defined] // self.estimating
        size = (int(sets.max(initial=0)) + 1) // 2 * 2 + 1
        counts, sums = np.bincount(sets, minlength=size)[1:], np.bincount(sets, evidence.scores[defined], size)[1:]
        whole_pairs = counts.reshape(-1, 2).all(axis=1)
        if whole_pairs.sum() < 2:
            return None
        gaps = np.diff((sums / np.maximum(counts, 1)).reshape(-1, 2)[whole_pairs])
        return StandardError(float(np.sqrt((gaps**2).mean() / 2)), np.inf)
