"""What the fit stage works through: an evaluation's resamples, or the blocks of an ensemble's members."""

from typing import Any, Protocol

import numpy as np

from bootjack.digest import digest
from bootjack.models.bagging import stored_outputs
from bootjack.predictions import MemberPredictions, Predictions
from bootjack.resampling.blocks import Block, calibration_block
from bootjack.resampling.halves import calibration_size, draw_halves
from bootjack.resampling.resample import Resample, Whole
from bootjack.resampling.seeds import apparent_seed, model_seed
from bootjack.stages.run import PredictionRun, Run
from bootjack.statistics.outcome_interval import residual_rows, sample_rows
from bootjack.statistics.variance_ratio import POOLED_ROWS
from bootjack.store.fits import fit_name
from bootjack.store.ledger import Entry
from bootjack.store.resamples import StoredResamples

CALIBRATION, APPARENT = "calibration", "apparent.parquet"
_TREES_PER_BLOCK, _CELLS_PER_BLOCK = 25, 1 << 23


class Work(Protocol):
    def entries(self) -> list[Entry]:
        """One for each unit, numbered from 0, as if none were stored yet."""

    def item(self, k: int) -> Any:
        """What the run's fitter takes for unit k."""

    def write(self, entry: Entry, value: Any) -> None: ...

    def check(self, entry: Entry) -> None:
        """Raises DamagedError unless the stored file is intact."""


class ResampleWork:
    """The bootstrap has one more fit after its resamples: on all the rows, and scored on them too."""

    def __init__(self, run: Run, resamples: StoredResamples) -> None:
        self._seed, self._fits, self._resamples = run.study.seed, run.fits, resamples
        self._rows, self._is_bootstrap = run.dataset.rows, run.manifest.summary.method == "bootstrap"

    def entries(self) -> list[Entry]:
        testable, entries = set(self._resamples.testable), []
        for k, fingerprint in enumerate(self._resamples.fingerprints):
            seed = model_seed(self._seed, k)
            entries.append(Entry(k, seed, fit_name(k, fingerprint, seed), "waiting" if k in testable else "skipped"))
        if self._is_bootstrap:
            seed = apparent_seed(self._seed)
            entries.append(Entry(len(entries), seed, f"{seed}-{APPARENT}", "waiting"))
        return entries

    def item(self, k: int) -> Resample | Whole:
        return self._resamples[k] if k < len(self._resamples) else Whole(self._rows)

    def write(self, entry: Entry, value: Predictions) -> None:
        self._fits.write(entry.file, -1 if entry.file.endswith(APPARENT) else entry.resample, value)

    def check(self, entry: Entry) -> None:
        self._fits.read(entry.file)


class BlockWork:
    """The ensemble's own members come first, in order, and then the pairs that calibrate `auto`."""

    def __init__(self, run: PredictionRun, resamples: StoredResamples) -> None:
        self._run, self._resamples, self._blocks = run, resamples, run.blocks
        dataset = run.dataset
        is_regression = dataset.target.task == "regression"
        self._probes = residual_rows(dataset.rows) if is_regression else sample_rows(dataset.rows, POOLED_ROWS)
        cells = max(dataset.rows, (len(self._probes) + len(run.new)) * stored_outputs(dataset.target))
        size = int(np.clip(_CELLS_PER_BLOCK // cells, 1, _TREES_PER_BLOCK)) if run.of_trees else 1
        self._members = [range(start, min(start + size, len(resamples))) for start in range(0, len(resamples), size)]
        pairs, self._pair_size = calibration_size(dataset.rows, run.of_trees)
        pairs = pairs if run.manifest.summary.method == "auto" else 0
        self._halves = list(draw_halves(pairs, run.study.seed, dataset.rows, dataset.groups))

    def entries(self) -> list[Entry]:
        entries = []
        for k, members in enumerate(self._members):
            seeds = self._seeds(members)
            fingerprint = digest([self._resamples.fingerprints[b] for b in members], seeds, self._probes)
            entries.append(Entry(k, seeds[0], fit_name(members[0], fingerprint, seeds[0]), "waiting", len(members)))
        for pair in range(len(self._halves)):
            block = self.item(len(entries))
            name = f"{CALIBRATION}-{fit_name(pair, block.fingerprint(), block.seeds[0])}"
            entries.append(Entry(len(entries), block.seeds[0], name, "waiting", len(block.seeds)))
        return entries

    def item(self, k: int) -> Block:
        if k < len(self._members):
            members = self._members[k]
            return Block([self._resamples[b] for b in members], self._seeds(members), self._probes, predicts_new=True)
        pair, dataset = k - len(self._members), self._run.dataset
        seed = self._run.study.seed
        return calibration_block(self._halves[pair], pair, self._pair_size, seed, dataset.rows, dataset.groups)

    def write(self, entry: Entry, value: MemberPredictions) -> None:
        self._blocks.write(entry.file, value)

    def check(self, entry: Entry) -> None:
        self._blocks.check(entry.file)

    def _seeds(self, members: range) -> list[int]:
        return [model_seed(self._run.study.seed, b) for b in members]
