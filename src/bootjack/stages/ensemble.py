"""A prediction run's finished members, as the arrays that the variance statistics take."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from bootjack.stages.run import PredictionRun
from bootjack.stages.work import CALIBRATION
from bootjack.statistics import variance_ratio
from bootjack.statistics.jackknife_variance import VarianceForm
from bootjack.statistics.outcome_interval import OutcomeIntervals, sample_rows
from bootjack.statistics.variance_ratio import Ratio
from bootjack.store.ledger import Entry
from bootjack.store.resamples import StoredResamples


class Ensemble:
    def __init__(self, run: PredictionRun, entries: list[Entry]) -> None:
        self._run, self._blocks = run, run.blocks
        self._resamples = StoredResamples(run.store, run.manifest.resamples, run.dataset.rows)
        own = [entry for entry in entries if not entry.file.startswith(CALIBRATION)]
        starts = accumulate((entry.fits for entry in own), initial=0)
        # File -> the resamples of its members.
        self._members = {e.file: range(at, at + e.fits) for e, at in zip(own, starts, strict=False) if e.finished}
        self._pairs = [entry.file for entry in entries[len(own) :] if entry.finished]
        self.size = sum(map(len, self._members.values()))

    def remarks(self) -> Iterator[dict[str, list[str]]]:
        return (self._blocks.remarks(file) for file in self._members)

    def new_rows(self) -> Iterator[np.ndarray]:
        """(members, rows, outputs), with a probability for every class."""
        for members in self._blocks.new_rows(list(self._members)):
            yield (
                np.concatenate([1 - members, members], axis=2) if self._run.dataset.target.task == "binary" else members
            )

    def variance_basis(self) -> VarianceForm | Ratio:
        if (method := self._run.manifest.summary.method) != "auto":
            return VarianceForm(self._inbag(self.size), method, replace=True)
        pairs = [self._blocks.training_rows(file).values for file in self._pairs]
        halves = [pair.reshape(2, -1, *pair.shape[1:]) for pair in pairs]
        return variance_ratio.combined_ratio(
            self._pooled(), variance_ratio.halves_ratio(halves, self._run.dataset.units)
        )

    def outcome_intervals(self) -> OutcomeIntervals:
        masks, sums, probes = [], np.zeros(1), np.zeros(0, dtype=int)
        for probes, values, out_of_bag in self._training_rows():  # noqa: B007
            masks.append(out_of_bag)
            sums = sums + (values[:, :, 0] * out_of_bag).sum(axis=0)
        return OutcomeIntervals(np.concatenate(masks), sums, self._run.dataset.target.truth[probes])

    def _pooled(self) -> Ratio | None:
        if self._run.dataset.units > variance_ratio.POOLED_UNITS:
            return None
        predictions, masks = [], []
        for probes, values, out_of_bag in self._training_rows():
            some = sample_rows(len(probes), variance_ratio.POOLED_ROWS)
            predictions.append(values[:, some])
            masks.append(out_of_bag[:, some])
            if sum(map(len, masks)) >= variance_ratio.POOLED_MEMBERS:
                break
        mask = np.concatenate(masks)
        return variance_ratio.pooled_ratio(self._inbag(len(mask)), True, np.concatenate(predictions), mask)

    def _training_rows(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each block: the rows, the members' predictions of them, and which were out of bag."""
        for file, members in self._members.items():
            block = self._blocks.training_rows(file)
            yield (
                block.probes,
                block.values,
                np.array([self._resamples[b].counts()[block.probes] == 0 for b in members]),
            )

    def _inbag(self, members: int) -> np.ndarray:
        """(members, units): with groups, the group is the unit."""
        groups = self._run.dataset.groups
        one_row_each = slice(None) if groups is None else np.unique(groups, return_index=True)[1]
        numbers = [b for block in self._members.values() for b in block][:members]
        return np.array([self._resamples[b].counts()[one_row_each].astype(np.uint8) for b in numbers])
