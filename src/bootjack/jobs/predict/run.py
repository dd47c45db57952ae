"""A prediction run in progress, and its blocks as the units of work."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bootjack.digest import digest
from bootjack.ensembles.calibration import Pair, draw_pairs
from bootjack.ensembles.outcome_intervals import MAX_RESIDUALS
from bootjack.ensembles.variances import POOLED_ROWS, sample_rows
from bootjack.jobs.predict.blocks import Block, BlockFitter, MemberPredictions
from bootjack.jobs.predict.stored import StoredBlocks
from bootjack.resampling.resample import Resample
from bootjack.resampling.seeds import model_seed
from bootjack.stages.run import Run
from bootjack.store.fits import fit_name
from bootjack.store.ledger import Entry
from bootjack.store.resamples import StoredResamples

CALIBRATION = "calibration"
_TREES_PER_BLOCK, _CELLS_PER_BLOCK = 25, 1 << 23


@dataclass
class PredictionRun(Run):
    fitter: BlockFitter
    new: pd.DataFrame  # the features of the rows to predict, and their target if they have one

    @property
    def blocks(self) -> StoredBlocks:
        return StoredBlocks(self.store, self.manifest.fits, self.fitter.outputs)

    def draw(self) -> Iterator[Resample]:
        counts = self.fitter.bagger.draw(np.arange(self.dataset.rows), self.manifest.summary.resamples, self.study.seed)
        return map(Resample.from_counts, counts)


class BlockWork:
    """The ensemble's own members come first, in order, and then the pairs that calibrate `auto`."""

    def __init__(self, run: PredictionRun, resamples: StoredResamples) -> None:
        self._run, self._resamples, self._blocks = run, resamples, run.blocks
        dataset, fitter = run.dataset, run.fitter
        self._training_rows = sample_rows(dataset.rows, POOLED_ROWS if len(dataset.target.classes) else MAX_RESIDUALS)
        cells = max(dataset.rows, (len(self._training_rows) + len(run.new)) * fitter.outputs)
        size = int(np.clip(_CELLS_PER_BLOCK // cells, 1, _TREES_PER_BLOCK)) if fitter.of_trees else 1
        self._members = [range(start, min(start + size, len(resamples))) for start in range(0, len(resamples), size)]
        calibrates = run.manifest.summary.method == "auto"
        self._pairs = draw_pairs(run.study.seed, dataset.rows, dataset.groups, fitter.of_trees) if calibrates else []

    def entries(self) -> list[Entry]:
        entries = []
        for k, members in enumerate(self._members):
            seeds = self._seeds(members)
            fingerprint = digest([self._resamples.fingerprints[b] for b in members], seeds, self._training_rows)
            entries.append(Entry(k, seeds[0], fit_name(members[0], fingerprint, seeds[0]), "waiting", len(members)))
        for k, (first, second) in enumerate(self._pairs):
            name = f"{CALIBRATION}-{fit_name(k, digest(*first, *second, self._run.dataset.groups), first.seed)}"
            entries.append(Entry(len(entries), first.seed, name, "waiting", 2 * first.members))
        return entries

    def item(self, k: int) -> Block | Pair:
        if k >= len(self._members):
            return self._pairs[k - len(self._members)]
        members = self._members[k]
        return Block([self._resamples[b] for b in members], self._seeds(members), self._training_rows)

    def write(self, entry: Entry, value: MemberPredictions) -> None:
        self._blocks.write(entry.file, value)

    def check(self, entry: Entry) -> None:
        self._blocks.check(entry.file)

    def _seeds(self, members: range) -> list[int]:
        return [model_seed(self._run.study.seed, b) for b in members]
