"""A comparison in progress, and its last stage: the paired differences between its models."""

from collections.abc import Callable, Iterator, Mapping
from copy import replace
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
import pyarrow as pa

from bootjack.errors import listing
from bootjack.jobs.compare.gate import judged
from bootjack.jobs.compare.summary import ComparisonManifest, Difference, Finding
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.methods.assessment import Assessment
from bootjack.metrics.metric import Metric
from bootjack.notes import Note
from bootjack.pipeline.job import Job, Run
from bootjack.statistics.intervals import symmetric
from bootjack.store.records import FitCounts
from bootjack.store.runs import run_path
from bootjack.studies.study import BASELINE


@dataclass(frozen=True, kw_only=True)
class Comparison(Job):
    manifest: ComparisonManifest
    members: Mapping[str, EvaluationRun]

    @property
    def runs(self) -> dict[str, Run]:
        return dict(self.members)

    def with_runs(self, runs: Mapping[str, Any]) -> Comparison:
        return replace(self, members=runs)


def paired_differences(job: Comparison) -> Comparison:
    runs, results = job.members, {label: run.manifest.summary for label, run in job.members.items()}
    fits = FitCounts(**{name: sum(getattr(r.fits, name) for r in results.values()) for name in FitCounts.model_fields})
    # Only the resamples that every model finished can be paired.
    ledgers = zip(*(run.ledger for run in runs.values()), strict=True)
    shared = [entries[0].resample for entries in ledgers if all(entry.finished for entry in entries)]
    shared = shared if shared and shared[0] < job.summary.test_sets else []
    assessments = {label: run.scoring([run.ledger[k] for k in shared]).whole for label, run in runs.items() if shared}
    findings = list(differences(assessments, job.summary.level, {m: run.manifest.identity for m, run in runs.items()}))
    numbers = dict.fromkeys(["estimate", "lower", "upper", "standard_error"], pa.float64())
    schema = pa.schema(dict.fromkeys(Difference.model_fields, pa.string()) | numbers)
    table = pa.Table.from_pylist([row.model_dump() for row, _ in findings], schema)
    job.store.write_table(run_path(job.id, "differences.parquet"), table)
    return job.with_summary(
        status=fits.status,
        fits=fits,
        models={label: result.metrics for label, result in results.items()},
        errors=[
            replace(e, message=f"{label}: {e.message}") for label, result in results.items() for e in result.errors
        ],
        notes=list(_merged_notes({label: result.notes for label, result in results.items()})),
        interval_for=next(iter(results.values())).interval_for,
        gate=(gate := job.manifest.summary.gate) and judged(gate, findings, runs),
        importance=[replace(row, model=label) for label, own in results.items() for row in own.importance],
        thresholds={label: own.threshold for label, own in results.items() if own.threshold_rule},
        differences=[row for row, _ in findings],
        verdict=_verdict(findings, {name: m for run in runs.values() for name, m in run.metrics.items()}),
    ).saved()


def differences(
    assessments: Mapping[str, Assessment], level: float, identities: Mapping[str, object]
) -> Iterator[Finding]:
    """For each metric, all the pairs' intervals hold together at `level` (Bonferroni).

    Models with equal `identities` are one and the same.
    """
    pairs = list(combinations(assessments.items(), 2))
    for name in dict.fromkeys(name for assessment in assessments.values() for name in assessment.evidence):
        for (a, of_a), (b, of_b) in pairs:
            if name in of_a.evidence and name in of_b.evidence:  # one model may not give a default metric
                paired = partial(of_a.paired, of_b, name, identities[a] == identities[b])
                yield _finding(a, b, name, of_a.metrics[name], paired, 1 - (1 - level) / len(pairs))


def _finding(a: str, b: str, name: str, metric: Metric, paired: Callable[..., Any], level: float) -> Finding:
    (gap, error), span = paired(), metric.bounds[1] - metric.bounds[0]
    row = Difference(a=a, b=b, metric=name, estimate=gap if np.isfinite(gap) else None, verdict="cannot tell")
    if error is None:
        return Finding(row, None)
    ends = np.clip(symmetric(gap, error, level), -span, span).tolist()
    row = replace(row, lower=ends[0], upper=ends[1], standard_error=error.value)
    if metric.ideal is None:
        leads = [metric.gain(0, end) for end in ends]
    elif (total := paired(mirrored=True))[1] is None:
        return Finding(row, None)
    else:  # with x and y the distances past the ideal, the lead |y| - |x| follows from x - y and x + y
        leads = [(abs(s - d) - abs(s + d)) / 2 for d, s in product(ends, symmetric(total[0], total[1], level))]
    if (leader := Finding(row, lead := (min(leads), max(leads))).leader) is not None:
        row = replace(row, verdict=f"{leader} is {'better' if metric.has_direction else 'higher'}")
    return Finding(row, lead)


def _verdict(findings: list[Finding], metrics: Mapping[str, Metric]) -> str:
    """On the first metric, in one sentence."""
    if not findings:
        return "Cannot tell: no resample was finished for every model."
    name = findings[0][0].metric
    leaders = [(found.row, found.leader) for found in findings if found.row.metric == name]
    rivals = [(row, leader) for row, leader in leaders if row.b != BASELINE]
    told = rivals or leaders
    clauses = [
        f"{row.verdict} than {row.b if leader == row.a else row.a}" for row, leader in told if leader is not None
    ]
    if open_pairs := [f"{row.a} from {row.b}" for row, leader in told if leader is None]:
        clauses.append(f"cannot tell {listing(open_pairs)}")
    # Of a metric with no known direction, "higher" says nothing against a model.
    losing = (None, BASELINE) if metrics[name].has_direction else (None,)
    unproven = [row.a for row, leader in leaders if row.b == BASELINE and leader in losing]
    if unproven and rivals:
        clauses.append(f"not shown to beat the baseline: {listing(unproven)}")
    return f"By {name}, {'; '.join(clauses)}."


def _merged_notes(notes: Mapping[str, list[Note]]) -> Iterator[Note]:
    """Each distinct note once, with the models that it concerns unless that is all of them."""
    for note in dict.fromkeys(note for own in notes.values() for note in own):
        labels = [label for label, own in notes.items() if note in own]
        yield note if len(labels) == len(notes) else replace(note, message=f"{listing(labels)}: {note.message}")
