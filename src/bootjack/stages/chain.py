"""The stages after loading, run one after another in this process."""

from bootjack.records import Summary
from bootjack.stages.aggregate import aggregate
from bootjack.stages.compare import Comparison, Job, compare, runs_of
from bootjack.stages.draw import draw_resamples
from bootjack.stages.fit import FitStage
from bootjack.stages.precision import extend
from bootjack.stages.report import add_subgroups, write_report
from bootjack.stages.run import Run
from bootjack.stages.verdict import judge_night, open_night
from bootjack.store.history import write_night
from bootjack.store.runs import write_manifest


def begin(job: Job, route: str) -> None:
    """Puts the job on record before any fit, so that it can be rerun however it ends."""
    records: list[Job] = [*runs_of(job).values(), *([job] if isinstance(job, Comparison) else [])]
    open_night(job)
    for record in records:
        record.manifest.summary.route = route
        write_manifest(job.store, record.manifest)
    job.store.hold([record.id for record in records])
    if job.manifest.summary.night is not None:
        write_night(job.store, job.manifest.summary)


def run_here(job: Job) -> Summary:
    begin(job, route="in-process")
    for run in runs_of(job).values():
        _draw_fit_aggregate(run)
    if isinstance(job, Comparison):
        compare(job)
    judge_night(job)
    return finish(job)


def finish(job: Job, always_report: bool = False) -> Summary:
    study, summary = job.manifest.study, job.manifest.summary
    if (by := getattr(study, "by", None)) is not None:
        add_subgroups(job.manifest, runs_of(job), by)
        write_manifest(job.store, job.manifest)
    if study.report is not None or always_report:
        summary.report = write_report(job.store, job.manifest, study.report)
        write_manifest(job.store, job.manifest)
    return summary


def _draw_fit_aggregate(run: Run) -> Summary:
    while True:
        with FitStage(run, draw_resamples(run)) as stage:
            stage.fit(stage.waiting)
        summary = aggregate(run)
        if not extend(run):
            return summary
