"""What the fit stage works through: an evaluation's resamples, or the blocks of an ensemble's members."""

from typing import Any, Protocol

from bootjack.predictions import Predictions
from bootjack.resampling.resample import Resample, Whole
from bootjack.resampling.seeds import apparent_seed, model_seed
from bootjack.stages.run import Run
from bootjack.store.fits import fit_name
from bootjack.store.ledger import Entry
from bootjack.store.resamples import StoredResamples

APPARENT = "apparent.parquet"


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
