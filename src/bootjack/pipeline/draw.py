"""Stage 2: draw the resamples, unless the store has them."""

from contextlib import suppress

from bootjack.pipeline.job import Job, Work
from bootjack.store.resamples import StoredResamples, write_resamples
from bootjack.store.store import DamagedError, Store


def draw_resamples(job: Job, model: str, keeper: Store | None = None) -> Work:
    """They are kept in the job's store, unless there is another `keeper`."""
    run, store = job.runs[model], keeper or job.store
    path = run.manifest.resamples
    with suppress(DamagedError):
        if len(stored := StoredResamples(store, path, run.dataset.rows).surveyed()) == run.summary.resamples:
            return run.work(stored)
    write_resamples(store, path, run.draw())
    return run.work(StoredResamples(store, path, run.dataset.rows).surveyed())
