"""Comparing models: an evaluation of each on the same resamples, then their paired differences."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import combinations

import numpy as np
import pyarrow as pa

from bootjack.errors import InputError, listing
from bootjack.records import ComparisonManifest, ComparisonSummary, Difference, FitCounts, Note, Setup
from bootjack.stages.estimates import Estimator
from bootjack.stages.run import Run
from bootjack.statistics.assessment import Assessment, Withheld
from bootjack.statistics.interval_shapes import symmetric
from bootjack.store.ledger import read_ledger
from bootjack.store.runs import new_run_id, run_path, write_manifest
from bootjack.store.store import Store
from bootjack.study import BASELINE

CANNOT_TELL = "cannot tell"


@dataclass
class Comparison:
    store: Store
    manifest: ComparisonManifest
    runs: dict[str, Run]

    @property
    def id(self) -> str:
        return self.manifest.summary.run


Job = Run | Comparison


def runs_of(job: Job) -> dict[str, Run]:
    """By model."""
    return job.runs if isinstance(job, Comparison) else {job.manifest.summary.model: job}


def plan_comparison(runs: dict[str, Run], earlier: ComparisonManifest | None = None) -> Comparison:
    """It continues `earlier` if all its runs do, and is otherwise linked to it."""
    first, ids = next(iter(runs.values())), {label: run.id for label, run in runs.items()}
    if len(runs) < 2:
        raise InputError("Name a model to compare with the baseline.")
    if len({run.manifest.summary.task for run in runs.values()}) > 1:
        raise InputError("The models take the target differently; set the task to classification or regression.")
    if earlier is not None and earlier.summary.runs == ids:
        return Comparison(first.store, earlier.model_copy(update={"study": first.manifest.study}), runs)
    created = datetime.now(UTC)
    setup = first.manifest.summary.model_dump(include=set(Setup.model_fields))
    setup["model"], parent = ", ".join(runs), None if earlier is None else earlier.summary.run
    summary = ComparisonSummary(**setup, run=new_run_id(created), runs=ids, parent=parent)
    return Comparison(
        first.store, ComparisonManifest(created=created, study=first.manifest.study, summary=summary), runs
    )


def compare(comparison: Comparison) -> ComparisonSummary:
    """Call once every run has been aggregated."""
    summary, runs = comparison.manifest.summary, comparison.runs
    results = {label: run.manifest.summary for label, run in runs.items()}
    summary.models = {label: result.metrics for label, result in results.items()}
    summary.fits = FitCounts(**{n: sum(getattr(r.fits, n) for r in results.values()) for n in FitCounts.model_fields})
    summary.status = "complete" if summary.fits.finished == summary.fits.planned else "incomplete"
    summary.errors = [
        group.model_copy(update={"message": f"{label}: {group.message}"})
        for label, result in results.items()
        for group in result.errors
    ]
    summary.notes = list(_merged_notes({label: result.notes for label, result in results.items()}))
    ledgers = {label: read_ledger(run.store, run.id) for label, run in runs.items()}
    count = summary.resamples
    # Only the resamples that every model finished can be paired.
    shared = [k for k in range(count) if all(ledger[k].finished for ledger in ledgers.values())]
    assessments = {
        label: Estimator(run, [ledgers[label][k] for k in shared]).assessment for label, run in runs.items() if shared
    }
    summary.interval_for = next(iter(results.values())).interval_for
    summary.differences = list(
        differences(assessments, summary.level, {label: run.manifest.identity for label, run in runs.items()})
    )
    summary.verdict = _verdict(summary.differences, [label for label in runs if label != BASELINE])
    rows = [difference.model_dump() for difference in summary.differences]
    numbers = dict.fromkeys(["estimate", "lower", "upper"], pa.float64())
    schema = pa.schema(dict.fromkeys(Difference.model_fields, pa.string()) | numbers)
    comparison.store.write_table(run_path(comparison.id, "differences.parquet"), pa.Table.from_pylist(rows, schema))
    write_manifest(comparison.store, comparison.manifest)
    return summary


def differences(
    assessments: Mapping[str, Assessment], level: float, identities: Mapping[str, object]
) -> Iterator[Difference]:
    """For each metric, all the pairs' intervals hold together at `level` (Bonferroni).

    Models with equal `identities` are one and the same.
    """
    pairs = list(combinations(assessments.items(), 2))
    for name in dict.fromkeys(name for assessment in assessments.values() for name in assessment.evidence):
        for (a, of_a), (b, of_b) in pairs:
            if name not in of_a.evidence or name not in of_b.evidence:
                continue  # a default metric that one of the models cannot give
            metric, evidence = of_a.board.metrics[name], of_a.evidence[name] - of_b.evidence[name]
            row = Difference(a=a, b=b, metric=name, verdict=CANNOT_TELL)
            row.estimate = evidence.estimate if np.isfinite(evidence.estimate) else None
            # What rules out an interval, or widens it, can lie with either model.
            errors = [side.error(name, evidence) for side in (of_a, of_b)]
            if len(given := [error for error in errors if not isinstance(error, Withheld)]) == 2:
                error = max(given)
                span = metric.bounds[1] - metric.bounds[0]
                spread = error.value if evidence.influence is None else np.abs(evidence.influence).max()
                if spread < 1e-12 and np.isfinite(span) and identities[a] != identities[b]:
                    # Two models that never disagreed may yet; this gives about the rule of three.
                    error = error._replace(value=max(error.value, 2 * span / of_a.cases.trials(metric)))
                ends = symmetric(evidence.estimate, error, 1 - (1 - level) / len(pairs))
                row.lower, row.upper = (float(end) for end in np.clip(ends, -span, span))
                if row.lower > 0 or row.upper < 0:
                    leader = a if evidence.estimate * (metric.better or 1) > 0 else b
                    row.verdict = f"{leader} is {'better' if metric.better else 'higher'}"
            yield row


def _verdict(rows: list[Difference], labels: list[str]) -> str:
    """On the first metric, in one sentence."""
    if not rows:
        return "Cannot tell: no resample was finished for every model."
    name = rows[0].metric
    rows = [row for row in rows if row.metric == name]
    rivals = [row for row in rows if row.a in labels and row.b in labels] or rows
    findings = [
        f"{row.verdict} than {row.b if row.verdict.startswith(f'{row.a} is ') else row.a}"
        for row in rivals
        if row.verdict != CANNOT_TELL
    ]
    open_pairs = [f"{row.a} from {row.b}" for row in rivals if row.verdict == CANNOT_TELL]
    clauses = [*findings, *([f"cannot tell {listing(open_pairs)}"] if open_pairs else [])]
    unproven = [row.a for row in rows if row.b == BASELINE and row.verdict in (CANNOT_TELL, f"{BASELINE} is better")]
    if unproven and rivals is not rows:
        clauses.append(f"not shown to beat the baseline: {listing(unproven)}")
    return f"By {name}, {'; '.join(clauses)}."


def _merged_notes(notes: Mapping[str, list[Note]]) -> Iterator[Note]:
    """Each distinct note once, with the models that it concerns unless that is all of them."""
    for code, message in dict.fromkeys((note.code, note.message) for own in notes.values() for note in own):
        labels = [label for label, own in notes.items() if Note(code=code, message=message) in own]
        yield Note(code=code, message=message if len(labels) == len(notes) else f"{listing(labels)}: {message}")
