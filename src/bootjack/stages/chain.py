"""The stages after loading, run one after another in this process."""

from bootjack.records import Summary
from bootjack.stages.aggregate import aggregate
from bootjack.stages.compare import Comparison, compare
from bootjack.stages.draw import draw_resamples
from bootjack.stages.fit import FitStage
from bootjack.stages.precision import extend
from bootjack.stages.run import Run


def run_here(job: Run | Comparison) -> Summary:
    job.begin(route="in-process")
    if isinstance(job, Run):
        return _draw_fit_aggregate(job)
    for run in job.runs.values():
        _draw_fit_aggregate(run)
    return compare(job)


def _draw_fit_aggregate(run: Run) -> Summary:
    while True:
        with FitStage(run, draw_resamples(run)) as stage:
            stage.fit(stage.waiting)
        summary = aggregate(run)
        if not extend(run):
            return summary
