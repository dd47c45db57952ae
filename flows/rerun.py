"""The rerun flow."""

from prefect import flow

from bootjack.flows.chain import draw_fit_aggregate, fail_if_incomplete
from bootjack.records import Summary
from bootjack.tasks.handles import new_workspace
from bootjack.tasks.load import load_snapshot


@flow(name="rerun", persist_result=False)
def rerun(run: str, store: str | None = None, jobs: int | None = None, batch_size: int | None = None) -> Summary:
    """Fit what a run is missing, from its stored snapshot.

    Args:
        run: The run's id, the start or end of it, or `latest`.
        store: The store's folder. Default: BOOTJACK_STORE or .bootjack.
        jobs: Fits that run side by side. Default: as in the run.
        batch_size: Resamples per task. Default: as in the run.
    """
    with new_workspace() as handle:
        load_snapshot(handle, run, store, jobs, batch_size)
        summary = draw_fit_aggregate(handle)
    fail_if_incomplete(summary)
    return summary
