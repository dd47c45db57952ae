"""An evaluation in progress, and its resamples as the units of work."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from bootjack.errors import InputError
from bootjack.jobs.evaluate.importance import first_pass, shuffled_file
from bootjack.jobs.evaluate.learning_curve import learning_curve, more_rows
from bootjack.jobs.evaluate.scoring import Scoring
from bootjack.jobs.evaluate.stored import stored_scoring
from bootjack.jobs.evaluate.summary import EvaluationManifest
from bootjack.methods.assessment import Assessment
from bootjack.methods.method import Method
from bootjack.models.shuffling import BothPredictions, Shuffled, Shuffles
from bootjack.notes import Note
from bootjack.pipeline.job import Run, Scored, Work
from bootjack.pipeline.plan import resamples_path
from bootjack.resampling.resample import Resample, Whole
from bootjack.resampling.seeds import apparent_seed, half_seed, model_seed
from bootjack.store.fits import StoredFits, fit_name
from bootjack.store.ledger import Entry
from bootjack.store.outcomes import write_outcomes
from bootjack.store.records import MetricSummary, RunManifest
from bootjack.store.resamples import StoredResamples
from bootjack.store.runs import run_path

_MOST_RESAMPLES = 10_000  # that precision may call for


@dataclass(frozen=True, kw_only=True)
class EvaluationRun(Run):
    manifest: EvaluationManifest
    splits: Sequence[Resample] = ()  # the user's own
    parts: pd.Series | None = None  # each row's centre, if one is left out at a time

    @property
    def method(self) -> Method:
        return self.manifest.summary.laid_out(self.dataset.target, self.dataset.groups, self.dataset.dates)

    @property
    def fits(self) -> StoredFits:
        return StoredFits(self.store, self.manifest.fits, self.dataset.target.classes)

    def draw(self) -> Iterator[Resample]:
        return iter(self.splits) if self.splits else self.method.resamples(self.summary.seed)

    def work(self, resamples: StoredResamples) -> Work:
        if not resamples.testable:
            raise InputError("No resample holds anything out; ask for more resamples.")
        return _ResampleWork(self, resamples)

    def scoring(self, entries: list[Entry]) -> Scoring:
        data = self.dataset
        return Scoring(self.store, self.manifest, data.target, data.groups, entries, self.metrics, data.dates)

    def assessment(self, manifest: RunManifest) -> Assessment:
        return stored_scoring(self.store, manifest, self.metrics).whole

    def score(self) -> Scored:
        if not (finished := [entry for entry in self.ledger[: self.summary.test_sets] if entry.finished]):
            return Scored(self.with_summary(metrics=dict.fromkeys(self.metrics, MetricSummary())), [], [])
        scoring = self.scoring([entry for entry in self.ledger if entry.finished])
        (metrics, notes), interval_for = scoring.summaries(), self.method.interval_for
        if self.method.halved and not len(scoring.whole.method.finished_halves):
            message = "No fit on half the rows could be made, so the estimates are the plain cross-validated ones."
            notes, interval_for = [*notes, Note(code="not-corrected", message=message)], Method.interval_for
        curve = learning_curve(scoring.whole, self.dataset.rows)
        numbers, scores = pa.array([entry.resample for entry in finished], pa.int32()), scoring.scores()
        by_resample = {name: pa.array(values, pa.float64(), from_pandas=True) for name, values in scores.items()}
        schema = {"metric": pa.string(), **dict.fromkeys(MetricSummary.model_fields, pa.float64())}
        rows = [{"metric": name, **metric.model_dump()} for name, metric in metrics.items()]
        tables = {
            "scores": pa.table({"resample": numbers, **by_resample}),
            "metrics": pa.Table.from_pylist(rows, pa.schema(schema | {"undefined": pa.int64()})),
            "influence": pa.table({"row": np.arange(self.dataset.rows), **scoring.influence()}),
        }
        if self.dataset.dates is not None:
            tables["over_time"] = scoring.over_time(self.dataset.dates)
        for name, table in tables.items():
            self.store.write_table(run_path(self.id, f"{name}.parquet"), table, use_dictionary=False)
        write_outcomes(self.store, self.id, self.dataset.target, self.dataset.groups, self.dataset.dates)
        resampled = [name for name, found in scoring.whole.evidence.items() if found.replicates is not None]
        run = self.with_manifest(resampled_metrics=resampled).with_summary(
            metrics=metrics,
            threshold=scoring.held.threshold(),
            importance=scoring.importance(),
            influential_rows=scoring.influential_rows(),
            interval_for=interval_for,
            learning_curve=curve,
            more_rows=more_rows(scoring.whole, curve, self.summary.level),
        )
        return Scored(run, list(scoring.held.remarks.values()), notes)

    def extended(self) -> Self:
        """Until the first metric's Monte Carlo error is small enough.

        Each step follows from whole rounds of results, so no worker's pace can change where it ends.
        """
        wanted, summary = self.manifest.study.precision, self.summary
        if wanted is None or summary.status != "complete":
            return self
        name, first = next(iter(summary.metrics.items()))
        if (error := first.monte_carlo_error) is not None and error < wanted:
            return self
        if error is None or summary.resamples >= _MOST_RESAMPLES:
            at_limit = f"is still {error or 0:.2g} at the limit of {_MOST_RESAMPLES:,} resamples"
            reached = "is unknown" if error is None else at_limit
            return self.with_note("precision-not-reached", f"The Monte Carlo error of {name} {reached}.")
        # The error falls as the root of the count. It is itself noisy, so no step is more than fourfold.
        needed = summary.resamples * min(4, 1.05 * (error / wanted) ** 2)
        run = self.with_summary(resamples=min(_MOST_RESAMPLES, 10 * math.ceil(needed / 10)), status="incomplete")
        return run.with_manifest(resamples=resamples_path(run.method, summary.seed, summary.rows))


class _ResampleWork(Work):
    run: EvaluationRun

    def __init__(self, run: EvaluationRun, resamples: StoredResamples) -> None:
        super().__init__(run, resamples)
        self._fits, self._method, self._halved = run.fits, run.method, run.method.halved
        self._shuffles = Shuffles(*(run.manifest.summary.shuffles or (0, 0, 0)))
        self._shuffled = first_pass(self._method) if self._shuffles.repeats else 0

    def entries(self) -> list[Entry]:
        testable, entries = set(self.resamples.testable), []
        for k, fingerprint in enumerate(self.resamples.fingerprints):
            seed = model_seed(self.run.summary.seed, k)
            name = "whole-" * self._method.scores_training_rows + fit_name(k, fingerprint, seed)
            entries.append(Entry(k, seed, name, "waiting" if k in testable else "skipped"))
        for k in self._halved:
            seed = half_seed(self.run.summary.seed, k)
            name = fit_name(k, self.item(len(entries)).fingerprint(), seed)
            entries.append(Entry(len(entries), seed, f"half-{name}", "waiting"))
        if self._method.has_apparent_fit:
            seed = apparent_seed(self.run.summary.seed)
            entries.append(Entry(len(entries), seed, f"{seed}-apparent.parquet", "waiting"))
        return entries

    def item(self, k: int) -> Any:
        if k < self._shuffled:
            return Shuffled(self.resamples[k], self._shuffles)
        if k < len(self.resamples):
            return (
                Whole(self.run.dataset.rows, self.resamples[k])
                if self._method.scores_training_rows
                else self.resamples[k]
            )
        if not self._halved:
            return Whole(self.run.dataset.rows)
        parent = self._halved[k - len(self.resamples)]
        return self._method.half(parent, self.resamples[parent], self.run.summary.seed)

    def may_be_refused(self, k: int) -> bool:
        """Half of a small table can be too few rows for a model that takes the whole."""
        return bool(self._halved) and k >= len(self.resamples)

    def write(self, entry: Entry, value: Any) -> None:
        if isinstance(value, BothPredictions):
            self._fits.write(shuffled_file(entry.file, self._shuffles), entry.resample, value.shuffled)
            value = value.plain
        self._fits.write(entry.file, entry.resample if entry.resample < len(self.resamples) else -1, value)

    def check(self, entry: Entry) -> None:
        self._fits.read(entry.file)
        if entry.resample < self._shuffled:
            self._fits.read(shuffled_file(entry.file, self._shuffles))
