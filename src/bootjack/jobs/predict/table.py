"""Streaming the members' predictions into a table of predictions with their errors."""

from collections.abc import Iterator
from contextlib import ExitStack
from copy import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bootjack.ensembles.variances import Precision, PredictionErrors
from bootjack.errors import counted, listing
from bootjack.jobs.predict.ensemble import Ensemble
from bootjack.jobs.predict.summary import PredictionManifest, VarianceSummary
from bootjack.methods.assessment import Assessment
from bootjack.methods.kfold import KFold
from bootjack.methods.method import Withheld
from bootjack.metrics.own import guarded
from bootjack.notes import Note
from bootjack.pipeline.job import Run
from bootjack.statistics.variance_ratio import Ratio
from bootjack.store.export import export
from bootjack.store.records import MetricSummary
from bootjack.store.runs import run_path
from bootjack.targets.predictions import Predictions

_NEGATIVE = "negative variance: too few trees for this method"
_NOISY = 0.5

type _Findings = tuple[dict[str, Any], list[Note]]  # fields of the summary, and what the reader must be told


def write_predictions(run: Run, manifest: PredictionManifest, ensemble: Ensemble, new: pd.DataFrame) -> _Findings:
    target, summary = run.dataset.target, manifest.summary
    basis = ensemble.variance_basis(summary.method)
    errors = PredictionErrors(basis, summary.level, target.classes, target.positive)
    outcomes = ensemble.outcome_intervals() if summary.has_outcome_intervals else None
    path = run_path(run.id, "predictions.parquet")
    means, variances, outcome_ends, done = [], [], [], 0
    with ExitStack() as stack:
        writer = None
        for members in ensemble.new_rows():
            means.append(members.mean(axis=0))
            rows = new.index[done : done + members.shape[1]].to_numpy()
            done += len(rows)
            columns = {"row": rows.repeat(errors.lines)} | errors.describe(members)
            if outcomes is None:
                columns["predicted_class"] = target.classes[means[-1].argmax(axis=1)].repeat(errors.lines)
            else:
                outcome_ends.append(outcomes(members[:, :, 0], summary.level))
                columns["outcome_lower"], columns["outcome_upper"] = outcome_ends[-1]
            variances.append(columns["variance"])
            arrays = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
            table = pa.table(arrays | {"note": pc.if_else(pa.array(variances[-1] < 0), _NEGATIVE, None)})
            writer = writer or stack.enter_context(run.store.parquet_writer(path, table.schema))
            writer.write_table(table)
    # A partial table must not take the place of a complete one.
    if (out := manifest.study.out if summary.status == "complete" else None) is not None:
        export(run.store, path, Path(out))
    variance, precision, stored = np.concatenate(variances), errors.precision(), f"{run.store.location}/{path}"
    described = VarianceSummary(
        mean=float(variance.mean()),
        median_se=float(np.sqrt(np.median(variance[variance >= 0]))) if (variance >= 0).any() else None,
        ratio=basis.value if isinstance(basis, Ratio) else None,
        **precision._asdict(),
    )
    ends = np.concatenate(outcome_ends, axis=1) if outcome_ends else None
    found, notes = _score(run, new.get(summary.target), np.concatenate(means), ends)
    notes = [*_table_notes(run, stored, precision, len(variance), ends), *notes]
    return found | {"out": out, "table": stored, "variance": described}, notes


def _table_notes(run: Run, table: str, precision: Precision, variances: int, ends: np.ndarray | None) -> Iterator[Note]:
    if run.summary.status != "complete":
        message = f"No output file is written until the run is complete; its partial table is {table}"
        yield Note(code="partial-table", message=message)
    if precision.negative:
        yield Note(code="negative-variance", message=precision.negative_sentence(variances))
    elif (precision.noise or 0) > _NOISY:
        yield Note(code="noisy-variance", message="The variances are mostly noise; read them as orders of magnitude.")
    if ends is not None and np.isinf(ends).any():
        message = f"There are too few training rows to bound an outcome at the level {run.summary.level:g}."
        yield Note(code="unbounded-outcome", message=message)


def _score(run: Run, labels: pd.Series | None, means: np.ndarray, ends: np.ndarray | None) -> _Findings:
    """The metrics on those new rows that have a label."""
    if labels is None or not (known := labels.notna().to_numpy()).any():
        return {}, []
    labels, means, trained = labels[known], means[known], run.dataset.target
    rows, notes, coverage = np.arange(len(labels)), [], None
    if ends is not None:
        y = labels.to_numpy(dtype=float)
        coverage = float(((ends[0, known] <= y) & (y <= ends[1, known])).mean())
        target, held = replace(trained, values=y, truth=y), Predictions(rows, means[:, 0])
    else:
        values = labels.infer_objects().to_numpy()
        unseen = pd.unique(values[~labels.isin(trained.classes).to_numpy()])
        classes = np.append(trained.classes, unseen) if len(unseen) else trained.classes
        target = replace(trained, values=values, truth=pd.Index(classes).get_indexer(values), classes=classes)
        held = Predictions(rows, means.argmax(axis=1), np.pad(means, [(0, 0), (0, len(unseen))]))
        if count := int((target.truth >= len(trained.classes)).sum()):
            message = f"{counted(count, 'new row')} of a class never trained on ({listing(unseen, 4)}) count as wrong."
            notes.append(Note(code="unseen-class", message=message))
    failures: dict[str, str] = {}
    guards, metrics = {name: guarded(name, metric, failures) for name, metric in run.metrics.items()}, {}
    # One test set is like one pass of cross-validation, whose widening also allows for the training rows' luck.
    assessment = Assessment(guards, target, KFold(len(rows), 1), lambda: [held])
    for name, [score] in assessment.board.scores.items():
        metrics[name] = MetricSummary(estimate=score if np.isfinite(score) else None)
        if not np.isfinite(score):
            cause = f" ({failures[name]})" if name in failures else ""
            notes.append(Note(code="undefined-score", message=f"{name} is undefined on the new rows{cause}."))
        elif run.manifest.study.group is None:  # the new rows' groups are not known
            interval = assessment.interval(name, run.summary.level)
            if not isinstance(interval, Withheld):
                metrics[name] = replace(metrics[name], **interval._asdict())
    return {"labelled_rows": len(rows), "outcome_coverage": coverage, "metrics": metrics}, notes
