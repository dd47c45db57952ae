"""The progress bar, shown on a terminal once work has gone on for a moment."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[int], None]]:
    """Yields the function to call as fits end."""
    if not total or sys.stderr is None or not sys.stderr.isatty():
        yield lambda fits: None
        return

    bar = Progress(
        "Fitting",
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=float("inf"),  # the default forgets fits that take over 30 s
        redirect_stdout=False,
    )
    task = bar.add_task("fits", total=total)
    delay = threading.Timer(_QUIET_SECONDS, bar.start)
    delay.start()
    try:
        yield lambda fits: bar.advance(task, fits)
    finally:
        delay.cancel()
        delay.join()
        if bar.live.is_started:
            bar.stop()
