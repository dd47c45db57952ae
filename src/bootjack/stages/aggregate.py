"""Stage 4: stream the stored predictions into scores and estimates."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from bootjack.errors import counted
from bootjack.predictions import Predictions
from bootjack.records import ErrorGroup, FitCounts, MetricSummary, Note, Summary
from bootjack.stages.estimates import Estimator
from bootjack.stages.run import Run
from bootjack.store.ledger import Entry, read_ledger
from bootjack.store.runs import run_path, write_manifest

_REMEDIES = {"encode": "text was one-hot encoded", "impute": "missing numbers took the median"}


def aggregate(run: Run) -> Summary:
    entries = read_ledger(run.store, run.id)
    finished = [entry for entry in entries if entry.finished]
    remarks: Counter[tuple[str, str]] = Counter()

    def predictions() -> Iterator[Predictions]:
        fits = run.fits
        for entry in finished:
            held = fits.read(entry.file)
            remarks.update((code, text) for code, texts in held.remarks.items() for text in texts or [""])
            yield held

    estimator = Estimator(run, predictions())
    metrics = {name: estimator.summarise(name) for name in run.metrics}
    statuses = Counter(entry.status for entry in entries)
    counts = FitCounts(
        planned=len(entries) - statuses["skipped"],
        fitted=statuses["fitted"],
        cached=statuses["cached"],
        failed=statuses["failed"],
    )
    notes = [*run.manifest.notes, *_fit_notes(counts, statuses["skipped"]), *_remark_notes(remarks), *estimator.notes()]
    summary = run.manifest.summary.model_copy(
        update={
            "status": "complete" if counts.finished == counts.planned else "incomplete",
            "fits": counts,
            "metrics": metrics,
            "errors": _error_groups(entries),
            "notes": notes,
        }
    )
    _write_tables(run, finished, estimator.scores(), metrics)
    run.manifest.summary = summary
    write_manifest(run.store, run.manifest)
    return summary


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
            by_message[entry.error].append(entry.resample)
    groups = [ErrorGroup(message=text, count=len(ks), resamples=ks) for text, ks in by_message.items()]
    return sorted(groups, key=lambda group: -group.count)


def _fit_notes(counts: FitCounts, skipped: int) -> Iterator[Note]:
    if untried := counts.planned - counts.finished - counts.failed:
        message = f"The first fits all failed alike, so the other {untried:,} were not tried."
        yield Note(code="stopped-early", message=message)
    if 0 < counts.finished < counts.planned:
        message = f"The numbers rest on {counts.finished:,} of {counted(counts.planned, 'resample')}."
        yield Note(code="incomplete", message=message)
    if skipped:
        yield Note(code="nothing-held-out", message=f"Skipped {counted(skipped, 'resample')} that held nothing out.")


def _remark_notes(remarks: Counter[tuple[str, str]]) -> Iterator[Note]:
    if remedies := [words for remedy, words in _REMEDIES.items() if remarks["prepared", remedy]]:
        message = f"The model refused the table as it is, so within each resample {' and '.join(remedies)}."
        yield Note(code="prepared", message=message)
    if count := remarks["one-class", ""]:
        message = f"In {counted(count, 'resample')} the training rows had one class, which was predicted for all."
        yield Note(code="one-class", message=message)
    warnings = [(text, count) for (code, text), count in remarks.most_common() if code == "fit-warning"]
    for text, count in warnings[:3]:
        yield Note(code="fit-warning", message=f"{counted(count, 'fit')} warned: {text}")
