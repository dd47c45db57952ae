"""A prediction run in progress, and its blocks as the units of work."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bootjack.digest import digest
from bootjack.ensembles.description import Description
from bootjack.ensembles.subsets import Subset, draw_folds, draw_pairs
from bootjack.ensembles.votes import calibration_rows, seldom_out
from bootjack.jobs.predict.blocks import Block, BlockFitter, MemberPredictions
from bootjack.jobs.predict.finished import FOLDS, HALVES, FinishedBlocks
from bootjack.jobs.predict.stored import StoredBlocks
from bootjack.jobs.predict.summary import PredictionManifest
from bootjack.jobs.predict.table import Describer, Part, write_predictions
from bootjack.pipeline.job import Run, Scored, Work
from bootjack.resampling.resample import Resample
from bootjack.resampling.seeds import model_seed
from bootjack.store.fits import fit_name
from bootjack.store.ledger import Entry
from bootjack.store.resamples import StoredResamples
lazy from bootjack.ensembles.folder import write_folder

_TREES_PER_BLOCK, _CELLS_PER_BLOCK = 25, 1 << 23


@dataclass(frozen=True, kw_only=True)
class PredictionRun(Run):
    manifest: PredictionManifest
    fitter: BlockFitter
    new: pd.DataFrame  # the features of the rows to predict, and their target and weight if they have them
    description: Description

    @property
    def blocks(self) -> StoredBlocks:
        return StoredBlocks(self.store, self.manifest.fits, self.fitter.outputs)

    @property
    def calibration_rows(self) -> np.ndarray:
        target = self.dataset.target
        return calibration_rows(target.strata, len(target.classes), target.weights)

    def draw(self) -> Iterator[Resample]:
        counts = self.fitter.bagger.draw(np.arange(self.dataset.rows), self.summary.resamples, self.summary.seed)
        return map(Resample.from_counts, counts)

    def work(self, resamples: StoredResamples) -> Work:
        return _BlockWork(self, resamples)

    def score(self) -> Scored:
        finished, summary, folder = FinishedBlocks(self, self.blocks), self.summary, self.manifest.study.save
        if finished.size < 2:
            return Scored(self.with_summary(metrics={}), list(finished.remarks()), [])
        basis, calibrated = finished.variance_basis(summary.method), finished.calibrated(self.calibration_rows)
        # A partial ensemble must not take the place of a complete one.
        if saved := folder if summary.status == "complete" else None:
            preparation = self.fitter.bagger.preparation
            write_folder(Path(saved), self.description, finished.members(), preparation, basis, calibrated.outcomes)
        describer = Describer(self.description, basis, calibrated.outcomes, calibrated)
        found, notes = write_predictions(self, self.manifest, self.metrics, describer, self._parts(finished))
        return Scored(self.with_summary(**{"metrics": {}, "saved": saved} | found), list(finished.remarks()), notes)

    def _parts(self, finished: FinishedBlocks) -> Iterator[Part]:
        features, done = self.description.features_of(self.new), 0
        for members in finished.new_rows():
            rows = slice(done, done := done + members.shape[1])
            yield Part(self.new.iloc[rows], features.iloc[rows], members)


class _BlockWork(Work):
    """The ensemble's own members come first, in order, and then the small ensembles that calibrate it."""

    def __init__(self, run: PredictionRun, resamples: StoredResamples) -> None:
        super().__init__(run, resamples)
        dataset, fitter, summary, self._blocks = run.dataset, run.fitter, run.manifest.summary, run.blocks
        rows, members, strata = run.calibration_rows, len(resamples), dataset.target.strata
        self._training_rows, self._to_keep = rows, run.manifest.study.save is not None
        cells = max(dataset.rows, (len(rows) + len(run.new)) * fitter.outputs)
        size = int(np.clip(_CELLS_PER_BLOCK // cells, 1, _TREES_PER_BLOCK)) if fitter.of_trees else 1
        self._members = [range(start, min(start + size, members)) for start in range(0, members, size)]
        is_auto = summary.method == "auto"
        pairs = draw_pairs(summary.seed, dataset.rows, dataset.groups, fitter.of_trees) if is_auto else []
        self._subsets = [(HALVES, k, pair) for k, pair in enumerate(pairs)]
        if (chances := fitter.bagger.chances(np.arange(dataset.rows))) is not None:
            wanted = seldom_out(rows, members * (1 - chances[rows]) ** dataset.rows, members, strata)
            folds = draw_folds(summary.seed, strata, dataset.groups, wanted, members, size)
            self._subsets += [(FOLDS, k, (fold,)) for k, fold in enumerate(folds)]

    def entries(self) -> list[Entry]:
        entries = []
        for k, members in enumerate(self._members):
            seeds = self._seeds(members)
            fingerprint = digest([self.resamples.fingerprints[b] for b in members], seeds, self._training_rows)
            entries.append(Entry(k, seeds[0], fit_name(members[0], fingerprint, seeds[0]), "waiting", len(members)))
        for kind, k, subsets in self._subsets:
            fingerprint = digest(*(field for subset in subsets for field in subset), self.run.dataset.groups)
            seed, fits = subsets[0].seed, sum(subset.members for subset in subsets)
            entries.append(Entry(len(entries), seed, f"{kind}-{fit_name(k, fingerprint, seed)}", "waiting", fits))
        return entries

    def item(self, k: int) -> Block | tuple[Subset, ...]:
        if k >= len(self._members):
            return self._subsets[k - len(self._members)][-1]
        members = self._members[k]
        return Block([self.resamples[b] for b in members], self._seeds(members), self._training_rows, self._to_keep)

    def write(self, entry: Entry, value: MemberPredictions) -> None:
        self._blocks.write(entry.file, value)

    def check(self, entry: Entry) -> None:
        self._blocks.check(entry.file)
        if self._to_keep and entry.resample < len(self._members):
            self._blocks.members(entry.file)

    def _seeds(self, members: range) -> list[int]:
        return [model_seed(self.run.summary.seed, b) for b in members]
