"""The one chain through the stages, whether they are called directly or as Prefect's tasks."""

from collections.abc import Callable
from copy import replace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bootjack.pipeline.aggregate import aggregate
from bootjack.pipeline.draw import draw_resamples
from bootjack.pipeline.fit import fit_resamples
from bootjack.pipeline.job import Job, Stage, Work
from bootjack.store.local import check_writable
lazy from bootjack.reports.page import write_report


@dataclass(frozen=True)
class Stages:
    draw: Callable[[Job, str], Work]
    fit: Callable[[Work], Any]
    aggregate: Callable[[Job, str, Any], Job]  # given what `fit` returned
    close: Callable[[Job, Stage], Job]


def chain(job: Job, stages: Stages) -> Job:
    for model in job.runs:
        work = None
        while job.runs[model].has_work_after(work):  # aggregating may call for more
            work = stages.draw(job, model)
            job = stages.aggregate(job, model, stages.fit(work))
    for stage in job.closing:
        job = stages.close(job, stage)
    return job


def run_here(job: Job) -> Job:
    directly = Stages(draw_resamples, fit_resamples, aggregate, lambda job, stage: stage(job))
    return chain(begin(job, "in-process"), directly)


def begin(job: Job, route: str, unattended: bool = False) -> Job:
    """Puts the job on record before any fit, so that it can be rerun however it ends."""
    for file in filter(None, (getattr(job.manifest.study, key) for key in job.manifest.study.output_keys)):
        check_writable(Path(file))
    job = job.isolated() if unattended else job
    job = job.with_runs({model: run.with_summary(route=route) for model, run in job.runs.items()})
    job = job.with_summary(route=route)
    records = {record.id: record for record in [*job.runs.values(), job]}
    job.store.hold([record.saved().id for record in records.values()])
    for stage in job.opening:
        job = stage(job)
    return replace(job, closing=(*job.closing, report)) if unattended or job.manifest.study.report else job


def report(job: Job) -> Job:
    return job.with_summary(report=write_report(job.store, job.manifest, job.manifest.study.report)).saved()
