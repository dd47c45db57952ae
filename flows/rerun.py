"""The rerun flow."""

from bootjack.flows.chain import draw_fit_aggregate, opened
from bootjack.flows.page import bootjack_flow
from bootjack.store.records import Summary
from bootjack.tasks.load import load_snapshot


@bootjack_flow
def rerun(
    run: str,
    store: str | None = None,
    jobs: int | None = None,
    batch_size: int | None = None,
    timeout: float | None = None,
    dask: str | None = None,
) -> Summary:
    """Fit what a run is missing, from its stored snapshot.

    Args:
        run: The run's id, the start or end of it, or `latest`.
        store: A folder or s3:// address. Default: BOOTJACK_STORE or .bootjack.
        jobs: Fits that run side by side. Default: as in the run.
        batch_size: Resamples per task. Default: as in the run.
        timeout: Seconds after which a fit is stopped. Default: as in the run.
        dask: A Dask scheduler's address, or `off`. Default: as in the run.
    """
    overrides = {"jobs": jobs, "batch_size": batch_size, "timeout": timeout, "dask": dask}
    with opened(store) as place:
        return draw_fit_aggregate(load_snapshot(place, run, overrides))
