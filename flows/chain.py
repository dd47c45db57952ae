"""The chain as Prefect's tasks: draw, fit mapped per resample, aggregate, and the job's own last stages."""

from typing import Any

from prefect import allow_failure, get_run_logger, unmapped
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import opaque

from bootjack.errors import FitError
from bootjack.flows.artifacts import progress_shown, publish
from bootjack.pipeline.chain import Stages, chain
from bootjack.pipeline.fit import FitStage
from bootjack.pipeline.job import Job, Ledger, Work
from bootjack.reports.account import plain_report
from bootjack.store.records import Summary
from bootjack.store.store import Store
from bootjack.studies.locations import store_location
from bootjack.tasks.aggregate import aggregate
from bootjack.tasks.close import close
from bootjack.tasks.draw import draw_resamples
from bootjack.tasks.fit import fit_resamples


def draw_fit_aggregate(job: Job) -> Summary:
    # Prefect draws the edge to an opaque value, but does not search through it.
    tasks = Stages(
        draw=lambda job, model: draw_resamples(opaque(job), model),
        fit=_mapped_fits,
        aggregate=lambda job, model, fits: aggregate(opaque(job), model, opaque(fits[0]), wait_for=fits[1]),
        close=lambda job, stage: close(opaque(job), stage),
    )
    job = chain(job, tasks)
    get_run_logger().info("%s", plain_report(job.summary))
    for group in job.summary.errors[:3]:
        get_run_logger().error("%s", group.traceback or group.message)
    publish(job)
    return job.summary


def _mapped_fits(work: Work) -> tuple[Ledger, list[Any]]:
    stage, tasks = FitStage(work), list[Any]()
    # Tasks only hand fits to the stage's workers. One spare task keeps them busy between batches.
    runner: ThreadPoolTaskRunner[Any] = ThreadPoolTaskRunner(max_workers=stage.pool.workers + 1)
    with runner, stage, progress_shown(lambda: stage.share_done):
        for batches in stage.rounds():
            futures = runner.map(fit_resamples, {"work": unmapped(work), "batch": batches, "workers": unmapped(stage)})
            tasks += map(allow_failure, futures)
            for outcome in futures.result(raise_on_failure=False):
                # A failed resample is on record; anything else, such as a full disk, ends the run.
                if isinstance(outcome, BaseException) and not isinstance(outcome, FitError):
                    raise outcome
    return stage.ledger, tasks


def opened(location: str | None) -> Store:
    return Store(store_location(location))
