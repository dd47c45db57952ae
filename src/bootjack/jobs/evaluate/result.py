"""What `bootjack.evaluate` returns."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bootjack.errors import InputError
from bootjack.jobs.evaluate.stored import stored_scoring
from bootjack.jobs.evaluate.subgroups import subgroup_table
from bootjack.jobs.evaluate.summary import CurvePoint, EvaluationManifest
from bootjack.metrics.metric import Metric
from bootjack.reports.result import Result
from bootjack.resampling.seeds import model_seed
from bootjack.store.ledger import finished_resamples
from bootjack.store.outcomes import read_over_time
from bootjack.store.records import ErrorGroup
from bootjack.store.resamples import StoredResamples
from bootjack.store.runs import run_path
from bootjack.store.store import Store
lazy from bootjack.jobs.evaluate.decisions import decisions_of


class Evaluation(Result):
    """A finished run. Its larger tables are read from the store when first used."""

    _manifest: EvaluationManifest

    def __init__(self, store: Store, manifest: EvaluationManifest, metrics: Mapping[str, Metric] | None = None) -> None:
        super().__init__(store, manifest)
        self._metrics = metrics
        self.task: str = manifest.summary.task
        self.method: str = manifest.summary.method
        self.positive: Any = manifest.summary.positive
        self.threshold: float | None = manifest.summary.threshold
        self.more_rows: str | None = manifest.summary.more_rows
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
        """resample, row, prediction and, where the model gives them, probability_<class> and decision."""
        entries = finished_resamples(self._store, self._manifest.summary)
        tables = [self._store.read_table(f"{self._manifest.fits}/{entry.file}") for entry in entries]
        if self._manifest.summary.design.scores_training_rows:
            tables = [own.take(self.split(entry.resample)[1]) for own, entry in zip(tables, entries, strict=True)]
        table = pa.concat_tables(tables, promote_options="default").to_pandas()
        if self._manifest.study.threshold is not None:
            cut = [held.predicted for held in stored_scoring(self._store, self._manifest, {}).held]
            table["prediction"] = pd.array(self._manifest.summary.classes, table.prediction.dtype)[np.concatenate(cut)]
        return table

    @cached_property
    def influence(self) -> pd.DataFrame:
        """What each row adds to each metric's estimate: without the row, it would be about that much less."""
        return self._table("influence.parquet").set_index("row")

    @cached_property
    def learning_curve(self) -> pd.DataFrame:
        """Under auto: a row for each number of training rows, and a column for each metric."""
        points = pd.DataFrame(map(dict, self._manifest.summary.learning_curve), columns=list(CurvePoint.model_fields))
        return points.pivot(index="rows", columns="metric", values="estimate")[points.metric.unique()]

    @cached_property
    def over_time(self) -> pd.DataFrame:
        """With times: a row for each stretch of the periods, and a column for each metric."""
        return (
            read_over_time(self._store, self._manifest.summary.run).drop(columns="resample").set_index(["from", "to"])
        )

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        """For two classes: a row for each threshold from 0.01 to 0.99, with its rates and its net benefit."""
        if (decisions := decisions_of(stored_scoring(self._store, self._manifest, {}))) is None:
            raise InputError("Thresholds are for two classes, and a model that gives probabilities.")
        return decisions.table

    def by(self, labels: Any) -> pd.DataFrame:
        """The metrics of each subgroup, with no refit. `labels` has one for each row; many numbers are cut in four."""
        return subgroup_table(self._store, {self._manifest.summary.model: (self._manifest, self._metrics)}, labels)

    def split(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The train and test row positions of resample k. Train has a row once for each time it was drawn."""
        return self._resamples[k].split()

    def model_seed(self, k: int) -> int:
        """The random_state that a model without one was given in resample k."""
        return model_seed(self._manifest.summary.seed, k)

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluation, (self._store, self._manifest)

    @cached_property
    def _resamples(self) -> StoredResamples:
        return StoredResamples(self._store, self._manifest.resamples, self._manifest.summary.rows)

    def _table(self, name: str) -> pd.DataFrame:
        return self._store.read_table(run_path(self.run, name)).to_pandas()
