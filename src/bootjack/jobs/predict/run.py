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
from bootjack.jobs.predict.ensemble import CALIBRATION, Ensemble
from bootjack.jobs.predict.stored import StoredBlocks
from bootjack.jobs.predict.summary import PredictionManifest
from bootjack.jobs.predict.table import write_predictions
from bootjack.pipeline.job import Run, Scored, Work
from bootjack.resampling.resample import Resample
from bootjack.resampling.seeds import model_seed
from bootjack.store.fits import fit_name
from bootjack.store.ledger import Entry
from bootjack.store.resamples import StoredResamples

_TREES_PER_BLOCK, _CELLS_PER_BLOCK = 25, 1 << 23


@dataclass(frozen=True, kw_only=True)
class PredictionRun(Run):
    manifest: PredictionManifest
    fitter: BlockFitter
    new: pd.DataFrame  # the features of the rows to predict, and their target if they have one

    @property
    def blocks(self) -> StoredBlocks:
        return StoredBlocks(self.store, self.manifest.fits, self.fitter.outputs)

    def draw(self) -> Iterator[Resample]:
        counts = self.fitter.bagger.draw(np.arange(self.dataset.rows), self.summary.resamples, self.summary.seed)
        return map(Resample.from_counts, counts)

    def work(self, resamples: StoredResamples) -> Work:
        return _BlockWork(self, resamples)

    def score(self) -> Scored:
        ensemble = Ensemble(self, self.blocks)
        found, notes = write_predictions(self, self.manifest, ensemble, self.new) if ensemble.size > 1 else ({}, [])
        return Scored(self.with_summary(**{"metrics": {}} | found), list(ensemble.remarks()), notes)


class _BlockWork(Work):
    """The ensemble's own members come first, in order, and then the pairs that calibrate `auto`."""

    def __init__(self, run: PredictionRun, resamples: StoredResamples) -> None:
        super().__init__(run, resamples)
        dataset, fitter, summary, self._blocks = run.dataset, run.fitter, run.manifest.summary, run.blocks
        self._training_rows = sample_rows(dataset.rows, MAX_RESIDUALS if summary.has_outcome_intervals else POOLED_ROWS)
        cells = max(dataset.rows, (len(self._training_rows) + len(run.new)) * fitter.outputs)
        size = int(np.clip(_CELLS_PER_BLOCK // cells, 1, _TREES_PER_BLOCK)) if fitter.of_trees else 1
        self._members = [range(start, min(start + size, len(resamples))) for start in range(0, len(resamples), size)]
        calibrates = summary.method == "auto"
        self._pairs = draw_pairs(summary.seed, dataset.rows, dataset.groups, fitter.of_trees) if calibrates else []

    def entries(self) -> list[Entry]:
        entries = []
        for k, members in enumerate(self._members):
            seeds = self._seeds(members)
            fingerprint = digest([self.resamples.fingerprints[b] for b in members], seeds, self._training_rows)
            entries.append(Entry(k, seeds[0], fit_name(members[0], fingerprint, seeds[0]), "waiting", len(members)))
        for k, (first, second) in enumerate(self._pairs):
            name = f"{CALIBRATION}-{fit_name(k, digest(*first, *second, self.run.dataset.groups), first.seed)}"
            entries.append(Entry(len(entries), first.seed, name, "waiting", 2 * first.members))
        return entries

    def item(self, k: int) -> Block | Pair:
        if k >= len(self._members):
            return self._pairs[k - len(self._members)]
        members = self._members[k]
        return Block([self.resamples[b] for b in members], self._seeds(members), self._training_rows)

    def write(self, entry: Entry, value: MemberPredictions) -> None:
        self._blocks.write(entry.file, value)

    def check(self, entry: Entry) -> None:
        self._blocks.check(entry.file)

    def _seeds(self, members: range) -> list[int]:
        return [model_seed(self.run.summary.seed, b) for b in members]
