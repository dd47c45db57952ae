"""Planning a comparison."""

from collections.abc import Mapping
from copy import replace
from datetime import UTC, datetime
from typing import Any

from bootjack.errors import InputError
from bootjack.jobs import evaluate
from bootjack.jobs.compare.differences import Comparison, paired_differences
from bootjack.jobs.compare.summary import ComparisonManifest, ComparisonSummary
from bootjack.jobs.evaluate.run import EvaluationRun
from bootjack.jobs.evaluate.study import EvaluationStudy
from bootjack.pipeline.inputs import Source
from bootjack.pipeline.load import held_manifest
from bootjack.store.records import Setup
from bootjack.store.runs import new_run_id
from bootjack.store.store import Store


def load(source: Source, store: Store, keeper: Store) -> Comparison:
    runs: dict[str, EvaluationRun] = {}
    source = source.kept_in(keeper)
    for label, study in source.study.evaluations().items():
        runs[label] = evaluate.load(replace(source, study=with_task_of(runs, study)), store, keeper)
    return plan_comparison(runs)


def reopen(store: Store, run: str, overrides: dict[str, Any]) -> Comparison:
    earlier = held_manifest(store, run)
    runs = {label: evaluate.reopen(store, own, overrides) for label, own in earlier.summary.runs.items()}
    return plan_comparison(runs, earlier)


def with_task_of(runs: Mapping[str, EvaluationRun], study: EvaluationStudy) -> EvaluationStudy:
    """The first model settles whether the target is a class or a number."""
    return next((replace(study, task=run.manifest.study.task) for run in runs.values()), study)


def plan_comparison(runs: dict[str, EvaluationRun], earlier: ComparisonManifest | None = None) -> Comparison:
    """It continues `earlier` if all its runs do, and is otherwise linked to it."""
    first, ids = next(iter(runs.values())), {label: run.id for label, run in runs.items()}
    if len(runs) < 2:
        raise InputError("Name a model to compare with the baseline.")
    if earlier is not None and earlier.summary.runs == ids:
        manifest = replace(earlier, study=first.manifest.study)
    else:
        setup: Any = first.summary.model_dump(include={*Setup.model_fields, "folds", "stratified", "time_checked"}) | {
            "model": ", ".join(runs)
        }
        created, parent = datetime.now(UTC), None if earlier is None else earlier.summary.run
        summary = ComparisonSummary(**setup, run=new_run_id(created), runs=ids, parent=parent)
        manifest = ComparisonManifest(created=created, study=first.manifest.study, summary=summary)
    return Comparison(store=first.store, manifest=manifest, members=runs, closing=(paired_differences, *first.closing))
