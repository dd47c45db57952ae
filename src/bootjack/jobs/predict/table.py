"""Stage 4 of `predict`: stream the members' predictions into a table of predictions with their errors."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bootjack.ensembles.variances import PredictionErrors
from bootjack.errors import counted, listing
from bootjack.jobs.predict.ensemble import Ensemble
from bootjack.jobs.predict.run import PredictionRun
from bootjack.predictions import Predictions, Target
from bootjack.records import MetricSummary, Note, PredictionSummary, VarianceSummary
from bootjack.stages.metric_choice import guarded
from bootjack.statistics.assessment import Assessment, Withheld
from bootjack.statistics.standard_errors import Design
from bootjack.statistics.variance_ratio import Ratio
from bootjack.store.export import export
from bootjack.store.runs import run_path
from bootjack.wording.prediction import negative_variance_sentence

_NEGATIVE = "negative variance: too few trees for this method"
_NOISY = 0.5


def write_predictions(run: PredictionRun, ensemble: Ensemble, summary: PredictionSummary) -> list[Note]:
    """Writes the table, fills in `summary`, and returns what the reader must be told."""
    target, level = run.dataset.target, run.study.level
    basis = ensemble.variance_basis(summary.method)
    errors = PredictionErrors(basis, level, target.classes, target.positive)
    outcomes = None if len(target.classes) else ensemble.outcome_intervals()
    path = run_path(run.id, "predictions.parquet")
    means, variances, outcome_ends, done = [], [], [], 0
    with ExitStack() as stack:
        writer = None
        for members in ensemble.new_rows():
            means.append(members.mean(axis=0))
            rows = run.new.index[done : done + members.shape[1]].to_numpy()
            done += len(rows)
            columns = {"row": rows.repeat(errors.lines)} | errors.describe(members)
            if outcomes is None:
                columns["predicted_class"] = target.classes[means[-1].argmax(axis=1)].repeat(errors.lines)
            else:
                outcome_ends.append(outcomes(members[:, :, 0], level))
                columns["outcome_lower"], columns["outcome_upper"] = outcome_ends[-1]
            variances.append(columns["variance"])
            arrays = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
            arrays["note"] = pc.if_else(pa.array(variances[-1] < 0), _NEGATIVE, None)
            table = pa.table(arrays)
            writer = writer or stack.enter_context(run.store.parquet_writer(path, table.schema))
            writer.write_table(table)
    # A partial table must not take the place of a complete one.
    summary.out = getattr(run.study, "out", None) if summary.status == "complete" else None
    if summary.out is not None:
        export(run.store, path, Path(summary.out))
    variance, precision = np.concatenate(variances), errors.precision()
    summary.table = f"{run.store.location}/{path}"
    summary.variance = VarianceSummary(
        mean=float(variance.mean()),
        median_se=float(np.sqrt(np.median(variance[variance >= 0]))) if (variance >= 0).any() else None,
        ratio=basis.value if isinstance(basis, Ratio) else None,
        **precision._asdict(),
    )
    ends = np.concatenate(outcome_ends, axis=1) if outcome_ends else None
    return [*_table_notes(summary, len(variance), ends), *_score(run, np.concatenate(means), ends, summary)]


def _table_notes(summary: PredictionSummary, variances: int, ends: np.ndarray | None) -> Iterator[Note]:
    variance = summary.variance
    if summary.status != "complete":
        message = f"No output file is written until the run is complete; its partial table is {summary.table}"
        yield Note(code="partial-table", message=message)
    if variance.negative:
        message = negative_variance_sentence(variance.negative, variances, variance.trees_needed)
        yield Note(code="negative-variance", message=message)
    elif variance.noise is not None and variance.noise > _NOISY:
        yield Note(code="noisy-variance", message="The variances are mostly noise; read them as orders of magnitude.")
    if ends is not None and np.isinf(ends).any():
        message = f"There are too few training rows to bound an outcome at the level {summary.level:g}."
        yield Note(code="unbounded-outcome", message=message)


def _score(run: PredictionRun, means: np.ndarray, ends: np.ndarray | None, summary: PredictionSummary) -> list[Note]:
    """The metrics on those new rows that have a label."""
    if summary.target not in run.new.columns or not (known := run.new[summary.target].notna().to_numpy()).any():
        return []
    labels, means, trained = run.new[summary.target][known], means[known], run.dataset.target
    rows, notes = np.arange(len(labels)), []
    summary.labelled_rows = len(labels)
    if ends is not None:
        y = labels.to_numpy(dtype=float)
        summary.outcome_coverage = float(((ends[0, known] <= y) & (y <= ends[1, known])).mean())
        target, held = Target(y, y, trained.classes), Predictions(rows, means[:, 0])
    else:
        values = labels.infer_objects().to_numpy()
        unseen = pd.unique(values[~labels.isin(trained.classes).to_numpy()])
        classes = np.append(trained.classes, unseen) if len(unseen) else trained.classes
        target = Target(values, pd.Index(classes).get_indexer(values), classes, trained.positive)
        held = Predictions(rows, means.argmax(axis=1), np.pad(means, [(0, 0), (0, len(unseen))]))
        if count := int((target.truth >= len(trained.classes)).sum()):
            message = f"{counted(count, 'new row')} of a class never trained on ({listing(unseen, 4)}) count as wrong."
            notes.append(Note(code="unseen-class", message=message))
    failures: dict[str, str] = {}
    metrics = {name: guarded(name, metric, failures) for name, metric in run.metrics.items()}
    # One test set is like one pass of cross-validation, whose widening also allows for the training rows' luck.
    design = Design("kfold", len(rows), None, len(rows), np.zeros(1, dtype=int))
    assessment = Assessment(metrics, target, design, lambda: [(held, lambda: np.zeros(len(rows)))])
    for name in run.metrics:
        scores = assessment.board.defined_scores(name)
        summary.metrics[name] = found = MetricSummary(estimate=float(scores[0]) if len(scores) else None)
        if not len(scores):
            cause = f" ({failures[name]})" if name in failures else ""
            notes.append(Note(code="undefined-score", message=f"{name} is undefined on the new rows{cause}."))
        elif run.study.group is None:  # the new rows' groups are not known
            ends_of_score = assessment.interval(name, run.study.level)
            if not isinstance(ends_of_score, Withheld):
                found.lower, found.upper = ends_of_score
    return notes
