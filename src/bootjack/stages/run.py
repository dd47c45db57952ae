"""A run in progress: its manifest, with the live objects that the stages work on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bootjack.jobs.predict.blocks import BlockFitter
from bootjack.models.fitting import Fitter
from bootjack.records import Manifest
from bootjack.statistics.metrics import Metric
from bootjack.store.fits import StoredFits
from bootjack.store.store import Store
from bootjack.study import BaseStudy
from bootjack.tables.dataset import Dataset


@dataclass
class Scorable:
    """As much of a run as scoring its stored predictions takes. The dataset need have no features."""

    store: Store
    manifest: Manifest
    dataset: Dataset
    metrics: Mapping[str, Metric]

    @property
    def id(self) -> str:
        return self.manifest.summary.run

    @property
    def study(self) -> BaseStudy:
        return self.manifest.study

    @property
    def fits(self) -> StoredFits:
        return StoredFits(self.store, self.manifest.fits, self.dataset.target.classes)


@dataclass
class Run(Scorable):
    fitter: Fitter | BlockFitter
    own_modules: dict[str, bool]
    fitted: set[str] = field(default_factory=set, kw_only=True)  # files made so far, over all its rounds
    isolate: bool = field(default=False, kw_only=True)  # whether every fit must have a process to crash in
