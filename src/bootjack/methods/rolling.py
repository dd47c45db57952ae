"""Forecasting: each period is predicted from all the time before it, and the first from half."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from bootjack.errors import InputError
from bootjack.methods.cross_validation import CrossValidation
from bootjack.methods.method import Withheld, all_but
from bootjack.metrics.cases import Cases
from bootjack.metrics.evidence import Evidence, Fits, mean_of_scores, pooled
from bootjack.metrics.metric import Metric
from bootjack.resampling.gap import gap_in_words, times_before
from bootjack.resampling.resample import UNUSED, Resample
from bootjack.statistics.intervals import StandardError
from bootjack.statistics.serial import batch_count, batch_means_error


class Rolling(CrossValidation):
    name, option, default = "rolling", "folds", 5
    needs_time, is_one_pass, tests_every_row = True, True, False
    scheme = "{count} periods, each predicted from the time before it"
    estimation = (
        "Estimates pool the periods' predictions. Their standard errors come from the means of consecutive batches "
        "of times, which allows for serial correlation."
    )
    interval_for = "how well the model forecasts, on average over such periods, if the series stays as it was"

    def planned(self, asked: int | None) -> Self:
        most = (self._span + 1) // 2
        if asked and asked > most:
            raise InputError(f"The later {most:,} times cannot be cut into {asked} folds.")
        if not self._trained_on(self._span // 2):
            raise InputError(
                f"A gap of {gap_in_words(str(self.gap))} leaves nothing to train on: the first period has only "
                f"{self._span // 2:,} times before it."
            )
        return replace(self, count=asked or min(self.default, most))

    def draws(self, seed: int) -> Iterator[np.ndarray]:
        """Of the distinct times."""
        for period in np.array_split(np.arange(self._span // 2, self._span), self.count):
            counts = all_but(period, self._span)
            counts[self._trained_on(int(period[0])) : period[0]] = counts[period[-1] + 1 :] = UNUSED
            yield counts

    def resamples(self, seed: int) -> Iterator[Resample]:
        for counts in (by_time[self.times] for by_time in self.draws(seed)):
            if self.groups is not None:  # the past of the groups on test is left out
                counts[(counts > 0) & np.isin(self.groups, self.groups[counts == 0])] = UNUSED
            if not (counts > 0).any():
                raise InputError(
                    "Every earlier row is of a group on test, so nothing is left to fit; leave out the group."
                )
            yield Resample.from_counts(counts)

    def evidence(self, cases: Cases, fits: Fits, counts: Iterable[np.ndarray]) -> dict[str, Evidence]:
        batch = self._batches(cases.rows)
        found = mean_of_scores(cases.board) | pooled(cases.board, fits, batch)
        if batch is None:
            return found
        # Of a metric with no influence, only the number of batches is known.
        added = {name: np.zeros(len(batch)) if e.influence is None else e.influence for name, e in found.items()}
        return {name: replace(e, batches=np.bincount(batch, added[name])) for name, e in found.items()}

    def withheld(self, evidence: Evidence) -> Withheld | None:
        if self.times is None:
            return Withheld("no-interval", "the run did not keep its times; run it again")
        reason = "too few distinct times were tested" + " for so long a gap" * bool(self.gap)
        return Withheld("too-few-units", reason) if evidence.batches is None else None

    def standard_error(self, metric: Metric, evidence: Evidence) -> StandardError | None:
        assert evidence.batches is not None
        if not evidence.is_pooled:
            scores = evidence.scores[np.isfinite(evidence.scores)]
            return batch_means_error((scores - scores.mean()) / len(scores)) if len(scores) > 1 else None
        if (independent := self.wald(evidence)) is None:
            return None
        count = len(evidence.batches)
        if evidence.influence is None:  # the replicates drew whole batches
            return StandardError(float(np.sqrt(independent[0] * count / (count - 1))), count - 1)
        # A few batches can agree by luck.
        error = batch_means_error(evidence.batches)
        return StandardError(max(error.value, float(np.sqrt(independent[0]))), error.degrees)

    def _batches(self, tested: np.ndarray) -> np.ndarray | None:
        """For each row, a batch of consecutive times. Those of the `tested` rows are shared out evenly."""
        if self.times is None:
            return None
        times, start = np.unique(self.times[tested]), self._span // 2
        if not (count := batch_count(len(times), horizon=start - self._trained_on(start))):
            return None
        return np.searchsorted([own[0] for own in np.array_split(times, count)[1:]], self.times, side="right")

    def worded(self, template: str, unit: str) -> str:
        gap = f", less a gap of {gap_in_words(self.gap)}" if self.gap and template == self.scheme else ""
        return super().worded(template, unit) + gap

    def _trained_on(self, start: int) -> int:
        """How many times are, for the period that begins at this one."""
        return times_before(self.gap, np.asarray(self.moments), start) if self.gap else start

    @property
    def _span(self) -> int:
        assert self.times is not None
        return int(self.times.max()) + 1
