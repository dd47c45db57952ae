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
    scheme = "{count} folds of repeated cross-validation over the {units}"

    def draws(self, seed: int) -> Iterator[np.ndarray]:
        folds = (fold for repeat in count() for fold in self.shuffled_folds(self.default_folds, seed, repeat))
        return islice(folds, self.count)

    @property
    def test_units(self) -> float:
        return self.units / self.default_folds

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        return with_residuals(super().evidence(cases, fits, counts), cases.board, fits)

    def scheme_in_full(self, unit: str) -> str:
        repeats, rest = divmod(self.count, self.default_folds)
        runs = [f"run {counted(repeats, 'time')}"] * bool(repeats) + [f"{counted(rest, 'fold')} of one run"] * bool(
            rest
        )
        return f"{self.default_folds}-fold cross-validation over the {unit}s ({', plus '.join(runs)})"
