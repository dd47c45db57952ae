"""Stage 4: stream the stored predictions into estimates, or into variances."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from bootjack.errors import counted
from bootjack.jobs.predict.ensemble import Ensemble
from bootjack.jobs.predict.run import PredictionRun
from bootjack.jobs.predict.table import write_predictions
from bootjack.records import ErrorGroup, FitCounts, MetricSummary, Note, PredictionSummary, Summary
from bootjack.stages.estimates import Estimator
from bootjack.stages.run import Run
from bootjack.store.ledger import Entry, read_ledger
from bootjack.store.outcomes import write_outcomes
from bootjack.store.runs import run_path, write_manifest
from bootjack.wording.evaluation import INTERVAL_FOR

Remarks = Counter[tuple[str, str]]  # (note code, detail) -> fits

_REMEDIES = {"encode": "text was one-hot encoded", "impute": "missing numbers took the median"}


def aggregate(run: Run) -> Summary:
    entries = read_ledger(run.store, run.id)
    statuses: Counter[str] = Counter()
    for entry in entries:
        statuses[entry.status] += entry.fits
    counts = FitCounts(
        planned=statuses.total() - statuses["skipped"],
        fitted=statuses["fitted"],
        cached=statuses["cached"],
        failed=statuses["failed"],
    )
    status = "complete" if counts.finished == counts.planned else "incomplete"
    changes = {"status": status, "fits": counts, "metrics": {}, "errors": _error_groups(entries)}
    summary = run.manifest.summary.model_copy(update=changes)
    remarks: Remarks = Counter()
    if isinstance(run, PredictionRun) and isinstance(summary, PredictionSummary):
        findings = _predict(run, entries, summary, remarks)
    else:
        findings = _evaluate(run, entries, summary, remarks)
    summary.notes = [*run.manifest.notes, *_fit_notes(counts, statuses["skipped"]), *_remark_notes(remarks), *findings]
    run.manifest.summary = summary
    write_manifest(run.store, run.manifest)
    return summary


def _evaluate(run: Run, entries: list[Entry], summary: Summary, remarks: Remarks) -> list[Note]:
    finished = [entry for entry in entries[: summary.resamples] if entry.finished]
    if not finished:
        summary.metrics = {name: MetricSummary() for name in run.metrics}
        return []
    estimator = Estimator(run, finished)
    own = next((run.fits.read(entry.file) for entry in entries[summary.resamples :] if entry.finished), None)
    summary.metrics = {name: estimator.summarise(name, own) for name in run.metrics}
    summary.influential_rows, summary.interval_for = estimator.influential_rows(), INTERVAL_FOR.get(summary.method)
    run.manifest.resampled_metrics = [n for n, e in estimator.assessment.evidence.items() if e.replicates is not None]
    for theirs in estimator.remarks.values():
        _tally(remarks, theirs)
    _write_tables(run, finished, estimator.scores(), summary.metrics)
    write_outcomes(run.store, run.id, run.dataset.target, run.dataset.groups)
    influence = {"row": np.arange(run.dataset.rows), **estimator.influence()}
    run.store.write_table(run_path(run.id, "influence.parquet"), pa.table(influence))
    return estimator.notes()


def _predict(run: PredictionRun, entries: list[Entry], summary: PredictionSummary, remarks: Remarks) -> list[Note]:
    ensemble = Ensemble(run, entries)
    for theirs in ensemble.remarks():
        _tally(remarks, theirs)
    return write_predictions(run, ensemble, summary) if ensemble.size > 1 else []


def _tally(remarks: Remarks, of_one_fit: dict[str, list[str]]) -> None:
    remarks.update((code, text) for code, texts in of_one_fit.items() for text in texts or [""])


def _write_tables(
    run: Run, finished: list[Entry], scores: dict[str, np.ndarray], metrics: dict[str, MetricSummary]
) -> None:
    numbers = pa.array([entry.resample for entry in finished], pa.int32())
    by_resample = {name: pa.array(values, pa.float64(), from_pandas=True) for name, values in scores.items()}
    run.store.write_table(run_path(run.id, "scores.parquet"), pa.table({"resample": numbers, **by_resample}))
    schema = {"metric": pa.string(), **dict.fromkeys(MetricSummary.model_fields, pa.float64())}
    rows = [{"metric": name, **metric.model_dump()} for name, metric in metrics.items()]
    table = pa.Table.from_pylist(rows, pa.schema(schema | {"undefined": pa.int64()}))
    run.store.write_table(run_path(run.id, "metrics.parquet"), table)


def _error_groups(entries: list[Entry]) -> list[ErrorGroup]:
    by_message = defaultdict(list)
    for entry in entries:
        if entry.error is not None:
            by_message[entry.error].append(entry)
    groups = [
        ErrorGroup(message=text, count=sum(e.fits for e in failed), resamples=[e.resample for e in failed])
        for text, failed in by_message.items()
    ]
    return sorted(groups, key=lambda group: -group.count)


def _fit_notes(counts: FitCounts, skipped: int) -> Iterator[Note]:
    if untried := counts.planned - counts.finished - counts.failed:
        message = f"The first fits all failed alike, so the other {untried:,} were not tried."
        yield Note(code="stopped-early", message=message)
    if 0 < counts.finished < counts.planned:
        message = f"The numbers rest on {counts.finished:,} of {counted(counts.planned, 'fit')}."
        yield Note(code="incomplete", message=message)
    if skipped:
        yield Note(code="nothing-held-out", message=f"Skipped {counted(skipped, 'resample')} that held nothing out.")


def _remark_notes(remarks: Remarks) -> Iterator[Note]:
    if remedies := [words for remedy, words in _REMEDIES.items() if remarks["prepared", remedy]]:
        message = f"The model refused the table as it is, so within each resample {' and '.join(remedies)}."
        yield Note(code="prepared", message=message)
    if count := remarks["one-class", ""]:
        message = f"In {counted(count, 'resample')} the training rows had one class, which was predicted for all."
        yield Note(code="one-class", message=message)
    warnings = [(text, count) for (code, text), count in remarks.most_common() if code == "fit-warning"]
    for text, count in warnings[:3]:
        yield Note(code="fit-warning", message=f"{counted(count, 'fit')} warned: {text}")
