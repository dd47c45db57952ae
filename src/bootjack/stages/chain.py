"""The stages after loading, run one after another in this process."""

from bootjack.records import Summary
from bootjack.stages.aggregate import aggregate
from bootjack.stages.draw import draw_resamples
from bootjack.stages.fit import FitStage
from bootjack.stages.run import Run


def run_here(run: Run) -> Summary:
    run.begin(route="in-process")
    with FitStage(run, draw_resamples(run)) as stage:
        stage.fit(stage.waiting)
    return aggregate(run)
