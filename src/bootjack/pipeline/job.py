"""What the stages pass on. Each value is frozen: it names artefacts in the store, and carries what was read of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from bootjack.methods.assessment import Assessment
from bootjack.metrics.metric import Metric
from bootjack.models.identity import Identity
from bootjack.notes import Note
from bootjack.resampling.resample import Resample
from bootjack.store.ledger import Entry
from bootjack.store.records import Manifest, RunManifest, Summary
from bootjack.store.resamples import StoredResamples
from bootjack.store.runs import write_manifest
from bootjack.store.store import Store
from bootjack.tables.dataset import Dataset

type Stage = Callable[[Any], Job]
type Ledger = Sequence[Entry]


@dataclass(frozen=True, kw_only=True)
class Job:
    """All that a command has to do: a run for each model, and the stages of its own before and after those."""

    store: Store
    manifest: Manifest
    opening: tuple[Stage, ...] = ()
    closing: tuple[Stage, ...] = ()

    @property
    def summary(self) -> Summary:
        return self.manifest.summary

    @property
    def id(self) -> str:
        return self.summary.run

    @property
    def runs(self) -> dict[str, Run]:
        """By model. A job that fits nothing has none."""
        return {}

    def with_runs(self, runs: Mapping[str, Run]) -> Job:
        return self

    def isolated(self) -> Job:
        """For when nobody is watching: every fit gets a process to crash in."""
        return self.with_runs({model: replace(run, isolate=True) for model, run in self.runs.items()})

    def with_manifest(self, **changes: Any) -> Self:
        return replace(self, manifest=self.manifest.model_copy(update=changes))

    def with_summary(self, **changes: Any) -> Self:
        return self.with_manifest(summary=self.summary.model_copy(update=changes))

    def with_note(self, code: str, message: str) -> Self:
        return self.with_summary(notes=[*self.summary.notes, Note(code=code, message=message)])

    def saved(self) -> Self:
        write_manifest(self.store, self.manifest)
        return self


@dataclass(frozen=True, kw_only=True)
class Run(Job, ABC):
    """One model's fits."""

    manifest: RunManifest
    dataset: Dataset
    metrics: Mapping[str, Metric]
    fitter: Any  # of an item of its work and a seed
    identity: Identity
    isolate: bool = False
    ledger: Ledger = ()  # once it has been aggregated

    @property
    def runs(self) -> dict[str, Run]:
        return {self.summary.model: self}

    def with_runs(self, runs: Mapping[str, Run]) -> Run:
        return runs[self.summary.model]

    @abstractmethod
    def draw(self) -> Iterator[Resample]: ...

    @abstractmethod
    def work(self, resamples: StoredResamples) -> Work: ...

    @abstractmethod
    def score(self) -> Scored:
        """Makes what it can of the fits in its ledger."""

    def has_work_after(self, work: Work | None) -> bool:
        return (0 if work is None else len(work.resamples)) < self.summary.resamples

    def with_ledger(self, ledger: Ledger) -> Self:
        """After a round of fits."""
        return replace(self, ledger=ledger)

    def extended(self) -> Self:
        """With more resamples to fit, if it needs them."""
        return self

    def assessment(self, manifest: RunManifest) -> Assessment | None:
        """Of a stored run's held-out predictions by this one's metrics, if it has such."""
        return None


class Scored(NamedTuple):
    run: Run
    remarks: list[dict[str, list[str]]]  # of each fit
    notes: list[Note]


class Work(ABC):
    """A run's stored resamples, as the units that are fitted, stored and rerun."""

    name = ""  # of its round, if each has other units
    rounds_foreseen = 1  # how many times this much is likely still to come, which may repay starting processes

    def __init__(self, run: Run, resamples: StoredResamples) -> None:
        self.run, self.resamples = run, resamples

    @abstractmethod
    def entries(self) -> list[Entry]:
        """One for each unit, numbered from 0, as if none were stored yet."""

    @abstractmethod
    def item(self, k: int) -> Any:
        """What the run's fitter takes for unit k."""

    @abstractmethod
    def write(self, entry: Entry, value: Any) -> None: ...

    @abstractmethod
    def check(self, entry: Entry) -> None:
        """Raises DamagedError unless the stored file is intact."""

    def may_be_refused(self, k: int) -> bool:
        """Whether the run is complete without unit k, if the model will not take its rows."""
        return False
