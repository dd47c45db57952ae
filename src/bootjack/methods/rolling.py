"""Forecasting: each period is predicted from all the time before it, and the first from half."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from bootjack.errors import InputError
from bootjack.methods.batches import BatchMeans
from bootjack.methods.method import all_but
from bootjack.resampling.gap import gap_in_words, times_before
from bootjack.resampling.resample import UNUSED, Resample


class Rolling(BatchMeans):
    name, option, default = "rolling", "folds", 5
    needs_time, tests_every_row = True, False
    scheme = "{count} periods, each predicted from the time before it"
    interval_for = "how well the model forecasts, on average over such periods, if the series stays as it was"

    def planned(self, asked: int | None) -> Self:
        if self._span < 4:
            raise InputError(f"rolling needs at least 4 distinct times, and there are {self._span}.")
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

    @property
    def test_units(self) -> float:
        """Were the whole table tested."""
        return self.units / self.count

    @property
    def horizon(self) -> int:
        return self._span // 2 - self._trained_on(self._span // 2)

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
