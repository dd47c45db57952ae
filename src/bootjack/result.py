"""What `bootjack.evaluate` and `bootjack.compare` return."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
lazy from matplotlib.figure import Figure

from bootjack.anchoring import check_report_file
from bootjack.errors import InputError, unknown
from bootjack.records import ComparisonManifest, Difference, ErrorGroup, FitCounts, Manifest, Note
from bootjack.resampling.seeds import model_seed
from bootjack.stages.report import write_report
from bootjack.stages.run import Scorable
from bootjack.stages.subgroups import scorable, stored_column, subgroups
from bootjack.statistics.metrics import Metric
from bootjack.store.ledger import finished_resamples
from bootjack.store.resamples import StoredResamples
from bootjack.store.runs import AnyManifest, run_path
from bootjack.store.store import Store
from bootjack.wording.account import plain_report
lazy from bootjack.reports.drawing import as_figure
lazy from bootjack.reports.exhibits import Exhibits
lazy from bootjack.reports.html import render


class _Result(ABC):
    def __init__(self, store: Store, manifest: AnyManifest) -> None:
        self._store, self._record, self._summary = store, manifest, manifest.summary
        self.run: str = manifest.summary.run
        self.status: str = manifest.summary.status
        self.fits: FitCounts = manifest.summary.fits
        self.notes: list[Note] = manifest.summary.notes

    def by(self, labels: Any) -> pd.DataFrame:
        """The metrics of each subgroup, with no refit. `labels` has one for each row; many numbers are cut in four."""
        runs = self._scorables()
        if isinstance(labels, str):
            column = stored_column(next(iter(runs.values())), labels)
        elif np.ndim(labels) != 1:
            raise InputError("Give one subgroup label for each row.")
        else:
            column = pd.Series(labels).rename(getattr(labels, "name", None) or "subgroup")
        table = pd.DataFrame(row.model_dump(exclude={"column"}) for row in subgroups(runs, column))
        index = ["metric", "value", "model"][: 2 + (len(runs) > 1)]
        return table.set_index(index)[["rows", "estimate", "lower", "upper"]].astype(float).astype({"rows": int})

    def plot(self, kind: str | None = None) -> Figure:
        """The report's plots on one matplotlib figure, or those of one kind, such as "roc"."""

        plots = Exhibits(self._store, self._record).plots()
        if not (chosen := [plot for plot in plots if kind in (None, plot.kind)]):
            raise (
                unknown("plot", kind, dict.fromkeys(plot.kind for plot in plots))
                if plots
                else InputError("This run has nothing to plot.")
            )
        return as_figure(chosen)

    def report(self, file: str | os.PathLike[str]) -> Path:
        """Writes the HTML report."""
        check_report_file(os.fspath(file))
        return Path(write_report(self._store, self._record, str(Path(file).expanduser().resolve())))

    def to_dict(self) -> dict[str, Any]:
        """What the command line prints with --json."""
        return self._summary.model_dump(mode="json")

    def __repr__(self) -> str:
        return plain_report(self._summary)

    def _repr_html_(self) -> str:

        return render("notebook.html", self._summary)

    @abstractmethod
    def _scorables(self) -> dict[str, Scorable]: ...


class Evaluation(_Result):
    """A finished run. Its larger tables are read from the store when first used."""

    def __init__(self, store: Store, manifest: Manifest, metrics: Mapping[str, Metric] | None = None) -> None:
        super().__init__(store, manifest)
        self._manifest, self._metrics = manifest, metrics
        self.task: str = manifest.summary.task
        self.method: str = manifest.summary.method
        self.positive: Any = manifest.summary.positive
        self.errors: list[ErrorGroup] = manifest.summary.errors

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
        files = [entry.file for entry in finished_resamples(self._store, self._summary)]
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

    def _scorables(self) -> dict[str, Scorable]:
        return {self._summary.model: scorable(self._store, self._manifest, self._metrics)}

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluation, (self._store, self._manifest)

    @cached_property
    def _resamples(self) -> StoredResamples:
        return StoredResamples(self._store, self._manifest.resamples, self._summary.rows)

    def _table(self, name: str) -> pd.DataFrame:
        return self._store.read_table(run_path(self.run, name)).to_pandas()


class ComparisonResult(_Result):
    """Models side by side. `evaluations` has each one's own result."""

    def __init__(self, store: Store, manifest: ComparisonManifest, evaluations: dict[str, Evaluation]) -> None:
        super().__init__(store, manifest)
        self._differences, self.evaluations = manifest.summary.differences, evaluations
        self.verdict: str | None = manifest.summary.verdict

    @cached_property
    def differences(self) -> pd.DataFrame:
        """a, b, metric, the estimate of a - b, lower, upper and verdict."""
        rows = pd.DataFrame([row.model_dump() for row in self._differences], columns=list(Difference.model_fields))
        return rows.astype(dict.fromkeys(["estimate", "lower", "upper"], float))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each model and metric."""
        return pd.concat({label: own.metrics for label, own in self.evaluations.items()}, names=["model"])

    def _scorables(self) -> dict[str, Scorable]:
        return {label: run for label, own in self.evaluations.items() for run in own._scorables().values()}
