"""Cross-validation, corrected for its smaller training sets by a second fit on half of each.

Loss is taken to fall as a power of the rows, towards a floor. The constants were chosen by simulation.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Self

import numpy as np

from bootjack.errors import InputError
from bootjack.methods.cross_validation import LEAST_INFLATION, MOST_INFLATION
from bootjack.methods.repeated_kfold import RepeatedKFold
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits
from bootjack.metrics.metric import Metric
from bootjack.metrics.scoreboard import Scoreboard
from bootjack.resampling.resample import UNUSED, Resample
from bootjack.resampling.seeds import halves_generator
from bootjack.statistics.intervals import StandardError, symmetric
from bootjack.targets.predictions import Predictions

# From this many units on, the luck of the folds is small beside that of the table, and one pass of five is enough.
LARGE, _FEW_FOLDS = 5000, 5
POWER, POWER_ERROR = 0.4, 0.1  # the usual power, and how far off the correction may be, as a share of it
INSTABILITY, FIT_SHARE = 0.5, 0.55


class Extrapolated(RepeatedKFold):
    name, default, takes_folds = "extrapolated", 20, True
    scheme = "{count} folds of cross-validation over the {units}, corrected to the full table"
    estimation = (
        "Estimates pool the held-out predictions, and extrapolate to the full table from second fits on half of each "
        "training set. Their standard errors come from each {unit}'s influence, inflated for the overlap between "
        "training sets, a fit's own randomness and the extrapolation."
    )
    interval_for = "how well the model, fitted on all the rows, does on new data from the same source"

    def planned(self, asked: int | None) -> Self:
        if self.folds and self.folds > self.units:
            raise InputError(f"{self.size} cannot be cut into {self.folds} folds.")
        folds = self.folds or (self.default_folds if self.units < LARGE else _FEW_FOLDS)
        return replace(self, folds=folds, count=asked or folds * (2 if self.units < LARGE else 1))

    @property
    def settings(self) -> dict[str, int | None]:
        return super().settings | {"folds": self.folds}

    @property
    def hides_spread(self) -> bool:
        return True

    @property
    def halved(self) -> list[int]:
        """The folds of every other repeat."""
        return [k for k in range(self.count) if k // self.per_repeat % 2 == 0]

    def half(self, k: int, resample: Resample, seed: int) -> Resample:
        trained = self.by_unit(resample.counts()) > 0
        order = self.shuffled(halves_generator(seed, k))
        left_out = np.zeros(self.units, dtype=bool)
        left_out[order[trained[order]][1::2]] = True
        return Resample.from_counts(np.where(self.by_row(left_out), UNUSED, resample.counts()))

    def corrected(self, evidence: dict[str, Evidence], cases: Cases, fits: Fits, extras: Fits) -> dict[str, Evidence]:
        if not len(parents := np.array(self.halved, dtype=int)[self.finished_halves]):
            return evidence
        is_halved, board = np.isin(self.numbers, parents), cases.board

        def assessed(source: Fits, chosen: np.ndarray) -> dict[str, Evidence]:
            def some() -> Iterable[Predictions]:
                return compress(source(), chosen)

            return self.pooled(Scoreboard(board.metrics, board.target, some(), self.groups, True), some)

        whole = evidence if is_halved.all() else assessed(fits, is_halved)
        half = assessed(extras, np.isin(parents, self.numbers))
        return {
            name: self._extrapolated(m, evidence[name], half[name] - whole[name]) for name, m in board.metrics.items()
        }

    def standard_error(self, metric: Metric, evidence: Evidence) -> StandardError | None:
        gap = evidence.gap
        if gap is None or (own := self.wald(evidence)) is None or (of_gap := self.wald(gap)) is None:
            return super().standard_error(metric, evidence)
        (wald, degrees), gap_wald = own, of_gap[0]
        # How far a row's loss moves between fits shows how unstable the model is, where a second repeat cannot.
        monte_carlo = self.monte_carlo_error(evidence)
        instability = INSTABILITY * gap_wald if monte_carlo is None else 2 * self.times_held_out * monte_carlo**2
        variance = min(LEAST_INFLATION * wald + instability, MOST_INFLATION * wald)
        variance += (POWER_ERROR * evidence.correction) ** 2
        # What the folds' gaps vary by, beyond what their rows explain, is the luck of single fits.
        # On a small table that is mostly noise, and the rows' own luck is far greater.
        scores, weight = gap.scores[np.isfinite(gap.scores)], FIT_SHARE * min(1, self.units / LARGE)
        if len(scores) > 1 and (luck := weight * (scores.var(ddof=1) - gap_wald * len(scores))) > 0:
            variance, share = variance + luck, luck / (variance + luck)
            degrees = min(degrees, 1 / ((1 - share) ** 2 / degrees + share**2 / (len(scores) - 1)))
        return StandardError(float(np.sqrt(variance)), degrees)

    def carried(self, evidence: Evidence) -> float:
        """Luck that the fits on halves do not share is extrapolated too."""
        name = "replicates" if evidence.influence is None else "influence"
        if (gap := evidence.gap) is None or not gap.estimate or (own := vars(evidence)[name]) is None:
            return 1.0
        share = -evidence.correction / gap.estimate
        both = np.cov(np.nan_to_num([own, own + share * vars(gap)[name]]))
        return float(np.clip(both[0, 1] / both[1, 1], 1, 1 + abs(share))) if both[1, 1] else 1.0

    def doubling(self, gap: Evidence, level: float) -> tuple[float, float] | None:
        """The interval for what a metric changed by, from the fits on halves to the others."""
        scores = gap.scores[np.isfinite(gap.scores)]
        if (found := self.wald(gap)) is None or len(scores) < 2:
            return None
        variance = max(MOST_INFLATION * found[0], scores.var(ddof=1) / len(scores))
        return symmetric(-gap.estimate, StandardError(float(np.sqrt(variance)), found[1]), level)

    def _extrapolated(self, metric: Metric, plain: Evidence, gap: Evidence) -> Evidence:
        """`gap` is what halving the training rows adds to the metric."""
        if not np.isfinite(gap.estimate):
            return plain
        loss, rise = metric.shortfall(plain.estimate), -gap.estimate * metric.better or abs(gap.estimate)
        # No floor lies below 0, so a steep rise means a higher power. That also keeps the estimate in its range.
        power = max(POWER, np.log2(1 + rise / max(loss, rise * 1e-9))) if rise > 0 else POWER
        share = (1 - (1 - 1 / self.per_repeat) ** power) / (2**power - 1)
        estimate = float(np.clip(plain.estimate - share * gap.estimate, *metric.bounds))
        arrays = {
            name: own - share * vars(gap)[name]
            for name in ("influence", "replicates")
            if (own := vars(plain)[name]) is not None
        }
        residuals = None if plain.residuals is None else (1 + share) * plain.residuals
        return replace(
            plain, estimate=estimate, residuals=residuals, gap=gap, correction=estimate - plain.estimate, **arrays
        )
