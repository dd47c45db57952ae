"""Adding resamples until the first metric's Monte Carlo error is small enough."""

import math

from bootjack.records import Note
from bootjack.stages.plan import resamples_path
from bootjack.stages.run import Run
from bootjack.store.runs import write_manifest

MOST_RESAMPLES = 10_000


def extend(run: Run) -> bool:
    """Call after aggregating. It raises the run's number of resamples, and says whether it did.

    Each step follows from whole rounds of results, so no worker's pace can change where it ends.
    """
    wanted, summary = getattr(run.study, "precision", None), run.manifest.summary
    if wanted is None or summary.status != "complete":
        return False
    name, first = next(iter(summary.metrics.items()))
    error = first.monte_carlo_error
    if error is not None and error < wanted:
        return False
    if error is None or summary.resamples >= MOST_RESAMPLES:
        reached = (
            "is unknown" if error is None else f"is still {error:.2g} at the limit of {MOST_RESAMPLES:,} resamples"
        )
        summary.notes.append(Note(code="precision-not-reached", message=f"The Monte Carlo error of {name} {reached}."))
    else:
        # The error falls as the root of the count. It is itself noisy, so no step is more than fourfold.
        needed = summary.resamples * min(4, 1.05 * (error / wanted) ** 2)
        summary.resamples, summary.status = min(MOST_RESAMPLES, 10 * math.ceil(needed / 10)), "incomplete"
        run.manifest.resamples = resamples_path(summary.method, summary.resamples, summary.seed, run.dataset)
    write_manifest(run.store, run.manifest)
    return summary.status == "incomplete"
