"""A prediction run's finished blocks, as the arrays that variances and outcome intervals take."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from bootjack.ensembles.outcome_intervals import OutcomeIntervals
from bootjack.ensembles.variances import OutOfBag, inbag_matrix, measure_ratio
from bootjack.jobs.predict.stored import StoredBlocks
from bootjack.pipeline.job import Run
from bootjack.statistics.jackknife_variance import VarianceForm
from bootjack.statistics.variance_ratio import Ratio
from bootjack.store.resamples import StoredResamples

CALIBRATION = "calibration"  # starts the names of the files that calibrate `auto`


class Ensemble:
    def __init__(self, run: Run, blocks: StoredBlocks) -> None:
        self._dataset, self._blocks, entries = run.dataset, blocks, run.ledger
        self._resamples = StoredResamples(run.store, run.manifest.resamples, run.dataset.rows)
        own = [entry for entry in entries if not entry.file.startswith(CALIBRATION)]
        starts = accumulate((entry.fits for entry in own), initial=0)
        # File -> the resamples of its members.
        self._members = {e.file: range(at, at + e.fits) for e, at in zip(own, starts, strict=False) if e.finished}
        self._pairs = [entry.file for entry in entries[len(own) :] if entry.finished]
        self.size = sum(map(len, self._members.values()))

    def remarks(self) -> Iterator[dict[str, list[str]]]:
        return map(self._blocks.remarks, self._members)

    def new_rows(self) -> Iterator[np.ndarray]:
        """(members, rows, outputs), with a probability for every class."""
        return map(self._dataset.target.completed, self._blocks.new_rows(list(self._members)))

    def variance_basis(self, method: str) -> VarianceForm | Ratio:
        if method != "auto":
            return VarianceForm(self._inbag(self.size), method, replace=True)
        pairs = [self._blocks.training_rows(file)[1] for file in self._pairs]
        return measure_ratio(pairs, self._dataset.units, self._out_of_bag(), self._inbag, replace=True)

    def outcome_intervals(self) -> OutcomeIntervals:
        rows = self._blocks.training_rows(next(iter(self._members)))[0]
        return OutcomeIntervals(self._out_of_bag(), self._dataset.target.truth[rows])

    def _out_of_bag(self) -> OutOfBag:
        for file, members in self._members.items():
            rows, values = self._blocks.training_rows(file)
            yield values, np.array([self._resamples[b].counts()[rows] == 0 for b in members])

    def _inbag(self, members: int) -> np.ndarray:
        """With groups, the group is the unit."""
        groups = self._dataset.groups
        one_row_each = slice(None) if groups is None else np.unique(groups, return_index=True)[1]
        numbers = [b for block in self._members.values() for b in block][:members]
        return inbag_matrix(self._resamples[b].counts()[one_row_each] for b in numbers)
