"""Stage 3: fit each resample that the store lacks. A failure costs that resample alone."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, Self

from bootjack.digest import digest
from bootjack.models.identity import libraries_in
from bootjack.pipeline.job import Ledger, Run, Work
from bootjack.pipeline.progress import progress_bar
from bootjack.store.ledger import Entry, write_ledger
from bootjack.store.store import DamagedError
from bootjack.workers.attempt import Attempt
from bootjack.workers.pool import Placement, Pool

STOP_AFTER = 5
# A Prefect task costs tens of milliseconds, so each is given about this much work.
_TASK_SECONDS = 2.0
_LARGEST_BATCH = 500


def fit_resamples(work: Work) -> Ledger:
    with FitStage(work) as stage:
        stage.fit(stage.waiting)
    return stage.ledger


def survey(work: Work) -> list[Entry]:
    """The work's entries, marked cached where the store has the fit intact."""
    run, entries = work.run, work.entries()
    stored, fitted = set(run.store.files.names(run.manifest.fits)), {e.file for e in run.ledger if e.status == "fitted"}
    for k, entry in enumerate(entries):
        if entry.file in fitted:  # in an earlier round
            entries[k] = replace(entry, status="fitted")
        elif entry.file in stored:
            with suppress(DamagedError):  # it is then fitted again, and overwritten
                work.check(entry)
                entries[k] = replace(entry, status="cached")
    return entries


def open_pool(run: Run, expected: int) -> Pool:
    study = run.manifest.study
    placement = Placement(
        study.jobs,
        study.timeout,
        study.dask,
        run.isolate,
        run.fitter.suits_threads,
        run.dataset.bytes,
        run.identity.own_modules,
        libraries_in(run.manifest.identity),
        digest(run.manifest.identity),
        run.identity.needs_lazy_imports,
    )
    return Pool(run.fitter, expected, placement)


def trial_fit(run: Run, item: Any, seed: int) -> tuple[Attempt, int]:
    """One that is not kept, and how many could go side by side."""
    trials: dict[int, Attempt] = {}
    with open_pool(run, expected=1) as pool:
        pool.map([0], lambda _: (item, seed), trials.__setitem__)
    return trials[0], pool.capacity


class FitStage:
    """Open while a run's resamples are fitted. On closing, it writes what became of each."""

    def __init__(self, work: Work) -> None:
        self._run, self._work = work.run, work
        self.entries = survey(work)
        self.waiting = self._numbers("waiting")
        self.pool = open_pool(work.run, len(self.waiting) * work.rounds_foreseen)
        self._lock = threading.Lock()
        self._any_success = any(entry.finished for entry in self.entries)
        self._early_errors: list[str | None] = []
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        self._advance = self._exits.enter_context(progress_bar(sum(self.entries[k].fits for k in self.waiting)))
        self._exits.enter_context(self.pool)
        return self

    def __exit__(self, *error: Any) -> None:
        self._exits.__exit__(*error)
        if error[0] is None:
            write_ledger(self._run.store, self._run.id, self.entries)

    def fit(self, batch: Sequence[int]) -> list[Entry]:
        """Fits those of the batch that are waiting, side by side. Several threads may call this at once."""
        waiting = [k for k in batch if self.entries[k].status == "waiting"]
        self.pool.map(waiting, lambda k: (self._work.item(k), self.entries[k].seed), self._record)
        return [self.entries[k] for k in batch]

    def rounds(self) -> Iterator[list[list[int]]]:
        """Batches for Prefect's tasks. Finish a round before asking for the next: the first sets the pace."""
        size = self._run.manifest.study.batch_size
        cached = _batches(self._numbers("cached"), size or _LARGEST_BATCH)
        first = self.waiting[: self.pool.workers * (size or 1)]
        yield cached + _batches(first, size or 1)
        if size is None:
            pace = min((self.entries[k].seconds or 0 for k in first), default=0)
            size = min(_LARGEST_BATCH, math.ceil(_TASK_SECONDS / max(pace, 1e-3)))
        rest = _batches(self.waiting[len(first) :], size)
        # While nothing has worked, go a few at a time, so that stopping early leaves no trail of empty tasks.
        while rest and not self.pool.stopped:
            step = len(rest) if self._any_success or len(self._early_errors) >= STOP_AFTER else self.pool.workers
            yield rest[:step]
            rest = rest[step:]

    @property
    def share_done(self) -> float:
        return sum(e.fits for e in self.entries if e.status != "waiting") / sum(e.fits for e in self.entries)

    @property
    def ledger(self) -> Ledger:
        return tuple(self.entries)

    def _numbers(self, status: str) -> list[int]:
        return [entry.resample for entry in self.entries if entry.status == status]

    def _record(self, k: int, attempt: Attempt) -> None:
        entry = self.entries[k]
        if attempt.error is None:
            if attempt.warnings:
                attempt.value.remarks["fit-warning"] = attempt.warnings
            self._work.write(entry, attempt.value)
        elif attempt.is_value_error and self._work.may_be_refused(k):
            self.entries[k] = replace(entry, status="refused", error=attempt.error, traceback=attempt.traceback)
            self._advance(entry.fits)
            return
        status: Any = "failed" if attempt.error else "fitted"
        self.entries[k] = replace(
            entry, status=status, seconds=attempt.seconds, error=attempt.error, traceback=attempt.traceback
        )
        self._advance(entry.fits)
        with self._lock:
            self._any_success |= attempt.error is None
            if attempt.error and not self._any_success and len(self._early_errors) < STOP_AFTER:
                self._early_errors.append(attempt.error_type)
                self.pool.stopped |= len(self._early_errors) == STOP_AFTER and len(set(self._early_errors)) == 1


def _batches(numbers: list[int], size: int) -> list[list[int]]:
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]
