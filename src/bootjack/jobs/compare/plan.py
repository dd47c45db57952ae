"""Planning a comparison."""

from collections.abc import Mapping
from copy import replace
from datetime import UTC, datetime
from typing import Any

from bootjack.errors import InputError
from bootjack.jobs import evaluate
from bootjack.jobs.compare.differences import Comparison, paired_differences
from bootjack.jobs.compare.gate import planned_gate
from bootjack.jobs.compare.study import GatedStudy
from bootjack.jobs.compare.summary import ComparisonManifest
from bootjack.jobs.evaluate.aims import aims_of
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.pipeline.inputs import Source
from bootjack.pipeline.load import held_manifest
from bootjack.store.records import Setup
from bootjack.store.runs import new_run_id
from bootjack.store.store import Store

_SHARED = ("folds", "stratified", "time_checked", "is_over_time", "splits", "threshold_rule", "quantile")


def load(source: Source, store: Store, keeper: Store) -> Comparison:
    runs: dict[str, EvaluationRun] = {}
    source = source.kept_in(keeper)
    for label, study in source.study.evaluations().items():
        runs[label] = evaluate.load(replace(source, study=with_task_of(runs, study)), store, keeper)
    return plan_comparison(runs, None, source.study)


def reopen(store: Store, run: str, overrides: dict[str, Any]) -> Comparison:
    earlier = held_manifest(store, run)
    runs = {label: evaluate.reopen(store, own, overrides) for label, own in earlier.summary.runs.items()}
    return plan_comparison(runs, earlier)


def with_task_of(runs: Mapping[str, EvaluationRun], study: EvaluationStudy) -> EvaluationStudy:
    """The first model settles whether the target is a class or a number, and any quantile."""
    firsts = (run.manifest.study for run in runs.values())
    return next((replace(study, task=first.task, quantile=first.quantile) for first in firsts), study)


def plan_comparison(
    runs: dict[str, EvaluationRun],
    earlier: ComparisonManifest | None,
    study: GatedStudy | None = None,
    kind: type[ComparisonManifest] = ComparisonManifest,
) -> Comparison:
    """It continues `earlier` if all its runs do, and is otherwise linked to it. A new one has a `study`."""
    first, ids = next(iter(runs.values())), {label: run.id for label, run in runs.items()}
    if len(runs) < 2:
        raise InputError("Name a model to compare with the baseline.")
    if earlier is not None and earlier.summary.runs == ids:
        manifest = replace(earlier, study=first.manifest.study)
    else:
        gate = earlier.summary.gate if earlier else planned_gate(study, {m: run.metrics for m, run in runs.items()})
        created, parent = datetime.now(UTC), None if earlier is None else earlier.summary.run
        setup: Any = first.summary.model_dump(include={*Setup.model_fields, *_SHARED})
        setup |= {"model": ", ".join(runs), "run": new_run_id(created), "runs": ids, "parent": parent, "gate": gate}
        setup["threshold"] = aims_of(first.manifest.study)["threshold"]
        manifest = kind(created=created, study=first.manifest.study, summary=setup)
    return Comparison(store=first.store, manifest=manifest, members=runs, closing=(paired_differences, *first.closing))
