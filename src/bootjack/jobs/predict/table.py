"""Streaming the members' predictions into a table of predictions with their errors."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bootjack.ensembles.description import Description
from bootjack.ensembles.outcomes import Calibrated, Outcomes
from bootjack.ensembles.variances import Precision, PredictionErrors
from bootjack.ensembles.votes import Votes
from bootjack.errors import listing
from bootjack.jobs.predict.labelled import Labelled, coverage_bands, scored
from bootjack.jobs.predict.summary import TABLE, PredictionManifest, VarianceSummary
from bootjack.metrics.metric import Metric
from bootjack.notes import Note
from bootjack.pipeline.job import Job
from bootjack.statistics.jackknife_variance import VarianceForm
from bootjack.statistics.variance_ratio import Ratio
from bootjack.store.export import export
from bootjack.store.records import Summary
from bootjack.store.runs import run_path

_NEGATIVE = "negative variance: too few trees for this method"
_NOISY, _FEWEST_FOR_BANDS = 0.5, 100


class Part(NamedTuple):
    """A run of new rows."""

    new: pd.DataFrame  # indexed by their numbers, and with their target and weight if they have them
    features: Any  # as the members took them
    members: np.ndarray  # (members, rows, outputs)


class Describer(NamedTuple):
    description: Description
    basis: VarianceForm | Ratio
    outcomes: Outcomes
    training: Calibrated | None  # a saved ensemble has no training rows


def write_predictions(
    job: Job, manifest: PredictionManifest, metrics: Mapping[str, Metric], describer: Describer, parts: Iterable[Part]
) -> tuple[dict[str, Any], list[Note]]:
    """Returns fields of the summary, and what the reader must be told."""
    (own, basis, outcomes, training), summary = describer, manifest.summary
    errors = PredictionErrors(basis, summary.level, own.labels, own.positive)
    path, labelled, variances = run_path(job.id, TABLE), Labelled(own), []
    with ExitStack() as stack:
        writer = None
        for new, features, members in parts:
            said = outcomes(features, votes := Votes.of(members), summary.level)
            labelled.add(new, votes.mean, said)
            columns = {"row": new.index.to_numpy().repeat(errors.lines)} | errors.describe(members)
            variances.append(columns["variance"])
            arrays = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
            row_of_line = np.arange(len(new)).repeat(errors.lines)
            arrays |= {
                name: cells.take(row_of_line) for name, cells in _outcome_columns(own.labels, votes.mean, said).items()
            }
            table = pa.table(arrays | {"note": pc.if_else(pa.array(variances[-1] < 0), _NEGATIVE, None)})
            writer = writer or stack.enter_context(job.store.parquet_writer(path, table.schema))
            writer.write_table(table)
    found, notes = scored(labelled, metrics, summary.level)
    if training is not None and labelled.rows < _FEWEST_FOR_BANDS:
        bands = coverage_bands(training.of_training_rows(summary.level), training.truth, own.labels)
        found |= {"coverage": bands, "coverage_of": "training rows"}
    notes = [*_calibration_notes(describer, summary.level), *notes]
    if not variances:
        return found, notes
    # A partial table must not take the place of a complete one.
    if (out := manifest.study.out if summary.status == "complete" else None) is not None:
        export(job.store, path, Path(out))
    variance, precision, stored = np.concatenate(variances), errors.precision(), f"{job.store.location}/{path}"
    described = VarianceSummary(
        mean=float(variance.mean()),
        median_se=float(np.sqrt(np.median(variance[variance >= 0]))) if (variance >= 0).any() else None,
        ratio=basis.value if isinstance(basis, Ratio) else None,
        **precision._asdict(),
    )
    found |= {"new_rows": len(variance) // errors.lines, "out": out, "table": stored, "variance": described}
    return found, [*_table_notes(summary, stored, precision, len(variance)), *notes]


def _outcome_columns(classes: np.ndarray, means: np.ndarray, said: np.ndarray) -> dict[str, pa.Array]:
    if not len(classes):
        return {"outcome_lower": pa.array(said[:, 0]), "outcome_upper": pa.array(said[:, 1])}
    labels, ends = pa.array(classes), np.append(0, said.sum(axis=1).cumsum()).astype(np.int32)
    return {
        "predicted_class": labels.take(means.argmax(axis=1)),
        "plausible_classes": pa.ListArray.from_arrays(ends, labels.take(said.nonzero()[1])),
    }


def _calibration_notes(describer: Describer, level: float) -> Iterator[Note]:
    scores, classes = describer.outcomes.scores, describer.description.labels
    if not isinstance(scores, list):
        if np.isinf(scores.bound(level)):
            message = f"There are too few training rows to bound an outcome at the level {level:g}."
            yield Note(code="unbounded-outcome", message=message)
    elif len(rare := classes[np.isinf([own.bound(level) for own in scores])]):
        message = f"Too few training rows are {listing(rare, 4)} to rule that out at the level {level:g}, "
        yield Note(code="always-plausible", message=f"{message}so it is among every row's plausible classes.")


def _table_notes(summary: Summary, table: str, precision: Precision, variances: int) -> Iterator[Note]:
    if summary.status != "complete":
        message = f"No output file is written until the run is complete; its partial table is {table}"
        yield Note(code="partial-table", message=message)
    if precision.negative:
        yield Note(code="negative-variance", message=precision.negative_sentence(variances))
    elif (precision.noise or 0) > _NOISY:
        yield Note(code="noisy-variance", message="The variances are mostly noise; read them as orders of magnitude.")
