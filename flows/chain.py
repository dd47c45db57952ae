"""What every run does once its data are loaded: draw, fit mapped per resample, aggregate."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from prefect import flow, get_run_logger, unmapped
from prefect.task_runners import ThreadPoolTaskRunner

from bootjack.errors import FitError
from bootjack.flows.artifacts import progress_shown, publish_plots, publish_tables
from bootjack.flows.recovery import retry_if_crashed
from bootjack.records import Summary
from bootjack.stages.compare import Comparison, runs_of
from bootjack.stages.precision import extend
from bootjack.tasks.aggregate import aggregate
from bootjack.tasks.compare import paired_differences
from bootjack.tasks.draw import draw_resamples
from bootjack.tasks.fit import fit_resamples, open_fit_stage
from bootjack.tasks.handles import current_flow_run, workspace
from bootjack.tasks.report import report
from bootjack.tasks.verdict import verdict
from bootjack.wording.account import plain_report
from bootjack.wording.nightly import night_sentence

# Results are in the store, so Prefect need keep none.
bootjack_flow = partial(flow, persist_result=False, on_crashed=[retry_if_crashed])


class RunFailedError(FitError):
    """The flow has results, but must not end Completed."""

    def __init__(self, summaries: Sequence[Summary]) -> None:
        super().__init__(summaries)
        self.summaries = summaries

    def __str__(self) -> str:
        incomplete = [f"Run {s.run} is incomplete. {s.shortfall()}" for s in self.summaries if s.status != "complete"]
        return " ".join(incomplete or [night_sentence(s.night) for s in self.summaries if s.night])


def fail_unless_sound(*summaries: Summary) -> None:
    """Failed tasks alone would leave the flow Completed."""
    if any(summary.status == "incomplete" or (summary.night and summary.night.alarm) for summary in summaries):
        raise RunFailedError(summaries)


def draw_fit_aggregate(handle: str) -> Summary:
    """For the loaded run, or for each model of the loaded comparison. A night then gets its verdict."""
    space = workspace(handle)
    for run in runs_of(space.job).values():
        space.run = run
        summary = _one_round(handle)
        while extend(run):
            summary = _one_round(handle)
    if isinstance(space.job, Comparison):
        summary = paired_differences(handle)
    if summary.night is not None:
        summary = verdict(handle)
    study, is_deployed = space.job.manifest.study, current_flow_run().deployment_id is not None
    if is_deployed or study.report is not None or getattr(study, "by", None) is not None:
        summary = report(handle, always_report=is_deployed)
    get_run_logger().info("%s", plain_report(summary))
    publish_tables(summary)
    if summary.report is not None:
        publish_plots(space.job.store, space.job.manifest)
    return summary


def _one_round(handle: str) -> Summary:
    draw_resamples(handle)
    stage = open_fit_stage(handle)
    # Tasks only hand fits to the stage's workers. One spare task keeps them busy between batches.
    runner: ThreadPoolTaskRunner[Any] = ThreadPoolTaskRunner(max_workers=stage.pool.workers + 1)
    with runner, stage, progress_shown(lambda: stage.share_done):
        for batches in stage.rounds():
            futures = runner.map(fit_resamples, {"handle": unmapped(handle), "batch": batches})
            for outcome in futures.result(raise_on_failure=False):
                # A failed resample is on record; anything else, such as a full disk, ends the run.
                if isinstance(outcome, BaseException) and not isinstance(outcome, FitError):
                    raise outcome
    return aggregate(handle)
