"""What `bootjack.evaluate` and `bootjack.compare` return."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bootjack.records import ComparisonSummary, Difference, ErrorGroup, FitCounts, Manifest, Note
from bootjack.resampling.seeds import model_seed
from bootjack.store.ledger import read_ledger
from bootjack.store.resamples import StoredResamples
from bootjack.store.runs import run_path
from bootjack.store.store import Store
from bootjack.wording.report import plain_report


class Evaluation:
    """A finished run. Its larger tables are read from the store when first used."""

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self._store, self._manifest, self._summary = store, manifest, manifest.summary
        self.run: str = manifest.summary.run
        self.status: str = manifest.summary.status
        self.task: str = manifest.summary.task
        self.method: str = manifest.summary.method
        self.positive: Any = manifest.summary.positive
        self.fits: FitCounts = manifest.summary.fits
        self.errors: list[ErrorGroup] = manifest.summary.errors
        self.notes: list[Note] = manifest.summary.notes

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each metric; NaN where a value does not apply."""
        return self._table("metrics.parquet").set_index("metric")

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each finished resample, and a column for each metric."""
        return self._table("scores.parquet").set_index("resample")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """resample, row, prediction and, where the model gives them, probability_<class>."""
        files = [
            entry.file
            for entry in read_ledger(self._store, self.run)
            if entry.finished and entry.resample < self._summary.resamples
        ]
        tables = [self._store.read_table(f"{self._manifest.fits}/{file}") for file in files]
        return pa.concat_tables(tables).to_pandas()

    @cached_property
    def influence(self) -> pd.DataFrame:
        """What each row adds to each metric's estimate: without the row, it would be about that much less."""
        return self._table("influence.parquet").set_index("row")

    def split(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The train and test row positions of resample k. Train has a row once for each time it was drawn."""
        return self._resamples[k].split()

    def model_seed(self, k: int) -> int:
        """The random_state that a model without one was given in resample k."""
        return model_seed(self._summary.seed, k)

    def to_dict(self) -> dict[str, Any]:
        """What the command line prints with --json."""
        return self._summary.model_dump(mode="json")

    def __repr__(self) -> str:
        return plain_report(self._summary)

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluation, (self._store, self._manifest)

    @cached_property
    def _resamples(self) -> StoredResamples:
        return StoredResamples(self._store, self._manifest.resamples, self._summary.rows)

    def _table(self, name: str) -> pd.DataFrame:
        return self._store.read_table(run_path(self.run, name)).to_pandas()


class ComparisonResult:
    """Models side by side. `evaluations` has each one's own result."""

    def __init__(self, summary: ComparisonSummary, evaluations: dict[str, Evaluation]) -> None:
        self._summary, self.evaluations = summary, evaluations
        self.run: str = summary.run
        self.status: str = summary.status
        self.verdict: str | None = summary.verdict
        self.fits: FitCounts = summary.fits
        self.notes: list[Note] = summary.notes

    @cached_property
    def differences(self) -> pd.DataFrame:
        """a, b, metric, the estimate of a - b, lower, upper and verdict."""
        rows = pd.DataFrame(
            [row.model_dump() for row in self._summary.differences], columns=list(Difference.model_fields)
        )
        return rows.astype(dict.fromkeys(["estimate", "lower", "upper"], float))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each model and metric."""
        return pd.concat({label: own.metrics for label, own in self.evaluations.items()}, names=["model"])

    def to_dict(self) -> dict[str, Any]:
        """What the command line prints with --json."""
        return self._summary.model_dump(mode="json")

    def __repr__(self) -> str:
        return plain_report(self._summary)
