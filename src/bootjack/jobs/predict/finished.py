"""A prediction run's finished blocks, as the arrays that variances and outcomes are calibrated from."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from bootjack.ensembles.outcomes import Calibrated, calibrated
from bootjack.ensembles.packing import Packed
from bootjack.ensembles.variances import inbag_matrix, measure_ratio
from bootjack.ensembles.votes import HeldOut, with_folds
from bootjack.jobs.predict.stored import StoredBlocks
from bootjack.pipeline.job import Run
from bootjack.statistics.jackknife_variance import VarianceForm
from bootjack.statistics.variance_ratio import Ratio
from bootjack.store.resamples import StoredResamples
from bootjack.workers.capacity import worker_count

# These start the names of the files that calibrate `auto`, and outcomes.
HALVES, FOLDS = "calibration", "fold"


class FinishedBlocks:
    def __init__(self, run: Run, blocks: StoredBlocks) -> None:
        self._dataset, self._study, self._blocks, entries = run.dataset, run.manifest.study, blocks, run.ledger
        self._resamples = StoredResamples(run.store, run.manifest.resamples, run.dataset.rows)
        own = [entry for entry in entries if not entry.file.startswith((HALVES, FOLDS))]
        starts = accumulate((entry.fits for entry in own), initial=0)
        # File -> the resamples of its members.
        self._members = {e.file: range(at, at + e.fits) for e, at in zip(own, starts, strict=False) if e.finished}
        self._pairs, self._folds = (
            [e.file for e in entries if e.finished and e.file.startswith(k)] for k in (HALVES, FOLDS)
        )
        self.size = sum(map(len, self._members.values()))

    def remarks(self) -> Iterator[dict[str, list[str]]]:
        return map(self._blocks.remarks, self._members)

    def members(self) -> Iterator[Packed]:
        return map(self._blocks.members, self._members)

    def new_rows(self) -> Iterator[np.ndarray]:
        """(members, rows, outputs), with a probability for every class."""
        return map(self._dataset.target.completed, self._blocks.new_rows(list(self._members)))

    def variance_basis(self, method: str) -> VarianceForm | Ratio:
        if method != "auto":
            return VarianceForm(self._inbag(self.size), method, replace=True)
        pairs = [self._blocks.training_rows(file)[1] for file in self._pairs]
        out_of_bag = ((values, mask) for _, values, mask in self._out_of_bag())
        return measure_ratio(pairs, self._dataset.units, out_of_bag, self._inbag, replace=True)

    def calibrated(self, rows: np.ndarray) -> Calibrated:
        dataset, study, target = self._dataset, self._study, self._dataset.target
        held_out = with_folds(self._out_of_bag(), [*map(self._blocks.training_rows, self._folds)])
        blocks = ((own, target.completed(values), mask) for own, values, mask in held_out)
        threads = worker_count(study.jobs)
        return calibrated(
            dataset.X, target.truth, len(target.classes), dataset.groups, rows, blocks, study.seed, threads
        )

    def _out_of_bag(self) -> HeldOut:
        for file, members in self._members.items():
            rows, values = self._blocks.training_rows(file)
            yield rows, values, np.array([self._resamples[b].counts()[rows] == 0 for b in members])

    def _inbag(self, members: int) -> np.ndarray:
        """With groups, the group is the unit."""
        groups = self._dataset.groups
        one_row_each = slice(None) if groups is None else np.unique(groups, return_index=True)[1]
        numbers = [b for block in self._members.values() for b in block][:members]
        return inbag_matrix(self._resamples[b].counts()[one_row_each] for b in numbers)
