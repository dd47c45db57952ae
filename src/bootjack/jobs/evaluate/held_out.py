"""A run's stored predictions as they are scored: of rows that the fit did not train on, and cut at any threshold."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from bootjack.jobs.evaluate.importance import first_pass, shuffled_file
from bootjack.jobs.evaluate.summary import EvaluationManifest
from bootjack.methods.method import Method
from bootjack.metrics.cutting import Cutter
from bootjack.models.shuffling import Shuffles
from bootjack.store.fits import StoredFits
from bootjack.store.ledger import Entry
from bootjack.store.resamples import StoredResamples
from bootjack.store.store import Store
from bootjack.targets.predictions import Predictions
from bootjack.targets.target import Target

# Predictions are gone through several times; up to this many are kept in between rather than read again.
_KEPT_PREDICTIONS = 2_000_000


class HeldOut:
    """`entries` are finished fits: the resamples', and then any others."""

    def __init__(
        self, store: Store, manifest: EvaluationManifest, target: Target, method: Method, entries: list[Entry]
    ) -> None:
        self._store, self._manifest, self._target, self._method = store, manifest, target, method
        self.entries, self._extras = entries[: len(method.numbers)], entries[len(method.numbers) :]
        self._fits, self._cut = StoredFits(store, manifest.fits, target.classes), manifest.study.cut
        self._kept: dict[str, Predictions] = {}
        self._room = _KEPT_PREDICTIONS
        self.remarks: dict[str, dict[str, list[str]]] = {}  # by file

    def __iter__(self) -> Iterator[Predictions]:
        return self.uncut() if self._cut is None else map(self._cutter.cut, self.uncut())

    def uncut(self) -> Iterator[Predictions]:
        for entry in self.entries:
            held = self._stored(entry)
            yield held.of_rows(self._resamples[entry.resample].held_out) if self._method.scores_training_rows else held

    def estimating(self) -> Iterator[Predictions]:
        """Those that the estimates are of; or any that were finished, if none of those was."""
        return islice(self, int((self._method.numbers < self._method.estimating).sum()) or None)

    def counts(self) -> Iterator[np.ndarray]:
        """How often each fit trained on each row."""
        return (self._resamples[entry.resample].counts() for entry in self.entries)

    def extras(self) -> Iterator[Predictions]:
        """What the method takes beside them."""
        stored = map(self._stored, self._extras)
        if self._cut is not None and self._method.halved and self._extras:
            yield from map(self._cutter_of_halves.cut, stored)
        else:
            yield from map(self.at_final_threshold, stored)
        for entry in self.entries if self._method.scores_training_rows and self._extras else []:
            whole = self.at_final_threshold(self._stored(entry))
            yield from [whole.of_rows(self._resamples[entry.resample].split()[0]), whole]

    def shuffled(self, shuffles: Shuffles) -> list[Predictions]:
        files = [entry.file for entry in self.entries if entry.resample < first_pass(self._method)]
        return [self.at_final_threshold(self._fits.read(shuffled_file(file, shuffles))) for file in files]

    def at_final_threshold(self, held: Predictions) -> Predictions:
        return held if self._cut is None else self._cutter.cut(held, is_final=True)

    def threshold(self) -> float | None:
        """The one to use on new rows."""
        if self._cut is None:
            return None
        chosen = self._cutter.overall
        chosen = min(1, max(0, chosen)) if "probabilities" in next(self.uncut()).outputs else chosen
        return float(chosen) if np.isfinite(chosen) else None

    @cached_property
    def _resamples(self) -> StoredResamples:
        return StoredResamples(self._store, self._manifest.resamples, len(self._target.truth))

    @cached_property
    def _cutter(self) -> Cutter:
        return self._cutter_of(self.uncut())

    @cached_property
    def _cutter_of_halves(self) -> Cutter:
        return self._cutter_of(map(self._stored, self._extras))

    def _cutter_of(self, fits: Iterator[Predictions]) -> Cutter:
        assert self._cut is not None
        return Cutter(self._cut, self._target, fits, self._method.groups, self._method.clock)

    def _stored(self, entry: Entry) -> Predictions:
        if (held := self._kept.get(entry.file)) is None:
            held = self._fits.read(entry.file)
            self.remarks[entry.file] = held.remarks
            self._room -= len(held.rows) * max(1, len(self._target.classes))
            if self._room >= 0:
                self._kept[entry.file] = held
        return held
