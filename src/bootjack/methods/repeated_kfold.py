"""Cross-validation several times over, which also shows how unstable the model is."""

from collections.abc import Iterable, Iterator
from itertools import count, islice

import numpy as np

from bootjack.errors import counted
from bootjack.methods.cross_validation import CrossValidation
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits, with_residuals


class RepeatedKFold(CrossValidation):
    name, option, default = "repeated-kfold", "resamples", 30
    stratifies = True
    scheme = "{count} folds of repeated cross-validation over the {units}"

    @property
    def per_repeat(self) -> int:
        return self.folds or self.default_folds

    def draws(self, seed: int) -> Iterator[np.ndarray]:
        folds = (fold for repeat in count() for fold in self.shuffled_folds(self.per_repeat, seed, repeat))
        return islice(folds, self.count)

    @property
    def test_units(self) -> float:
        return self.units / self.per_repeat

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        return with_residuals(super().evidence(cases, fits, counts), cases.board, fits)

    def scheme_in_full(self, unit: str) -> str:
        repeats, rest = divmod(self.count, self.per_repeat)
        runs = [f"run {counted(repeats, 'time')}"] * bool(repeats) + [f"{counted(rest, 'fold')} of one run"] * bool(
            rest
        )
        return f"{self.per_repeat}-fold cross-validation over the {unit}s ({', plus '.join(runs)})"
