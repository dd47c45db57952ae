"""Stage 2: draw the resamples, unless the store has them."""

from contextlib import suppress

from bootjack.errors import InputError
from bootjack.jobs.predict.run import BlockWork, PredictionRun
from bootjack.resampling.schemes import draw
from bootjack.stages.run import Run
from bootjack.stages.work import ResampleWork, Work
from bootjack.store.resamples import StoredResamples, write_resamples
from bootjack.store.store import DamagedError, Store


def draw_resamples(run: Run, store: Store | None = None) -> Work:
    """They are kept in `store`, which is the run's unless given."""
    store = store or run.store
    path, summary, dataset = run.manifest.resamples, run.manifest.summary, run.dataset
    resamples = None
    with suppress(DamagedError):
        resamples = StoredResamples(store, path, dataset.rows).surveyed()
    if resamples is None or len(resamples) != summary.resamples:
        if isinstance(run, PredictionRun):
            drawn = run.draw()
        else:
            drawn = draw(summary.method, summary.resamples, summary.seed, dataset.rows, dataset.groups, dataset.times)
        write_resamples(store, path, drawn)
        resamples = StoredResamples(store, path, dataset.rows).surveyed()
    if isinstance(run, PredictionRun):
        return BlockWork(run, resamples)
    if not resamples.testable:
        raise InputError("No resample holds anything out; ask for more resamples.")
    return ResampleWork(run, resamples)
