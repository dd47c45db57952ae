"""The nightly flow."""

from typing import Any

from prefect import get_run_logger
from prefect.runtime import flow_run
from prefect.states import Completed

from bootjack.flows.chain import draw_fit_aggregate, opened
from bootjack.flows.page import bootjack_flow
from bootjack.jobs.nightly.notify import failure_told
from bootjack.jobs.nightly.study import read_nightly_study
from bootjack.tasks.load import load_tonight
from bootjack.tasks.notices import within_prefect


@bootjack_flow
def nightly(
    study: str,
    set_reference: bool = False,
    store: str | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    dask: str | None = None,
    report: str | None = None,
) -> Any:
    """Read a study's data afresh, evaluate, and judge the result against the reference run.

    Args:
        study: The study file, which is read again each night.
        set_reference: Make this run the reference for later nights.
        store: A folder or s3:// address. Default: the study's, BOOTJACK_STORE or .bootjack.
        jobs: Fits that run side by side. Default: the study's.
        timeout: Seconds after which a fit is stopped. Default: the study's.
        dask: A Dask scheduler's address, or `off`. Default: the study's.
        report: An .html file to write. Default: the study's.
    """
    with within_prefect(get_run_logger()), failure_told(study, store, flow_run.id):
        tonight = read_nightly_study(study, store=store, jobs=jobs, timeout=timeout, dask=dask, report=report)
        with opened(tonight.study.store) as place:
            if (job := load_tonight(place, tonight, set_reference)) is None:
                return Completed(name="Skipped", message="A night that began after this one was due stands for it.")
            summary = draw_fit_aggregate(job)
    return summary
