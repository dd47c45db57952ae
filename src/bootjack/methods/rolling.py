"""Forecasting: each period is predicted from all the time before it, and the first from half."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from bootjack.errors import InputError
from bootjack.methods.cross_validation import CrossValidation
from bootjack.methods.method import Withheld, all_but
from bootjack.resampling.resample import UNUSED, Resample


class Rolling(CrossValidation):
    name, option, default = "rolling", "folds", 5
    needs_time, is_one_pass, tests_every_row = True, True, False
    scheme = "{count} periods, each predicted from the time before it"
    estimation, interval_for = "Estimates pool the periods' predictions, and have no interval.", None

    def planned(self, asked: int | None) -> Self:
        most = (self._moments + 1) // 2
        if asked and asked > most:
            raise InputError(f"The later {most:,} times cannot be cut into {asked} folds.")
        return replace(self, count=asked or min(self.default, most))

    def draws(self, seed: int) -> Iterator[np.ndarray]:
        """Of the distinct times."""
        for period in np.array_split(np.arange(self._moments // 2, self._moments), self.count):
            counts = all_but(period, self._moments)
            counts[period[-1] + 1 :] = UNUSED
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
        return super().test_units / 2

    def withheld(self) -> Withheld:
        return Withheld("no-interval", "the future need not be like the past, so none can be trusted")

    @property
    def _moments(self) -> int:
        assert self.times is not None
        return int(self.times.max()) + 1
