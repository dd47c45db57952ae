"""What `bootjack.compare` returns."""

from functools import cached_property
from typing import Any

import pandas as pd

from bootjack.jobs.compare.summary import ComparisonManifest, Gate
from bootjack.jobs.evaluate.result import Evaluation
from bootjack.jobs.evaluate.subgroups import subgroup_table
from bootjack.reports.result import Result
from bootjack.store.runs import run_path
from bootjack.store.store import Store


class ComparisonResult(Result):
    """Models side by side. `evaluations` has each one's own result."""

    def __init__(self, store: Store, manifest: ComparisonManifest, evaluations: dict[str, Evaluation]) -> None:
        super().__init__(store, manifest)
        self.evaluations = evaluations
        self.verdict: str | None = manifest.summary.verdict
        self.gate: Gate | None = manifest.summary.gate

    @cached_property
    def differences(self) -> pd.DataFrame:
        """a, b, metric, the estimate of a - b, lower, upper, verdict and standard_error."""
        return self._store.read_table(run_path(self.run, "differences.parquet")).to_pandas()

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each model and metric."""
        return pd.concat({label: own.metrics for label, own in self.evaluations.items()}, names=["model"])

    def by(self, labels: Any) -> pd.DataFrame:
        """The metrics of each subgroup and model, as `Evaluation.by` gives them."""
        members = {label: (own._manifest, own._metrics) for label, own in self.evaluations.items()}
        return subgroup_table(self._store, members, labels)
